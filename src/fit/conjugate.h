/* What a factor of the Hessian would tell, found from its products with vectors by the conjugate gradient
 * method. Each product is a pass, and nothing is larger than a few vectors. Not for softmax. */
#ifndef TW_FIT_CONJUGATE_H
#define TW_FIT_CONJUGATE_H

#include "fit/moments.h"

/* The Hessian at a point, with the prior and without the collinear terms. The moments are that point's. */
typedef struct tw_hessian {
    const tw_moments *moments;
    tw_request at;
} tw_hessian;

/* Multiplies by its inverse, until the residual has shrunk by the factor `accuracy`. If it is singular, the
 * vector must lie in its range. */
tw_code tw_conjugate_solve(const tw_hessian *hessian, double accuracy, double *vector, bool *solved);

/* For a linear model under a prior: an estimate of the rows, less the effective terms. A seed always gives
 * the same probes, so the estimate is smooth in the prior. */
tw_code tw_conjugate_freedom(const tw_hessian *hessian, uint64_t seed, double *freedom);

/* Without a prior (rank.c). `collinear` is the moments' own array. The first marks the terms that are
 * constant or a multiple of an earlier one, in a few passes. The second marks all others that follow from
 * earlier terms, at a few solves for each, and fails if there are too many. */
tw_code tw_rank_find_repeats(const tw_hessian *hessian, uint64_t seed, bool *collinear);
tw_code tw_rank_find_combinations(const tw_hessian *hessian, uint64_t seed, bool *collinear);

/* Of each set of terms that are multiples of each other, marks all but the earliest, or with `by_size` all
 * but the largest as stored. Terms that are marked already take no part. */
tw_code tw_rank_mark_multiples(tw_rows *rows, uint64_t seed, bool by_size, bool *marks);

#endif
