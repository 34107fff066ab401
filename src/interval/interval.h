/* Closed intervals of real numbers, rounded outward. A result holds the exact value of its operation at every
 * point of the arguments where that is defined, so sqrt([-1, 4]) is [0, 2] and 1 / [0, 1] is [1, inf].
 * Sums, products, quotients and roots are as narrow as doubles allow: what is exact stays exact. */
#ifndef TW_INTERVAL_INTERVAL_H
#define TW_INTERVAL_INTERVAL_H

#include "interval/rounding.h"
#include "kernels/operators.h"

/* An infinite end means that there is no bound; `low` is never +inf, nor `high` -inf. The empty set is NaNs.
 */
typedef struct tw_interval {
    double low, high;
} tw_interval;

#define TW_EMPTY ((tw_interval){NAN, NAN})
#define TW_REALS ((tw_interval){-INFINITY, INFINITY})
#define TW_FROM_ZERO ((tw_interval){0, INFINITY})
#define TW_PI ((tw_interval){0x1.921fb54442d18p+1, 0x1.921fb54442d19p+1})

/* What is proven of a function on all of a box. Each level includes those before it, and a composition has
 * the least level of its parts. */
typedef enum tw_regularity {
    TW_PARTIAL,    /* nothing: it may be undefined somewhere, or jump */
    TW_CONTINUOUS, /* defined and continuous, like sqrt(x) on [0, 1] */
    TW_LIPSCHITZ,  /* its slopes, and every subgradient at a kink, lie in its derivatives' intervals */
    TW_SMOOTH      /* twice continuously differentiable, also a little beyond the box */
} tw_regularity;

/* Of a finite number. */
static inline tw_interval tw_exactly(double value) {
    return (tw_interval){value, value};
}

static inline bool tw_is_empty(tw_interval a) {
    return !(a.low <= a.high);
}

static inline bool tw_is_bounded(tw_interval a) {
    return a.low > -INFINITY && a.high < INFINITY;
}

static inline bool tw_is_zero(tw_interval a) {
    return a.low == 0 && a.high == 0;
}

static inline bool tw_holds(tw_interval a, double value) {
    return a.low <= value && value <= a.high;
}

static inline bool tw_is_within(tw_interval inner, tw_interval outer) {
    return outer.low <= inner.low && inner.high <= outer.high;
}

static inline double tw_width(tw_interval a) {
    return tw_add_up(a.high, -a.low);
}

/* The greatest absolute value. */
static inline double tw_magnitude(tw_interval a) {
    return tw_greater(-a.low, a.high);
}

/* The member that is nearest to `value`. */
static inline double tw_nearest(tw_interval a, double value) {
    return tw_lesser(tw_greater(value, a.low), a.high);
}

/* A finite member: the middle, or without one the member nearest to 0. */
static inline double tw_middle(tw_interval a) {
    return tw_nearest(a, tw_is_bounded(a) ? a.low / 2 + a.high / 2 : 0);
}

static inline tw_interval tw_intersect(tw_interval a, tw_interval b) {
    const tw_interval both = {tw_greater(a.low, b.low), tw_lesser(a.high, b.high)};
    return a.low <= b.high && b.low <= a.high ? both : TW_EMPTY;
}

static inline tw_interval tw_hull(tw_interval a, tw_interval b) {
    return tw_is_empty(b) ? a : (tw_interval){tw_lesser(a.low, b.low), tw_greater(a.high, b.high)};
}

static inline tw_interval tw_interval_negate(tw_interval a) {
    return (tw_interval){-a.high, -a.low};
}

static inline tw_interval tw_interval_add(tw_interval a, tw_interval b) {
    return (tw_interval){tw_add_down(a.low, b.low), tw_add_up(a.high, b.high)};
}

static inline tw_interval tw_interval_subtract(tw_interval a, tw_interval b) {
    return tw_interval_add(a, tw_interval_negate(b));
}

static inline tw_interval tw_interval_abs(tw_interval a) {
    return (tw_interval){fabs(tw_nearest(a, 0)), tw_magnitude(a)};
}

tw_interval tw_interval_multiply(tw_interval a, tw_interval b);
tw_interval tw_interval_divide(tw_interval a, tw_interval b);
tw_interval tw_interval_square(tw_interval a);
tw_interval tw_interval_sqrt(tw_interval a);
tw_interval tw_interval_whole_power(tw_interval a, int64_t exponent);

static inline tw_interval tw_interval_scale(double factor, tw_interval a) {
    return tw_interval_multiply(tw_exactly(factor), a);
}

/* Any operator that can be applied to unknowns, or is in a derivative; one of one argument ignores b. Kinks
 * are sharp: at one, TW_SIGN and TW_STEP hold every slope, and TW_BEND is [0, inf]. */
tw_interval tw_interval_apply(tw_op op, tw_interval a, tw_interval b);

/* Narrows a and b, keeping every pair for which op(a, b) is defined and lies in `value`. */
void tw_interval_narrow(tw_op op, tw_interval value, tw_interval *a, tw_interval *b);

/* The same for the factor a of a product. */
tw_interval tw_narrow_factor(tw_interval product, tw_interval a, tw_interval b);

/* That of an operator of the language itself, on these arguments. */
tw_regularity tw_regularity_of(tw_op op, tw_interval a, tw_interval b);

#endif
