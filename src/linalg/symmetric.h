/* Sparse symmetric matrices, and their scaling. Rows and entries are counted in 32 bits. */
#ifndef TW_LINALG_SYMMETRIC_H
#define TW_LINALG_SYMMETRIC_H

#include "base/workspace.h"

/* The lower triangle by columns. A column begins with its diagonal, and the rest is in any order. */
typedef struct tw_symmetric {
    int32_t size;
    int32_t *starts; /* of each column, and of one more */
    int32_t *rows;
    double *values;
} tw_symmetric;

/* Each row's neighbours: the other rows that it shares an entry with. */
typedef struct tw_adjacency {
    int32_t size;
    int32_t *starts, *neighbours;
    int32_t *entries; /* where each of those lies in the matrix; NULL if that was not asked for */
} tw_adjacency;

static inline int32_t *tw_take_indices(tw_workspace *workspace, int64_t count) {
    return tw_take_items(workspace, count, sizeof(int32_t));
}

static inline void tw_fill_indices(int64_t count, int32_t value, int32_t *indices) {
    for (int64_t k = 0; k < count; k++) {
        indices[k] = value;
    }
}

/* False if there is no room. */
bool tw_symmetric_graph(const tw_symmetric *matrix, bool with_entries, tw_workspace *memory,
                        tw_adjacency *graph);

/* product = A x, and magnitude = |A| |x|. */
void tw_symmetric_multiply(const tw_symmetric *matrix, const double *x, double *product, double *magnitude);

/* Multiplies row and column i by factors[i], and so too scales[i]. */
void tw_symmetric_rescale(tw_symmetric *matrix, const double *factors, double *scales);

/* Rescales by powers of two until the largest entry of each row is near 1 (Ruiz, 2001). That is quick, but
 * the outcome depends on the units that it starts from. `work` is twice as long as a row. */
void tw_symmetric_equilibrate(tw_symmetric *matrix, double *scales, double *work);

/* Rescales by powers of two so that no entry is much above 1, and one in each row and column, in the
 * permutation with the largest product, is near 1 (Duff and Pralet, 2005). False if there is no room. */
bool tw_symmetric_match(tw_symmetric *matrix, double *scales, tw_workspace *scratch);

#endif
