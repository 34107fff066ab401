#include "fit/dual.h"

#include "base/error.h"
#include "base/memory.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>

static const double MOST_SHARP_TRACE = 1e10; /* of I + A A', which bounds its condition number */

void tw_dual_free(tw_dual *dual) {
    tw_row_products_free(&dual->products);
    free(dual->factor.r.cells);
    free(dual->factor.left_out);
    free(dual->roots);
}

static bool allocate(tw_dual *dual) {
    const int64_t count = dual->objective->rows->design->all_rows;
    dual->factor.r = (tw_matrix){tw_allocate(count * count, sizeof(double)), count, count, count};
    dual->factor.left_out = tw_allocate(count, sizeof(bool));
    dual->roots = tw_allocate(3 * count, sizeof(double));
    if (!dual->factor.r.cells || !dual->factor.left_out || !dual->roots) {
        return false;
    }
    dual->shares = dual->roots + count;
    dual->work = dual->shares + count;
    return true;
}

tw_code tw_dual_build(tw_dual *dual, const tw_objective *objective, const double *theta, const double *sums) {
    tw_rows *rows = objective->rows;
    const int64_t count = rows->design->all_rows;
    const double unit = 1 / sqrt(objective->ridge);
    dual->objective = objective;
    if (!dual->roots && !allocate(dual)) {
        return tw_out_of_memory(rows->error);
    }
    if (dual->products.unit == 0) {
        TW_TRY(tw_row_products_make(&dual->products, rows, sums, unit));
    }
    TW_TRY(tw_rows_curvatures(rows, theta, dual->shares));
    const double per_weight = sums ? 1 / tw_sum(count, dual->shares) : 0;
    for (int64_t i = 0; i < count; i++) {
        dual->roots[i] = sqrt(dual->shares[i]) * (unit / dual->products.unit);
        dual->shares[i] *= per_weight;
    }
    tw_row_products_weigh(&dual->products, (tw_row_weighting){dual->roots, dual->shares, dual->work},
                          dual->factor.r);
    double trace = 0;
    for (int64_t i = 0; i < count; i++) {
        const double diagonal = ++*tw_cell(dual->factor.r, i, i);
        trace += diagonal;
        dual->factor.left_out[i] = false;
        dual->work[i] = 1e-7 * sqrt(diagonal); /* less is rounding */
    }
    dual->sharp = trace < MOST_SHARP_TRACE;
    return tw_factor_cholesky_watched(&dual->factor, dual->work, rows->threads, rows->watch);
}

double tw_dual_solve(const tw_dual *dual, double *u) {
    const tw_rows *rows = dual->objective->rows;
    const int64_t count = rows->design->all_rows;
    double *w = dual->work;
    tw_row_products_multiply(&dual->products, rows, u + 1, w);
    const double mean = tw_dot(count, dual->shares, w);
    for (int64_t i = 0; i < count; i++) {
        w[i] = dual->roots[i] * (w[i] - mean);
    }
    tw_factor_solve(&dual->factor, w);
    const double square = tw_dot(count, w, w), total = tw_dot(count, dual->roots, w);
    for (int64_t i = 0; i < count; i++) {
        w[i] = dual->shares[i] * total - dual->roots[i] * w[i];
    }
    tw_row_products_add_back(&dual->products, rows, w, u + 1);
    return square;
}
