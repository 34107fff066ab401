/* Proofs that every symmetric matrix within an interval matrix is positive definite or semidefinite. */
#ifndef TW_PROVE_DEFINITE_H
#define TW_PROVE_DEFINITE_H

#include "interval/interval.h"

typedef enum tw_definiteness {
    TW_MAYBE_INDEFINITE,
    TW_SEMIDEFINITE,
    TW_DEFINITE
} tw_definiteness;

/* Where an entry is in a lower triangle that is stored row by row. */
static inline int64_t tw_packed(int64_t i, int64_t j) {
    return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

static inline int64_t tw_packed_count(int64_t size) {
    return tw_packed(size, 0);
}

/* `work` is as large as the triangle. A singular matrix passes only where the arithmetic is exact. */
tw_definiteness tw_definiteness_of(int64_t size, const tw_interval *lower, tw_interval *work);

#endif
