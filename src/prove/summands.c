#include "prove/summands.h"

enum {
    STEPS_FOR_EACH = 64 /* node, or turn of a loop */
};

/* A loop, or a store as a loop of one turn. */
typedef struct tw_writer {
    tw_loop loop;
    int32_t earlier; /* writer of the same array; 0 is none */
} writer;

static void list_writers(tw_summands *self, const tw_expr_model *model) {
    tw_arena *arena = self->shaper->arena;
    int64_t count = 1, capacity = 0;
    self->last_writers = tw_arena_zeros(arena, model->array_count, sizeof *self->last_writers);
    for (const tw_node *node = model->graph.nodes; node < model->graph.nodes + model->graph.count; node++) {
        if (node->op == TW_LOOP || node->op == TW_STORE) {
            const tw_loop loop = node->op == TW_LOOP ? model->loops[node->a] : tw_loop_of_store(node);
            self->writers = tw_arena_grow(arena, self->writers, &capacity, count + 1, sizeof(writer));
            self->writers[count] = (writer){loop, self->last_writers[loop.array]};
            self->last_writers[loop.array] = (int32_t)count++;
            self->steps_left += STEPS_FOR_EACH * model->domains[loop.domain].count;
        }
    }
}

tw_summands tw_summands_start(const tw_shaper *shaper) {
    tw_summands self = {shaper, .steps_left = STEPS_FOR_EACH * (shaper->graph->count + 256)};
    if (shaper->model) {
        list_writers(&self, shaper->model);
    }
    return self;
}

static inline void push(tw_summands *self, tw_summand term) {
    self->waiting =
        tw_arena_grow(self->shaper->arena, self->waiting, &self->capacity, self->count + 1, sizeof term);
    self->waiting[self->count++] = term;
}

/* Of a run of turns, the first. */
static tw_summand pop(tw_summands *self) {
    tw_summand *top = &self->waiting[self->count - 1], first = *top;
    first.last_turn = first.turn;
    self->count -= top->turn++ == top->last_turn;
    return first;
}

int64_t tw_summands_open(tw_summands *sums, tw_node_id node, int32_t turn) {
    push(sums, (tw_summand){node, turn, turn, tw_exactly(1)});
    return sums->count - 1;
}

tw_interval tw_value_on_turn(const tw_shaper *shaper, tw_node_id id, int32_t turn) {
    return shaper->graph->nodes[id].op == TW_FETCH
               ? tw_exactly(*tw_strand_at(tw_fetched(shaper->model, id), turn))
               : shaper->shapes[id].range;
}

/* Puts back the turns that make the element which a term fetches. */
static void follow_fetch(tw_summands *self, tw_summand term) {
    const tw_expr_model *model = self->shaper->model;
    const int32_t element = (int32_t)tw_place(tw_fetched(model, term.node).places, term.turn);
    for (int32_t k = self->last_writers[model->graph.nodes[term.node].a]; k; k = self->writers[k].earlier) {
        const tw_loop *loop = &self->writers[k].loop;
        const int32_t turn = loop->starts ? loop->starts[element] : element - loop->targets.first;
        const int32_t last_turn = loop->starts ? loop->starts[element + 1] - 1 : turn;
        if (turn >= 0 && turn <= last_turn && last_turn < model->domains[loop->domain].count) {
            push(self, (tw_summand){loop->body, turn, last_turn, term.weight});
            return;
        }
        self->steps_left--;
    }
}

/* Takes off the constant factors, as they are on the term's own turn. */
static tw_summand without_factors(tw_summands *self, tw_summand term) {
    const tw_shaper *shaper = self->shaper;
    for (;; self->steps_left--) {
        const tw_node *node = &shaper->graph->nodes[term.node];
        tw_multiple multiple = tw_multiple_of(shaper->graph, shaper->shapes, term.node);
        if (multiple.node == term.node || node->degree == 0) {
            return term;
        }
        if (node->domain && (node->op == TW_MULTIPLY || node->op == TW_DIVIDE)) {
            const tw_interval value =
                tw_value_on_turn(shaper, multiple.node == node->a ? node->b : node->a, term.turn);
            multiple.factor = node->op == TW_DIVIDE ? tw_interval_divide(tw_exactly(1), value) : value;
        }
        term.node = multiple.node;
        term.weight = tw_weighted(term.weight, multiple.factor);
    }
}

bool tw_summands_next(tw_summands *sums, int64_t mark, int least_degree, tw_summand *found) {
    while (sums->count > mark && --sums->steps_left > 0) {
        const tw_node *node = &sums->shaper->graph->nodes[sums->waiting[sums->count - 1].node];
        if (node->degree < least_degree) {
            sums->count--;
            continue;
        }
        const tw_summand term = without_factors(sums, pop(sums));
        node = &sums->shaper->graph->nodes[term.node];
        if (node->op == TW_ADD || node->op == TW_SUBTRACT) {
            push(sums, (tw_summand){node->a, term.turn, term.turn, term.weight});
            push(sums, (tw_summand){node->b, term.turn, term.turn,
                                    node->op == TW_ADD ? term.weight : tw_interval_negate(term.weight)});
        } else if (node->op == TW_FETCH && node->degree > 0 && node->a != TW_UNKNOWNS) {
            follow_fetch(sums, term);
        } else if (node->degree < TW_NO_POLYNOMIAL) {
            *found = term;
            return true;
        }
    }
    sums->count = mark;
    return false;
}
