/* What a result must be says what its arguments can be (Benhamou, Goualard, Granvilliers and Puget, 1999). */
#include "prove/survey.h"

enum {
    MOST_ROUNDS = 40
};

static void confine(tw_survey *survey, tw_node_id id, tw_interval limits) {
    survey->ranges[id] = tw_intersect(survey->ranges[id], limits);
}

static void pass_down(tw_survey *survey, const tw_node *node, tw_interval value) {
    const tw_op op = node->op == TW_CHAIN ? TW_MULTIPLY : node->op;
    tw_interval a = survey->ranges[node->a], b = survey->ranges[node->b];
    tw_interval_narrow(op, value, &a, &b);
    if (op == TW_MULTIPLY && survey->nonzero[node->b]) {
        a = tw_intersect(a, tw_interval_divide(value, b));
    }
    if (op == TW_MULTIPLY && survey->nonzero[node->a]) {
        b = tw_intersect(b, tw_interval_divide(value, a));
    }
    confine(survey, node->a, a);
    confine(survey, node->b, b);
}

static bool sweep_back(tw_survey *survey, const tw_node_list *nodes) {
    survey->work_left -= 2 * nodes->count;
    for (int64_t k = nodes->count - 1; k >= 0; k--) {
        const tw_node_id id = nodes->ids[k];
        const tw_interval value = survey->ranges[id];
        if (tw_is_empty(value) || (tw_is_zero(value) && survey->nonzero[id])) {
            return false;
        }
        if (tw_is_operator(survey->flat->graph.nodes[id].op) && id != survey->unit) {
            pass_down(survey, &survey->flat->graph.nodes[id], value);
        }
    }
    return true;
}

/* Passes on to these nodes what has been learnt of their arguments. */
static void sweep_forward(tw_survey *survey, const tw_node_list *nodes) {
    survey->work_left -= nodes->count;
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node *node = &survey->flat->graph.nodes[nodes->ids[k]];
        if (tw_is_operator(node->op)) {
            confine(survey, nodes->ids[k],
                    tw_interval_apply(node->op, survey->ranges[node->a], survey->ranges[node->b]));
        }
    }
}

/* Slopes share their parts, so what one says of a part is passed on to the others. */
static bool make_stationary(tw_survey *survey) {
    const tw_flat *flat = survey->flat;
    const tw_flat_function *objective = flat->functions;
    for (int64_t k = 0; k < objective->slope_count; k++) {
        const bool fixed = tw_width(flat->bounds[objective->slopes[k].by]) == 0;
        confine(survey, objective->slopes[k].node, fixed ? TW_REALS : tw_exactly(0));
    }
    if (!sweep_back(survey, &flat->stages[TW_SLOPES])) {
        return false;
    }
    sweep_forward(survey, &flat->stages[TW_SLOPES]);
    return sweep_back(survey, &flat->stages[TW_SLOPES]);
}

static bool impose(tw_survey *survey, const tw_interval *box, tw_demands demands) {
    const tw_flat *flat = survey->flat;
    const tw_flat_function *objective = flat->functions;
    tw_survey_box(survey, box, demands.stationary ? TW_SLOPES : TW_VALUES);
    /* A slope's node may be undefined at a point of interest, unless every function is smooth. */
    if (demands.stationary && tw_is_smooth_where_defined(survey, &flat->stages[TW_VALUES]) &&
        !make_stationary(survey)) {
        return false;
    }
    confine(survey, objective->value, (tw_interval){-INFINITY, demands.level});
    if (!demands.feasible && !demands.stationary) {
        return sweep_back(survey, &objective->nodes);
    }
    for (int64_t i = 1; i < flat->function_count; i++) {
        confine(survey, flat->functions[i].value, flat->functions[i].limits);
    }
    return sweep_back(survey, &flat->stages[TW_VALUES]);
}

static bool is_much_narrower(tw_interval now, tw_interval before) {
    return tw_width(now) < 0.7 * tw_width(before) || isinf(now.low) != isinf(before.low) ||
           isinf(now.high) != isinf(before.high);
}

bool tw_narrow_box(tw_survey *survey, tw_interval *box, tw_demands demands) {
    bool gained = true;
    for (int round = 0; round < MOST_ROUNDS && gained; round++) {
        if (!impose(survey, box, demands)) {
            return false;
        }
        gained = false;
        for (int64_t j = 0; j < survey->flat->size; j++) {
            gained |= is_much_narrower(survey->ranges[TW_FIRST_UNKNOWN + j], box[j]);
            box[j] = survey->ranges[TW_FIRST_UNKNOWN + j];
        }
        gained &= survey->work_left > 0;
    }
    return true;
}
