/* A model to second order about a point. Its cells are the unknowns, then the intermediate results, each
 * after those that it is computed from, then the constraints and the objective. Evaluation fills in the
 * derivatives of each cell by the cells just before it, and all other derivatives are linear algebra on
 * those. */
#ifndef TW_EXPR_LINEAR_H
#define TW_EXPR_LINEAR_H

#include "expr/places.h"

/* On each turn, the derivative of cell `target` by cell `source`, and for a second derivative by `other` too.
 */
typedef struct tw_batch {
    int64_t count;
    tw_places target, source, other;
    tw_strand derivative;
    bool chained;     /* a turn's source may be a later turn's target; all the places are then plain lists */
    bool mixed;       /* it stands for the derivative by `other` and `source` as well */
    bool of_unknowns; /* every source is an unknown */
    bool curved;      /* some target is TW_BEFORE_CURVATURE */
} tw_batch;

typedef struct tw_batches {
    tw_batch *items;
    int64_t count, capacity;
} tw_batches;

/* What is computed from a cell. */
enum {
    TW_BEFORE_CONSTRAINT = 1,
    TW_BEFORE_CURVATURE = 2
};

typedef struct tw_linear {
    const tw_operator_kernels *kernels;
    int threads;
    int64_t unknown_count, constraint_count, cell_count;
    tw_batches slopes; /* from the last target to the first */
    tw_batches curvatures;
    uint8_t *roles; /* of each cell */
} tw_linear;

static inline int64_t tw_first_constraint_cell(const tw_linear *linear) {
    return linear->cell_count - 1 - linear->constraint_count;
}

/* a * b, but 0 if either is 0, so that an infinite slope stays among the entries that it belongs to. */
static inline double tw_chain(double a, double b) {
    const double product = a * b;
    return __builtin_expect(__builtin_isnan(product), 0) && (a == 0 || b == 0) ? 0 : product;
}

void tw_find_roles(tw_linear *linear, tw_arena *arena);

/* Each vector has a number for each cell. */

/* Adds to each cell the changes of its sources, times its slopes. It may leave out cells before no curvature.
 */
void tw_sweep_forward(const tw_linear *linear, double *changes);

typedef enum tw_reach {
    TW_ALL_CELLS,
    TW_INTERMEDIATES, /* the unknowns' results are not wanted */
    TW_FROM_CURVED    /* only cells before curvature have weights */
} tw_reach;

/* Adds to each cell the weights of its targets, times their slopes. */
void tw_sweep_back(const tw_linear *linear, tw_reach reach, double *weights);

/* sums += the sum over the cells of weight * second derivatives * changes */
void tw_add_curvature(const tw_linear *linear, double *weights, double *changes, double *sums);

/* A bound to second order on each cell's change when each unknown moves by up to its length. */
void tw_find_spreads(const tw_linear *linear, const double *lengths, double *first_order, double *spreads);

#endif
