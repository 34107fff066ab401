/* Arithmetic rounded up or down. Compilers do not honour a change of rounding mode, so each operation rounds
 * to nearest, finds its error exactly, and steps to the next double if it fell short. */
#ifndef TW_INTERVAL_ROUNDING_H
#define TW_INTERVAL_ROUNDING_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Below this, the error of a product may underflow. */
#define TW_TINY 0x1p-960

/* One instruction each, unlike fmin and fmax. With a NaN they give b. */
static inline double tw_lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double tw_greater(double a, double b) {
    return a > b ? a : b;
}

/* The next double above x, if x may be short. A -0 is what a negative number rounded to, so it is not. */
static inline double tw_step_up(double x, bool may_be_short) {
    int64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    const int64_t steps = (int)may_be_short & (x < INFINITY) & (bits != INT64_MIN);
    bits += bits < 0 ? -steps : steps;
    memcpy(&x, &bits, sizeof bits);
    return x;
}

static inline double tw_add_up(double a, double b) {
    const double sum = a + b, part = sum - a;
    return tw_step_up(sum, !((a - (sum - part)) + (b - part) <= 0));
}

static inline double tw_add_down(double a, double b) {
    return -tw_add_up(-a, -b);
}

/* Zero times anything is zero, as the ends of intervals need. */
static inline double tw_multiply_up(double a, double b) {
    if (a == 0 || b == 0) {
        return 0;
    }
    const double product = a * b;
    return tw_step_up(product, (int)!(fma(a, b, -product) <= 0) | (fabs(product) < TW_TINY));
}

static inline double tw_multiply_down(double a, double b) {
    return -tw_multiply_up(-a, b);
}

/* For b >= 0. */
static inline double tw_divide_upward(double a, double b) {
    if (a == 0 || b == INFINITY) {
        return 0;
    }
    const double quotient = a / fabs(b);
    return tw_step_up(quotient,
                      !(fma(-quotient, b, a) <= 0) || fabs(quotient) < TW_TINY || fabs(a) < TW_TINY);
}

static inline double tw_divide_downward(double a, double b) {
    return -tw_divide_upward(-a, b);
}

#endif
