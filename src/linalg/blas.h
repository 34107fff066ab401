/* The adapter for BLAS and LAPACK. A tw_matrix is in column order, and triangles are upper.
 * OpenBLAS gives other bits on other thread counts, so all but tw_blas_solve must be called inside
 * tw_parallel, where it runs on one thread. */
#ifndef TW_LINALG_BLAS_H
#define TW_LINALG_BLAS_H

#include "kernels/floats.h"

typedef struct tw_matrix {
    double *cells;
    int64_t rows, columns;
    int64_t stride; /* from one column to the next */
} tw_matrix;

static inline double *tw_cell(tw_matrix matrix, int64_t row, int64_t column) {
    return matrix.cells + column * matrix.stride + row;
}

static inline tw_matrix tw_submatrix(tw_matrix matrix, int64_t row, int64_t column, int64_t rows,
                                     int64_t columns) {
    return (tw_matrix){tw_cell(matrix, row, column), rows, columns, matrix.stride};
}

/* The kind of processor whose code OpenBLAS has chosen. */
const char *tw_blas_processor(void);

/* x becomes inverse(R) x, or inverse(R') x. */
void tw_blas_solve(tw_matrix r, bool transposed, double *x);

/* B becomes inverse(R') B. */
void tw_blas_solve_many(tw_matrix r, tw_matrix b);

/* B becomes inverse(R) B. */
void tw_blas_back_solve_many(tw_matrix r, tw_matrix b);

/* C -= A' B. If A is B, only the upper triangle is updated. */
void tw_blas_subtract_product(tw_matrix a, tw_matrix b, tw_matrix c);

/* R becomes the triangle of the Householder QR factorisation of R stacked on B. B is destroyed.
 * `work` holds TW_QR_WORK doubles for each column. */
enum {
    TW_QR_WORK = 64
};
void tw_blas_stack_qr(tw_matrix r, tw_matrix b, bool b_is_triangle, double *work);

/* A tw_multiplier. */
void tw_blas_multiply(tw_floats a, tw_floats b, bool adds, tw_floats c);

/* The size of the vectors that OpenBLAS uses. It may not know the processor, or have been told of another. */
int tw_blas_vector_bytes(void);

#endif
