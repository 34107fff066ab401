/* Testing claimed slopes along one ray, without knowing the function's scale or its noise. */
#ifndef TW_PROBLEM_REFUTE_H
#define TW_PROBLEM_REFUTE_H

#include "problem/differences.h"

/* That the derivative of `mapping` at x along `direction` is `slopes`. The last three have one number for
 * each output. */
typedef struct tw_slope_claim {
    tw_mapping mapping;
    const double *x, *direction;
    double longest, shortest; /* the multiples of the direction that may be tried */
    double tolerance;         /* a smaller relative error is no fault */
    const double *values;     /* at x */
    const double *slopes;
    const double *magnitudes; /* of the terms whose rounding is in the values */
} tw_slope_claim;

/* Gives each output's slope where differences refute the claim, and NaN where they do not. */
void tw_refute_slopes(tw_gate *gate, const tw_slope_claim *claim, double *estimates);

#endif
