/* Coordinates at a site, as in the simplex method. Each active constraint gets a basic unknown, which moves
 * so as to keep it met. An axis then moves one other free unknown, or leaves one active limit. */
#ifndef TW_CHECK_FRAME_H
#define TW_CHECK_FRAME_H

#include "check/site.h"

typedef struct tw_axis {
    int64_t index; /* of the unknown or the constraint */
    double length; /* its move when the unknown that moves most moves by its size; inwards from a limit */
} tw_axis;

typedef struct tw_frame {
    const tw_site *site;
    int64_t rank;    /* the number of active constraints */
    int64_t *basics; /* their unknowns */
    double *tableau; /* a row for each: how its unknown falls as each of the site's entries rises */
    tw_axis *axes;   /* the first `tangents` keep to the active limits */
    int64_t tangents, count;
} tw_frame;

static inline double *tw_frame_row(const tw_frame *frame, int64_t row) {
    return frame->tableau + row * frame->site->order;
}

/* It lives in the workspace. False if there is no room, or if the active limits nearly depend on each other.
 */
bool tw_frame_open(tw_frame *frame, const tw_site *site);

/* Moves x by this multiple of an axis. */
void tw_frame_move(const tw_frame *frame, int64_t axis, double multiple, double *x);

/* A gradient's product with an axis. */
double tw_frame_slope(const tw_frame *frame, int64_t axis, const double *gradient);

#endif
