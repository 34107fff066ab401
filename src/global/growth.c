/* Each function here returns a monomial that is at most its result for every r >= `radius` >= 1. */
#include "global/growth.h"

enum {
    HIGHEST_POWER = 1000
};

static const tw_monomial NO_FLOOR = {-INFINITY, 0};

static tw_monomial negated(tw_monomial a) {
    return (tw_monomial){-a.factor, a.power};
}

/* The factor of a monomial that is at most a, and has this power, which is not lower. */
static double factor_at(tw_monomial a, int power, double radius) {
    const double lead = tw_interval_whole_power(tw_exactly(radius), power - a.power).low;
    return tw_divide_downward(power > a.power ? tw_lesser(a.factor, 0) : a.factor, lead);
}

static tw_monomial sum(tw_monomial a, tw_monomial b, double radius) {
    if (a.factor == 0 || b.factor == 0) {
        return a.factor == 0 ? b : a;
    }
    const int power = (int)tw_max(a.power, b.power);
    return (tw_monomial){tw_add_down(factor_at(a, power, radius), factor_at(b, power, radius)), power};
}

static tw_monomial least(tw_monomial a, tw_monomial b, double radius) {
    if ((a.factor < 0) != (b.factor < 0)) {
        return a.factor < 0 ? a : b;
    }
    if (a.factor >= 0) {
        return (tw_monomial){tw_lesser(a.factor, b.factor), (int)tw_min(a.power, b.power)};
    }
    const int power = (int)tw_max(a.power, b.power);
    return (tw_monomial){tw_lesser(factor_at(a, power, radius), factor_at(b, power, radius)), power};
}

static tw_monomial times(tw_monomial a, tw_monomial b) {
    return a.power + b.power > HIGHEST_POWER
               ? NO_FLOOR
               : (tw_monomial){tw_multiply_down(a.factor, b.factor), a.power + b.power};
}

static tw_envelope mirrored(tw_envelope a) {
    return (tw_envelope){a.above, a.below};
}

static tw_monomial least_product(tw_envelope a, tw_envelope b, double radius) {
    const tw_monomial alike = least(times(a.below, b.below), times(a.above, b.above), radius);
    const tw_monomial unlike =
        least(times(a.below, negated(b.above)), times(negated(a.above), b.below), radius);
    return least(alike, unlike, radius);
}

static tw_envelope product(tw_envelope a, tw_envelope b, double radius) {
    return (tw_envelope){least_product(a, b, radius), least_product(mirrored(a), b, radius)};
}

static tw_envelope size_of(tw_envelope a, double radius) {
    if (a.below.factor >= 0 || a.above.factor >= 0) {
        return a.below.factor >= 0 ? a : mirrored(a);
    }
    return (tw_envelope){{0, 0}, least(a.below, a.above, radius)};
}

static tw_envelope whole_power(tw_envelope a, int exponent, double radius) {
    tw_envelope power = exponent % 2 ? a : size_of(a, radius);
    for (int k = 1; k < exponent; k++) {
        power = product(power, size_of(a, radius), radius);
    }
    return power;
}

static tw_envelope level(tw_interval range) {
    return (tw_envelope){{range.low, 0}, {-range.high, 0}};
}

static tw_envelope of_operator(const tw_flat *flat, tw_node_id id, const tw_interval *ranges,
                               const tw_envelope *work, double radius) {
    const tw_node *node = &flat->graph.nodes[id];
    const tw_envelope a = work[node->a],
                      b = node->op == TW_SUBTRACT ? mirrored(work[node->b]) : work[node->b];
    switch (node->op) {
    case TW_ADD:
    case TW_SUBTRACT:
        return (tw_envelope){sum(a.below, b.below, radius), sum(a.above, b.above, radius)};
    case TW_MULTIPLY:
        return product(a, b, radius);
    case TW_DIVIDE:
        return product(a, level(tw_interval_divide(tw_exactly(1), ranges[node->b])), radius);
    case TW_NEGATE:
        return mirrored(a);
    case TW_ABS:
        return size_of(a, radius);
    case TW_SQUARE:
        return whole_power(a, 2, radius);
    case TW_WHOLE_POWER:
        return ranges[node->b].low > 0 ? whole_power(a, (int)ranges[node->b].low, radius) : level(ranges[id]);
    default:
        return level(ranges[id]);
    }
}

/* Where sign * the unknown at this node is r. */
static double bound_along(const tw_flat *flat, const tw_interval *ranges, tw_envelope *work,
                          tw_node_id largest, double sign, double radius) {
    const tw_node_list *nodes = &flat->stages[TW_VALUES];
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node_id id = nodes->ids[k];
        const tw_interval range = ranges[id];
        if (tw_is_bounded(range)) {
            work[id] = level(range);
        } else if (id == largest) {
            work[id] = (tw_envelope){{sign, 1}, {-sign, 1}};
        } else if (flat->graph.nodes[id].op == TW_FETCH) {
            work[id] = (tw_envelope){isinf(range.low) ? (tw_monomial){-1, 1} : level(range).below,
                                     isinf(range.high) ? (tw_monomial){-1, 1} : level(range).above};
        } else {
            work[id] = tw_is_operator(flat->graph.nodes[id].op) ? of_operator(flat, id, ranges, work, radius)
                                                                : level(range);
        }
    }
    const tw_monomial floor = work[flat->functions[0].value].below;
    return floor.factor >= 0
               ? tw_multiply_down(floor.factor, tw_interval_whole_power(tw_exactly(radius), floor.power).low)
               : -INFINITY;
}

double tw_bound_by_growth(const tw_flat *flat, const tw_interval *ranges, tw_envelope *work) {
    const tw_node_id end = (tw_node_id)(TW_FIRST_UNKNOWN + flat->size);
    double radius = 0, bound = INFINITY;
    for (tw_node_id id = TW_FIRST_UNKNOWN; id < end; id++) {
        radius = tw_is_bounded(ranges[id]) ? radius : tw_greater(radius, fabs(tw_nearest(ranges[id], 0)));
    }
    if (radius < 1) {
        return -INFINITY;
    }
    for (tw_node_id id = TW_FIRST_UNKNOWN; id < end && bound > -INFINITY; id++) {
        if (!tw_is_bounded(ranges[id]) && ranges[id].high >= radius) {
            bound = tw_lesser(bound, bound_along(flat, ranges, work, id, 1, radius));
        }
        if (!tw_is_bounded(ranges[id]) && ranges[id].low <= -radius) {
            bound = tw_lesser(bound, bound_along(flat, ranges, work, id, -1, radius));
        }
    }
    return bound;
}
