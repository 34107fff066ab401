/* Runs the model as the evaluator would, but on nodes of a new graph in place of numbers. */
#include "expr/flat.h"

#include "expr/derive.h"

#include <stdlib.h>

enum {
    STEPS_PER_NODE = 64 /* how much work the limit on nodes allows */
};

typedef struct flattener {
    tw_flat *flat;
    const tw_model *model;
    tw_flat_options options;
    tw_graph *graph;
    tw_node_id *images;    /* of the model's nodes; in a loop, on the turn in hand */
    tw_node_id **elements; /* of the arrays that depend on the unknowns */
    int32_t *seen;         /* the last loop whose body has each of the model's nodes, plus one */
    int64_t steps_left;
} flattener;

static void spend(flattener *self, int64_t steps) {
    self->steps_left -= steps;
    if (self->steps_left < 0) {
        tw_arena_exhausted(&self->flat->arena);
    }
}

static tw_node_id image_of(const flattener *self, tw_node_id id, int64_t turn) {
    const tw_node *node = &self->model->graph.nodes[id];
    if (node->op == TW_CONSTANT) {
        return tw_constant(self->graph, tw_constant_value(&self->model->graph, id));
    }
    if (node->op == TW_FETCH) {
        const int64_t place = tw_place(tw_fetched(self->model, id).places, turn);
        return self->elements[node->a] ? self->elements[node->a][place]
                                       : tw_constant(self->graph, self->model->arrays[node->a].values[place]);
    }
    const tw_node_id a = self->images[node->a], b = self->images[node->b];
    return node->op == TW_LIFT ? a
                               : tw_apply(self->graph, node->op == TW_RAISED_MIN ? TW_MIN : node->op, a, b);
}

static int by_number(const void *a, const void *b) {
    return *(const tw_node_id *)a - *(const tw_node_id *)b;
}

/* tw_collect would write on the model, which is not ours. */
static tw_node_list body_of(const flattener *self, int32_t loop) {
    tw_node_list body = {0};
    tw_node_list_add(self->graph->arena, &body, self->model->loops[loop].body);
    for (int64_t k = 0; k < body.count; k++) {
        const tw_node *node = &self->model->graph.nodes[body.ids[k]];
        for (int i = 0; i < 2 && tw_is_operator(node->op); i++) {
            const tw_node_id argument = i ? node->b : node->a;
            if (self->seen[argument] != loop + 1) {
                self->seen[argument] = loop + 1;
                tw_node_list_add(self->graph->arena, &body, argument);
            }
        }
    }
    qsort(body.ids, (size_t)body.count, sizeof *body.ids, by_number);
    return body;
}

static void unroll(flattener *self, int32_t id) {
    const tw_loop *loop = &self->model->loops[id];
    const tw_node_list body = body_of(self, id);
    const int64_t turns = self->model->domains[loop->domain].count;
    spend(self, turns * body.count);
    for (int64_t turn = 0; turn < turns; turn++) {
        for (int64_t k = 0; k < body.count; k++) {
            self->images[body.ids[k]] = image_of(self, body.ids[k], turn);
        }
        tw_node_id *target = &self->elements[loop->array][tw_place(loop->targets, turn)];
        *target = tw_apply(self->graph, TW_ADD, loop->starts ? *target : TW_ZERO, self->images[loop->body]);
    }
}

static void run_model(flattener *self, int64_t written_count) {
    const tw_model *model = self->model;
    for (tw_node_id id = 0; id < written_count; id++) {
        const tw_node *node = &model->graph.nodes[id];
        if (node->op == TW_LOOP) {
            if (model->arrays[model->loops[node->a].array].used) {
                unroll(self, node->a);
            }
        } else if (node->op == TW_STORE) {
            self->elements[node->c][node->b] = self->images[node->a];
        } else if (node->domain == 0 && node->op != TW_KEY) {
            self->images[id] = image_of(self, id, 0);
        }
    }
}

static void make_room(flattener *self, int64_t written_count) {
    const tw_model *model = self->model;
    tw_arena *arena = &self->flat->arena;
    spend(self, written_count);
    self->images = tw_arena_zeros(arena, written_count, sizeof *self->images);
    self->seen = tw_arena_zeros(arena, written_count, sizeof *self->seen);
    self->elements = (tw_node_id **)tw_arena_zeros(arena, model->array_count, sizeof *self->elements);
    for (int64_t k = 0; k < model->array_count; k++) {
        if (model->arrays[k].degree > 0) {
            spend(self, model->arrays[k].count);
            self->elements[k] = tw_arena_zeros(arena, model->arrays[k].count, sizeof(tw_node_id));
        }
    }
    for (int32_t j = 0; j < self->flat->size; j++) {
        self->elements[TW_UNKNOWNS][j] =
            tw_graph_add(self->graph, (tw_node){.op = TW_FETCH, .degree = 1, .b = j});
    }
}

static tw_node_list all_needed(tw_graph *graph, tw_node_list roots) {
    tw_collect(graph, &roots);
    tw_unmark(graph, &roots);
    return roots;
}

