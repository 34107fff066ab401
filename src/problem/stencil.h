/* The points of one difference along a direction, which keep within the bounds. */
#ifndef TW_PROBLEM_STENCIL_H
#define TW_PROBLEM_STENCIL_H

#include "problem/differences.h"

#include <math.h>

typedef struct tw_stencil {
    tw_gate *gate;
    tw_mapping mapping;
    const double *x, *direction;
    double *moved;
    double *centre, *near, *far; /* the mapping's values */
    double *terms;               /* what their rounding is a share of, as far as the columns so far show */
    double steps[2];             /* to `near` and to `far` */
    bool has_centre;
} tw_stencil;

bool tw_stencil_open(tw_stencil *at);

/* An unknown that is heading for 0 keeps a share of the size that it began with. */
double tw_stencil_size(const tw_gate *gate, const double *x, int64_t j);

/* How far unknown j can move at this rate. */
double tw_stencil_room_for(const tw_gate *gate, const double *x, int64_t j, double rate);

/* How far the point can move along the direction, or against it. */
double tw_stencil_room(const tw_stencil *at, double sign);

/* Each returns false where the mapping is undefined, or the bounds leave no room. */
bool tw_stencil_sample(const tw_stencil *at, double step, double *values);
bool tw_stencil_need_centre(tw_stencil *at);
bool tw_stencil_central(tw_stencil *at, double step, double *slopes);

/* Of the second order: central if it can be, and else from one side. */
bool tw_stencil_difference(tw_stencil *at, double step, double *slopes);

/* The same along unknown j, with the mapping's own step. If its effect drowns in rounding, that grows. */
bool tw_stencil_column(tw_stencil *at, int64_t j, double *slopes);

/* Whether some value at `far` differs from the centre's by this share of its terms. */
bool tw_stencil_is_visible(const tw_stencil *at, double share);

static inline bool tw_is_fixed(const tw_gate *gate, int64_t j) {
    return gate->bounded && gate->lower[j] == gate->upper[j];
}

/* Steps are powers of two, so that x + step is exact. */
static inline double tw_exact_step(double step) {
    return exp2(logb(step));
}

#endif
