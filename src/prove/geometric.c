/* Geometric programs. A sum of positive multiples of products of powers is convex in the logarithms of the
 * unknowns, and an equality that fixes one such product is linear in them (Duffin, Peterson and Zener, 1967).
 */
#include "prove/analyst.h"

typedef enum family {
    OTHER,
    POSYNOMIAL,
    MONOMIAL
} family;

static family family_of(const tw_graph *graph, tw_node_id id, const uint8_t *families) {
    const tw_node *node = &graph->nodes[id];
    if (!tw_is_operator(node->op)) {
        return node->op == TW_FETCH || tw_constant_value(graph, id) > 0 ? MONOMIAL : OTHER;
    }
    const family a = families[node->a], b = families[node->b];
    switch (node->op) {
    case TW_ADD:
        return a && b ? POSYNOMIAL : OTHER;
    case TW_MULTIPLY:
        return a < b ? a : b;
    case TW_DIVIDE:
        return b == MONOMIAL ? a : OTHER;
    case TW_SQUARE:
    case TW_SQRT:
        return a;
    case TW_WHOLE_POWER:
    case TW_POWER:
        return tw_is_constant(graph, node->b) && (a == MONOMIAL || b == MONOMIAL) ? a : OTHER;
    default:
        return OTHER;
    }
}

static bool fixes_a_monomial(const tw_graph *graph, const tw_flat_function *equality,
                             const uint8_t *families) {
    const tw_node *node = &graph->nodes[equality->value];
    return node->op == TW_SUBTRACT && families[node->a] == MONOMIAL && families[node->b] == MONOMIAL &&
           !(tw_varies(graph, node->a) && tw_varies(graph, node->b));
}

/* Inequalities do not matter: a critical point is a global minimum even without them. Nor do points with a
 * zero, since they are limits of positive ones. */
const tw_found *tw_geometric_minimum(tw_analyst *self) {
    if (self->found_count == 0) {
        return NULL;
    }
    const tw_graph *graph = &self->flat->graph;
    const tw_node_list *nodes = &self->flat->stages[TW_VALUES];
    uint8_t *families = tw_arena_zeros(&self->arena, graph->count, sizeof *families);
    for (int64_t k = 0; k < nodes->count; k++) {
        families[nodes->ids[k]] = (uint8_t)family_of(graph, nodes->ids[k], families);
    }
    bool geometric = families[tw_objective_of(self)->value] != OTHER && self->found->feasible;
    for (int64_t i = 0; i < self->system.equality_count; i++) {
        geometric &= fixes_a_monomial(graph, self->system.equalities[i], families);
    }
    for (int64_t j = 0; j < self->size; j++) {
        geometric &= self->feasible[j].low >= 0 && self->found->z[j].low > 0;
    }
    return geometric ? self->found : NULL;
}
