/* Evaluating a flat graph. */
#include "expr/flat.h"

/* An infinite constant stands for a number beyond every double. */
static tw_interval constant_range(double value) {
    return isinf(value) ? tw_hull(tw_exactly(nextafter(value, 0)), tw_exactly(value)) : tw_exactly(value);
}

/* u log(u) falls until u = 1/e. Its factors' ranges alone would give it no floor next to 0. */
static tw_interval of_entropy(tw_interval u, tw_interval product) {
    const double falls_until = 0.3678, least = -0.3679;
    const tw_interval end = tw_exactly(u.high);
    const double floor =
        u.high > falls_until ? least : tw_interval_multiply(end, tw_interval_apply(TW_LOG, end, end)).low;
    return tw_intersect(product, (tw_interval){floor, INFINITY});
}

void tw_enclose_nodes(const tw_flat *flat, const tw_node_list *nodes, const tw_interval *box,
                      tw_interval *ranges) {
    for (int64_t k = 0; k < nodes->count; k++) {
        const tw_node_id id = nodes->ids[k];
        const tw_node *node = &flat->graph.nodes[id];
        if (tw_is_operator(node->op)) {
            ranges[id] = tw_interval_apply(node->op, ranges[node->a], ranges[node->b]);
            const tw_node *second = &flat->graph.nodes[node->b];
            if (node->op == TW_MULTIPLY && ranges[id].low == -INFINITY && second->op == TW_LOG &&
                second->a == node->a) {
                ranges[id] = of_entropy(ranges[node->a], ranges[id]);
            }
        } else {
            ranges[id] =
                node->op == TW_FETCH ? box[node->b] : constant_range(tw_constant_value(&flat->graph, id));
        }
    }
}

void tw_enclose(const tw_flat *flat, const tw_interval *box, tw_derivative_order order, tw_interval *ranges) {
    for (tw_derivative_order stage = TW_VALUES; stage <= order; stage++) {
        tw_enclose_nodes(flat, &flat->stages[stage], box, ranges);
    }
}

static tw_regularity of_node(const tw_graph *graph, tw_node_id id, const tw_interval *ranges) {
    const tw_node *node = &graph->nodes[id];
    if (!tw_is_operator(node->op)) {
        return node->op == TW_FETCH || isfinite(tw_constant_value(graph, id)) ? TW_SMOOTH : TW_PARTIAL;
    }
    const tw_interval b = ranges[node->b];
    const bool whole = node->op == TW_POWER && tw_is_constant(graph, node->b) && b.low == floor(b.low);
    return tw_regularity_of(whole ? TW_WHOLE_POWER : node->op, ranges[node->a], b);
}

tw_regularity tw_regularity_on(const tw_flat *flat, const tw_node_list *nodes, const tw_interval *ranges) {
    tw_regularity least = TW_SMOOTH;
    for (int64_t k = 0; k < nodes->count; k++) {
        least = (tw_regularity)tw_min(least, of_node(&flat->graph, nodes->ids[k], ranges));
    }
    return least;
}

void tw_flat_evaluate(const tw_flat *flat, const double *x, tw_derivative_order order, double *values) {
    for (tw_derivative_order stage = TW_VALUES; stage <= order; stage++) {
        for (int64_t k = 0; k < flat->stages[stage].count; k++) {
            const tw_node_id id = flat->stages[stage].ids[k];
            const tw_node *node = &flat->graph.nodes[id];
            if (tw_is_operator(node->op)) {
                values[id] = tw_operate(node->op, values[node->a], values[node->b], 0);
            } else {
                values[id] = node->op == TW_FETCH ? x[node->b] : tw_constant_value(&flat->graph, id);
            }
        }
    }
}
