#include "prove/quadratic.h"

#include "prove/definite.h"

enum {
    MOST_DENSE = 1000,       /* rows of a matrix that is kept whole */
    STEPS_FOR_EACH_NODE = 64 /* bounds the multiplying out, which shared nodes could make exponential */
};

/* weight * node, or once it is multiplied out, weight * the unknown of that row. */
typedef struct term {
    int32_t item;
    tw_interval weight;
} term;

typedef struct terms {
    term *items;
    int64_t count, capacity;
} terms;

/* Gershgorin's disc, without the cancellations among the entries. */
typedef struct row {
    int32_t unknown;
    tw_interval diagonal;
    double radius;
} row;

typedef struct tw_form {
    tw_shaper *shaper;
    int64_t steps_left;
    bool failed;
    bool homogeneous; /* the constant 1 counts as one more unknown */
    int32_t *row_of;  /* each unknown, plus one; 0 if it has none */
    row *rows;
    int64_t size, row_capacity;
    tw_interval *lower, *work; /* twice the form's matrix */
    int64_t lower_capacity, work_capacity;
    terms pending, products, factors[2];
} tw_form;

static void push(const tw_form *form, terms *list, int32_t item, tw_interval weight) {
    list->items =
        tw_arena_grow(form->shaper->arena, list->items, &list->capacity, list->count + 1, sizeof(term));
    list->items[list->count++] = (term){item, weight};
}

/* Lists the terms of a sum that are not sums themselves, without those below this degree. */
static void list_terms(tw_form *form, tw_node_id root, int least_degree, terms *found) {
    const tw_graph *graph = form->shaper->graph;
    const tw_shape *shapes = form->shaper->shapes;
    found->count = form->pending.count = 0;
    push(form, &form->pending, root, tw_exactly(1));
    while (form->pending.count > 0 && --form->steps_left > 0) {
        const term top = form->pending.items[--form->pending.count];
        const tw_node *node = &graph->nodes[top.item];
        if (node->degree < least_degree) {
            continue;
        }
        const tw_multiple multiple = tw_multiple_of(graph, shapes, top.item);
        if (multiple.node != top.item) {
            push(form, &form->pending, multiple.node, tw_interval_multiply(top.weight, multiple.factor));
        } else if (node->op == TW_ADD || node->op == TW_SUBTRACT) {
            push(form, &form->pending, node->a, top.weight);
            push(form, &form->pending, node->b,
                 node->op == TW_ADD ? top.weight : tw_interval_negate(top.weight));
        } else if (node->op == TW_FETCH && node->degree > 0 && node->a != TW_UNKNOWNS) {
            form->failed = form->shaper->needs_unrolling = true;
        } else if (node->degree < TW_NO_POLYNOMIAL) {
            push(form, found, top.item, top.weight);
        }
    }
}

static int32_t row_for(tw_form *form, int64_t unknown) {
    if (!form->row_of[unknown]) {
        tw_arena *arena = form->shaper->arena;
        form->rows = tw_arena_grow(arena, form->rows, &form->row_capacity, form->size + 1, sizeof(row));
        form->rows[form->size++] = (row){.unknown = (int32_t)unknown};
        form->row_of[unknown] = (int32_t)form->size;
        if (form->size <= MOST_DENSE) {
            form->lower = tw_arena_grow(arena, form->lower, &form->lower_capacity,
                                        tw_packed_count(form->size), sizeof(tw_interval));
            memset(&form->lower[tw_packed(form->size - 1, 0)], 0, (size_t)form->size * sizeof(tw_interval));
        }
    }
    return form->row_of[unknown] - 1;
}

static void expand_linear(tw_form *form, tw_node_id id, terms *found) {
    const tw_shaper *shaper = form->shaper;
    list_terms(form, id, !form->homogeneous, found);
    for (term *each = found->items; each < found->items + found->count; each++) {
        const tw_node *node = &shaper->graph->nodes[each->item];
        if (node->degree == 0) {
            each->weight = tw_interval_multiply(each->weight, shaper->shapes[each->item].range);
        }
        each->item = row_for(form, node->degree ? node->b : shaper->problem->size);
    }
}

