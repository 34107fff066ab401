/* Whether a whole problem is convex: the rules, run once over the graph as it was written, loops and all. */
#include "prove/shape.h"

#include <thalweg/analyze.h>

enum {
    MOST_SHAPELESS = 4
};

typedef struct walk {
    tw_shaper shaper;
    tw_shape *arrays; /* what holds for every element that has been written so far */
    bool *written;
    int shapeless; /* nodes */
} walk;

static bool has_curved_equality(const tw_problem *problem) {
    for (int64_t i = 0; i < problem->constraint_count; i++) {
        if (!problem->linear_constraints[i] && problem->constraint_lower[i] > -INFINITY &&
            problem->constraint_upper[i] < INFINITY) {
            return true;
        }
    }
    return false;
}

/* The least of `lower` and the greatest of `upper` in the places that a fetch reads. */
static tw_interval span_of(const walk *self, tw_node_id fetch, const double *lower, const double *upper) {
    const tw_places places = tw_fetched(self->shaper.model, fetch).places;
    const int64_t count = self->shaper.model->domains[self->shaper.model->graph.nodes[fetch].domain].count;
    tw_interval span = {INFINITY, -INFINITY};
    for (int64_t turn = 0; turn < count; turn++) {
        const int64_t place = tw_place(places, turn);
        span = (tw_interval){tw_lesser(lower[place], span.low), tw_greater(upper[place], span.high)};
    }
    return span;
}

static tw_shape fetched(const walk *self, tw_node_id id) {
    const tw_node *node = &self->shaper.model->graph.nodes[id];
    const tw_problem *problem = self->shaper.problem;
    if (node->a == TW_UNKNOWNS) {
        return tw_linear_shape(span_of(self, id, problem->lower, problem->upper), false);
    }
    const tw_array *array = &self->shaper.model->arrays[node->a];
    if (array->degree == 0) {
        return tw_linear_shape(array->used ? span_of(self, id, array->values, array->values) : TW_REALS,
                               true);
    }
    return self->written[node->a] ? self->arrays[node->a] : tw_linear_shape(tw_exactly(0), true);
}

/* The shape of each sum of a loop's body. */
static tw_shape summed(const walk *self, const tw_loop *loop, tw_shape body) {
    tw_interval lengths = {INFINITY, 0};
    for (int64_t k = 0; k < self->shaper.model->arrays[loop->array].count; k++) {
        lengths = tw_hull(lengths, tw_exactly(loop->starts[k + 1] - loop->starts[k]));
    }
    body.range = tw_interval_multiply(lengths, body.range);
    body.root = body.root >= 1 ? body.root : 0;
    body.mean = body.mean <= 1 ? 1 : NAN;
    return body;
}

static tw_shape either(tw_shape a, tw_shape b) {
    return (tw_shape){.range = tw_hull(a.range, b.range),
                      .curvature = a.curvature & b.curvature,
                      .rest = a.rest & b.rest,
                      .untested = a.untested || b.untested,
                      .root = tw_lesser(a.root, b.root),
                      .mean = a.mean >= 0 ? tw_greater(a.mean, b.mean) : NAN};
}

/* Whether the constraints that a loop writes each hold on a convex set. */
static bool suits_limits(walk *self, const tw_loop *loop) {
    const tw_problem *problem = self->shaper.problem;
    const int curvature = tw_settled_curvature(&self->shaper, loop->body);
    const int64_t count = curvature == TW_AFFINE ? 0 : self->shaper.model->domains[loop->domain].count;
    for (int64_t turn = 0; turn < count; turn++) {
        const int64_t i = tw_place(loop->targets, turn);
        if (!tw_suits(curvature, problem->constraint_lower[i], problem->constraint_upper[i])) {
            return false;
        }
    }
    return true;
}

/* False if the problem is now known to be beyond the rules. */
static bool write_array(walk *self, tw_loop loop) {
    if (loop.array == TW_CONSTRAINTS) {
        return suits_limits(self, &loop);
    }
    if (loop.array == TW_OBJECTIVE) {
        const int wanted = self->shaper.problem->maximize ? TW_CONCAVE : TW_CONVEX;
        return tw_settled_curvature(&self->shaper, loop.body) & wanted;
    }
    tw_shape shape = self->shaper.shapes[loop.body];
    shape = loop.starts ? summed(self, &loop, shape) : shape;
    self->arrays[loop.array] = self->written[loop.array] ? either(self->arrays[loop.array], shape) : shape;
    self->written[loop.array] = true;
    return true;
}

static bool is_shapeless(const tw_shape *shape) {
    return !(shape->curvature || shape->rest || shape->root > 0 || shape->mean >= 0);
}

/* Only u * log(u / v) makes something of a part without a shape, and it has few such parts. */
static bool has_promise(walk *self, const tw_node *node, const tw_shape *shape) {
    const tw_shape *shapes = self->shaper.shapes;
    if (is_shapeless(shape)) {
        self->shapeless++;
    } else if (node->op == TW_MULTIPLY &&
               (is_shapeless(&shapes[node->a]) || is_shapeless(&shapes[node->b]))) {
        self->shapeless = 0;
    }
    return self->shapeless <= MOST_SHAPELESS;
}

static bool take_step(walk *self, tw_node_id id) {
    const tw_node *node = &self->shaper.model->graph.nodes[id];
    tw_shape *shape = &self->shaper.shapes[id];
    switch (node->op) {
    case TW_KEY:
        return true;
    case TW_STORE:
        return write_array(self, tw_loop_of_store(node));
    case TW_LOOP:
        return write_array(self, self->shaper.model->loops[node->a]);
    case TW_FETCH:
        *shape = fetched(self, id);
        return true;
    default:
        *shape = tw_shape_of(&self->shaper, id);
        return has_promise(self, node, shape);
    }
}

static bool follows_rules(walk *self) {
    tw_arena *arena = self->shaper.arena;
    const int64_t count = tw_evaluator_of(self->shaper.problem)->written_count;
    self->shaper.shapes = tw_arena_take(arena, count, sizeof(tw_shape));
    self->arrays = tw_arena_take(arena, self->shaper.model->array_count, sizeof(tw_shape));
    self->written = tw_arena_zeros(arena, self->shaper.model->array_count, sizeof(bool));
    for (tw_node_id id = 0; id < count; id++) {
        if (!take_step(self, id)) {
            return false;
        }
    }
    return true;
}

static bool prove(const tw_problem *problem, tw_arena *arena) {
    if (setjmp(arena->escape) != 0) {
        return false;
    }
    const tw_expr_model *model = tw_evaluator_of(problem)->model;
    walk self = {.shaper = {problem, &model->graph, arena, .model = model}};
    return follows_rules(&self);
}

bool tw_formula_is_convex(const tw_formula *formula) {
    const tw_problem *problem = tw_formula_problem(formula);
    tw_arena arena = {0};
    const bool convex = !has_curved_equality(problem) && prove(problem, &arena);
    tw_arena_free(&arena);
    return convex;
}