static void differentiate(flattener *self, tw_flat_function *function) {
    tw_graph *graph = self->graph;
    tw_node_list_add(graph->arena, &function->nodes, function->value);
    function->nodes = all_needed(graph, function->nodes);
    spend(self, function->nodes.count);
    if (self->options.order == TW_VALUES) {
        return;
    }
    const bool curved = self->options.order == TW_CURVATURES && graph->nodes[function->value].degree > 1;
    for (int64_t k = 0; k < function->nodes.count && curved; k++) {
        spend(self, graph->nodes[function->nodes.ids[k]].op == TW_FETCH ? function->nodes.count : 0);
    }
    const tw_derivatives found =
        curved ? tw_derive(graph, function->value) : tw_derive_once(graph, function->value);
    function->slopes = tw_arena_take(graph->arena, found.count, sizeof *function->slopes);
    for (int64_t k = 0; k < found.count; k++) {
        const tw_derivative own = found.items[k];
        const int32_t by = own.by - TW_FIRST_UNKNOWN;
        function->slopes[k] =
            (tw_flat_derivative){by, own.and_by ? own.and_by - TW_FIRST_UNKNOWN : by, own.node};
        function->slope_count += own.and_by == TW_ZERO;
    }
    function->curvatures = function->slopes + function->slope_count;
    function->curvature_count = found.count - function->slope_count;
}

static void add_roots(tw_arena *arena, tw_node_list *roots, const tw_flat_function *function,
                      tw_derivative_order order) {
    const int64_t count = order == TW_SLOPES ? function->slope_count : function->curvature_count;
    if (order == TW_VALUES) {
        tw_node_list_add(arena, roots, function->value);
        return;
    }
    for (int64_t k = 0; k < count; k++) {
        tw_node_list_add(arena, roots,
                         (order == TW_SLOPES ? function->slopes : function->curvatures)[k].node);
    }
}

static void plan_stages(tw_flat *flat) {
    bool *planned = tw_arena_zeros(&flat->arena, flat->graph.count, sizeof *planned);
    for (tw_derivative_order order = TW_VALUES; order < TW_ORDER_COUNT; order++) {
        tw_node_list needed = {0};
        for (tw_node_id id = 0; id < TW_FIRST_UNKNOWN + flat->size; id++) {
            tw_node_list_add(&flat->arena, &needed, id);
        }
        for (int64_t i = 0; i < flat->function_count; i++) {
            add_roots(&flat->arena, &needed, &flat->functions[i], order);
        }
        needed = all_needed(&flat->graph, needed);
        for (int64_t k = 0; k < needed.count; k++) {
            if (!planned[needed.ids[k]]) {
                planned[needed.ids[k]] = true;
                tw_node_list_add(&flat->arena, &flat->stages[order], needed.ids[k]);
            }
        }
    }
}

static void build(flattener *self, const tw_problem *problem) {
    tw_flat *flat = self->flat;
    const int64_t written_count = tw_evaluator_of(problem)->written_count;
    tw_graph_start(self->graph, &flat->arena, 256);
    self->graph->most_nodes = self->options.most_nodes;
    make_room(self, written_count);
    run_model(self, written_count);
    flat->bounds = tw_arena_take(&flat->arena, flat->size, sizeof *flat->bounds);
    for (int64_t j = 0; j < flat->size; j++) {
        flat->bounds[j] = (tw_interval){problem->lower[j], problem->upper[j]};
    }
    flat->functions = tw_arena_zeros(&flat->arena, flat->function_count, sizeof *flat->functions);
    const tw_node_id objective = self->elements[TW_OBJECTIVE][0];
    flat->functions[0].value =
        self->options.negate ? tw_apply(self->graph, TW_NEGATE, objective, TW_ZERO) : objective;
    flat->functions[0].limits = TW_REALS;
    for (int64_t i = 0; i < problem->constraint_count; i++) {
        flat->functions[i + 1].value = self->elements[TW_CONSTRAINTS][i];
        flat->functions[i + 1].limits =
            (tw_interval){problem->constraint_lower[i], problem->constraint_upper[i]};
    }
    self->graph->exact = true;
    for (int64_t i = 0; i < flat->function_count; i++) {
        differentiate(self, &flat->functions[i]);
    }
    plan_stages(flat);
}

static bool try_to_build(flattener *self, const tw_problem *problem) {
    if (setjmp(self->flat->arena.escape) == 0) {
        build(self, problem);
    }
    return self->flat->arena.failure == TW_OK;
}

tw_flat *tw_flatten(const tw_problem *problem, tw_flat_options options) {
    options.most_nodes = options.most_nodes ? options.most_nodes : TW_MOST_FLAT_NODES;
    tw_flat *flat = problem->size < options.most_nodes ? calloc(1, sizeof *flat) : NULL;
    if (!flat) {
        return NULL;
    }
    flat->size = problem->size;
    flat->function_count = problem->constraint_count + 1;
    flattener self = {flat, tw_evaluator_of(problem)->model, options, &flat->graph,
                      .steps_left = STEPS_PER_NODE * options.most_nodes};
    if (!try_to_build(&self, problem)) {
        tw_flat_free(flat);
        return NULL;
    }
    return flat;
}

void tw_flat_free(tw_flat *flat) {
    if (flat) {
        tw_arena_free(&flat->arena);
        free(flat);
    }
}
