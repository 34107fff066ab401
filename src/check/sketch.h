/* The Lagrangian's slopes along a frame's axes, and from their forward differences a rough Hessian along the
 * active limits. With d such axes that takes d gradients, or d (d + 3) / 2 values. */
#ifndef TW_CHECK_SKETCH_H
#define TW_CHECK_SKETCH_H

#include "check/frame.h"

typedef struct tw_sketch {
    tw_site *site;
    tw_frame frame;
    double span;        /* of a difference, in axes */
    double *x, *beside; /* where slopes are taken, and one span from there */
    double *gradient;
    double *bias; /* of each slope that is a forward difference of values */
} tw_sketch;

/* Fills in the site's Hessian, which must be zeros, with one that is right along the active limits, though
 * not across them. The site may have been evaluated in haste. The sketch lives in the workspace. False if
 * there is no frame, or no room for the differences within the bounds and the domain. */
bool tw_sketch_curvature(tw_sketch *sketch, tw_site *site, double span);

/* How the slopes along the first `count` axes change over these moves along them from the site. */
bool tw_sketch_changes(const tw_sketch *sketch, int64_t count, const double *moves, double *changes);

#endif
