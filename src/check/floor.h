/* The floor of a valley. One unknown, the lead, is pinned at place after place while the scout settles the
 * others, which traces the floor however it curves. */
#ifndef TW_CHECK_FLOOR_H
#define TW_CHECK_FLOOR_H

#include "check/check.h"

#define TW_UNDERFLOW 1e-290
#define TW_LEVEL_STRETCH 9.0 /* in paces: a factor of 8,000 in the lead */
#define TW_FLOOR_ARRAYS 4

typedef struct tw_floor {
    tw_check *check;
    int64_t lead;
    const double *direction; /* of the valley at the site */
    double *last;            /* the point last reached */
    double *tangent;         /* the others' change for each unit of the lead */
    double *powers;          /* the same in their logarithms; NaN where a sign changes */
    bool straight;           /* the others do not settle, but keep to the direction */
    double last_value;
    double slope, least_slope; /* along the lead at `last`, and what of it would be rounding */
} tw_floor;

typedef struct tw_spot {
    double place, value;
} tw_spot;

/* `direction` is the first of TW_FLOOR_ARRAYS arrays of site.order entries. The lead is left to be chosen. */
tw_floor tw_floor_along(tw_check *check, double *direction);

/* A pace is asinh(place / typical size), so a few dozen even strides reach the end of the numbers. */
double tw_floor_pace(const tw_floor *walk, double place);
double tw_floor_place(const tw_floor *walk, double pace);

/* Starts at the site. */
void tw_floor_begin(tw_floor *walk);

/* Sends the scout to where the lead has this value. It stops early if it gets below `level`. */
tw_outing tw_floor_visit(tw_floor *walk, double place, double level);

/* Whether the floor, which comes down from `wall` and is level at `floor`, does so without reaching it. */
bool tw_floor_never_ends(tw_floor *walk, tw_spot wall, tw_spot floor);

/* Whether, back from the site towards 0, each equal factor in the lead raises the floor by the same multiple
 * of the last rise. That marks a tail like 1/x, however much noise there is at its far end. */
bool tw_floor_descends_as_a_power(tw_floor *walk);

#endif
