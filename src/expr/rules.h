/* Each operator's name and derivatives. The derivatives are nodes of the same graph, so whatever can
 * evaluate the operators can evaluate them too. */
#ifndef TW_EXPR_RULES_H
#define TW_EXPR_RULES_H

#include "expr/graph.h"

/* scale * node. All zeros is zero. Most derivatives of polynomials are such terms, and need no new node. */
typedef struct tw_partial {
    double scale;
    tw_node_id node;
} tw_partial;

/* Those by an argument that does not depend on the unknowns may be left zero. */
typedef struct tw_partials {
    tw_partial slope[2];     /* by a, and by b */
    tw_partial curvature[3]; /* by arguments i and j at i + j */
} tw_partials;

/* A node under differentiation, with its arguments. */
typedef struct tw_application {
    tw_graph *graph;
    tw_op op;
    tw_node_id value, a, b, width;
} tw_application;

typedef struct tw_operator {
    tw_partials (*derive)(tw_application at); /* NULL if it is never applied to unknowns */
    char name[12];                            /* of a function of the language; empty for the rest */
    int arguments;
} tw_operator;

extern const tw_operator tw_operators[TW_OP_COUNT];

/* Of an operator's node that depends on the unknowns. New nodes get its text, to be named if they fail. */
tw_partials tw_partials_of(tw_graph *graph, tw_node_id id);

/* Whether both its slopes are constants. */
static inline bool tw_is_linear(const tw_graph *graph, const tw_node *node) {
    const bool scaled =
        (node->op == TW_MULTIPLY && tw_is_constant(graph, node->a)) ||
        ((node->op == TW_MULTIPLY || node->op == TW_DIVIDE) && tw_is_constant(graph, node->b));
    return scaled || node->op == TW_ADD || node->op == TW_SUBTRACT || node->op == TW_NEGATE;
}

#endif
