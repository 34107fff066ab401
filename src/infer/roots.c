/* Triangular roots of a surface's Hessian, and of the sum of its squared scores. */
#include "base/error.h"
#include "infer/surface.h"
#include "linalg/vectors.h"

#include <math.h>

/* Of a Gram matrix with a unit diagonal. Above it, the inverse keeps about eight digits. */
static const double LEAST_EIGENVALUE = 1e-8;

static tw_summary summary_for(const tw_surface *surface) {
    return (tw_summary){surface->needs_qr ? TW_QR : TW_GRAM64, .copies = 1};
}

static tw_factor take_factor(tw_workspace *workspace, tw_matrix r) {
    return (tw_factor){r, tw_take_items(workspace, r.rows, sizeof(bool)), tw_take(workspace, r.rows)};
}

/* Columns that lie within rounding of the earlier ones are left out too. `work` holds a vector. */
static void factor_gram(const tw_factor *factor, int threads, double *work) {
    for (int64_t j = 0; j < factor->r.rows; j++) {
        factor->norms[j] = sqrt(*tw_cell(factor->r, j, j));
        work[j] = 1e-7 * factor->norms[j];
    }
    tw_factor_cholesky(factor, work, threads);
}

/* Takes out the marked columns alone. `work` holds two vectors. */
static void prune_triangle(const tw_factor *factor, double *work) {
    for (int64_t j = 0; j < factor->r.rows; j++) {
        factor->norms[j] = tw_norm(j + 1, tw_cell(factor->r, 0, j));
        work[j] = 0;
    }
    tw_factor_prune(factor, work, work + factor->r.rows);
}

static tw_code factor_hessian(tw_surface *surface, const tw_fit_result *result, double *work, bool *safe) {
    const tw_factor *hessian = &surface->hessian;
    tw_request request = {.theta = surface->theta};
    TW_TRY(tw_rows_summarise(&surface->rows, &request, summary_for(surface), 0, hessian->r));
    surface->least = request.value;
    for (int64_t j = 0; j < surface->size; j++) {
        hessian->left_out[j] = true;
    }
    for (int64_t k = 0; k < result->term_count; k++) {
        hessian->left_out[tw_surface_place(surface, k)] = result->terms[k].collinear;
    }
    if (surface->needs_qr) {
        prune_triangle(hessian, work);
    } else {
        factor_gram(hessian, surface->rows.threads, work);
    }
    *safe = tw_factor_least_eigenvalue(hessian, work) > (surface->needs_qr ? 0 : LEAST_EIGENVALUE);
    for (int64_t k = 0; k < result->term_count; k++) {
        *safe &= hessian->left_out[tw_surface_place(surface, k)] == result->terms[k].collinear;
    }
    return TW_OK;
}

tw_code tw_surface_factor(tw_surface *surface, const tw_fit_result *result, bool *safe) {
    surface->hessian = take_factor(&surface->workspace, (tw_matrix){.rows = surface->size});
    double *work = tw_take(&surface->workspace, 2 * surface->size);
    if (surface->workspace.failed || !tw_rows_allocate_matrix(surface->size, &surface->hessian.r)) {
        return tw_out_of_memory(surface->rows.error);
    }
    TW_TRY(factor_hessian(surface, result, work, safe));
    surface->needs_qr = !*safe;
    return surface->needs_qr ? factor_hessian(surface, result, work, safe) : TW_OK;
}

/* Between the blocks a and b, the sum of the squared scores is that of c z z', for c the product of a row's
 * two slopes. */
typedef struct summation {
    tw_surface *surface;
    tw_matrix whole, part;
    double *products;
} summation;

/* A pass takes the root of each c, so the positive ones and the negative ones go in passes of their own. */
static tw_code add_block(const summation *job, int64_t a, int64_t b, double sign) {
    tw_surface *surface = job->surface;
    const int64_t size = job->part.rows;
    for (int64_t row = 0; row < surface->rows.design->rows; row++) {
        job->products[row] =
            fmax(0, sign * *tw_cell(surface->slopes, row, a) * *tw_cell(surface->slopes, row, b));
    }
    tw_request request = {.curvatures = job->products};
    TW_TRY(tw_rows_summarise(&surface->rows, &request, summary_for(surface), 0, job->part));
    const tw_matrix block = tw_submatrix(job->whole, a * size, b * size, size, size);
    for (int64_t j = 0; j < size; j++) {
        tw_add_multiple(j + 1, sign, tw_cell(job->part, 0, j), tw_cell(block, 0, j));
        for (int64_t i = 0; a != b && i < j; i++) {
            *tw_cell(block, j, i) = *tw_cell(block, i, j);
        }
    }
    return TW_OK;
}

/* Leaves the sum, or after a QR factorisation its root, in the upper triangle. */
static tw_code sum_squared_scores(tw_surface *surface, tw_matrix whole) {
    summation job = {surface, whole, .products = tw_take(&surface->workspace, surface->rows.design->rows)};
    if (surface->workspace.failed || !tw_rows_allocate_matrix(surface->rows.design->size, &job.part)) {
        return tw_out_of_memory(surface->rows.error);
    }
    tw_zero(whole.stride * whole.columns, whole.cells);
    tw_code code = TW_OK;
    for (int64_t b = 0; b < surface->rows.outputs; b++) {
        for (int64_t a = 0; a <= b && code == TW_OK; a++) {
            code = add_block(&job, a, b, 1);
            code = code == TW_OK && a != b ? add_block(&job, a, b, -1) : code;
        }
    }
    tw_rows_free_matrix(job.part);
    return code;
}

tw_code tw_surface_score_root(tw_surface *surface, tw_matrix root) {
    const tw_factor factor = take_factor(&surface->workspace, root);
    double *work = tw_take(&surface->workspace, root.rows);
    TW_TRY(sum_squared_scores(surface, root));
    memset(factor.left_out, 0, (size_t)root.rows * sizeof(bool));
    if (!surface->needs_qr) {
        factor_gram(&factor, surface->rows.threads, work);
    }
    for (int64_t j = 0; j < root.rows; j++) {
        *tw_cell(root, j, j) *= !factor.left_out[j];
        for (int64_t i = 0; i < j; i++) {
            *tw_cell(root, j, i) = *tw_cell(root, i, j);
            *tw_cell(root, i, j) = 0;
        }
    }
    return TW_OK;
}
