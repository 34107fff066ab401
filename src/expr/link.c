/* From a model to its cells and its schedule. Outside loops, a node has a cell only if it is shared or is the
 * argument of something curved. The others pass their derivatives straight to the cell that they add to, so a
 * sum of any length is one cell. */
#include "expr/evaluator.h"

#include "base/integers.h"
#include "expr/rules.h"

enum {
    SHARED = 2,
    UNSCHEDULED = TW_ORDER_COUNT,
    MOST_CELLS = 1000000000
};

typedef struct fact {
    double scale; /* the derivative of `cell` by this node */
    int32_t cell;
    uint8_t uses; /* 0, 1 by something linear, or SHARED */
} fact;

typedef struct linker {
    tw_evaluator *evaluator;
    tw_expr_model *model;
    fact *facts; /* of the nodes as written */
    int64_t argument_count, curved_count;
    int64_t batched; /* the scalar slopes that are in a batch */
} linker;

static bool is_needed(const linker *self, tw_node_id id) {
    const tw_node *node = &self->model->graph.nodes[id];
    if (node->op == TW_LOOP || node->op == TW_STORE) {
        return self->model->arrays[node->op == TW_LOOP ? self->model->loops[node->a].array : node->c].used;
    }
    return self->facts[id].uses > 0;
}

static void use(linker *self, tw_node_id id, bool linearly) {
    uint8_t *uses = &self->facts[id].uses;
    *uses = *uses || !linearly ? SHARED : 1;
    self->argument_count += tw_varies(&self->model->graph, id);
}

static void find_uses(linker *self) {
    tw_expr_model *model = self->model;
    for (tw_node_id id = (tw_node_id)model->graph.count - 1; id >= 0; id--) {
        const tw_node *node = &model->graph.nodes[id];
        if (!is_needed(self, id)) {
            continue;
        }
        if (tw_is_operator(node->op)) {
            const bool linear = tw_is_linear(&model->graph, node);
            use(self, node->a, linear);
            use(self, node->b, linear);
            use(self, node->c, false);
            self->curved_count += !linear;
            self->evaluator->kink_count += tw_is_kink(node->op) && node->degree > 0;
        } else if (node->op == TW_FETCH) {
            model->arrays[node->a].used = true;
        } else if (node->op != TW_CONSTANT) {
            use(self, node->op == TW_LOOP ? model->loops[node->a].body : node->a, true);
        }
    }
}

static int32_t take_cells(const linker *self, int64_t count) {
    int64_t *taken = &self->evaluator->linear.cell_count;
    *taken += count;
    if (*taken > MOST_CELLS) {
        tw_arena_fail(&self->model->arena, TW_ERROR_INPUT,
                      "the problem is too large: the limit is %d intermediate results", MOST_CELLS);
    }
    return (int32_t)(*taken - count);
}

static void place_array(const linker *self, int32_t id) {
    tw_array *array = &self->model->arrays[id];
    if (!array->values) {
        array->first_cell = take_cells(self, array->count);
        array->values = tw_arena_zeros(&self->model->arena, array->count, sizeof *array->values);
    }
}

static void number_cells(const linker *self) {
    const tw_expr_model *model = self->model;
    place_array(self, TW_UNKNOWNS);
    for (tw_node_id id = 0; id < model->graph.count; id++) {
        const tw_node *node = &model->graph.nodes[id];
        if (node->domain || node->op == TW_CONSTANT || !is_needed(self, id)) {
            continue;
        }
        if (node->op == TW_FETCH) {
            self->facts[id] = (fact){1, model->arrays[node->a].first_cell + node->b, SHARED};
        } else if (!tw_is_operator(node->op)) {
            const int32_t array = node->op == TW_LOOP ? model->loops[node->a].array : node->c;
            if (array > TW_OBJECTIVE) {
                place_array(self, array);
            }
        } else if (self->facts[id].uses == SHARED) {
            self->facts[id] = (fact){1, take_cells(self, 1), SHARED};
        }
    }
    place_array(self, TW_CONSTRAINTS);
    place_array(self, TW_OBJECTIVE);
}

static tw_scalar_terms room_for_terms(tw_arena *arena, int64_t count, bool with_others) {
    tw_scalar_terms terms = {0};
    terms.targets = tw_arena_take(arena, count, sizeof *terms.targets);
    terms.sources = tw_arena_take(arena, count, sizeof *terms.sources);
    terms.others = with_others ? tw_arena_take(arena, count, sizeof *terms.others) : terms.sources;
    terms.nodes = tw_arena_take(arena, count, sizeof *terms.nodes);
    terms.scales = tw_arena_take(arena, count, sizeof *terms.scales);
    terms.values = tw_arena_take(arena, count, sizeof *terms.values);
    return terms;
}

