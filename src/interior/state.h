/* What the parts of the interior point method share.
 *
 * Each constraint has a slack, so the variables are v = (x, s) and the constraints c(x) - s = 0. The slack of
 * an equality is fixed. Every other finite limit on v is a wall, with a gap > 0 and a multiplier z > 0. For a
 * falling mu, the method minimises f(x) - mu * sum(log(gap)).
 *
 * Nothing is stored scaled, since a Newton step does not depend on units. Norms and shifts do, and divide by
 * `units` and `worth`. */
#ifndef TW_INTERIOR_STATE_H
#define TW_INTERIOR_STATE_H

#include "interior/filter.h"
#include "interior/scalars.h"
#include "interior/secant.h"
#include "solve/run.h"

/* A primal error below this is slight. */
#define TW_INTERIOR_FEASIBLE 1e-6

typedef struct tw_wall {
    int64_t variable;
    double limit, sign; /* gap = sign * (v - limit) */
    double tether;      /* adds mu * tether * gap to the barrier, lest a lone wall push v to infinity */
} tw_wall;

typedef struct tw_interior_point {
    double *v, *y;
    double *gaps, *z;
    double *values, *residuals; /* c(x), and c(x) - s */
    double *gradient, *jacobian;
    tw_merit merit;
    double squares; /* half the sum of the squared residuals, in their units */
} tw_interior_point;

/* A Newton step towards gap * z = target for each wall. */
typedef struct tw_direction {
    double *v, *y;
    double *targets, *z;
    double primal_reach, dual_reach; /* the longest steps, up to 1, that keep gaps and z safely positive */
} tw_direction;

/* How far the optimality conditions are from holding, in units. */
typedef struct tw_kkt_error {
    double dual, primal;
    double least_product, mean_product, greatest_product; /* of gap * z */
    double leniency;                                      /* at least 1; it grows with the multipliers */
    double steepness;                                     /* the objective's greatest slope */
    double gradient_norm;                                 /* of the Lagrangian, as the problem is written */
} tw_kkt_error;

/* What decides which of two points a stopped run should report. */
typedef struct tw_standing {
    double infeasibility; /* 0 if it is slight */
    double objective;
} tw_standing;

typedef struct tw_interior {
    tw_run *run;
    tw_gate *gate;
    tw_kkt *kkt;
    int64_t n, m;
    tw_wall *walls;
    int64_t wall_count;

    double *units; /* a typical change in each variable */
    double worth;  /* and in the objective */

    tw_interior_point now, trial; /* after a step, `trial` is the point before it */
    bool has_past;                /* until a new point is tried */
    double *slopes;               /* the gradient in v of f + y . (c - s) */
    tw_kkt_error error;
    double mu;
    double goal; /* the error at which the judge is asked next */

    /* While restoring, the objective is `squares`, and its worth is 1. */
    bool restoring;

    double *hessian;     /* NULL with a secant model */
    tw_secant secant;    /* in use if its `memory` is not 0 */
    double *stiffness;   /* for each variable, the sum of z / gap; INFINITY if it is fixed */
    double *diagonal;    /* `primal` and then `dual` of the system */
    double *scratch;     /* one for each variable */
    double shift;        /* of the Hessian, in units */
    double last_shift;   /* the latest that was not 0 */
    double least_shift;  /* damping that is asked for whatever the inertia */
    int64_t soft_streak; /* factorisations in a row that softness alone has mended */

    tw_direction step, correction;
    tw_filter filter;
    double promise; /* the fall in the barrier function that the last direction's slope foretold */
    double length;  /* of the last step, as a multiple of its direction */
    int cuts;       /* how often that step was halved */
    int shortened;  /* how many steps in a row were cut */

    tw_standing kept; /* of run->point, which is the best so far */
} tw_interior;

typedef struct tw_limits {
    double lower, upper;
} tw_limits;

static inline tw_limits tw_interior_limits(const tw_interior *ip, int64_t variable) {
    const tw_gate *gate = ip->gate;
    if (variable >= ip->n) {
        return (tw_limits){gate->constraint_lower[variable - ip->n],
                           gate->constraint_upper[variable - ip->n]};
    }
    return gate->lower ? (tw_limits){gate->lower[variable], gate->upper[variable]}
                       : (tw_limits){-INFINITY, INFINITY};
}

/* Limits with no room for a point between them count as equal. */
static inline bool tw_limits_fix(tw_limits limits) {
    return limits.upper - limits.lower < 8 * DBL_EPSILON * fabs(limits.lower) + DBL_MIN;
}

static inline double tw_interior_worth(const tw_interior *ip) {
    return ip->restoring ? 1 : ip->worth;
}

static inline bool tw_interior_is_fixed(const tw_interior *ip, int64_t variable) {
    return ip->stiffness[variable] == INFINITY;
}

/* start.c */
bool tw_interior_allocate(tw_interior *ip);
bool tw_interior_start(tw_interior *ip);

/* multipliers.c */
void tw_interior_centre_multipliers(tw_interior *ip);
void tw_interior_estimate_multipliers(tw_interior *ip);

/* units.c */
void tw_interior_choose_lengths(tw_interior *ip);
void tw_interior_choose_row_units(tw_interior *ip);
double tw_interior_find_worth(const tw_interior *ip);

/* point.c */
bool tw_interior_evaluate(const tw_interior *ip, tw_interior_point *point, bool with_gradient);
bool tw_interior_differentiate(const tw_interior *ip, tw_interior_point *point, bool has_gradient);
void tw_interior_weigh_residuals(const tw_interior *ip, tw_interior_point *point);
bool tw_interior_try(tw_interior *ip, const tw_direction *direction, double length, bool with_gradient);
void tw_interior_accept(tw_interior *ip, const tw_direction *direction, double length);
void tw_interior_measure(tw_interior *ip);
double tw_interior_error(const tw_interior *ip, double mu);

/* proposal.c */
bool tw_interior_record(tw_interior *ip);
void tw_interior_propose(tw_interior *ip);
void tw_interior_propose_best(tw_interior *ip);

/* newton.c */
bool tw_interior_factor(tw_interior *ip);
void tw_interior_aim(const tw_interior *ip, double mu, tw_direction *direction);
double tw_interior_play(const tw_interior *ip);
void tw_interior_solve(const tw_interior *ip, const double *residuals, tw_direction *direction);
double tw_interior_slope(const tw_interior *ip, const tw_direction *direction);

/* barrier.c */
bool tw_interior_is_close(const tw_interior *ip);
void tw_interior_lower_mu(tw_interior *ip, bool forced);
bool tw_interior_take_step(tw_interior *ip);

/* search.c */
bool tw_interior_search(tw_interior *ip, bool first_only);

/* restore.c */
tw_proposal tw_interior_restore(tw_interior *ip);

#endif
