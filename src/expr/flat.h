/* A formula as one scalar graph, with its loops unrolled and its kinks sharp, for proofs. Once made it is
 * only read, so any number of threads may evaluate it, each into an array of its own.
 *
 * The function that it stands for is the formula in exact arithmetic, with each written number and each
 * sub-expression without unknowns replaced by the double that was computed for it, and with u^0 as 1. Nothing
 * is rounded in its derivatives: a constant that is no double stays an operator's node, of degree 0. */
#ifndef TW_EXPR_FLAT_H
#define TW_EXPR_FLAT_H

#include "expr/evaluator.h"
#include "interval/interval.h"

enum {
    TW_FIRST_UNKNOWN = 2,       /* unknown j is this node plus j, a TW_FETCH whose b is j */
    TW_MOST_FLAT_NODES = 500000 /* with those of the derivatives */
};

typedef struct tw_flat_derivative {
    int32_t by, and_by; /* unknowns, with by >= and_by; in a first derivative they are the same */
    tw_node_id node;
} tw_flat_derivative;

typedef struct tw_flat_function {
    tw_node_id value;
    tw_interval limits; /* of a constraint */
    tw_node_list nodes; /* all that the value is computed from, in order, and last itself */
    /* Those that are not zero by their form. */
    tw_flat_derivative *slopes, *curvatures;
    int64_t slope_count, curvature_count;
} tw_flat_function;

typedef struct tw_flat {
    tw_arena arena;
    tw_graph graph; /* constants, unknowns and operators; no TW_LIFT or TW_RAISED_MIN */
    int64_t size;
    tw_interval *bounds;         /* of the unknowns */
    tw_flat_function *functions; /* the objective, and then the constraints */
    int64_t function_count;
    tw_node_list stages[TW_ORDER_COUNT]; /* the nodes that each order needs beyond the last */
    int64_t steps;                       /* the work of making it */
} tw_flat;

typedef struct tw_flat_options {
    tw_derivative_order order; /* of the derivatives to make */
    bool negate;               /* the objective */
    int64_t most_nodes;        /* 0 is TW_MOST_FLAT_NODES; the time is bounded in proportion */
} tw_flat_options;

/* The evaluator, and so the model, behind the problem that tw_formula_problem gave. */
static inline const tw_evaluator *tw_evaluator_of(const tw_problem *problem) {
    return problem->user;
}

/* Of a formula's problem. NULL if it is too large, or there is no memory. */
tw_flat *tw_flatten(const tw_problem *problem, tw_flat_options options);
void tw_flat_free(tw_flat *flat);

/* Any other source of functions. `write` finds the unknowns' nodes there, and sets the bounds, the functions'
 * values and the constraints' limits. */
typedef struct tw_flat_writer {
    int64_t size, function_count;
    void (*write)(tw_flat *flat, const void *source);
    const void *source;
} tw_flat_writer;

tw_flat *tw_flat_make(tw_flat_writer writer, tw_flat_options options);

/* For a writer: gives up if this much more work is too much. */
void tw_flat_spend(tw_flat *flat, int64_t steps);

/* `ranges` and `values` have an element for each node of the graph. */

/* Encloses the functions, and their derivatives up to this order, on a box. */
void tw_enclose(const tw_flat *flat, const tw_interval *box, tw_derivative_order order, tw_interval *ranges);

/* The same for these nodes alone, given the ranges of any others that they need: a function's nodes, or one
 * more stage. */
void tw_enclose_nodes(const tw_flat *flat, const tw_node_list *nodes, const tw_interval *box,
                      tw_interval *ranges);

/* What the ranges prove of a function, by its nodes, or of all of them, by stages[TW_VALUES]. The ranges of
 * first derivatives mean something from TW_LIPSCHITZ on, and those of the second with TW_SMOOTH. */
tw_regularity tw_regularity_on(const tw_flat *flat, const tw_node_list *nodes, const tw_interval *ranges);

/* As tw_enclose, at a point and rounded to nearest. */
void tw_flat_evaluate(const tw_flat *flat, const double *x, tw_derivative_order order, double *values);

#endif