static inline void add_term(tw_scalar_terms *terms, fact owner, int32_t source, int32_t other,
                            tw_partial term) {
    const double scale = tw_chain(owner.scale, term.scale);
    if (scale != 0) {
        const int64_t k = terms->count++;
        terms->targets[k] = owner.cell;
        terms->sources[k] = source;
        terms->others[k] = other;
        terms->nodes[k] = term.node;
        terms->scales[k] = scale;
    }
}

static void differentiate(const linker *self, tw_node_id id) {
    tw_evaluator *evaluator = self->evaluator;
    tw_graph *graph = &self->model->graph;
    const tw_node node = graph->nodes[id];
    const bool stores = node.op == TW_STORE;
    const fact owner =
        stores ? (fact){1, self->model->arrays[node.c].first_cell + node.b, SHARED} : self->facts[id];
    const tw_partials partials = stores ? (tw_partials){.slope = {{1, TW_ONE}}} : tw_partials_of(graph, id);
    const tw_node_id arguments[2] = {node.a, stores ? TW_ZERO : node.b};
    for (int i = 0; i < 2; i++) {
        fact *argument = &self->facts[arguments[i]];
        if (!tw_varies(graph, arguments[i])) {
            continue;
        }
        if (argument->uses == SHARED) {
            add_term(&evaluator->slopes, owner, argument->cell, argument->cell, partials.slope[i]);
            add_term(&evaluator->squares, owner, argument->cell, argument->cell, partials.curvature[i + i]);
        } else {
            *argument = (fact){tw_chain(owner.scale, partials.slope[i].scale), owner.cell, 1};
        }
    }
    if (tw_varies(graph, arguments[0]) && tw_varies(graph, arguments[1])) {
        add_term(&evaluator->crosses, owner, self->facts[node.a].cell, self->facts[node.b].cell,
                 partials.curvature[1]);
    }
}

void tw_add_batch(tw_arena *arena, tw_batches *batches, tw_batch batch) {
    if (batch.count > 0) {
        batches->items =
            tw_arena_grow(arena, batches->items, &batches->capacity, batches->count + 1, sizeof batch);
        batches->items[batches->count++] = batch;
    }
}

static tw_batch batch_of(const tw_scalar_terms *terms, int64_t first) {
    return (tw_batch){.count = terms->count - first,
                      .target = tw_listed(terms->targets + first),
                      .source = tw_listed(terms->sources + first),
                      .other = tw_listed(terms->others + first),
                      .derivative = {terms->values + first, TW_IN_ORDER},
                      .chained = true,
                      .mixed = terms->others != terms->sources};
}

static void close_batch(linker *self) {
    tw_evaluator *evaluator = self->evaluator;
    tw_add_batch(&self->model->arena, &evaluator->linear.slopes, batch_of(&evaluator->slopes, self->batched));
    self->batched = evaluator->slopes.count;
}

static void find_derivatives(linker *self) {
    tw_evaluator *evaluator = self->evaluator;
    tw_arena *arena = &self->model->arena;
    evaluator->slopes = room_for_terms(arena, self->argument_count, false);
    evaluator->squares = room_for_terms(arena, 2 * self->curved_count, false);
    evaluator->crosses = room_for_terms(arena, self->curved_count, true);
    evaluator->loops = tw_arena_zeros(arena, self->model->loop_count, sizeof *evaluator->loops);
    for (tw_node_id id = (tw_node_id)evaluator->written_count - 1; id >= 0; id--) {
        const tw_node *node = &self->model->graph.nodes[id];
        if (node->domain || node->op == TW_FETCH || !is_needed(self, id)) {
            continue;
        }
        if (node->op == TW_LOOP) {
            close_batch(self);
            tw_link_loop(evaluator, node->a);
        } else if (node->degree > 0) {
            differentiate(self, id);
        }
    }
    close_batch(self);
    tw_add_batch(arena, &evaluator->linear.curvatures, batch_of(&evaluator->squares, 0));
    tw_add_batch(arena, &evaluator->linear.curvatures, batch_of(&evaluator->crosses, 0));
}

static void need_by(uint8_t *orders, tw_node_id id, int order) {
    orders[id] = (uint8_t)tw_min(orders[id], order);
}

static void need_terms(uint8_t *orders, const tw_scalar_terms *terms, tw_derivative_order order) {
    for (int64_t k = 0; k < terms->count; k++) {
        need_by(orders, terms->nodes[k], order);
    }
}