static void add_entry(tw_form *form, int32_t i, int32_t j, tw_interval weight) {
    if (i == j) {
        weight = tw_interval_add(weight, weight);
        form->rows[i].diagonal = tw_interval_add(form->rows[i].diagonal, weight);
    } else {
        form->rows[i].radius = tw_add_up(form->rows[i].radius, tw_magnitude(weight));
        form->rows[j].radius = tw_add_up(form->rows[j].radius, tw_magnitude(weight));
    }
    if (form->size <= MOST_DENSE) {
        form->lower[tw_packed(i, j)] = tw_interval_add(form->lower[tw_packed(i, j)], weight);
    }
}

static void add_product(tw_form *form, term product) {
    const tw_node *node = &form->shaper->graph->nodes[product.item];
    const bool whole = node->degree == 2;
    const tw_node_id second = node->op == TW_SQUARE ? node->a : node->b;
    expand_linear(form, whole ? node->a : product.item, &form->factors[0]);
    expand_linear(form, whole ? second : TW_ONE, &form->factors[1]);
    form->steps_left -= form->factors[0].count * form->factors[1].count;
    for (int64_t i = 0; i < form->factors[0].count && form->steps_left > 0; i++) {
        const term left = form->factors[0].items[i];
        const tw_interval weight = tw_interval_multiply(product.weight, left.weight);
        for (int64_t j = 0; j < form->factors[1].count; j++) {
            const term right = form->factors[1].items[j];
            add_entry(form, left.item, right.item, tw_interval_multiply(weight, right.weight));
        }
    }
}

static tw_form *cleared_form(tw_shaper *shaper) {
    if (!shaper->form) {
        shaper->form = tw_arena_take(shaper->arena, 1, sizeof(tw_form));
        *shaper->form =
            (tw_form){.shaper = shaper,
                      .steps_left = STEPS_FOR_EACH_NODE * (shaper->graph->count + 256),
                      .row_of = tw_arena_zeros(shaper->arena, shaper->problem->size + 1, sizeof(int32_t))};
    }
    tw_form *form = shaper->form;
    while (form->size > 0) {
        form->row_of[form->rows[--form->size].unknown] = 0;
    }
    form->failed = false;
    return form;
}

/* NULL if it cannot be multiplied out. */
static tw_form *expand(tw_shaper *shaper, tw_node_id id, bool homogeneous) {
    if (shaper->graph->nodes[id].domain) {
        shaper->needs_unrolling = true;
        return NULL;
    }
    tw_form *form = cleared_form(shaper);
    form->homogeneous = homogeneous;
    list_terms(form, id, homogeneous ? 0 : 2, &form->products);
    for (int64_t k = 0; k < form->products.count && !form->failed; k++) {
        add_product(form, form->products.items[k]);
    }
    return form->failed || form->steps_left <= 0 ? NULL : form;
}

static void negate(tw_form *form) {
    for (int64_t i = 0; i < form->size; i++) {
        form->rows[i].diagonal = tw_interval_negate(form->rows[i].diagonal);
    }
    for (int64_t k = 0; form->size <= MOST_DENSE && k < tw_packed_count(form->size); k++) {
        form->lower[k] = tw_interval_negate(form->lower[k]);
    }
}

static tw_definiteness definiteness_of(tw_form *form) {
    if (form->size <= MOST_DENSE) {
        form->work = tw_arena_grow(form->shaper->arena, form->work, &form->work_capacity,
                                   tw_packed_count(form->size) + 1, sizeof(tw_interval));
        return tw_definiteness_of(form->size, form->lower, form->work);
    }
    for (int64_t i = 0; i < form->size; i++) {
        if (!(form->rows[i].diagonal.low >= form->rows[i].radius)) {
            return TW_MAYBE_INDEFINITE;
        }
    }
    return TW_SEMIDEFINITE;
}

int tw_quadratic_curvature(tw_shaper *shaper, tw_node_id id, uint64_t *strict) {
    tw_form *form = expand(shaper, id, false);
    if (!form) {
        return 0;
    }
    const tw_definiteness up = definiteness_of(form);
    negate(form);
    const tw_definiteness down = definiteness_of(form);
    for (int64_t i = 0; i < form->size && (up == TW_DEFINITE || down == TW_DEFINITE); i++) {
        *strict |= tw_bit_of(form->rows[i].unknown);
    }
    return (up ? TW_CONVEX : 0) | (down ? TW_CONCAVE : 0);
}

bool tw_is_sum_of_squares(tw_shaper *shaper, tw_node_id id) {
    tw_form *form = expand(shaper, id, true);
    return form && definiteness_of(form) != TW_MAYBE_INDEFINITE;
}
