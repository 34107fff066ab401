/* Products with matrices that are given as lists of entries. */
#ifndef TW_LINALG_SPARSE_H
#define TW_LINALG_SPARSE_H

#include <math.h>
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

/* y += A x, or with `absolute` |A| x, for a symmetric A that is given by one triangle. A run of entries in
 * one row is summed apart, since additions to one place in memory wait for each other. */
static inline void tw_add_symmetric(tw_pattern a, const double *entries, bool absolute, const double *x,
                                    double *y) {
    for (int64_t k = 0; k < a.count;) {
        const int64_t row = a.rows[k];
        const double x_row = x[row];
        double sum = 0;
        for (; k < a.count && a.rows[k] == row; k++) {
            const int64_t column = a.columns[k];
            const double entry = absolute ? fabs(entries[k]) : entries[k];
            sum += entry * x[column];
            if (column != row) {
                y[column] += entry * x_row;
            }
        }
        y[row] += sum;
    }
}

static inline void tw_add_symmetric_product(tw_pattern a, const double *entries, const double *x, double *y) {
    tw_add_symmetric(a, entries, false, x, y);
}

#endif
