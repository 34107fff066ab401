/* How each function of one argument bends and slopes. */
#ifndef TW_PROVE_BEND_H
#define TW_PROVE_BEND_H

#include "interval/interval.h"

/* A set of these says what is proven. Each includes that the domain is convex. */
enum {
    TW_CONVEX = 1,
    TW_CONCAVE = 2,
    TW_AFFINE = TW_CONVEX | TW_CONCAVE
};

/* That of minus the function. */
static inline int tw_mirrored(int curvature) {
    return (curvature & TW_CONVEX ? TW_CONCAVE : 0) | (curvature & TW_CONCAVE ? TW_CONVEX : 0);
}

typedef struct tw_bend {
    int curvature;
    /* 1 if it rises strictly, -1 if it falls strictly, else 0. Outside its domain a convex function counts as
     * infinite and a concave one as minus infinite, and the slope must hold there too. */
    int slope;
} tw_bend;

/* Of op(a) for a in `argument`, where it has values in `value`. The curvature is strict but for TW_ABS. */
tw_bend tw_bend_of(tw_op op, tw_interval argument, tw_interval value);

/* Of a^power, for a power other than 0 and 1. */
tw_bend tw_bend_of_power(double power, tw_interval argument);

#endif
