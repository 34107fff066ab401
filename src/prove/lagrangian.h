/* The equations of a critical point, F(z) = 0. z has the unknowns and then a multiplier for each equality,
 * and F has the Lagrangian's gradient and then the equalities. A fixed unknown has the equation x = its
 * value. */
#ifndef TW_PROVE_LAGRANGIAN_H
#define TW_PROVE_LAGRANGIAN_H

#include "prove/eigen.h"
#include "prove/survey.h"

#include <thalweg/minimize.h>

typedef struct tw_lagrangian {
    tw_survey *survey;
    int64_t unknown_count, equality_count, size;
    const tw_flat_function **equalities;
    const double *anchor; /* if it is set, half the squared distance from it takes the objective's place */

    tw_interval *residual; /* F */
    tw_interval *matrix;   /* its Jacobian, which is symmetric, as a packed lower triangle */
    tw_spectrum spectrum;
    tw_interval *box, *centre, *image, *proof, *work[3];
} tw_lagrangian;

static inline bool tw_is_fixed(const tw_flat *flat, int64_t unknown) {
    return flat->bounds[unknown].low == flat->bounds[unknown].high;
}

void tw_lagrangian_start(tw_lagrangian *system, tw_survey *survey, tw_arena *arena);

/* Encloses F on z, and for TW_CURVATURES its Jacobian. False unless they are proven smooth there. */
bool tw_assemble(tw_lagrangian *system, const tw_interval *z, tw_derivative_order order);

/* Puts the objective's Hessian from the last survey in `matrix`, with a row of the identity for each fixed
 * unknown. */
void tw_gather_hessian(const tw_lagrangian *system);

/* Completes z with ranges for the multipliers of any critical point in its box. False if there are none to be
 * had, as where the equalities' gradients may be dependent. */
bool tw_bound_multipliers(tw_lagrangian *system, tw_interval *z);

/* Newton's method in floating point, from the unknowns of z, which is a point before and after. */
void tw_seek_zero(tw_lagrangian *system, tw_interval *z);

typedef enum tw_zeros {
    TW_ZEROS_UNSETTLED, /* z holds all that it held, and may have moved */
    TW_NO_ZERO,
    TW_ONE_ZERO /* at most that which z now tightly holds; `proof` is a box around both with no other */
} tw_zeros;

tw_zeros tw_isolate_zero(tw_lagrangian *system, tw_interval *z);

/* Makes z a nearby point with few digits, if F is exactly 0 there. That point must be in `within`, if given.
 */
bool tw_snap_to_zero(tw_lagrangian *system, tw_interval *z, const tw_interval *within);

/* The kind of any critical point in z. */
tw_point_kind tw_classify(tw_lagrangian *system, const tw_interval *z);

#endif