static void make_schedule(const linker *self) {
    tw_evaluator *evaluator = self->evaluator;
    const tw_graph *graph = &self->model->graph;
    uint8_t *orders = memset(tw_arena_take(graph->arena, graph->count, 1), UNSCHEDULED, (size_t)graph->count);
    need_terms(orders, &evaluator->slopes, TW_SLOPES);
    need_terms(orders, &evaluator->squares, TW_CURVATURES);
    need_terms(orders, &evaluator->crosses, TW_CURVATURES);
    evaluator->values = tw_arena_take(graph->arena, graph->count, sizeof *evaluator->values);
    int64_t next[TW_ORDER_COUNT + 1] = {0};
    for (tw_node_id id = (tw_node_id)graph->count - 1; id >= 0; id--) {
        const tw_node *node = &graph->nodes[id];
        if (node->op == TW_CONSTANT) {
            evaluator->values[id] = tw_constant_value(graph, id);
            orders[id] = UNSCHEDULED;
        } else if (id < evaluator->written_count && node->domain == 0 && is_needed(self, id)) {
            orders[id] = TW_VALUES;
        } else if (tw_is_operator(node->op)) {
            need_by(orders, node->a, orders[id]);
            need_by(orders, node->b, orders[id]);
        }
        next[orders[id]]++;
    }
    for (int order = 0; order < TW_ORDER_COUNT; order++) {
        evaluator->schedule_starts[order + 1] = evaluator->schedule_starts[order] + next[order];
        next[order] = evaluator->schedule_starts[order];
    }
    evaluator->schedule =
        tw_arena_take(graph->arena, evaluator->schedule_starts[TW_ORDER_COUNT], sizeof(tw_node_id));
    for (tw_node_id id = 0; id < graph->count; id++) {
        if (orders[id] != UNSCHEDULED) {
            evaluator->schedule[next[orders[id]]++] = id;
        }
    }
}

static tw_kink describe_kink(const linker *self, const tw_node *node) {
    const tw_expr_model *model = self->model;
    tw_kink kink = {.count = model->domains[node->domain].count, .widths = tw_fetched(model, node->c).base};
    const tw_node_id arguments[2] = {node->a, node->b};
    for (int i = 0; i < 2; i++) {
        const tw_node *argument = &model->graph.nodes[arguments[i]];
        if (argument->degree > 0) {
            kink.cells[kink.argument_count++] =
                node->domain ? tw_shifted(model->places[argument->c], model->arrays[argument->a].first_cell)
                             : (tw_places){.first = self->facts[arguments[i]].cell};
        }
    }
    if (node->op == TW_LIFT) {
        kink.squares = node->domain ? tw_fetched(model, node->a)
                                    : (tw_strand){.base = &self->evaluator->values[node->a]};
    }
    return kink;
}

static void list_kinks(const linker *self) {
    tw_evaluator *evaluator = self->evaluator;
    evaluator->kinks = tw_arena_take(&self->model->arena, evaluator->kink_count, sizeof *evaluator->kinks);
    for (tw_node_id id = 0, listed = 0; listed < evaluator->kink_count; id++) {
        const tw_node *node = &self->model->graph.nodes[id];
        if (tw_is_kink(node->op) && node->degree > 0 && is_needed(self, id)) {
            evaluator->kinks[listed++] = describe_kink(self, node);
        }
    }
}

void tw_link(tw_evaluator *evaluator, tw_expr_model *model) {
    *evaluator = (tw_evaluator){.model = model, .done = TW_NOTHING, .written_count = model->graph.count};
    tw_linear *linear = &evaluator->linear;
    *linear = (tw_linear){model->kernels, model->threads, .unknown_count = model->arrays[TW_UNKNOWNS].count,
                          .constraint_count = model->arrays[TW_CONSTRAINTS].count};
    tw_arena *arena = &model->arena;
    linker self = {evaluator, model, .facts = tw_arena_zeros(arena, evaluator->written_count, sizeof(fact))};
    find_uses(&self);
    number_cells(&self);
    find_derivatives(&self);
    make_schedule(&self);
    list_kinks(&self);
    tw_arena_drop(arena, self.facts, evaluator->written_count, sizeof(fact));
    tw_find_roles(linear, arena);
    tw_matrices_plan(&evaluator->matrices, linear, arena);
    evaluator->weights = tw_arena_take(arena, linear->cell_count, sizeof(double));
    evaluator->changes = tw_arena_take(arena, linear->cell_count, sizeof(double));
    evaluator->sums = tw_arena_take(arena, linear->cell_count, sizeof(double));
}
