/* The losses. Each is defined once, by its value and two derivatives, and every pass gets it from here. */
#include "kernels/real_vector.h"
#include "kernels/variant.h"

typedef struct derivatives {
    vdouble value, slope, curvature;
} derivatives;

SPECIALISED derivatives squared(vdouble eta, vdouble y) {
    const vdouble residual = eta - y;
    return (derivatives){residual * residual / 2, residual, splat(1)};
}

/* log(1 + t) for t from 0 to 1, as 2 atanh(s) with s = t / (2 + t). Each term of the series is at most a
 * ninth of the one before. Four chains of Horner's rule run side by side, as one would wait on itself. */
SPECIALISED vdouble log_one_plus(vdouble t) {
    const vdouble twice = t / (1 + t / 2);
    const vdouble square = twice * twice / 4;
    const vdouble fourth = square * square, eighth = fourth * fourth;
    vdouble chains[4];
    UNROLLED for (int term = 15; term >= 0; term--) {
        const double coefficient = 1.0 / (2 * term + 1);
        chains[term % 4] = term < 12 ? chains[term % 4] * eighth + coefficient : splat(coefficient);
    }
    return twice * (chains[0] + (chains[1] * square + (chains[2] + chains[3] * square) * fourth));
}

/* With the margin m = eta for y = 1 and -eta for y = 0, the loss is log(1 + exp(-m)). All three come
 * from exp(-|m|), so they keep their relative accuracy however well or badly a row is fitted. */
SPECIALISED derivatives logistic(vdouble eta, vdouble y) {
    const vdouble sign = 2 * y - 1;
    const vdouble margin = sign * eta;
    const vmask wrong = margin < 0;
    const vdouble odds = VECTOR_EXP(choose(wrong, margin, -margin));
    const vdouble likelier = 1 / (1 + odds);
    const vdouble rarer = odds * likelier;
    return (derivatives){log_one_plus(odds) - choose(wrong, margin, splat(0)),
                         -sign * choose(wrong, likelier, rarer), likelier * rarer};
}

/* exp(u) - 1 - u for |u| up to 1/2, by Taylor's series. A general expm1 takes five times as long. */
SPECIALISED vdouble exp_beyond_tangent(vdouble u) {
    const vdouble square = u * u;
    vdouble even = splat(0), odd = splat(0);
    double factorial = 1307674368000; /* of 15 */
    UNROLLED for (int power = 15; power > 1; power -= 2) {
        odd = odd * square + 1 / factorial;
        even = even * square + power / factorial;
        factorial /= power * (power - 1);
    }
    return square * (even + odd * u);
}

/* mean - y - y log(mean / y), from the mean and its logarithm. Near y its parts are of the order of y, and
 * what is left of them is of the order of 1, so they must not be rounded first. */
SPECIALISED vdouble half_deviance(vdouble y, vdouble mean, vdouble log_mean) {
    const vmask none = y == 0;
    const vdouble excess = log_mean - VECTOR_FUNCTION(log)(choose(none, splat(1), y));
    const vmask near = excess * excess < 0.25;
    return choose(none, mean, choose(near, y * exp_beyond_tangent(excess), mean - y - y * excess));
}

SPECIALISED derivatives poisson(vdouble eta, vdouble y) {
    const vdouble mean = VECTOR_EXP(eta);
    return (derivatives){half_deviance(y, mean, eta), mean - y, mean};
}

/* A count is a better guess at its own mean than the null model's, but it must be drawn away from zero. */
SPECIALISED derivatives rough_poisson(vdouble eta, vdouble y) {
    const vdouble mean = y + (VECTOR_EXP(eta) - y) / 8;
    const vdouble distance = choose(mean > 0, eta - VECTOR_FUNCTION(log)(mean), splat(0));
    return (derivatives){splat(0), mean - y + mean * distance, mean};
}

/* A mixture of a success and a failure. Its deviance is that of two Poisson counts. */
SPECIALISED derivatives binomial(vdouble eta, vdouble y) {
    const derivatives success = logistic(eta, splat(1));
    const derivatives failure = logistic(eta, splat(0));
    return (derivatives){half_deviance(y, failure.slope, -success.value) +
                             half_deviance(1 - y, -success.slope, -failure.value),
                         y * success.slope + (1 - y) * failure.slope, success.curvature};
}

SPECIALISED derivatives differentiate(tw_loss loss, vdouble eta, vdouble y) {
    switch (loss) {
    case TW_LOSS_SQUARED:
        return squared(eta, y);
    case TW_LOSS_LOGISTIC:
        return logistic(eta, y);
    case TW_LOSS_BINOMIAL:
        return binomial(eta, y);
    case TW_LOSS_ROUGH_POISSON:
        return rough_poisson(eta, y);
    default:
        return poisson(eta, y);
    }
}

