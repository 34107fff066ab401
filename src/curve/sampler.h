/* A curve that is a callback, sampled about a point: its value on each row, and its first and second
 * derivatives by differences. */
#ifndef TW_CURVE_SAMPLER_H
#define TW_CURVE_SAMPLER_H

#include "base/workspace.h"
#include "curve/row_formula.h"
#include "linalg/blas.h"

#include <thalweg/fit.h>

#define TW_SAMPLED_SLOPE_ERROR 1e-9 /* relative; a step is kept once its slopes seem that good */

typedef struct tw_sampler {
    const tw_curve_function *function;
    int64_t size;
    const double *lower, *upper; /* the function is never called beyond them */
    const volatile sig_atomic_t *callers_cancel;
    volatile sig_atomic_t
        cancel; /* for the fit: the caller has cancelled it, or the function has stopped it */
    int64_t calls;

    double *x;
    int order;         /* to which the samples are of x; -1 if they are not */
    tw_matrix samples; /* a row for each of the table's */
    double *centre;    /* of the last differences */
    double length;     /* of the values there */
    double *steps;     /* of the differences; each is kept for as long as it suits */
    double *moved, *near, *far;
} tw_sampler;

/* Finishes a sampler whose fields up to `callers_cancel` are filled in. False if memory runs out. */
bool tw_sampler_open(tw_sampler *sampler, int64_t rows, tw_workspace *workspace);

/* Makes the samples those of x. Returns the number of calls that it took. */
int64_t tw_sampler_move(tw_sampler *sampler, const double *x, tw_row_order order);

static inline double *tw_sampled_values(const tw_sampler *sampler) {
    return sampler->samples.cells;
}

static inline double *tw_sampled_slopes(const tw_sampler *sampler, int64_t j) {
    return tw_cell(sampler->samples, 0, 1 + j);
}

/* j >= k. */
static inline double *tw_sampled_curvatures(const tw_sampler *sampler, int64_t j, int64_t k) {
    return tw_cell(sampler->samples, 0, 1 + sampler->size + j * (j + 1) / 2 + k);
}

#endif
