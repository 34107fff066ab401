/* What a result must be says what its arguments can be (Benhamou, Goualard, Granvilliers and Puget, 1999). */
#include "prove/survey.h"

enum {
    MOST_ROUNDS = 40
};

static void confine(tw_survey *survey, tw_node_id id, tw_interval limits) {
    survey->ranges[id] = tw_intersect(survey->ranges[id], limits);
}

static void confine_factor(tw_survey *survey, tw_node_id id, tw_node_id other, tw_interval product) {
    if (!tw_holds(product, 0) || survey->nonzero[other] || !tw_holds(survey->ranges[other], 0)) {
        confine(survey, id, tw_interval_divide(product, survey->ranges[other]));
    }
}

static tw_interval root_of(tw_interval value, double power) {
    value = tw_intersect(value, TW_FROM_ZERO);
    return power == 2
               ? tw_interval_sqrt(value)
               : tw_interval_apply(TW_POWER, value, tw_interval_divide(tw_exactly(1), tw_exactly(power)));
}

static void confine_by_sides(tw_survey *survey, tw_node_id id, tw_interval positive, tw_interval negative) {
    const tw_interval range = survey->ranges[id];
    survey->ranges[id] =
        tw_hull(tw_intersect(range, positive), tw_intersect(range, tw_interval_negate(negative)));
}

static void confine_base(tw_survey *survey, tw_node_id id, tw_interval value, double power) {
    const tw_interval mirrored = fmod(power, 2) == 0 ? value : tw_interval_negate(value);
    confine_by_sides(survey, id, root_of(value, power),
                     power == floor(power) ? root_of(mirrored, power) : TW_EMPTY);
}

static tw_interval inverse_image(tw_op op, tw_interval value) {
    switch (op) {
    case TW_NEGATE:
        return tw_interval_negate(value);
    case TW_SQRT:
        return tw_interval_square(value);
    case TW_EXP:
        return tw_interval_apply(TW_LOG, value, value);
    case TW_LOG:
        return tw_interval_apply(TW_EXP, value, value);
    case TW_LOG1P:
        return tw_interval_apply(TW_EXPM1, value, value);
    case TW_LOG10:
        return tw_interval_apply(TW_POWER, tw_exactly(10), value);
    case TW_ASIN:
    case TW_ACOS:
        return (tw_interval){-1, 1};
    case TW_MAX:
    case TW_SOFTPLUS:
        return (tw_interval){-INFINITY, value.high};
    case TW_MIN:
        return (tw_interval){value.low, INFINITY};
    default:
        return TW_REALS;
    }
}

static void pass_down(tw_survey *survey, const tw_node *node, tw_interval value) {
    const tw_interval *a = &survey->ranges[node->a], *b = &survey->ranges[node->b];
    switch (node->op) {
    case TW_ADD:
        confine(survey, node->a, tw_interval_subtract(value, *b));
        confine(survey, node->b, tw_interval_subtract(value, *a));
        break;
    case TW_SUBTRACT:
        confine(survey, node->a, tw_interval_add(value, *b));
        confine(survey, node->b, tw_interval_subtract(*a, value));
        break;
    case TW_MULTIPLY:
    case TW_CHAIN:
        confine_factor(survey, node->a, node->b, value);
        confine_factor(survey, node->b, node->a, value);
        break;
    case TW_DIVIDE:
        confine(survey, node->a, tw_interval_multiply(value, *b));
        if (!tw_holds(value, 0) || !tw_holds(*a, 0)) {
            confine(survey, node->b, tw_interval_divide(*a, value));
        }
        break;
    case TW_SQUARE:
        confine_base(survey, node->a, value, 2);
        break;
    case TW_WHOLE_POWER:
    case TW_POWER:
        if (b->low == b->high && b->low != 0) {
            confine_base(survey, node->a, value, b->low);
        }
        break;
    case TW_ABS:
        confine_by_sides(survey, node->a, value, value);
        break;
    case TW_MAX:
    case TW_MIN:
        confine(survey, node->b, inverse_image(node->op, value));
        /* fall through */
    default:
        confine(survey, node->a, inverse_image(node->op, value));
    }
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
