/* The sparse Jacobian and Hessian, by eliminating the intermediate cells of expr/linear.h.
 *
 * Each cell c has two sparse rows over the unknowns: its gradient G[c], and the gradient R[c] of its weight
 * in the Lagrangian. With the slopes s, the weights w and the second derivatives h,
 *
 *     G[c] = the sum over its sources a of s[c][a] G[a]
 *     R[a] = the sum over its targets c of s[c][a] R[c] + the sum over c and b of w[c] h[c][a][b] G[b]
 *
 * The constraints' G are the Jacobian, and the unknowns' R the Hessian. Only the rows that these need are
 * kept, so memory follows the entries, and not the multiplications. */
#ifndef TW_EXPR_MATRICES_H
#define TW_EXPR_MATRICES_H

#include "expr/linear.h"

#include <thalweg/problem.h>

/* The rows for one matrix, which take up the slots from `first_slot` to `end_slot`. */
typedef struct tw_elimination {
    struct tw_feed *feeds;
    struct tw_combination *combinations;
    int64_t feed_count, combination_count;
    int64_t first_slot, first_entry, end_slot; /* the matrix's own entries come last */
    bool full; /* those are the whole lower triangle, row by row, and have no indices and no listed pattern */
    tw_pattern pattern;
} tw_elimination;

typedef struct tw_matrices {
    const tw_linear *linear;
    struct tw_row *rows;

    /* A slot is an entry of a row, with its column as its index, or a multiple of a row that is to be added
     * to another, with that row as its index. */
    int32_t *indices;
    double *values;
    int64_t slot_count, slot_capacity;

    double *sums; /* for each unknown; 0 between calls */
    tw_elimination jacobian, hessian;
    bool has_hessian; /* it is sparse or small enough to be listed */
} tw_matrices;

void tw_matrices_plan(tw_matrices *matrices, const tw_linear *linear, tw_arena *arena);

/* Returns the entries. The Hessian needs the Jacobian at the same point first, and each cell's weight. */
const double *tw_eliminate(const tw_matrices *matrices, const tw_elimination *which, double *weights);

/* What expr/patterns.c plans, and expr/matrices.c carries out. */

typedef struct tw_row {
    int32_t begin; /* slots */
    signed int end : 31;
    unsigned is_run : 1; /* it is long, and its columns are consecutive */
} tw_row;

/* Takes a batch's derivatives to the slots that they add to. Slot 0 takes those that are not wanted. */
typedef struct tw_feed {
    const tw_batch *batch;
    bool weighted;
    tw_places slots;
} tw_feed;

/* A row that has multiples of other rows in it. Their slots follow those of the combination before. */
typedef struct tw_combination {
    tw_row row;
    int32_t end_multiple;
    int32_t last_column; /* that it may have */
} tw_combination;

#endif
