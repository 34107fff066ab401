/* Products with matrices that are given as lists of entries. */
#ifndef TW_LINALG_SPARSE_H
#define TW_LINALG_SPARSE_H

#include <thalweg/problem.h>

/* y += A x */
static inline void tw_add_product(tw_pattern a, const double *entries, const double *x, double *y) {
    for (int64_t k = 0; k < a.count; k++) {
        y[a.rows[k]] += entries[k] * x[a.columns[k]];
    }
}

static inline tw_pattern tw_transposed(tw_pattern a) {
    return (tw_pattern){a.count, a.columns, a.rows};
}

/* y += A x, for a symmetric A that is given by one triangle. */
static inline void tw_add_symmetric_product(tw_pattern a, const double *entries, const double *x, double *y) {
    for (int64_t k = 0; k < a.count; k++) {
        const int64_t row = a.rows[k], column = a.columns[k];
        y[row] += entries[k] * x[column];
        y[column] += row == column ? 0 : entries[k] * x[row];
    }
}

#endif
