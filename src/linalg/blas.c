#include "linalg/blas.h"

#include "base/integers.h"

#include <cblas.h>
#include <lapacke.h>

const char *tw_blas_processor(void) {
    return openblas_get_corename();
}

void tw_blas_solve(tw_matrix r, bool transposed, double *x) {
    cblas_dtrsv(CblasColMajor, CblasUpper, transposed ? CblasTrans : CblasNoTrans, CblasNonUnit, (int)r.rows,
                r.cells, (int)r.stride, x, 1);
}

void tw_blas_solve_many(tw_matrix r, tw_matrix b) {
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, (int)b.rows, (int)b.columns,
                1, r.cells, (int)r.stride, b.cells, (int)b.stride);
}

void tw_blas_back_solve_many(tw_matrix r, tw_matrix b) {
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)b.rows, (int)b.columns,
                1, r.cells, (int)r.stride, b.cells, (int)b.stride);
}

void tw_blas_subtract_product(tw_matrix a, tw_matrix b, tw_matrix c) {
    if (a.cells == b.cells && a.columns == b.columns) {
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, (int)c.rows, (int)a.rows, -1, a.cells,
                    (int)a.stride, 1, c.cells, (int)c.stride);
    } else {
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, (int)c.rows, (int)c.columns, (int)a.rows, -1,
                    a.cells, (int)a.stride, b.cells, (int)b.stride, 1, c.cells, (int)c.stride);
    }
}

void tw_blas_stack_qr(tw_matrix r, tw_matrix b, bool b_is_triangle, double *work) {
    const int64_t block = tw_min(r.rows, r.rows < 256 ? 8 : TW_QR_WORK / 2);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)b.rows, (int)r.rows, b_is_triangle ? (int)b.rows : 0,
                        (int)block, r.cells, (int)r.stride, b.cells, (int)b.stride, work, (int)block,
                        work + block * r.rows);
}

void tw_blas_multiply(tw_floats a, tw_floats b, bool adds, tw_floats c) {
    cblas_sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
                b.transposed ? CblasTrans : CblasNoTrans, (int)c.rows, (int)c.columns,
                (int)(a.transposed ? a.rows : a.columns), 1, a.cells, (int)a.stride, b.cells, (int)b.stride,
                adds, c.cells, (int)c.stride);
}
