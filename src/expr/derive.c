/* One reverse sweep gives the first derivatives. A forward sweep from one fetch, and a reverse sweep over
 * both, give a row of the second. */
#include "expr/derive.h"

typedef struct step {
    tw_node_id id;
    int32_t arguments[2]; /* the steps of those that depend on the unknowns, or -1 */
    tw_partials partials;
    tw_partial adjoint;        /* the root's derivative by this node */
    tw_partial tangent;        /* this node's derivative by the fetch in hand */
    tw_partial second_adjoint; /* the adjoint's derivative by that fetch */
} step;

typedef struct deriver {
    tw_graph *graph;
    step *steps;
    int64_t count;
    tw_derivatives found;
} deriver;

static tw_node_id node_of(tw_graph *graph, tw_partial term) {
    return tw_apply(graph, TW_MULTIPLY, tw_constant(graph, term.scale), term.node);
}

static tw_partial times(tw_graph *graph, tw_partial a, tw_partial b) {
    if (a.scale == 0 || b.scale == 0) {
        return (tw_partial){0};
    }
    if (!tw_may_fold(graph, TW_MULTIPLY, a.scale, b.scale)) {
        b = (tw_partial){1, node_of(graph, b)};
    }
    return (tw_partial){a.scale * b.scale, tw_apply(graph, TW_CHAIN, a.node, b.node)};
}

static tw_partial plus(tw_graph *graph, tw_partial a, tw_partial b) {
    if (a.scale == 0 || b.scale == 0) {
        return a.scale == 0 ? b : a;
    }
    if (a.node == b.node && tw_may_fold(graph, TW_ADD, a.scale, b.scale)) {
        return (tw_partial){a.scale + b.scale, a.node};
    }
    if (a.scale == b.scale || a.scale == -b.scale) {
        return (tw_partial){a.scale,
                            tw_apply(graph, a.scale == b.scale ? TW_ADD : TW_SUBTRACT, a.node, b.node)};
    }
    const tw_node_id left = node_of(graph, a);
    return (tw_partial){1, tw_apply(graph, TW_ADD, left, node_of(graph, b))};
}

static void add_product(tw_graph *graph, tw_partial *sum, tw_partial a, tw_partial b) {
    *sum = plus(graph, *sum, times(graph, a, b));
}

static bool is_input(const deriver *self, int64_t k) {
    const tw_node *node = &self->graph->nodes[self->steps[k].id];
    return node->op == TW_FETCH && node->degree > 0;
}

static void record(deriver *self, tw_node_id by, tw_node_id and_by, tw_partial term) {
    tw_derivatives *found = &self->found;
    if (term.scale != 0) {
        found->items = tw_arena_grow(self->graph->arena, found->items, &found->capacity, found->count + 1,
                                     sizeof *found->items);
        found->items[found->count++] = (tw_derivative){by, and_by, node_of(self->graph, term)};
    }
}

static void list_steps(deriver *self, tw_node_id root) {
    tw_graph *graph = self->graph;
    tw_node_list list = {0};
    tw_node_list_add(graph->arena, &list, root);
    tw_collect(graph, &list);
    self->count = list.count;
    self->steps = tw_arena_take(graph->arena, list.count, sizeof *self->steps);
    for (int64_t k = 0; k < list.count; k++) {
        const tw_node node = graph->nodes[list.ids[k]];
        step *own = &self->steps[k];
        *own = (step){.id = list.ids[k], .arguments = {-1, -1}};
        if (tw_is_operator(node.op) && node.degree > 0) {
            own->arguments[0] = tw_varies(graph, node.a) ? graph->nodes[node.a].mark - 1 : -1;
            own->arguments[1] = tw_varies(graph, node.b) ? graph->nodes[node.b].mark - 1 : -1;
            own->partials = tw_partials_of(graph, own->id);
        }
    }
    tw_unmark(graph, &list);
}

static void find_gradient(deriver *self) {
    step *steps = self->steps;
    steps[self->count - 1].adjoint = (tw_partial){1, TW_ONE};
    for (int64_t k = self->count - 1; k >= 0; k--) {
        for (int i = 0; i < 2; i++) {
            if (steps[k].arguments[i] >= 0) {
                add_product(self->graph, &steps[steps[k].arguments[i]].adjoint, steps[k].adjoint,
                            steps[k].partials.slope[i]);
            }
        }
        if (is_input(self, k)) {
            record(self, steps[k].id, TW_ZERO, steps[k].adjoint);
        }
    }
}

static void find_tangents(const deriver *self, int64_t input) {
    for (int64_t k = 0; k < self->count; k++) {
        step *own = &self->steps[k];
        own->tangent = (tw_partial){k == input, TW_ONE};
        own->second_adjoint = (tw_partial){0};
        for (int i = 0; i < 2; i++) {
            if (own->arguments[i] >= 0) {
                add_product(self->graph, &own->tangent, own->partials.slope[i],
                            self->steps[own->arguments[i]].tangent);
            }
        }
    }
}

static void pass_down(const deriver *self, const step *own, int i) {
    tw_partial *sum = &self->steps[own->arguments[i]].second_adjoint;
    add_product(self->graph, sum, own->second_adjoint, own->partials.slope[i]);
    for (int j = 0; j < 2; j++) {
        if (own->arguments[j] >= 0 && self->steps[own->arguments[j]].tangent.scale != 0) {
            add_product(self->graph, sum, times(self->graph, own->adjoint, own->partials.curvature[i + j]),
                        self->steps[own->arguments[j]].tangent);
        }
    }
}

static void find_hessian_row(deriver *self, int64_t input) {
    find_tangents(self, input);
    for (int64_t k = self->count - 1; k >= input; k--) {
        const step *own = &self->steps[k];
        for (int i = 0; i < 2; i++) {
            if (own->arguments[i] >= input) {
                pass_down(self, own, i);
            }
        }
        if (is_input(self, k)) {
            record(self, own->id, self->steps[input].id, own->second_adjoint);
        }
    }
}

static tw_derivatives derive(tw_graph *graph, tw_node_id root, bool twice) {
    deriver self = {.graph = graph};
    list_steps(&self, root);
    find_gradient(&self);
    for (int64_t k = 0; k < self.count && twice; k++) {
        if (is_input(&self, k)) {
            find_hessian_row(&self, k);
        }
    }
    tw_arena_drop(graph->arena, self.steps, self.count, sizeof *self.steps);
    return self.found;
}

tw_derivatives tw_derive(tw_graph *graph, tw_node_id root) {
    return derive(graph, root, graph->nodes[root].degree > 1);
}

tw_derivatives tw_derive_once(tw_graph *graph, tw_node_id root) {
    return derive(graph, root, false);
}