/* Does LANES rows from `first`, and returns their losses. */
SPECIALISED vdouble evaluate(tw_loss loss, const tw_loss_rows *rows, int64_t first) {
    const vdouble eta = load(rows->eta + first);
    const vdouble y = load(rows->y + first);
    const vdouble weight = rows->weight ? load(rows->weight + first) : splat(1);
    const derivatives at = differentiate(loss, eta, y);
    store(rows->slope + first, weight * at.slope);
    store(rows->curvature + first, weight * at.curvature);
    return weight * at.value;
}

/* The rows from `first` on, padded to a vector with rows of no weight. */
static vdouble evaluate_rest(tw_loss loss, const tw_loss_rows *rows, int64_t first) {
    double eta[LANES] = {0}, y[LANES] = {0}, weight[LANES] = {0}, slope[LANES], curvature[LANES];
    const int64_t count = rows->count - first;
    for (int64_t i = 0; i < count; i++) {
        eta[i] = rows->eta[first + i];
        y[i] = rows->y[first + i];
        weight[i] = rows->weight ? rows->weight[first + i] : 1;
    }
    const vdouble values = evaluate(loss, &(tw_loss_rows){LANES, eta, y, weight, slope, curvature}, 0);
    memcpy(rows->slope + first, slope, (size_t)count * sizeof *slope);
    memcpy(rows->curvature + first, curvature, (size_t)count * sizeof *curvature);
    return values;
}

SPECIALISED double add_up(tw_loss loss, const tw_loss_rows *rows) {
    const tw_loss_rows own = *rows;
    vdouble sum = splat(0);
    int64_t first = 0;
    for (; first + LANES <= own.count; first += LANES) {
        sum += evaluate(loss, &own, first);
    }
    return add_lanes(first < own.count ? sum + evaluate_rest(loss, rows, first) : sum);
}

/* The cheapest loss has a loop of its own, which no call of a function interrupts. */
double TW_VARIANT(tw_loss)(tw_loss loss, const tw_loss_rows *rows) {
    return loss == TW_LOSS_SQUARED ? add_up(TW_LOSS_SQUARED, rows) : add_up(loss, rows);
}

/* The same as log_one_plus for any finite t that is not negative: 1 + t is a power of two times that. */
SPECIALISED vdouble log_one_plus_any(vdouble t) {
    const int64_t fraction_bits = (INT64_C(1) << 52) - 1;
    const vmask bits = (vmask)(1 + t);
    const vdouble power = (vdouble)(bits >> 52 | (vmask)splat(0x1p52)) - (0x1p52 + 1023);
    const vdouble rest = (vdouble)((bits & fraction_bits) | (vmask)splat(1)) - 1;
    return choose(t >= 1, power * M_LN2, splat(0)) + log_one_plus(choose(t >= 1, rest, t));
}

/* The odds are taken against the likeliest class. Sums that leave out that class, or the row's own, keep the
 * loss and the slopes accurate where they are tiny. */
SPECIALISED vdouble softmax(const tw_softmax_rows *rows, int64_t first, vmask used) {
    const tw_vectors logits = rows->logits;
    const vdouble y = load(rows->y + first);
    const vdouble weight = choose(used, rows->weight ? load(rows->weight + first) : splat(1), splat(0));
    vdouble top = splat(0), likeliest = splat(0), own = splat(0);
    for (int64_t k = 1; k < logits.count; k++) {
        const vdouble logit = load(tw_member(logits, k) + first);
        likeliest = choose(logit > top, splat((double)k), likeliest);
        top = choose(logit > top, logit, top);
        own = choose(y == (double)k, logit, own);
    }
    vdouble rest = splat(0), rivals = splat(0), least = splat(INFINITY);
    for (int64_t k = 0; k < logits.count; k++) {
        const vdouble odds = VECTOR_EXP(load(tw_member(logits, k) + first) - top);
        const vdouble ratio = odds * (1 / rows->shares[k]);
        store(rows->chances + k * logits.stride + first, odds);
        rest += choose(likeliest == (double)k, splat(0), odds);
        rivals += choose(y == (double)k, splat(0), odds);
        least = choose(ratio < least, ratio, least);
    }
    const vdouble to_slope = weight / (1 + rest);
    const vdouble to_chance = root(weight) / (1 + rest);
    for (int64_t k = 0; k < logits.count; k++) {
        const int64_t place = k * logits.stride + first;
        const vdouble odds = load(rows->chances + place);
        store(rows->slopes + place, choose(y == (double)k, -rivals, odds) * to_slope);
        store(rows->chances + place, odds * to_chance);
    }
    store(rows->least_ratio + first, least * to_slope);
    return choose(used, weight * (log_one_plus_any(rest) + (top - own)), splat(0));
}

double TW_VARIANT(tw_softmax)(const tw_softmax_rows *rows) {
    static const double lane_numbers[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    vdouble sum = splat(0);
    for (int64_t first = 0; first < rows->count; first += LANES) {
        sum += softmax(rows, first, load(lane_numbers) < (double)(rows->count - first));
    }
    return add_lanes(sum);
}
