#include "prove/quadratic.h"

#include "prove/definite.h"
#include "prove/summands.h"

enum {
    MOST_DENSE = 1000 /* rows of a matrix that is kept whole */
};

/* weight * the unknown of a row */
typedef struct term {
    int32_t row;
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
    tw_summands sums;
    bool homogeneous; /* the constant 1 counts as one more unknown */
    int32_t *row_of;  /* each unknown, plus one; 0 if it has none */
    row *rows;
    int64_t size, row_capacity;
    tw_interval *lower, *work; /* twice the form's matrix */
    int64_t lower_capacity, work_capacity;
    terms factors[2];
} tw_form;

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

static void expand_linear(tw_form *form, tw_node_id id, int32_t turn, terms *found) {
    const tw_shaper *shaper = form->shaper;
    const int64_t mark = tw_summands_open(&form->sums, id, turn);
    found->count = 0;
    for (tw_summand each; tw_summands_next(&form->sums, mark, !form->homogeneous, &each);) {
        const tw_node *node = &shaper->graph->nodes[each.node];
        int64_t unknown = node->b;
        if (node->degree == 0) {
            unknown = shaper->problem->size;
            each.weight = tw_weighted(each.weight, tw_value_on_turn(shaper, each.node, each.turn));
        } else if (node->domain) {
            unknown = tw_place(shaper->model->places[node->c], each.turn);
        }
        found->items =
            tw_arena_grow(shaper->arena, found->items, &found->capacity, found->count + 1, sizeof(term));
        found->items[found->count++] = (term){row_for(form, unknown), each.weight};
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

static void add_product(tw_form *form, tw_summand product) {
    const tw_node *node = &form->shaper->graph->nodes[product.node];
    const bool whole = node->degree == 2;
    const tw_node_id second = node->op == TW_SQUARE ? node->a : node->b;
    expand_linear(form, whole ? node->a : product.node, product.turn, &form->factors[0]);
    expand_linear(form, whole ? second : TW_ONE, product.turn, &form->factors[1]);
    form->sums.steps_left -= form->factors[0].count * form->factors[1].count;
    for (int64_t i = 0; i < form->factors[0].count && form->sums.steps_left > 0; i++) {
        const term left = form->factors[0].items[i];
        const tw_interval weight = tw_weighted(product.weight, left.weight);
        for (int64_t j = 0; j < form->factors[1].count; j++) {
            const term right = form->factors[1].items[j];
            add_entry(form, left.row, right.row, tw_weighted(weight, right.weight));
        }
    }
}

static tw_form *cleared_form(tw_shaper *shaper) {
    if (!shaper->form) {
        shaper->form = tw_arena_take(shaper->arena, 1, sizeof(tw_form));
        *shaper->form =
            (tw_form){.shaper = shaper,
                      .sums = tw_summands_start(shaper),
                      .row_of = tw_arena_zeros(shaper->arena, shaper->problem->size + 1, sizeof(int32_t))};
    }
    tw_form *form = shaper->form;
    while (form->size > 0) {
        form->row_of[form->rows[--form->size].unknown] = 0;
    }
    return form;
}

/* NULL if it cannot be multiplied out. */
static tw_form *expand(tw_shaper *shaper, tw_node_id id, int32_t turn, bool homogeneous) {
    tw_form *form = cleared_form(shaper);
    form->homogeneous = homogeneous;
    const int64_t mark = tw_summands_open(&form->sums, id, turn);
    for (tw_summand product; tw_summands_next(&form->sums, mark, homogeneous ? 0 : 2, &product);) {
        add_product(form, product);
    }
    return form->sums.steps_left > 0 ? form : NULL;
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

static int64_t turns_of(const tw_shaper *shaper, tw_node_id id) {
    return shaper->model ? shaper->model->domains[shaper->graph->nodes[id].domain].count : 1;
}

int tw_quadratic_curvature(tw_shaper *shaper, tw_node_id id, uint64_t *strict) {
    int curvature = TW_AFFINE;
    for (int32_t turn = 0; turn < turns_of(shaper, id) && curvature; turn++) {
        tw_form *form = expand(shaper, id, turn, false);
        if (!form) {
            return 0;
        }
        const tw_definiteness up = definiteness_of(form);
        negate(form);
        const tw_definiteness down = definiteness_of(form);
        const bool definite = (up == TW_DEFINITE || down == TW_DEFINITE) && turns_of(shaper, id) == 1;
        for (int64_t i = 0; i < form->size && definite; i++) {
            *strict |= tw_bit_of(form->rows[i].unknown);
        }
        curvature &= (up ? TW_CONVEX : 0) | (down ? TW_CONCAVE : 0);
    }
    return curvature;
}

bool tw_is_sum_of_squares(tw_shaper *shaper, tw_node_id id) {
    for (int32_t turn = 0; turn < turns_of(shaper, id); turn++) {
        tw_form *form = expand(shaper, id, turn, true);
        if (!form || definiteness_of(form) == TW_MAYBE_INDEFINITE) {
            return false;
        }
    }
    return true;
}
