/* How fast each operator grows: its envelope from those of its arguments. */
#include "prove/survey.h"

static const double HIGHEST_ORDER = 0x1p30; /* far below where orders stop adding exactly */
static const tw_interval LOG_TWO = {0, 0.7}, LOG10_OF_E = {0.4342, 0.4343};

enum {
    MOST_FACTORS = 8 /* of a power that is multiplied out */
};

static tw_band band_at(const tw_survey *survey, tw_node_id id) {
    return tw_band_of(&survey->envelopes[id], survey->ranges[id]);
}

static tw_envelope level_at(tw_interval range) {
    tw_envelope envelope = {0};
    tw_add_term(&envelope, range, 0);
    return envelope;
}

tw_envelope tw_envelope_at(const tw_survey *survey, tw_node_id id) {
    return survey->unbounded ? survey->envelopes[id] : level_at(survey->ranges[id]);
}

static tw_envelope combined(double a, tw_envelope first, double b, tw_envelope second) {
    tw_envelope sum = {0};
    tw_add_envelope(&sum, tw_exactly(a), &first);
    tw_add_envelope(&sum, tw_exactly(b), &second);
    return sum;
}

static tw_envelope power_of(const tw_survey *survey, tw_node_id base, double power, bool expanded) {
    if (!expanded || survey->envelopes[base].count < 2 || power != floor(power) || power < 1 ||
        power > MOST_FACTORS) {
        return tw_envelope_of(tw_band_power(band_at(survey, base), power));
    }
    tw_envelope product = survey->envelopes[base];
    for (int k = 1; k < (int)power; k++) {
        product = tw_envelope_product(&product, &survey->envelopes[base]);
    }
    return product;
}

static tw_envelope general_power(const tw_survey *survey, const tw_node *node, bool expanded) {
    const tw_interval exponent = survey->ranges[node->b];
    if (exponent.low == exponent.high && exponent.low != 0) {
        return power_of(survey, node->a, exponent.low, expanded);
    }
    const tw_band base = band_at(survey, node->a);
    if (!(base.low.scale > 0)) {
        return level_at(TW_REALS);
    }
    const tw_envelope logarithm = tw_envelope_log(base);
    const tw_envelope product = tw_envelope_product(&logarithm, &survey->envelopes[node->b]);
    return tw_envelope_of(tw_band_exp(tw_band_of(&product, TW_REALS)));
}

/* Whether it is 1 plus something that is not negative and tends to 0. */
static bool is_just_above_one(const tw_envelope *envelope) {
    const tw_envelope_term *terms = envelope->terms;
    bool found =
        envelope->count > 0 && terms[0].order == 0 && terms[0].scale.low == 1 && terms[0].scale.high == 1;
    for (int k = 1; k < envelope->count; k++) {
        found &= terms[k].scale.low >= 0;
    }
    return found;
}

static tw_envelope logarithm_of(const tw_survey *survey, const tw_node *node) {
    tw_envelope argument = survey->envelopes[node->a];
    const tw_interval shift = tw_exactly(node->op == TW_LOG1P);
    tw_add_term(&argument, shift, 0);
    if (is_just_above_one(&argument)) { /* 0 <= log(1 + z) <= z */
        tw_envelope small = {0};
        tw_add_term(&argument, tw_exactly(-1), 0);
        tw_add_envelope(&small, (tw_interval){0, 1}, &argument);
        return small;
    }
    const tw_envelope natural =
        tw_envelope_log(tw_band_of(&argument, tw_interval_add(survey->ranges[node->a], shift)));
    tw_envelope result = {.trend = natural.trend};
    tw_add_envelope(&result, node->op == TW_LOG10 ? LOG10_OF_E : tw_exactly(1), &natural);
    return result;
}

static tw_envelope function_of(tw_op op, tw_band a, tw_band b) {
    switch (op) {
    case TW_ABS:
        return tw_envelope_of(tw_band_abs(a));
    case TW_MAX:
        return tw_envelope_of(tw_band_max(a, b));
    case TW_MIN:
        return tw_envelope_of(tw_band_negated(tw_band_max(tw_band_negated(a), tw_band_negated(b))));
    case TW_SOFTPLUS:
        return a.high.scale < 0
                   ? tw_envelope_of((tw_band){.high = tw_band_exp(a).high})
                   : combined(1, tw_envelope_of(tw_band_max(a, (tw_band){0})), 1, level_at(LOG_TWO));
    case TW_EXP:
    case TW_EXPM1:
        return combined(1, tw_envelope_of(tw_band_exp(a)), -1, level_at(tw_exactly(op == TW_EXPM1)));
    case TW_SINH:
    case TW_COSH:
        return combined(0.5, tw_envelope_of(tw_band_exp(a)), op == TW_COSH ? 0.5 : -0.5,
                        tw_envelope_of(tw_band_exp(tw_band_negated(a))));
    default:
        return level_at(TW_REALS);
    }
}

