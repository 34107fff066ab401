/* A problem as it is built up: a graph, and the arrays and loops around it.
 *
 * Indexed forms are never unrolled. A loop runs one body on each turn of a domain. The body's only leaves are
 * constants and fetches from arrays, and its results go to an array, one for each turn or summed. Whatever
 * does not depend on the unknowns is computed at once, so indices are gone by the time of evaluation. */
#ifndef TW_EXPR_MODEL_H
#define TW_EXPR_MODEL_H

#include "expr/graph.h"
#include "expr/places.h"

enum {
    TW_MOST_TURNS = 100000000, /* of one domain; also the most unknowns, and the most constraints */
    TW_MOST_INDICES = 16
};

/* The arrays that every model has. */
enum {
    TW_UNKNOWNS,
    TW_CONSTRAINTS,
    TW_OBJECTIVE
};

/* What a TW_KEY node remembers of node a, as its b. A kink goes by its operator, negated. */
enum {
    TW_KEY_IMPORTED = -1,
    TW_KEY_KEPT = -2,
    TW_KEY_OUTPUT = -3,
    TW_KEY_INDEX = -4,  /* here a is a domain */
    TW_KEY_ELEMENT = -5 /* and here a name */
};

typedef struct tw_array {
    int64_t count;
    double *values; /* if they depend on the unknowns, NULL until the model is linked */
    uint8_t degree, sign;
    bool used;          /* by the objective or a constraint; known once the model is linked */
    int32_t first_cell; /* see expr/linear.h */
} tw_array;

/* The turns of a loop: for each turn of the parent domain, a run of values of one more index. Domain 0 has
 * one turn and no index. A domain is also the shape of an indexed name, with an element for each turn. */
typedef struct tw_domain {
    int64_t count;
    int32_t parent, depth;
    const int32_t *starts; /* the first turn of each run, and then `count` */
    tw_places runs;        /* the run that each turn is in */
    int32_t index;         /* the array of the index's values */
    tw_span index_name;
} tw_domain;

typedef struct tw_loop {
    int32_t domain;
    tw_node_id body;
    int32_t array;
    tw_places targets;     /* the element that each turn sets, or adds to */
    const int32_t *starts; /* NULL, or for a sum the first turn of each element, and then their count */
} tw_loop;

/* Unknowns or constraints that were declared together. */
typedef struct tw_group {
    tw_span name; /* empty for a constraint that goes by its position */
    int32_t first, shape;
} tw_group;

typedef struct tw_groups {
    tw_group *items;
    int64_t count, capacity;
} tw_groups;

typedef struct tw_expr_model {
    tw_arena arena;
    tw_graph graph;
    tw_array *arrays;
    tw_domain *domains;
    tw_places *places; /* of the fetches in loops */
    tw_loop *loops;
    int64_t array_count, domain_count, places_count, loop_count;
    int64_t array_capacity, domain_capacity, places_capacity, loop_capacity;
    tw_groups unknowns, constraints;

    const tw_operator_kernels *kernels;
    int threads;     /* as requested, so 0 is all cores */
    char *registers; /* the memory that expr/program.c works in */
    int64_t register_lines;
} tw_expr_model;

/* `arena`, `kernels` and `threads` are filled in, and the rest is zero. */
void tw_model_start(tw_expr_model *model, int64_t expected_nodes);

/* An array like `body`, with room for its values if that does not depend on the unknowns. */
int32_t tw_add_array(tw_expr_model *model, int64_t count, tw_node_id body);

/* Sets the sign of a constant array from its values. */
void tw_note_sign(tw_array *array);

/* Run r of the new domain has the turns from starts[r] on, and its index counts up from lows[r]. */
int32_t tw_add_domain(tw_expr_model *model, int32_t parent, const int32_t *starts, const double *lows);

/* For each turn of `domain`, the turn of its ancestor that it belongs to. */
tw_places tw_ancestry(tw_expr_model *model, int32_t domain, int32_t ancestor);

/* One element of an array. */
tw_node_id tw_fetch_one(tw_expr_model *model, int32_t array, int64_t element);

/* An element for each turn of a domain. */
tw_node_id tw_fetch(tw_expr_model *model, int32_t array, int32_t domain, tw_places places);

/* The same, as a node of that domain even if all turns fetch the same element. */
tw_node_id tw_fetch_each(tw_expr_model *model, int32_t array, int32_t domain, tw_places places);

/* As tw_apply, for arguments from inside and outside a loop, and with kinks that can be rounded. */
tw_node_id tw_combine(tw_expr_model *model, tw_op op, tw_node_id a, tw_node_id b);

/* Puts the value of `body` on each turn of the domain into an array, from element `first` on. */
void tw_assign(tw_expr_model *model, int32_t array, int64_t first, int32_t domain, tw_node_id body);

/* The same, into a new array. */
int32_t tw_keep(tw_expr_model *model, int32_t domain, tw_node_id body);

/* Runs a loop at this point of the graph, or at once if its array is constant. */
void tw_add_loop(tw_expr_model *model, tw_loop loop);

/* A new array with an element for each turn of `outer`: the sum (TW_ADD), product, least or greatest of
 * `body` over the turns of `inner` that belong to it. -1 if that would be the least or greatest of nothing.
 */
int32_t tw_reduce(tw_expr_model *model, tw_op op, int32_t outer, int32_t inner, tw_node_id body);

/* The name of one of the unknowns, or of the constraints. */
void tw_member_name(const tw_expr_model *model, const tw_groups *groups, int64_t index, char *text,
                    size_t size);

static inline tw_strand tw_fetched(const tw_expr_model *model, tw_node_id fetch) {
    const tw_node *node = &model->graph.nodes[fetch];
    return (tw_strand){model->arrays[node->a].values,
                       node->domain ? model->places[node->c] : (tw_places){.first = node->b}};
}

static inline double tw_index_value(const tw_expr_model *model, int32_t domain, int64_t turn) {
    return model->arrays[model->domains[domain].index].values[turn];
}

#endif
