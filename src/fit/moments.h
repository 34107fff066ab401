/* What stands in for the Hessian when it is not factored. Centring the columns on their means splits off
 * the intercept. The rest is then taken as diagonal or, with more terms than rows under a prior, is
 * inverted through a matrix of rows by rows. For softmax, the same is done to its shared form. */
#ifndef TW_FIT_MOMENTS_H
#define TW_FIT_MOMENTS_H

#include "fit/dual.h"

typedef struct tw_moments {
    tw_objective *objective;
    const bool *collinear;
    double *sums, *squares; /* as tw_request gives them */
    double total;           /* likewise; 0 if it was not asked for */
    bool prior_only;        /* the diagonal leaves out the rows' variances */
    tw_dual dual;
} tw_moments;

void tw_moments_free(tw_moments *moments);

/* Factors the dual form at a point whose sums are up to date. It takes a pass, and at first a copy of the
 * rows. */
tw_code tw_moments_build_dual(tw_moments *moments, const double *theta);

/* A term's sum of squares about its mean. */
double tw_moments_variation(const tw_moments *moments, int64_t term);

/* Multiplies by the stand-in's inverse, and returns the product of the vectors before and after. Collinear
 * terms get 0. */
double tw_moments_solve(const tw_moments *moments, double *vector);

/* Under a prior, turns a gradient g into a step and returns a proven bound on g' inverse(H) g. Only with
 * the dual form is the bound tight and the step Newton's. */
double tw_moments_bound(const tw_moments *moments, double *vector);

#endif