static tw_envelope envelope_of(const tw_survey *survey, const tw_node *node, bool expanded) {
    const tw_envelope *a = &survey->envelopes[node->a], *b = &survey->envelopes[node->b];
    switch (node->op) {
    case TW_ADD:
    case TW_SUBTRACT:
    case TW_NEGATE:
        return combined(node->op == TW_NEGATE ? -1 : 1, *a, node->op == TW_ADD ? 1 : -1, *b);
    case TW_MULTIPLY:
    case TW_CHAIN:
        return tw_envelope_product(a, b);
    case TW_DIVIDE: {
        const tw_envelope inverse = power_of(survey, node->b, -1, false);
        return tw_envelope_product(a, &inverse);
    }
    case TW_SQUARE:
    case TW_SQRT:
        return power_of(survey, node->a, node->op == TW_SQUARE ? 2 : 0.5, expanded);
    case TW_WHOLE_POWER:
    case TW_POWER:
        return general_power(survey, node, expanded);
    case TW_LOG:
    case TW_LOG1P:
    case TW_LOG10:
        return logarithm_of(survey, node);
    default:
        return function_of(node->op, band_at(survey, node->a), band_at(survey, node->b));
    }
}

/* The trend of a + b, if a has this one. */
static int trend_beside(int trend, tw_interval b) {
    return (trend > 0 && b.low > -INFINITY) - (trend < 0 && b.high < INFINITY);
}

static int trend_times(int trend, tw_interval b) {
    return trend * ((b.low > 0) - (b.high < 0));
}

/* Growth that is slower than any power is passed on by these rules. */
static int slow_trend(const tw_survey *survey, const tw_node *node) {
    const int a = survey->envelopes[node->a].trend, b = survey->envelopes[node->b].trend;
    const tw_interval left = survey->ranges[node->a], right = survey->ranges[node->b];
    switch (node->op) {
    case TW_ADD:
        return trend_beside(a, right) | trend_beside(b, left);
    case TW_SUBTRACT:
        return trend_beside(a, tw_interval_negate(right)) | trend_beside(-b, left);
    case TW_NEGATE:
        return -a;
    case TW_MULTIPLY:
        return trend_times(a, right) | trend_times(b, left) | (a * b);
    case TW_DIVIDE:
        return trend_times(a, tw_interval_divide(tw_exactly(1), right));
    case TW_SQUARE:
    case TW_ABS:
    case TW_COSH:
        return a != 0;
    case TW_WHOLE_POWER:
    case TW_POWER:
        return a > 0 && right.low > 0;
    case TW_SQRT:
    case TW_EXP:
    case TW_LOG:
    case TW_LOG1P:
    case TW_LOG10:
    case TW_LGAMMA:
        return a > 0;
    default:
        return 0;
    }
}

/* Whether it says no more than a range could, or has left the orders that are exact. */
static bool is_idle(const tw_envelope *envelope) {
    return envelope->count > 0 && ((envelope->count == 1 && envelope->terms[0].order == 0) ||
                                   envelope->terms[0].order > HIGHEST_ORDER ||
                                   envelope->terms[envelope->count - 1].order < -HIGHEST_ORDER);
}

void tw_envelop(tw_survey *survey, tw_node_id id, bool expanded) {
    const tw_node *node = &survey->flat->graph.nodes[id];
    tw_interval *range = &survey->ranges[id];
    tw_envelope *own = &survey->envelopes[id];
    if (tw_is_empty(*range) || tw_is_zero(*range)) {
        *own = (tw_envelope){0};
        return;
    }
    const bool varies = node->degree > 0 && id != survey->unit;
    *own = varies ? envelope_of(survey, node, expanded) : level_at(*range);
    const int trend = varies ? own->trend | slow_trend(survey, node) : 0;
    if (is_idle(own)) {
        *own = level_at(
            own->count == 1 && own->terms[0].order == 0 ? tw_intersect(own->terms[0].scale, *range) : *range);
    }
    *range = tw_intersect(*range, tw_scaled_range(own, 0));
    const tw_band band = tw_band_of(own, *range);
    own->trend =
        trend ? trend
              : (band.low.scale > 0 && band.low.order > 0) - (band.high.scale < 0 && band.high.order > 0);
    survey->nonzero[id] = band.low.scale > 0 || band.high.scale < 0;
}
