/* From a range for an operator's value back to ranges for its arguments. */
#include "interval/functions.h"

static const tw_interval UP_TO_ZERO = {-INFINITY, 0};

static tw_interval of(tw_op op, tw_interval a) {
    return tw_interval_apply(op, a, tw_exactly(0));
}

/* The members of a that lie in either set. */
static tw_interval within_either(tw_interval a, tw_interval one, tw_interval other) {
    return tw_hull(tw_intersect(a, one), tw_intersect(a, other));
}

static tw_interval with_size(tw_interval a, tw_interval size) {
    return within_either(a, size, tw_interval_negate(size));
}

tw_interval tw_narrow_factor(tw_interval product, tw_interval a, tw_interval b) {
    if (!tw_holds(b, 0)) {
        return tw_intersect(a, tw_interval_divide(product, b));
    }
    return tw_holds(product, 0) ? a
                                : within_either(a, tw_interval_divide(product, tw_intersect(b, TW_FROM_ZERO)),
                                                tw_interval_divide(product, tw_intersect(b, UP_TO_ZERO)));
}

/* The numbers from 0 up that have this power. */
static tw_interval roots(tw_interval power, tw_interval exponent) {
    return tw_interval_apply(TW_POWER, tw_intersect(power, TW_FROM_ZERO),
                             tw_interval_divide(tw_exactly(1), exponent));
}

static tw_interval base_of(tw_interval power, tw_interval a, tw_interval b) {
    if (tw_holds(b, 0)) {
        return a;
    }
    if (tw_is_whole(b)) {
        const tw_interval mirrored = (int64_t)b.low % 2 ? tw_interval_negate(power) : power;
        return within_either(a, roots(power, b), tw_interval_negate(roots(mirrored, b)));
    }
    return a.low >= 0 || ceil(b.low) > b.high ? tw_intersect(a, roots(power, b)) : a;
}

/* An argument of max is at most the value, and is the value if the other cannot be. */
static tw_interval below_greatest(tw_interval value, tw_interval a, tw_interval other) {
    return tw_intersect(a, (tw_interval){other.high < value.low ? value.low : -INFINITY, value.high});
}

static tw_interval above_least(tw_interval value, tw_interval a, tw_interval other) {
    return tw_intersect(a, (tw_interval){value.low, other.low > value.high ? value.high : INFINITY});
}

/* Where a monotone function has these values. */
static tw_interval inverse(tw_op op, tw_interval value) {
    switch (op) {
    case TW_NEGATE:
        return tw_interval_negate(value);
    case TW_SQRT:
        return tw_interval_square(value);
    case TW_EXP:
        return of(TW_LOG, value);
    case TW_EXPM1:
        return of(TW_LOG1P, value);
    case TW_LOG:
        return of(TW_EXP, value);
    case TW_LOG1P:
        return of(TW_EXPM1, value);
    case TW_LOG10:
        return tw_interval_apply(TW_POWER, tw_exactly(10), value);
    case TW_ASIN:
        return of(TW_SIN, value);
    case TW_ACOS:
        return of(TW_COS, value);
    case TW_ATAN:
        return of(TW_TAN, value);
    case TW_SOFTPLUS:
        return of(TW_LOG, of(TW_EXPM1, value));
    default:
        return TW_REALS;
    }
}

void tw_interval_narrow(tw_op op, tw_interval value, tw_interval *a, tw_interval *b) {
    switch (op) {
    case TW_ADD:
        *a = tw_intersect(*a, tw_interval_subtract(value, *b));
        *b = tw_intersect(*b, tw_interval_subtract(value, *a));
        break;
    case TW_SUBTRACT:
        *a = tw_intersect(*a, tw_interval_add(value, *b));
        *b = tw_intersect(*b, tw_interval_subtract(*a, value));
        break;
    case TW_MULTIPLY:
        *a = a->low == a->high ? *a : tw_narrow_factor(value, *a, *b);
        *b = b->low == b->high ? *b : tw_narrow_factor(value, *b, *a);
        break;
    case TW_DIVIDE:
        *a = tw_intersect(*a, tw_interval_multiply(value, *b));
        *b = tw_narrow_factor(*a, *b, value);
        break;
    case TW_SQUARE:
        *a = with_size(*a, tw_interval_sqrt(value));
        break;
    case TW_ABS:
        *a = with_size(*a, value);
        break;
    case TW_COSH: /* exp|a| < 2 cosh(a) */
        *a = with_size(*a, (tw_interval){0, of(TW_LOG, tw_interval_scale(2, value)).high});
        break;
    case TW_WHOLE_POWER:
    case TW_POWER:
        *a = base_of(value, *a, *b);
        break;
    case TW_MIN:
        *a = above_least(value, *a, *b);
        *b = above_least(value, *b, *a);
        break;
    case TW_MAX:
        *a = below_greatest(value, *a, *b);
        *b = below_greatest(value, *b, *a);
        break;
    default:
        *a = tw_intersect(*a, inverse(op, value));
    }
}
