/* The robust covariance B M B. The bread B is the inverse of the objective's Hessian, or of J'WJ for least
 * squares. The meat M sums s s' over the rows' scores s, or over their totals in each cluster. A row's score
 * is the gradient of its weighted part of that objective, such as w r J for least squares.
 *
 * An engine need only leave the answer in result->covariance: tw_infer takes the standard errors, the
 * p-values and the intervals from it. */
#ifndef TW_FIT_SANDWICH_H
#define TW_FIT_SANDWICH_H

#include "fit/folds.h"
#include "linalg/blas.h"

typedef struct tw_sandwich {
    int64_t size;      /* of a score */
    int64_t estimated; /* the parameters that cost a degree of freedom */
    double rows;       /* the observations */
    bool least_squares;
    tw_partition clusters; /* all zeros if the rows are independent; not owned */
    int threads;

    tw_matrix meat; /* its upper triangle */
    tw_matrix
        totals; /* a column for each cluster. Their products t t' stand for the meat, if there are any */
} tw_sandwich;

/* Finishes a sandwich whose fields up to `threads` are filled in. Close it whether this fails or not. */
tw_code tw_sandwich_open(tw_sandwich *sandwich, tw_error *error);
void tw_sandwich_close(tw_sandwich *sandwich);

/* Adds the used rows from `first` on, whose scores are the rows of the matrix. Call it from one thread. */
void tw_sandwich_add(const tw_sandwich *sandwich, int64_t first, tw_matrix scores);

/* Replaces the bread, which is size by size with both its triangles, by the covariance B' M B. A parameter
 * without an estimate has zeros in the bread. The factor for small samples is n / (n - k) for least squares,
 * 1 for a likelihood, and G / (G - 1) * (n - 1) / (n - k) for G clusters. */
tw_code tw_sandwich_finish(const tw_sandwich *sandwich, double *bread, tw_error *error);

#endif
