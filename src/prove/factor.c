/* An exponential that is a factor of every slope, as in the gradient of x * exp(-x^2 - y^2). Far out it hides
 * the slopes' signs from interval arithmetic, and it does not change where they are 0. */
#include "prove/analyst.h"

/* The k for which a node is factor^k times something without the factor, or NaN. */
static double power_in(const tw_node *node, const double *powers) {
    const double a = powers[node->a], b = powers[node->b];
    switch (node->op) {
    case TW_ADD:
    case TW_SUBTRACT:
        return a == b ? a : NAN;
    case TW_MULTIPLY:
    case TW_CHAIN:
        return a + b;
    case TW_DIVIDE:
        return a - b;
    case TW_NEGATE:
        return a;
    default:
        return a == 0 && b == 0 ? 0 : NAN;
    }
}

static bool is_common_factor(const tw_flat *flat, tw_node_id factor, double *powers) {
    for (tw_derivative_order stage = TW_VALUES; stage <= TW_SLOPES; stage++) {
        for (int64_t k = 0; k < flat->stages[stage].count; k++) {
            const tw_node_id id = flat->stages[stage].ids[k];
            const tw_node *node = &flat->graph.nodes[id];
            powers[id] = id == factor || !tw_is_operator(node->op) ? id == factor : power_in(node, powers);
            if (!(fabs(powers[id]) < 1e6)) {
                return false;
            }
        }
    }
    return true;
}

tw_node_id tw_common_factor(tw_analyst *self) {
    const tw_node_list *nodes = &tw_objective_of(self)->nodes;
    double *powers = tw_arena_take(&self->arena, self->flat->graph.count, sizeof *powers);
    for (int64_t k = nodes->count - 1; k >= 0 && self->flat->function_count == 1; k--) {
        if (self->flat->graph.nodes[nodes->ids[k]].op == TW_EXP) {
            return is_common_factor(self->flat, nodes->ids[k], powers) ? nodes->ids[k] : TW_ONE;
        }
    }
    return TW_ONE;
}
