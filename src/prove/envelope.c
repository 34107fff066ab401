#include "prove/envelope.h"

static const double GRAIN = 1024;
static const double STEEPEST = 1024; /* the order that an exponential is credited with, at most */
static const tw_interval FROM_ONE = {1, INFINITY}, UP_TO_ONE = {0, 1};

void tw_add_term(tw_envelope *envelope, tw_interval scale, double order) {
    tw_envelope_term *terms = envelope->terms;
    int at = 0;
    while (at < envelope->count && terms[at].order > order) {
        at++;
    }
    if (at < envelope->count && terms[at].order == order) {
        terms[at].scale = tw_interval_add(terms[at].scale, scale);
        return;
    }
    if (tw_is_zero(scale)) {
        return;
    }
    memmove(&terms[at + 1], &terms[at], (size_t)(envelope->count - at) * sizeof *terms);
    terms[at] = (tw_envelope_term){scale, order};
    if (envelope->count < TW_MOST_TERMS) {
        envelope->count++;
    } else { /* a lower power of s is the next one times a number in (0, 1] */
        tw_envelope_term *last = &terms[TW_MOST_TERMS - 1];
        last->scale = tw_interval_add(last->scale, tw_interval_multiply(UP_TO_ONE, last[1].scale));
    }
}

void tw_add_envelope(tw_envelope *sum, tw_interval factor, const tw_envelope *other) {
    for (int k = 0; k < other->count; k++) {
        tw_add_term(sum, tw_interval_multiply(factor, other->terms[k].scale), other->terms[k].order);
    }
}

tw_envelope tw_envelope_product(const tw_envelope *a, const tw_envelope *b) {
    tw_envelope product = {0};
    for (int i = 0; i < a->count; i++) {
        for (int j = 0; j < b->count; j++) {
            tw_add_term(&product, tw_interval_multiply(a->terms[i].scale, b->terms[j].scale),
                        a->terms[i].order + b->terms[j].order);
        }
    }
    return product;
}

static bool has_order(tw_monomial bound) {
    return bound.scale != 0 && isfinite(bound.scale);
}

tw_envelope tw_envelope_of(tw_band band) {
    const double low = band.low.scale, high = band.high.scale;
    tw_envelope envelope = {0};
    if (!has_order(band.low) || !has_order(band.high) || band.low.order == band.high.order) {
        const double order = has_order(band.high) ? band.high.order : 0;
        tw_add_term(&envelope, (tw_interval){low, high}, has_order(band.low) ? band.low.order : order);
    } else {
        tw_add_term(&envelope, (tw_interval){low, tw_greater(low, 0)}, band.low.order);
        tw_add_term(&envelope, (tw_interval){tw_lesser(high, 0), high}, band.high.order);
    }
    return envelope;
}

/* A lower bound on sign * f, by Abel's summation: if the partial sums of the coefficients are not negative
 * before term m, then f is at least s^(order m) times the least partial sum from m on. */
static tw_monomial floor_of(const tw_envelope *envelope, int sign, double least_value) {
    tw_monomial bound = {0};
    double sum = 0;
    for (int k = 0; k < envelope->count; k++) {
        const tw_envelope_term *term = &envelope->terms[k];
        sum = tw_add_down(sum, sign > 0 ? term->scale.low : -term->scale.high);
        if (bound.scale == 0 || (bound.scale > 0 && sum <= 0)) {
            bound = (tw_monomial){sum, term->order};
        }
        bound.scale = tw_lesser(bound.scale, sum);
    }
    const bool falls = bound.scale == -INFINITY || (bound.scale < 0 && bound.order > 0);
    const bool vanishes = bound.scale <= 0 || bound.order < 0;
    if (falls ? least_value > -INFINITY
              : (vanishes && least_value > 0) || (bound.scale < 0 && least_value == 0)) {
        return (tw_monomial){least_value, 0};
    }
    return bound;
}

tw_band tw_band_of(const tw_envelope *envelope, tw_interval range) {
    return (tw_band){floor_of(envelope, 1, range.low), tw_negated(floor_of(envelope, -1, -range.high))};
}

static tw_interval scaled_term(tw_interval scale, double excess) {
    return excess == 0 ? scale : tw_interval_multiply(scale, excess > 0 ? FROM_ONE : UP_TO_ONE);
}

