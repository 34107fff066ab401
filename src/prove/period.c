/* Unknowns that occur only as angles, so that one period of them shows all that the problem does. */
#include "prove/analyst.h"

static const double FRACTIONS = 12;  /* every frequency must be a multiple of a twelfth of the first */
static const double HALF_TURNS = 38; /* above 12 pi */

/* The k for which a node is k * x plus something periodic, or empty if there is none. */
static tw_interval drift_of(const tw_graph *graph, const tw_node *node, const tw_interval *drifts,
                            double *frequency) {
    const tw_interval a = drifts[node->a], b = drifts[node->b];
    if (tw_is_zero(a) && tw_is_zero(b)) {
        return a;
    }
    switch (node->op) {
    case TW_ADD:
    case TW_SUBTRACT:
    case TW_NEGATE:
        return tw_interval_apply(node->op, a, b);
    case TW_MULTIPLY:
    case TW_DIVIDE:
        if (tw_is_constant(graph, node->b)) {
            return tw_interval_apply(node->op, a, tw_exactly(tw_constant_value(graph, node->b)));
        }
        return node->op == TW_MULTIPLY && tw_is_constant(graph, node->a)
                   ? tw_interval_scale(tw_constant_value(graph, node->a), b)
                   : TW_EMPTY;
    case TW_SIN:
    case TW_COS:
    case TW_TAN: {
        *frequency = *frequency == 0 ? tw_magnitude(a) : *frequency;
        const tw_interval multiple =
            tw_interval_scale(FRACTIONS, tw_interval_divide(a, tw_exactly(*frequency)));
        return multiple.low == multiple.high && multiple.low == floor(multiple.low) ? tw_exactly(0)
                                                                                    : TW_EMPTY;
    }
    default:
        return TW_EMPTY;
    }
}

/* Half the length of a span that holds a period, or 0. */
static double reach_of(tw_analyst *self, int64_t unknown, tw_interval *drifts) {
    const tw_flat *flat = self->flat;
    const tw_node_list *nodes = &flat->stages[TW_VALUES];
    double frequency = 0;
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node *node = &flat->graph.nodes[nodes->ids[k]];
        drifts[nodes->ids[k]] = tw_is_operator(node->op)
                                    ? drift_of(&flat->graph, node, drifts, &frequency)
                                    : tw_exactly(node->op == TW_FETCH && node->b == unknown);
    }
    for (int64_t i = 0; i < flat->function_count; i++) {
        if (!tw_is_zero(drifts[flat->functions[i].value])) {
            return 0;
        }
    }
    return frequency > 0 ? HALF_TURNS / frequency : 1;
}

int64_t tw_fold_periods(tw_analyst *self, tw_interval *box) {
    tw_interval *drifts = tw_arena_take(&self->arena, self->flat->graph.count, sizeof *drifts);
    int64_t periodic = -1;
    for (int64_t j = 0; j < self->size && self->dense; j++) {
        const double reach = tw_is_bounded(box[j]) ? 0 : reach_of(self, j, drifts);
        if (reach > 0) {
            const double near = tw_nearest(box[j], 0);
            box[j] =
                tw_intersect(box[j], tw_interval_add(tw_exactly(near), (tw_interval){-2 * reach, 2 * reach}));
            periodic = j;
        }
    }
    return periodic;
}
