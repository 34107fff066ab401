/* The Lagrangian to second order on a box: L(centre + d) = value + gradient'd + d'H d / 2, for some H within
 * `hessian`. The error of its bound falls with the cube of the box's width, and is nil where H is positive
 * definite and the centre is a minimum. So boxes do not pile up around one. */
#ifndef TW_GLOBAL_TAYLOR_H
#define TW_GLOBAL_TAYLOR_H

#include "base/workspace.h"
#include "expr/flat.h"

typedef struct tw_taylor {
    int64_t size;
    double *centre;
    tw_interval value, *gradient, *hessian; /* the Hessian is dense, and stored in full */
    tw_interval *steps;                     /* the range of d */

    double *scales, *factor, *shifts, *d, *z;
} tw_taylor;

/* Without `curved` there is no room for the Hessian. Check memory->failed. */
void tw_taylor_open(tw_taylor *taylor, int64_t size, bool curved, tw_workspace *memory);

/* From the nodes' ranges at the centre, which is in the box, and for the Hessian on the box, or NULL. The
 * objective's multiplier is 1. Each constraint counts from its limit, so that L is at most the objective at
 * feasible points. */
void tw_expand(tw_taylor *taylor, const tw_flat *flat, const double *multipliers,
               const tw_interval *at_centre, const tw_interval *on_box);

/* The least of its tangent plane on a box, which bounds L if that is convex. */
double tw_tangent_bound(const tw_taylor *taylor, const tw_interval *box);

/* A bound on L over the box. Leaves in taylor->d the step to about where that is least. */
double tw_taylor_bound(tw_taylor *taylor, const tw_interval *box);

/* The part of side j where L may have a minimum along that side: its slope is 0, and its curvature is not
 * negative. This is a step of interval Newton, in the form of Gauss and Seidel. */
tw_interval tw_stationary_side(const tw_taylor *taylor, const tw_interval *box, int64_t j);

#endif
