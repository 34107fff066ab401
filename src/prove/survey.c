#include "prove/survey.h"

#include <float.h>

enum {
    ENVELOPE_WORK = 8
};

static void place_unknown(tw_survey *survey, tw_region region, int64_t j) {
    const tw_node_id id = (tw_node_id)(TW_FIRST_UNKNOWN + j);
    const tw_interval side = region.box[j];
    survey->ranges[id] = side;
    survey->nonzero[id] = region.interior && side.low < side.high && (side.low == 0 || side.high == 0);
    if (region.weights) {
        tw_envelope *own = &survey->envelopes[id];
        *own = (tw_envelope){.trend = region.weights[j] > 0 ? (side.low > 0) - (side.high < 0) : 0};
        tw_add_term(own, side, region.weights[j]);
        tw_add_term(own, tw_exactly(region.origin[j]), 0);
        survey->ranges[id] = tw_scaled_range(own, 0);
        survey->nonzero[id] = region.origin[j] == 0 && !tw_holds(side, 0);
    }
}

static bool have_one_sign(tw_interval a, tw_interval b) {
    return (a.low >= 0 && b.low >= 0) || (a.high <= 0 && b.high <= 0);
}

static bool is_nonzero_by_form(const tw_survey *survey, const tw_node *node) {
    const bool a = survey->nonzero[node->a], b = survey->nonzero[node->b];
    const tw_interval left = survey->ranges[node->a], right = survey->ranges[node->b];
    switch (node->op) {
    case TW_ADD:
    case TW_SUBTRACT:
        return (a || b) && have_one_sign(left, node->op == TW_ADD ? right : tw_interval_negate(right));
    case TW_MULTIPLY:
    case TW_CHAIN:
        return a && b;
    case TW_WHOLE_POWER:
    case TW_POWER:
        return a || right.high < 0;
    case TW_DIVIDE:
    case TW_NEGATE:
    case TW_SQUARE:
    case TW_SQRT:
    case TW_ABS:
        return a;
    default:
        return node->op == TW_EXP || node->op == TW_SIGMOID || node->op == TW_SOFTPLUS;
    }
}

static void visit(tw_survey *survey, tw_region region, tw_node_id id) {
    const tw_node *node = &survey->flat->graph.nodes[id];
    if (node->op == TW_FETCH) {
        place_unknown(survey, region, node->b);
    } else {
        tw_enclose_nodes(survey->flat, &(tw_node_list){&id, 1, 1}, NULL, survey->ranges);
        survey->ranges[id] = id == survey->unit ? tw_exactly(1) : survey->ranges[id];
        survey->nonzero[id] = false;
        if (region.weights) {
            tw_envelop(survey, id, region.expanded);
        }
    }
    const tw_interval range = survey->ranges[id];
    survey->nonzero[id] |=
        range.low > 0 || range.high < 0 || (tw_is_operator(node->op) && is_nonzero_by_form(survey, node));
}

void tw_survey_region(tw_survey *survey, tw_region region, tw_derivative_order order) {
    survey->unbounded = region.weights;
    for (tw_derivative_order stage = TW_VALUES; stage <= order; stage++) {
        const tw_node_list *nodes = &survey->flat->stages[stage];
        survey->work_left -= nodes->count * (region.weights ? ENVELOPE_WORK : 1);
        for (int64_t k = 0; k < nodes->count; k++) {
            visit(survey, region, nodes->ids[k]);
        }
    }
}

/* A range without an end at 0 that the node never takes. It is only for telling signs. */
static tw_interval signed_range(const tw_survey *survey, tw_node_id id) {
    tw_interval range = survey->ranges[id];
    if (survey->nonzero[id]) {
        range.low = range.low == 0 ? DBL_TRUE_MIN : range.low;
        range.high = range.high == 0 ? -DBL_TRUE_MIN : range.high;
    }
    return range;
}

/* A power that is whole all around the region is smooth for any base but 0. */
static tw_op true_operator(const tw_survey *survey, const tw_node *node) {
    const tw_interval b = survey->ranges[node->b];
    const bool whole = tw_is_constant(&survey->flat->graph, node->b) && b.low == floor(b.low);
    return node->op == TW_POWER && whole ? TW_WHOLE_POWER : node->op;
}

tw_manner tw_manner_of_node(const tw_survey *survey, tw_node_id id) {
    const tw_graph *graph = &survey->flat->graph;
    const tw_node *node = &graph->nodes[id];
    if (!tw_is_operator(node->op)) {
        return node->op == TW_FETCH || isfinite(tw_constant_value(graph, id)) ? TW_DIFFERENTIABLE
                                                                              : TW_ERRATIC;
    }
    const tw_op op = true_operator(survey, node);
    const tw_regularity found =
        tw_regularity_of(op, signed_range(survey, node->a), signed_range(survey, node->b));
    if (found != TW_PARTIAL) {
        return found == TW_SMOOTH ? TW_DIFFERENTIABLE : TW_UNBROKEN;
    }
    const bool is_root = op == TW_POWER && tw_is_constant(graph, node->b) && survey->ranges[node->b].low > 0;
    return is_root || op == TW_SQRT || op == TW_ASIN || op == TW_ACOS ? TW_CLOSED_DOMAIN : TW_ERRATIC;
}

tw_manner tw_manner_of(const tw_survey *survey, const tw_node_list *nodes) {
    tw_manner least = TW_DIFFERENTIABLE;
    for (int64_t k = 0; k < nodes->count && least > TW_ERRATIC; k++) {
        least = (tw_manner)tw_min(least, tw_manner_of_node(survey, nodes->ids[k]));
    }
    return least;
}

bool tw_is_smooth_where_defined(const tw_survey *survey, const tw_node_list *nodes) {
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node *node = &survey->flat->graph.nodes[nodes->ids[k]];
        const tw_op op = tw_is_operator(node->op) ? true_operator(survey, node) : node->op;
        const bool has_poles = op == TW_DIVIDE || op == TW_WHOLE_POWER || op == TW_LOG || op == TW_LOG1P ||
                               op == TW_LOG10 || op == TW_TAN || op == TW_LGAMMA;
        if (!has_poles && tw_manner_of_node(survey, nodes->ids[k]) != TW_DIFFERENTIABLE) {
            return false;
        }
    }
    return true;
}

bool tw_is_barred(const tw_survey *survey) {
    for (int64_t i = 0; i < survey->flat->function_count; i++) {
        const tw_flat_function *each = &survey->flat->functions[i];
        const tw_interval met = tw_intersect(survey->ranges[each->value], each->limits);
        if (tw_is_empty(met) || (tw_is_zero(met) && survey->nonzero[each->value])) {
            return true;
        }
    }
    return false;
}

bool tw_is_feasible(const tw_survey *survey, bool with_equalities) {
    for (int64_t i = 0; i < survey->flat->function_count; i++) {
        const tw_flat_function *each = &survey->flat->functions[i];
        const bool holds = tw_is_within(survey->ranges[each->value], each->limits) ||
                           (!with_equalities && tw_is_equality(each));
        if (!holds || tw_manner_of(survey, &each->nodes) < TW_UNBROKEN) {
            return false;
        }
    }
    return true;
}
