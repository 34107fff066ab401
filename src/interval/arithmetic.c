#include "interval/interval.h"

static tw_interval times_not_negative(tw_interval a, tw_interval b) {
    return (tw_interval){tw_multiply_down(a.low, a.low >= 0 ? b.low : b.high),
                         tw_multiply_up(a.high, a.high >= 0 ? b.high : b.low)};
}

static tw_interval times_one_signed(tw_interval a, tw_interval b) {
    return b.low >= 0 ? times_not_negative(a, b)
                      : times_not_negative(tw_interval_negate(a), tw_interval_negate(b));
}

static bool straddles_zero(tw_interval a) {
    return a.low < 0 && a.high > 0;
}

tw_interval tw_interval_multiply(tw_interval a, tw_interval b) {
    if (tw_is_empty(a) || tw_is_empty(b)) {
        return TW_EMPTY;
    }
    if (!straddles_zero(b)) {
        return times_one_signed(a, b);
    }
    if (!straddles_zero(a)) {
        return times_one_signed(b, a);
    }
    return (tw_interval){tw_lesser(tw_multiply_down(a.low, b.high), tw_multiply_down(a.high, b.low)),
                         tw_greater(tw_multiply_up(a.low, b.low), tw_multiply_up(a.high, b.high))};
}

tw_interval tw_interval_divide(tw_interval a, tw_interval b) {
    if (tw_is_empty(a) || tw_is_empty(b) || tw_is_zero(b)) {
        return TW_EMPTY;
    }
    if (straddles_zero(b)) {
        return tw_is_zero(a) ? a : TW_REALS;
    }
    if (b.low < 0) {
        a = tw_interval_negate(a);
        b = tw_interval_negate(b);
    }
    return (tw_interval){tw_divide_downward(a.low, a.low >= 0 ? b.high : b.low),
                         tw_divide_upward(a.high, a.high >= 0 ? b.low : b.high)};
}

tw_interval tw_interval_square(tw_interval a) {
    const tw_interval size = tw_interval_abs(a);
    return (tw_interval){tw_multiply_down(size.low, size.low), tw_multiply_up(size.high, size.high)};
}

tw_interval tw_interval_sqrt(tw_interval a) {
    a = tw_intersect(a, TW_FROM_ZERO);
    const double low = sqrt(a.low), high = sqrt(a.high);
    return (tw_interval){-tw_step_up(-low, tw_multiply_up(low, low) > a.low),
                         tw_step_up(high, tw_multiply_down(high, high) < a.high)};
}

static tw_interval power_of_not_negative(tw_interval base, uint64_t exponent) {
    tw_interval power = tw_exactly(1);
    for (; exponent; exponent >>= 1) {
        power = exponent & 1 ? times_not_negative(power, base) : power;
        base = exponent > 1 ? times_not_negative(base, base) : base;
    }
    return power;
}

tw_interval tw_interval_whole_power(tw_interval a, int64_t exponent) {
    if (tw_is_empty(a)) {
        return TW_EMPTY;
    }
    const uint64_t size = (uint64_t)(exponent < 0 ? -exponent : exponent);
    tw_interval power;
    if (size % 2 && straddles_zero(a)) {
        power.low = -power_of_not_negative((tw_interval){0, -a.low}, size).high;
        power.high = power_of_not_negative((tw_interval){0, a.high}, size).high;
    } else {
        power = power_of_not_negative(tw_interval_abs(a), size);
        power = size % 2 && a.low < 0 ? tw_interval_negate(power) : power;
    }
    return exponent < 0 ? tw_interval_divide(tw_exactly(1), power) : power;
}
