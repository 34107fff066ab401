/* A function's range comes from its values at the ends, and at the turning points between. The values are the
 * C library's. glibc's manual ("Known Maximum Errors in Math Functions") gives a few units in the last place
 * for each of these; we allow at least 16, and tests/test_interval.c checks that against MPFR. */
#include "interval/functions.h"

#include "kernels/operate.h"

#include <float.h>

static const double LIBRARY_ERROR = 0x1p-48;
static const tw_interval UNIT = {-1, 1};

tw_interval tw_around(double value) {
    const double size = fabs(value);
    const tw_interval range = {size < TW_TINY ? 0 : tw_lesser(size, DBL_MAX) * (1 - LIBRARY_ERROR),
                               size == 0 ? 0 : tw_greater(size, TW_TINY) * (1 + LIBRARY_ERROR)};
    return value < 0 ? tw_interval_negate(range) : range;
}

static tw_interval value_at(tw_op op, double x) {
    const double value = operate_slowly(op, x, 0);
    return x == 0 && value == 1 ? tw_exactly(1) : tw_around(value);
}

static tw_interval monotone(tw_op op, tw_interval a) {
    if (tw_is_empty(a)) {
        return TW_EMPTY;
    }
    return a.low == a.high ? value_at(op, a.low) : tw_hull(value_at(op, a.low), value_at(op, a.high));
}

/* For a function that is positive, so that a 0 is an underflow. */
static tw_interval positive(tw_interval range) {
    return (tw_interval){range.low, tw_greater(2 * TW_TINY, range.high)};
}

static tw_interval logarithm(tw_op op, tw_interval a) {
    const double pole = op == TW_LOG1P ? -1 : 0;
    return a.high > pole ? monotone(op, (tw_interval){tw_greater(a.low, pole), a.high}) : TW_EMPTY;
}

/* The whole numbers k for which k * pi/2 may lie in a. Empty if there are none. */
static tw_interval quarter_turns(tw_interval a) {
    const double first = ceil(tw_around(a.low * M_2_PI).low), last = floor(tw_around(a.high * M_2_PI).high);
    return first <= last ? (tw_interval){first, last} : TW_EMPTY;
}

/* Whether one of these whole numbers leaves this remainder. */
static bool has_remainder(tw_interval turns, int remainder, int period) {
    return !tw_is_empty(turns) &&
           (turns.high - turns.low >= period ||
            ((remainder - (int64_t)turns.low) & (period - 1)) <= (int64_t)(turns.high - turns.low));
}

tw_interval tw_interval_sine(tw_op op, tw_interval a) {
    const tw_interval turns = quarter_turns(a);
    const int crest = op == TW_SIN;
    const bool has_crest = has_remainder(turns, crest, 4), has_trough = has_remainder(turns, crest + 2, 4);
    const tw_interval ends = has_crest && has_trough ? UNIT : tw_intersect(monotone(op, a), UNIT);
    return (tw_interval){has_trough ? -1 : ends.low, has_crest ? 1 : ends.high};
}

static bool holds_tangent_pole(tw_interval a) {
    return has_remainder(quarter_turns(a), 1, 2);
}

static tw_interval power_at(double base, double exponent) {
    const double value = pow(fabs(base), exponent);
    if (base == 1 || exponent == 0) {
        return tw_exactly(1);
    }
    return base == 0 ? tw_around(value) : positive(tw_around(value));
}

/* It is monotone in each argument, so its extremes are at corners. */
static tw_interval power_of_not_negative(tw_interval a, tw_interval b) {
    if (tw_is_empty(a)) {
        return TW_EMPTY;
    }
    const tw_interval range = tw_hull(power_at(a.low, b.low), power_at(a.high, b.low));
    return b.low == b.high ? range
                           : tw_hull(range, tw_hull(power_at(a.low, b.high), power_at(a.high, b.high)));
}

/* A negative base has powers with whole exponents only. */
static tw_interval power(tw_interval a, tw_interval b) {
    if (tw_is_whole(b)) {
        return tw_interval_whole_power(a, (int64_t)b.low);
    }
    const tw_interval range = power_of_not_negative(tw_intersect(a, TW_FROM_ZERO), b);
    if (a.low >= 0 || ceil(b.low) > b.high) {
        return range;
    }
    const double most = power_of_not_negative((tw_interval){tw_greater(-a.high, 0), -a.low}, b).high;
    return tw_hull(range, (tw_interval){-most, most});
}

static tw_interval angle_at(double y, double x) {
    const tw_interval angle = tw_around(atan2(y + 0.0, x + 0.0)); /* real numbers have no -0 */
    return tw_is_zero(angle) && y != 0 ? tw_hull(angle, tw_around(copysign(TW_TINY, y))) : angle;
}

static tw_interval angle(tw_interval y, tw_interval x) {
    if (y.low < 0 && y.high >= 0 && x.low < 0) {
        return (tw_interval){-TW_PI.high, TW_PI.high};
    }
    return tw_hull(tw_hull(angle_at(y.low, x.low), angle_at(y.low, x.high)),
                   tw_hull(angle_at(y.high, x.low), angle_at(y.high, x.high)));
}

