/* The steps of stochastic descent: the rule that moves parameters, and a linear model's steps as a whole. */
#ifndef TW_KERNELS_UPDATE_H
#define TW_KERNELS_UPDATE_H

#include "kernels/kernels.h"

#define TW_ADAM_MEMORY 0.999 /* the share of the mean squared gradient that a step keeps */

/* The parameters, and what the rule remembers of each. All are float32, or all float64. */
typedef struct tw_parameters {
    void *x;
    void *velocity; /* NULL without momentum */
    void *squares;  /* NULL but for Adam */

    /* NULL unless iterates are averaged. It is the sum of each move times the iterates before it, so the mean
     * of n iterates is x - lag / n, and a parameter that stands still costs nothing. */
    void *lag;
    double momentum;
} tw_parameters;

/* The numbers that change from step to step. */
typedef struct tw_step {
    double rate;       /* Adam's includes the correction of its mean gradient for starting at 0 */
    double correction; /* the same for its root mean square */
    double age;        /* iterates that have been averaged */
    double share;      /* 1 over the batch's rows */
    int64_t end;       /* of the batch, among the rows in hand; past them if it goes on in the next call */
} tw_step;

/* The gradient of parameters `first` to `first + count - 1`, but for `decay` times each. */
typedef struct tw_stretch {
    int64_t first, count;
    const void *gradient;
    double decay;
} tw_stretch;

/* Rows in the order of their steps. */
typedef struct tw_walk_order {
    int64_t count;
    const int64_t *rows;
    const tw_step *steps;
} tw_walk_order;

/* Rows that are ready for a linear model's steps. Each has `dense` cells, a multiple of 8, and then entries
 * for a few of the later places. */
typedef struct tw_staged_rows {
    int64_t dense;
    double *cells;
    int64_t *starts;
    int32_t *places;
    double *values;
    double *y, *weight, *offset;
} tw_staged_rows;

/* A linear model, whose parameters are `width` for each of its outputs. */
typedef struct tw_linear_model {
    tw_loss loss;
    int64_t outputs, width;

    /* For each place, the factor of x^2 / 2 or, for a `lasso`, of |x|. A dense place pays it in every row,
     * and any other in the rows that have an entry for it. NULL is none. */
    const double *penalty;
    bool lasso;

    /* 0, or the most that rate * curvature may be along a row; one that would pass it counts for less. */
    double caution;

    double *slopes;   /* one for each output */
    double *gradient; /* of the batch so far; zeros between batches */
    int32_t *touched; /* the later places that it has entries for, and room for one more */
    int64_t touched_count;
    bool *is_touched;
} tw_linear_model;

typedef struct tw_update_kernels {
    const tw_kernels *family; /* the other kernels of its instruction set */
    void (*update32)(const tw_parameters *parameters, const tw_step *step, const tw_stretch *stretch);
    void (*update64)(const tw_parameters *parameters, const tw_step *step, const tw_stretch *stretch);
    /* Takes the steps. Returns the sum of the rows' weighted losses, each from before its step. */
    double (*walk)(tw_linear_model *model, const tw_parameters *parameters, const tw_staged_rows *rows,
                   const tw_walk_order *order);
} tw_update_kernels;

extern const tw_update_kernels tw_update_baseline, tw_update_avx2, tw_update_avx512;

/* Those for the same instruction set as `kernels`. */
static inline const tw_update_kernels *tw_update_kernels_like(const tw_kernels *kernels) {
#ifdef __x86_64__
    if (kernels != tw_update_baseline.family) {
        return kernels == tw_update_avx2.family ? &tw_update_avx2 : &tw_update_avx512;
    }
#endif
    (void)kernels;
    return &tw_update_baseline;
}

#endif
