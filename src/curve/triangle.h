/* Least squares on a few columns, held as the triangle of their QR factorisation. These matrices are too
 * small for LAPACK, whose calls would cost more than their work. */
#ifndef TW_CURVE_TRIANGLE_H
#define TW_CURVE_TRIANGLE_H

#include "base/workspace.h"
#include "kernels/operators.h"
#include "linalg/factor.h"

/* R becomes the triangle of R stacked on `rows`, which are destroyed. */
void tw_triangle_stack(const tw_operator_kernels *kernels, tw_matrix r, tw_matrix rows);

/* The length of column j. */
double tw_triangle_norm(tw_matrix r, int64_t j);

/* Sets the factor's norms, and takes out the columns that are marked, and each that follows from the earlier
 * ones to within the rounding of so many rows, and a relative `cell_error` in each. `work` holds two vectors.
 */
void tw_triangle_prune(const tw_factor *factor, int64_t rows, double cell_error, double *work);

/* A factor of this size that is not cleared. Test workspace->failed afterwards. */
tw_factor tw_take_factor(tw_workspace *workspace, int64_t size);

static inline tw_matrix tw_take_square(tw_workspace *workspace, int64_t size) {
    return (tw_matrix){tw_take(workspace, size * size), size, size, size};
}

/* Fills `to` from the leading rows and columns of `from`. */
void tw_copy_corner(tw_matrix from, tw_matrix to);

#endif
