/* Rows that store only some of their cells, and their products with vectors. The arithmetic is float64. */
#ifndef TW_LINALG_SPARSE_ROWS_H
#define TW_LINALG_SPARSE_ROWS_H

#include <stdbool.h>
#include <stdint.h>

/* Stored cells, each with the index of its column. */
typedef struct tw_entries {
    const void *indices, *values;
    bool wide;   /* the indices are int64, not int32 */
    bool single; /* the values are float32, not float64 */
} tw_entries;

static inline int64_t tw_entry_index(tw_entries entries, int64_t k) {
    return entries.wide ? ((const int64_t *)entries.indices)[k] : ((const int32_t *)entries.indices)[k];
}

static inline double tw_entry_value(tw_entries entries, int64_t k) {
    return entries.single ? (double)((const float *)entries.values)[k] : ((const double *)entries.values)[k];
}

/* Row i has the entries from begins[i] to ends[i] - 1, no two of them in one column. */
typedef struct tw_sparse_rows {
    tw_entries entries;
    int64_t count;
    const int64_t *begins, *ends;
} tw_sparse_rows;

/* In the products, `centre` comes off the stored cells alone. NULL is all zeros. */

/* eta[i] += sum over j of (x[i][j] - centre[j]) * coefficients[j] */
void tw_sparse_predict(const tw_sparse_rows *rows, const double *centre, const double *coefficients,
                       double *eta);

/* sums[j] += sum over i of (x[i][j] - centre[j]) * factors[i] */
void tw_sparse_accumulate(const tw_sparse_rows *rows, const double *centre, const double *factors,
                          double *sums);

/* sums[j] += sum over i of (x[i][j] - centre[j])^2 * factors[i] */
void tw_sparse_accumulate_squares(const tw_sparse_rows *rows, const double *centre, const double *factors,
                                  double *sums);

#endif
