/* The least of a quadratic plus a prior's penalty, which is the sum of weight |x| under a Laplace prior
 * (laplace.c) and of weight x^2 / 2 under a normal one (normal.c). An intercept has no weight. */
#ifndef TW_PRIOR_SUBPROBLEM_H
#define TW_PRIOR_SUBPROBLEM_H

#include "base/watch.h"
#include "linalg/factor.h"
#include "prior/paraboloid.h"

#include <math.h>

typedef struct tw_subproblem {
    tw_paraboloid at; /* which is moved to the minimum */
    int64_t size;
    bool nonnegative; /* no coefficient that has a weight may fall below zero */
    double *weights;
    double *lengths;    /* the square roots of the Hessian's diagonal */
    double noise;       /* a slope below this, for each unit of length, may be rounding */
    double least_pivot; /* squared, for columns of length 1; a smaller one is the Hessian's rounding */
    bool lost_pivot;    /* there was such a one */

    tw_factor factor; /* of the members' Hessian, or of the whole with a normal prior's weights */
    bool factored;    /* that is up to date, under a normal prior */
    double *work;

    /* Under a Laplace prior: the coefficients that may leave zero, and a guess at the minimum. Both last
     * from one call to the next. */
    int64_t *members;
    double *signs; /* 0 for all but the members */
    double *guess, *residual;
} tw_subproblem;

/* Takes as members those of at.x that are independent and not zero, after the Hessian has changed. */
tw_code tw_laplace_restart(tw_subproblem *problem, tw_watch *watch);

/* With `timid`, a lost pivot ends the search. */
tw_code tw_laplace_minimise(tw_subproblem *problem, bool timid, tw_watch *watch);

/* The least eigenvalue of the members' Hessian, for columns of length 1. */
double tw_laplace_least_eigenvalue(const tw_subproblem *problem);

/* How far a slope exceeds what a weight can hold at zero, for each unit of length. */
static inline double tw_laplace_excess(double slope, double weight, double length, bool nonnegative) {
    const double pull = nonnegative && weight > 0 ? -slope : fabs(slope);
    return length > 0 ? (pull - weight * (1 + 1e-12)) / length : -INFINITY;
}

tw_code tw_normal_minimise(tw_subproblem *problem, int threads, tw_watch *watch);

/* After that: the log of the determinant of the penalised Hessian, less the logs of the weights; and the
 * effective number of terms, which is NaN if memory runs out. */
double tw_normal_log_determinant(const tw_subproblem *problem);
double tw_normal_effective_terms(const tw_subproblem *problem, int threads);

#endif
