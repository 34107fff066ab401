/* The derivatives of an expression by the fetches in it, as further nodes of its graph. */
#ifndef TW_EXPR_DERIVE_H
#define TW_EXPR_DERIVE_H

#include "expr/rules.h"

typedef struct tw_derivative {
    tw_node_id by, and_by; /* fetches; `and_by` is TW_ZERO in a first derivative */
    tw_node_id node;
} tw_derivative;

typedef struct tw_derivatives {
    tw_derivative *items;
    int64_t count, capacity;
} tw_derivatives;

/* Those that are not zero by their form: the first, and then the second, each pair of fetches once. */
tw_derivatives tw_derive(tw_graph *graph, tw_node_id root);

/* The first alone. */
tw_derivatives tw_derive_once(tw_graph *graph, tw_node_id root);

#endif
