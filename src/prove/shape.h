/* Convexity by the rules of composition (Boyd and Vandenberghe, 2004, section 3.2), one node at a time. In a
 * loop, a node's shape holds on every turn. */
#ifndef TW_PROVE_SHAPE_H
#define TW_PROVE_SHAPE_H

#include "expr/flat.h"
#include "prove/bend.h"

/* What is proven of a function f on its domain within the bounds. */
typedef struct tw_shape {
    tw_interval range;
    uint8_t curvature;
    uint8_t rest;    /* the curvature of a sum without its quadratic terms */
    bool untested;   /* it has quadratic terms that have not been tested together */
    uint64_t strict; /* the curvature is strict between points that differ in one of these unknowns */

    /* Two grades that sums, products and powers preserve, where plain curvature is lost. */
    double root; /* f >= 0 and f^(1/root) is convex: 2 for a sum of squares, infinite for log f, 0 for none */
    double mean; /* f >= 0 and f^(1/mean) is concave: 2 for x*y, infinite for log f, NaN for none */
} tw_shape;

typedef struct tw_shaper {
    const tw_problem *problem;
    const tw_graph *graph;
    tw_arena *arena;
    tw_shape *shapes;           /* of the nodes */
    struct tw_form *form;       /* for prove/quadratic.c */
    const tw_expr_model *model; /* whose graph it is; NULL for a flat one */
} tw_shaper;

static inline tw_loop tw_loop_of_store(const tw_node *store) {
    return (tw_loop){.body = store->a, .array = store->c, .targets.first = store->b};
}

/* Only the first 64 unknowns have a place in `strict`. */
static inline uint64_t tw_bit_of(int64_t unknown) {
    return unknown < 64 ? (uint64_t)1 << unknown : 0;
}

/* factor * node */
typedef struct tw_multiple {
    tw_interval factor;
    tw_node_id node;
} tw_multiple;

/* Takes off one constant factor or sign, if there is one. */
tw_multiple tw_multiple_of(const tw_graph *graph, const tw_shape *shapes, tw_node_id id);

tw_shape tw_linear_shape(tw_interval range, bool constant);

/* Of a constant's or an operator's node, whose arguments have their shapes. */
tw_shape tw_shape_of(tw_shaper *shaper, tw_node_id id);

/* A node's curvature, after a test of its quadratic terms if the rules left it open. */
int tw_settled_curvature(tw_shaper *shaper, tw_node_id id);

/* Whether a constraint of this curvature holds on a convex set. */
static inline bool tw_suits(int curvature, double lower, double upper) {
    return (upper == INFINITY || curvature & TW_CONVEX) && (lower == -INFINITY || curvature & TW_CONCAVE) &&
           curvature;
}

/* The shapes of a flat formula's values within `box`, with those of its functions settled. */
tw_shape *tw_flat_shapes(const tw_problem *problem, const tw_flat *flat, const tw_interval *box,
                         tw_arena *arena);

/* Whether those shapes make the feasible set convex. */
bool tw_has_convex_constraints(const tw_flat *flat, const tw_shape *shapes);

#endif
