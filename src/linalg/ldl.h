/* P A P' = L D L' for a sparse symmetric A whose rows are scaled to about 1, by the multifrontal method.
 * A row that finds no stable pivot in its own front is left to the parent's.
 *
 * It is our own because SuiteSparse's LDL cannot pivot, so its inertia proves nothing, and because both it
 * and MUMPS took several times as long on grids. */
#ifndef TW_LINALG_LDL_H
#define TW_LINALG_LDL_H

#include "base/watch.h"
#include "kernels/kernels.h"
#include "linalg/tree.h"

/* Memory that may move as it grows, so places in it are kept as offsets. */
typedef struct tw_pile {
    void *items;
    int64_t count, capacity;
} tw_pile;

typedef enum tw_ldl_outcome {
    TW_LDL_FACTORED,
    TW_LDL_CROWDED, /* far more rows were left to one front than it has pivots to offer them */
    TW_LDL_STOPPED, /* by the watch */
    TW_LDL_NO_MEMORY,
} tw_ldl_outcome;

/* What a branch, or the trunk, has to itself. */
typedef struct tw_ldl_part {
    tw_pile lower, rows; /* of all its fronts */
    tw_pile stacks[2];   /* fronts that wait for their parents; they alternate, so that none is ever moved */
    tw_pile work;
    double *trunk_sums; /* what a branch's forward substitution adds to the rows of the trunk */
    tw_pivot_tally tally;
    tw_ldl_outcome outcome;
} tw_ldl_part;

/* A front as it was factored: first its pivots, then the candidates that it left, then its border. */
typedef struct tw_ldl_front {
    int64_t lower, rows, cells; /* offsets in its part's piles */
    int32_t pivots, candidates, size;
    uint8_t part, stack;
} tw_ldl_front;

typedef struct tw_ldl {
    const tw_kernels *kernels;
    int threads;
    tw_tree tree;
    tw_ldl_front *fronts; /* by node */
    tw_ldl_part *parts;
    tw_pivot *pivots; /* by row */
    int32_t *places;  /* of each row in the present front, for each thread */
} tw_ldl;

typedef struct tw_ldl_job {
    const tw_symmetric *matrix; /* numbered as the tree has it */
    const double *scales;       /* a row whose scale is 0 is left out, and its entries are zeros */
    double threshold;           /* entries of L stay below its inverse, where they can */
    int64_t most_negative;      /* the work may stop once more pivots than this are surely negative */
    tw_watch *watch;            /* or NULL */
} tw_ldl_job;

/* Completes an `ldl` that has its kernels, threads and tree. False if there is no room. */
bool tw_ldl_prepare(tw_ldl *ldl);
void tw_ldl_free(tw_ldl *ldl); /* with its tree */

tw_ldl_outcome tw_ldl_factor(tw_ldl *ldl, tw_ldl_job job, tw_pivot_tally *tally);

/* The multiplications that the last whole factorisation took. */
double tw_ldl_operations(const tw_ldl *ldl);

/* x = inverse(L D) b, which destroys b. Then x becomes inverse(L') x. */
void tw_ldl_forward(const tw_ldl *ldl, double *b, double *x);
void tw_ldl_backward(const tw_ldl *ldl, double *x);

static inline int32_t tw_ldl_first_row(const tw_ldl *ldl, int64_t part) {
    return ldl->tree.nodes[ldl->tree.part_starts[part]].first_row;
}

static inline const int32_t *tw_ldl_rows(const tw_ldl *ldl, const tw_ldl_front *front) {
    return (const int32_t *)ldl->parts[front->part].rows.items + front->rows;
}

static inline int64_t tw_front_stride(int64_t size) {
    return (size + TW_FRONT_ALIGNMENT - 1) & -TW_FRONT_ALIGNMENT;
}

#endif