tw_interval tw_scaled_range(const tw_envelope *envelope, double order) {
    const tw_band band = tw_band_of(envelope, TW_REALS);
    tw_interval sum = tw_exactly(0);
    for (int k = 0; k < envelope->count; k++) {
        sum = tw_interval_add(sum, scaled_term(envelope->terms[k].scale, envelope->terms[k].order - order));
    }
    const tw_interval above = scaled_term((tw_interval){band.low.scale, INFINITY}, band.low.order - order);
    const tw_interval below = scaled_term((tw_interval){-INFINITY, band.high.scale}, band.high.order - order);
    return tw_intersect(sum, tw_intersect(above, below));
}

/* Of two lower bounds on one function, the one that says more for large s. */
static tw_monomial better_floor(tw_monomial a, tw_monomial b) {
    if (a.order == b.order || !has_order(a) || !has_order(b) || (a.scale > 0) != (b.scale > 0)) {
        return a.scale > b.scale ? a : b;
    }
    return (a.order > b.order) == (a.scale > 0) ? a : b;
}

/* One that is above both. */
static tw_monomial common_ceiling(tw_monomial a, tw_monomial b) {
    const double scale = tw_greater(a.scale, b.scale);
    if (a.scale > 0 && b.scale > 0) {
        return (tw_monomial){scale, tw_greater(a.order, b.order)};
    }
    if (a.scale < 0 && b.scale < 0) {
        return (tw_monomial){scale, tw_lesser(a.order, b.order)};
    }
    return a.scale > b.scale ? a : b;
}

tw_band tw_band_max(tw_band a, tw_band b) {
    return (tw_band){better_floor(a.low, b.low), common_ceiling(a.high, b.high)};
}

tw_band tw_band_abs(tw_band a) {
    const tw_band size = tw_band_max(a, tw_band_negated(a));
    return (tw_band){size.low.scale > 0 ? size.low : (tw_monomial){0}, size.high};
}

/* The least or the greatest that a power of a bound >= 0 may be. */
static tw_monomial raised(tw_monomial base, double power, bool upward) {
    if (!has_order(base)) {
        return (tw_monomial){(base.scale == 0) == (power > 0) ? 0 : INFINITY, 0};
    }
    const tw_interval size = tw_exactly(base.scale);
    const tw_interval scale =
        power == 0.5 ? tw_interval_sqrt(size) : tw_interval_apply(TW_POWER, size, tw_exactly(power));
    const tw_interval grains = tw_interval_scale(base.order * GRAIN, tw_exactly(power));
    return upward ? (tw_monomial){scale.high, ceil(grains.high) / GRAIN}
                  : (tw_monomial){scale.low, floor(grains.low) / GRAIN};
}

tw_band tw_band_power(tw_band a, double power) {
    const tw_band size = tw_band_abs(a);
    const tw_band result = {raised(power > 0 ? size.low : size.high, power, false),
                            raised(power > 0 ? size.high : size.low, power, true)};
    if (fabs(fmod(power, 2)) != 1 || a.low.scale >= 0) {
        return result;
    }
    return a.high.scale <= 0 ? tw_band_negated(result) : (tw_band){tw_negated(result.high), result.high};
}

/* A lower bound on exp(f) from one on f. As s^p >= 1 + p log s, exp(c s^p) >= exp(c) s^(c p). */
static tw_monomial exp_floor(tw_monomial low) {
    if (low.scale == -INFINITY || (low.scale < 0 && low.order > 0)) {
        return (tw_monomial){0};
    }
    const double exponent = low.order < 0 ? tw_lesser(low.scale, 0) : low.scale;
    const double order = low.order > 0 ? tw_lesser(tw_multiply_down(low.scale, low.order), STEEPEST) : 0;
    return (tw_monomial){tw_interval_apply(TW_EXP, tw_exactly(exponent), tw_exactly(0)).low,
                         floor(order * GRAIN) / GRAIN};
}

tw_band tw_band_exp(tw_band a) {
    return (tw_band){exp_floor(a.low), raised(exp_floor(tw_negated(a.high)), -1, true)};
}

/* log(c s^p) = log c + p log s, and 0 <= log s <= 2 s^(1/4). */
tw_envelope tw_envelope_log(tw_band a) {
    const double low = tw_greater(a.low.scale, 0), high = a.high.scale;
    const tw_interval ends = {tw_lesser(low, high), tw_greater(low, high)};
    const tw_interval orders = {low > 0 ? tw_lesser(a.low.order, 0) : 0, tw_greater(a.high.order, 0)};
    tw_envelope envelope = {.trend = (low > 0 && a.low.order > 0) - (high < INFINITY && a.high.order < 0)};
    tw_add_term(&envelope, high > 0 ? tw_interval_apply(TW_LOG, ends, ends) : TW_REALS, 0);
    tw_add_term(&envelope, tw_interval_scale(2, orders), 0.25);
    return envelope;
}
