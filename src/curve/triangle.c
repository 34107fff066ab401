#include "curve/triangle.h"

#include "linalg/vectors.h"

#include <float.h>

/* Reflection j has the vector (head, column j of the rows), and touches only row j of R. */
void tw_triangle_stack(const tw_operator_kernels *kernels, tw_matrix r, tw_matrix rows) {
    for (int64_t j = 0; j < r.columns; j++) {
        const double *below = tw_cell(rows, 0, j);
        const double top = *tw_cell(r, j, j), squares = kernels->dot(rows.rows, below, below);
        if (squares < DBL_MIN) {
            continue;
        }
        const double length = -copysign(sqrt(top * top + squares), top);
        const double head = top - length, scale = 1 / (length * head);
        *tw_cell(r, j, j) = length;
        for (int64_t k = j + 1; k < r.columns; k++) {
            double *column = tw_cell(rows, 0, k);
            const double share = scale * (head * *tw_cell(r, j, k) + kernels->dot(rows.rows, below, column));
            *tw_cell(r, j, k) += share * head;
            kernels->add_multiple(rows.rows, column, share, below);
        }
    }
}

double tw_triangle_norm(tw_matrix r, int64_t j) {
    return tw_norm(j + 1, tw_cell(r, 0, j));
}

void tw_triangle_prune(const tw_factor *factor, int64_t rows, double cell_error, double *work) {
    const int64_t size = factor->r.columns;
    const double rounding = cell_error + DBL_EPSILON * (16 + sqrt((double)rows));
    for (int64_t j = 0; j < size; j++) {
        factor->norms[j] = tw_triangle_norm(factor->r, j);
        work[j] = rounding * factor->norms[j];
    }
    tw_factor_prune(factor, work, work + size);
}

tw_factor tw_take_factor(tw_workspace *workspace, int64_t size) {
    const tw_matrix r = tw_take_square(workspace, size);
    bool *left_out = tw_take_items(workspace, size, sizeof *left_out);
    return (tw_factor){r, left_out, tw_take(workspace, size)};
}

void tw_copy_corner(tw_matrix from, tw_matrix to) {
    for (int64_t j = 0; j < to.columns; j++) {
        tw_copy(to.rows, tw_cell(from, 0, j), tw_cell(to, 0, j));
    }
}
