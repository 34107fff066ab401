/* Comparisons of numbers for inner loops. */
#ifndef TW_INTERIOR_SCALARS_H
#define TW_INTERIOR_SCALARS_H

#include <float.h>
#include <math.h>

/* The relative error of a computed function. */
#define TW_INTERIOR_ROUNDING (10 * DBL_EPSILON)

/* Unlike fmax and fmin, these are one instruction. A NaN in b is passed on. */
static inline double tw_larger(double a, double b) {
    return a > b ? a : b;
}

static inline double tw_smaller(double a, double b) {
    return a < b ? a : b;
}

static inline double tw_within(double value, double low, double high) {
    return tw_smaller(high, tw_larger(low, value));
}

#endif
