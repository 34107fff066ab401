/* From a model to a flat graph: it is run as the evaluator would run it, but on nodes in place of numbers. */
#include "expr/flat.h"

#include <stdlib.h>

typedef struct flattener {
    tw_flat *flat;
    tw_graph *graph;
    const tw_expr_model *model;
    tw_node_id *images;    /* of the model's nodes; in a loop, on the turn in hand */
    tw_node_id **elements; /* of the arrays that depend on the unknowns */
    int32_t *seen;         /* the last loop whose body has each of the model's nodes, plus one */
} flattener;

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
    tw_flat_spend(self->flat, turns * body.count);
    for (int64_t turn = 0; turn < turns; turn++) {
        for (int64_t k = 0; k < body.count; k++) {
            self->images[body.ids[k]] = image_of(self, body.ids[k], turn);
        }
        tw_node_id *target = &self->elements[loop->array][tw_place(loop->targets, turn)];
        *target = tw_apply(self->graph, TW_ADD, loop->starts ? *target : TW_ZERO, self->images[loop->body]);
    }
}

static void run_model(flattener *self, int64_t written_count) {
    const tw_expr_model *model = self->model;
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
    const tw_expr_model *model = self->model;
    tw_arena *arena = &self->flat->arena;
    tw_flat_spend(self->flat, written_count);
    self->images = tw_arena_zeros(arena, written_count, sizeof *self->images);
    self->seen = tw_arena_zeros(arena, written_count, sizeof *self->seen);
    self->elements = (tw_node_id **)tw_arena_zeros(arena, model->array_count, sizeof *self->elements);
    for (int64_t k = 0; k < model->array_count; k++) {
        if (model->arrays[k].degree > 0) {
            tw_flat_spend(self->flat, model->arrays[k].count);
            self->elements[k] = tw_arena_zeros(arena, model->arrays[k].count, sizeof(tw_node_id));
        }
    }
    for (int32_t j = 0; j < self->flat->size; j++) {
        self->elements[TW_UNKNOWNS][j] = TW_FIRST_UNKNOWN + j;
    }
}

static void write_problem(tw_flat *flat, const void *source) {
    const tw_problem *problem = source;
    const tw_evaluator *evaluator = tw_evaluator_of(problem);
    flattener self = {.flat = flat, .graph = &flat->graph, .model = evaluator->model};
    make_room(&self, evaluator->written_count);
    run_model(&self, evaluator->written_count);
    for (int64_t j = 0; j < flat->size; j++) {
        flat->bounds[j] = (tw_interval){problem->lower[j], problem->upper[j]};
    }
    flat->functions[0].value = self.elements[TW_OBJECTIVE][0];
    for (int64_t i = 0; i < problem->constraint_count; i++) {
        flat->functions[i + 1].value = self.elements[TW_CONSTRAINTS][i];
        flat->functions[i + 1].limits =
            (tw_interval){problem->constraint_lower[i], problem->constraint_upper[i]};
    }
}

tw_flat *tw_flatten(const tw_problem *problem, tw_flat_options options) {
    return tw_flat_make(
        (tw_flat_writer){problem->size, problem->constraint_count + 1, write_problem, problem}, options);
}
