/* A finished model made ready for evaluation, behind the callbacks of a tw_problem. */
#ifndef TW_EXPR_EVALUATOR_H
#define TW_EXPR_EVALUATOR_H

#include "expr/matrices.h"
#include "expr/program.h"

/* How far the point in hand has been evaluated. */
typedef enum tw_derivative_order {
    TW_NOTHING = -1,
    TW_VALUES,
    TW_SLOPES,
    TW_CURVATURES,
    TW_ORDER_COUNT
} tw_derivative_order;

typedef struct tw_compiled_loop {
    tw_node_list nodes; /* of its body and the derivatives */
    tw_output output;
    tw_program programs[TW_ORDER_COUNT]; /* the one for slopes gives the values too */
    bool fixed_slopes;                   /* it is linear, and its first program serves for both */
} tw_compiled_loop;

/* Derivatives outside loops: each is scale * a node's value. */
typedef struct tw_scalar_terms {
    int64_t count;
    int32_t *targets, *sources, *others;
    tw_node_id *nodes;
    double *scales, *values;
} tw_scalar_terms;

typedef struct tw_kink {
    int64_t count;
    int argument_count; /* of those that depend on the unknowns */
    tw_places cells[2];
    tw_strand squares; /* for a norm, what it is the root of */
    double *widths;
} tw_kink;

typedef struct tw_evaluator {
    tw_expr_model *model;
    tw_derivative_order done;
    bool has_jacobian; /* at the point in hand */

    double *values;       /* of the nodes outside loops */
    tw_node_id *schedule; /* those that each order needs beyond the last, with the loops among the first */
    int64_t schedule_starts[TW_ORDER_COUNT + 1];
    int64_t written_count; /* the nodes before those of derivatives */
    tw_compiled_loop *loops;
    tw_scalar_terms slopes, squares, crosses;
    tw_kink *kinks;
    int64_t kink_count;

    tw_linear linear;
    tw_matrices matrices;
    double *weights, *changes, *sums; /* for each cell */
} tw_evaluator;

/* Differentiates a model whose arrays of unknowns and constraints have their counts, and plans its
 * evaluation. */
void tw_link(tw_evaluator *evaluator, tw_expr_model *model);

/* The part of tw_link for one loop, whose arrays have their memory and their cells. */
void tw_link_loop(tw_evaluator *evaluator, int32_t id);

void tw_add_batch(tw_arena *arena, tw_batches *batches, tw_batch batch);

/* Makes x the point in hand, and evaluates it up to this order. */
void tw_evaluate(tw_evaluator *evaluator, const double *x, tw_derivative_order order);

/* Fills in the sizes, the callbacks and the patterns. */
void tw_offer(tw_evaluator *evaluator, tw_problem *problem);

void tw_explain(tw_evaluator *evaluator, const double *x, char text[TW_MESSAGE_SIZE]);

#endif
