/* Expressions as a graph, with equal sub-expressions merged and constants folded. A node comes after its
 * arguments, so a walk in order of number, or in reverse, needs no recursion. */
#ifndef TW_EXPR_GRAPH_H
#define TW_EXPR_GRAPH_H

#include "base/integers.h"
#include "base/text.h"
#include "expr/arena.h"
#include "kernels/operators.h"

typedef int32_t tw_node_id;

enum {
    TW_ZERO = 0, /* also stands for an argument that an operator does not have */
    TW_ONE = 1,
    TW_NO_POLYNOMIAL = 3, /* the degree of all but constant, linear and quadratic expressions */
    TW_MOST_NODES = 100000000
};

/* What an expression's form says of its values. */
typedef enum tw_sign {
    TW_ANY_SIGN,
    TW_NOT_NEGATIVE,
    TW_POSITIVE
} tw_sign;

/* An operator has the nodes a, b and c as its arguments. The other kinds are:
 *
 *   TW_CONSTANT  a number, whose bits fill a and b
 *   TW_FETCH     an element of array a: outside loops element b, and in a loop the one that places c give
 *   TW_STORE     puts node a in element b of array c
 *   TW_LOOP      runs loop a
 *   TW_KEY       remembers in c what was made for a and b */
typedef struct tw_node {
    uint8_t op;
    uint8_t degree; /* in the unknowns */
    uint8_t sign;
    uint8_t text_length;
    int32_t domain; /* the loop's turns, on each of which it has a value; 0 outside loops */
    tw_node_id a, b, c;
    int32_t mark;     /* for walks, which leave it 0 */
    const char *text; /* where it was first written, or NULL */
} tw_node;

typedef struct tw_graph {
    tw_arena *arena;
    tw_node *nodes; /* they move when one is added */
    int64_t count, capacity;
    tw_node_id *table; /* a hash table, with TW_ZERO in the free slots */
    int64_t table_size;
    int64_t most_nodes;
    bool exact; /* constants are folded only where nothing is rounded */
} tw_graph;

typedef struct tw_node_list {
    tw_node_id *ids;
    int64_t count, capacity;
} tw_node_list;

void tw_graph_start(tw_graph *graph, tw_arena *arena, int64_t expected_nodes);

/* A new node, even if there is one like it. */
tw_node_id tw_graph_add(tw_graph *graph, tw_node node);

tw_node_id tw_constant(tw_graph *graph, double value);

/* The TW_KEY node for a and b in this domain. Its c is TW_ZERO until something is remembered. */
tw_node_id tw_key(tw_graph *graph, int32_t domain, int32_t a, int32_t b);

static inline void tw_remember(tw_graph *graph, tw_node_id key, int32_t made) {
    graph->nodes[key].c = made;
}

/* Whether this graph takes the rounded op(a, b) for the true one. */
bool tw_may_fold(const tw_graph *graph, tw_op op, double a, double b);

/* op(a, b), simplified. Arguments that are not constants share a domain. A kink is sharp. */
tw_node_id tw_apply(tw_graph *graph, tw_op op, tw_node_id a, tw_node_id b);

/* A new kink, which is rounded over `width`. */
tw_node_id tw_add_kink(tw_graph *graph, tw_op op, tw_node_id a, tw_node_id b, tw_node_id width);

/* Gives a node its text, unless it has one. */
void tw_label(tw_graph *graph, tw_node_id id, tw_span text);

void tw_node_list_add(tw_arena *arena, tw_node_list *list, tw_node_id id);

/* Extends a list of nodes with all that they are computed from, sorts it, and marks each node with its
 * position plus one. tw_unmark must follow. */
void tw_collect(tw_graph *graph, tw_node_list *list);
void tw_unmark(tw_graph *graph, const tw_node_list *list);

static inline bool tw_is_operator(tw_op op) {
    return op >= TW_ADD;
}

static inline bool tw_is_kink(tw_op op) {
    return op >= TW_ABS && op <= TW_LIFT;
}

static inline bool tw_is_constant(const tw_graph *graph, tw_node_id id) {
    return graph->nodes[id].op == TW_CONSTANT;
}

/* That of an operator on a and b. A domain's number is above its ancestors'. */
static inline int32_t tw_domain_of(const tw_graph *graph, tw_node_id a, tw_node_id b) {
    return (int32_t)tw_max(graph->nodes[a].domain, graph->nodes[b].domain);
}

static inline tw_span tw_text_of(const tw_node *node) {
    return (tw_span){node->text, node->text ? node->text + node->text_length : NULL};
}

/* Whether it depends on the unknowns. */
static inline bool tw_varies(const tw_graph *graph, tw_node_id id) {
    return graph->nodes[id].degree > 0;
}

static inline double tw_constant_value(const tw_graph *graph, tw_node_id id) {
    double value = 0;
    memcpy(&value, (const char *)&graph->nodes[id] + offsetof(tw_node, a), sizeof value);
    return value;
}

static inline tw_sign tw_sign_of(double value) {
    return (tw_sign)((value >= 0) + (value > 0));
}

/* The value of an operator on numbers. */
double tw_operate(tw_op op, double a, double b, double c);

#endif