static tw_interval of_kink(tw_op op, tw_interval a, tw_interval b) {
    const double left_slope = op == TW_SIGN ? -1 : 0;
    switch (op) {
    case TW_ABS:
        return tw_interval_abs(a);
    case TW_MIN:
    case TW_RAISED_MIN:
        return (tw_interval){tw_lesser(a.low, b.low), tw_lesser(a.high, b.high)};
    case TW_MAX:
        return (tw_interval){tw_greater(a.low, b.low), tw_greater(a.high, b.high)};
    case TW_LIFT:
        return a;
    case TW_SIGN:
    case TW_STEP:
        return (tw_interval){a.low > 0 ? 1 : left_slope, a.high < 0 ? left_slope : 1};
    case TW_BEND:
        return tw_holds(a, 0) ? TW_FROM_ZERO : tw_exactly(0);
    default:
        return TW_REALS;
    }
}

static tw_interval of_function(tw_op op, tw_interval a, tw_interval b) {
    switch (op) {
    case TW_WHOLE_POWER:
    case TW_POWER:
        return power(a, b);
    case TW_EXP:
    case TW_SOFTPLUS:
        return positive(monotone(op, a));
    case TW_SIGMOID:
        return tw_intersect(positive(monotone(op, a)), UNIT);
    case TW_EXPM1:
        return tw_intersect(monotone(op, a), (tw_interval){-1, INFINITY});
    case TW_LOG:
    case TW_LOG1P:
    case TW_LOG10:
        return logarithm(op, a);
    case TW_SIN:
    case TW_COS:
        return tw_interval_sine(op, a);
    case TW_TAN:
        return holds_tangent_pole(a) ? TW_REALS : monotone(op, a);
    case TW_ASIN:
    case TW_ACOS:
        return monotone(op, tw_intersect(a, UNIT));
    case TW_ATAN2:
        return angle(a, b);
    case TW_ATAN:
    case TW_SINH:
        return monotone(op, a);
    case TW_COSH:
        return tw_intersect(monotone(op, tw_interval_abs(a)), (tw_interval){1, INFINITY});
    case TW_TANH:
    case TW_ERF:
        return tw_intersect(monotone(op, a), UNIT);
    case TW_LGAMMA:
    case TW_DIGAMMA:
    case TW_TRIGAMMA:
        return tw_interval_gamma(op, a);
    default:
        return of_kink(op, a, b);
    }
}

tw_interval tw_interval_apply(tw_op op, tw_interval a, tw_interval b) {
    switch (op) {
    case TW_ADD:
        return tw_interval_add(a, b);
    case TW_SUBTRACT:
        return tw_interval_subtract(a, b);
    case TW_MULTIPLY:
        return tw_interval_multiply(a, b);
    case TW_CHAIN:
        return tw_is_zero(a) || tw_is_zero(b) ? tw_exactly(0) : tw_interval_multiply(a, b);
    case TW_DIVIDE:
        return tw_interval_divide(a, b);
    case TW_NEGATE:
        return tw_interval_negate(a);
    case TW_SQUARE:
        return tw_interval_square(a);
    case TW_SQRT:
        return tw_interval_sqrt(a);
    default:
        return tw_is_empty(a) || tw_is_empty(b) ? TW_EMPTY : of_function(op, a, b);
    }
}

static tw_regularity smooth_if(bool defined) {
    return defined ? TW_SMOOTH : TW_PARTIAL;
}

/* Of a function whose slope is infinite at the edge of its domain, which is this far away. */
static tw_regularity by_clearance(double clearance) {
    return clearance == 0 ? TW_CONTINUOUS : smooth_if(clearance > 0);
}

/* The exponent may vary beyond the box even if it is one number here, so a negative base proves nothing. */
static tw_regularity of_power(tw_interval a, tw_interval b) {
    if (a.low == 0 && b.low > 0) {
        return b.low == b.high && b.low > 1 ? TW_LIPSCHITZ : TW_CONTINUOUS;
    }
    return smooth_if(a.low > 0);
}

tw_regularity tw_regularity_of(tw_op op, tw_interval a, tw_interval b) {
    if (tw_is_empty(a) || tw_is_empty(b)) {
        return TW_PARTIAL;
    }
    switch (op) {
    case TW_DIVIDE:
        return smooth_if(!tw_holds(b, 0));
    case TW_WHOLE_POWER:
        return smooth_if(b.low >= 0 || !tw_holds(a, 0));
    case TW_POWER:
        return of_power(a, b);
    case TW_SQRT:
        return by_clearance(a.low);
    case TW_LOG:
    case TW_LOG10:
        return smooth_if(a.low > 0);
    case TW_LOG1P:
        return smooth_if(a.low > -1);
    case TW_TAN:
        return smooth_if(!holds_tangent_pole(a));
    case TW_ASIN:
    case TW_ACOS:
        return by_clearance(1 - tw_magnitude(a));
    case TW_ATAN2:
        return smooth_if(b.low > 0 || !tw_holds(a, 0));
    case TW_LGAMMA:
        return smooth_if(!tw_holds_gamma_pole(a));
    case TW_ABS:
        return tw_holds(a, 0) ? TW_LIPSCHITZ : TW_SMOOTH;
    case TW_MIN:
    case TW_RAISED_MIN:
    case TW_MAX:
        return tw_is_empty(tw_intersect(a, b)) ? TW_SMOOTH : TW_LIPSCHITZ;
    default:
        return TW_SMOOTH;
    }
}
