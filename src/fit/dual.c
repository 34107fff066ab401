#include "fit/dual.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>

enum {
    BAND = 40,  /* rows in a task, and in a block that stays in the second-level cache */
    SLAB = 512, /* terms, so that a few rows' stay in the first */
    LEAD = 7,   /* cells before a copied row, so that term 1 starts a cache line */
    GROUP = 8   /* rows in a product with a vector */
};

void tw_dual_free(tw_dual *dual) {
    free(dual->copy);
    free(dual->products.cells);
    free(dual->factor.r.cells);
    free(dual->factor.left_out);
    free(dual->roots);
}

static bool allocate(tw_dual *dual) {
    const int64_t count = dual->objective->rows->design->all_rows;
    dual->products = (tw_matrix){tw_allocate(count * count, sizeof(double)), count, count, count};
    dual->factor.r = (tw_matrix){tw_allocate(count * count, sizeof(double)), count, count, count};
    dual->factor.left_out = tw_allocate(count, sizeof(bool));
    dual->roots = tw_allocate(3 * count, sizeof(double));
    if (!dual->products.cells || !dual->factor.r.cells || !dual->factor.left_out || !dual->roots) {
        return false;
    }
    dual->shares = dual->roots + count;
    dual->work = dual->shares + count;
    return true;
}

/* Up to `most` rows of B, before the row `end`. */
static tw_block rows_from(const tw_dual *dual, int64_t first, int64_t most, int64_t end) {
    return (tw_block){tw_member(dual->b, first), tw_min(most, end - first), dual->objective->size - 1,
                      dual->b.stride, .ahead = most * dual->b.stride * (int64_t)sizeof(double)};
}

static void multiply_band(void *context, int64_t task, int thread) {
    const tw_dual *dual = context;
    const tw_rows *rows = dual->objective->rows;
    const int64_t count = dual->b.count, size = dual->objective->size - 1;
    const int64_t end = count - task * BAND; /* the tallest first */
    const int64_t first = tw_max(0, end - BAND);
    const double left = (double)end / (double)count;
    tw_zero((end - first) * count, tw_cell(dual->products, 0, first));
    for (int64_t term = 0; term < size && !tw_watch_poll(rows->watch, thread, 1 - left * left);
         term += SLAB) {
        const tw_vectors band = {tw_member(dual->b, first) + term, end - first, dual->b.stride};
        for (int64_t row = 0; row < end; row += BAND) {
            tw_block block = rows_from(dual, row, BAND, end);
            block.cells = tw_member(dual->b, row) + term;
            block.columns = tw_min(SLAB, size - term);
            rows->kernels->multiply_many(
                &block, false, band, (tw_vectors){tw_cell(dual->products, row, first), band.count, count});
        }
    }
}

/* B is centred on the first point's means, so that little cancels when it is centred on a later one's. */
static tw_code copy_rows(tw_dual *dual, const double *sums) {
    const tw_objective *objective = dual->objective;
    tw_rows *rows = objective->rows;
    const int64_t count = rows->design->all_rows;
    const int64_t stride = (tw_divide_up(objective->size, 8) | 1) * 8; /* spreads the cache's sets */
    dual->copy = dual->copy ? dual->copy : tw_allocate(LEAD + count * stride, sizeof(double));
    double *means = dual->copy ? tw_allocate_zeros(2 * objective->size, sizeof *means) : NULL;
    if (!means) {
        return tw_out_of_memory(rows->error);
    }
    double *stretches = means + objective->size;
    for (int64_t j = 1; j < objective->size; j++) {
        means[j] = sums ? sums[j] / sums[0] : 0;
        stretches[j] = 1 / sqrt(objective->precisions[j]);
    }
    dual->b = (tw_vectors){dual->copy + LEAD + 1, count, stride};
    const tw_code code = tw_rows_copy(rows, means, stretches, (tw_vectors){dual->copy + LEAD, count, stride});
    free(means);
    return code;
}

/* In the columns' own units the prior is the same in every direction. So at a ridge of 1 the table is B, if
 * it is one matrix of float64 in row order, whose products neither cancel nor leave the range. */
static bool serves_as_it_is(const tw_rows *rows) {
    const tw_design *design = rows->design;
    bool serves = design->part_count == 1 && design->parts->layout == TW_BY_ROWS &&
                  design->parts->column->type == TW_FLOAT64 && !design->picks && !design->team &&
                  !tw_pager_is_paging(design->pager) && !rows->frame.far_from_zero;
    for (int64_t j = 1; serves && j < design->size; j++) {
        serves = rows->frame.scale[j] > 1e-30 && rows->frame.scale[j] < 1e30;
    }
    return serves;
}

static tw_code multiply_rows(tw_dual *dual, const double *sums) {
    tw_rows *rows = dual->objective->rows;
    const tw_part *part = rows->design->parts;
    double ridge = 1;
    if (serves_as_it_is(rows)) {
        dual->b = (tw_vectors){(double *)part->column->cells, rows->design->rows, part->stride};
    } else {
        TW_TRY(copy_rows(dual, sums));
        ridge = dual->objective->ridge;
    }
    tw_parallel(rows->threads, tw_divide_up(dual->b.count, BAND), multiply_band, dual);
    dual->ridge = rows->watch->stopped ? 0 : ridge;
    return rows->watch->stopped ? TW_STOPPED : TW_OK;
}

/* Fills the factor with I + A A'. */
static void assemble(const tw_dual *dual) {
    const int64_t count = dual->b.count;
    double *with_mean = dual->work; /* B B' s */
    for (int64_t j = 0; j < count; j++) {
        const double *column = tw_cell(dual->products, 0, j);
        with_mean[j] = tw_dot(j + 1, column, dual->shares);
        tw_add_multiple(j, dual->shares[j], column, with_mean);
    }
    const double mean_square = tw_dot(count, with_mean, dual->shares);
    for (int64_t j = 0; j < count; j++) {
        const double *from = tw_cell(dual->products, 0, j), shift = with_mean[j] - mean_square;
        double *to = tw_cell(dual->factor.r, 0, j);
        for (int64_t i = 0; i <= j; i++) {
            to[i] = (from[i] - with_mean[i] - shift) * dual->roots[i] * dual->roots[j];
        }
        to[j] = 1 + fmax(to[j], 0);
    }
}

tw_code tw_dual_build(tw_dual *dual, const tw_objective *objective, const double *theta, const double *sums) {
    tw_rows *rows = objective->rows;
    const int64_t count = rows->design->all_rows;
    dual->objective = objective;
    if (!dual->roots && !allocate(dual)) {
        return tw_out_of_memory(rows->error);
    }
    if (dual->ridge == 0) {
        TW_TRY(multiply_rows(dual, sums));
    }
    TW_TRY(tw_rows_curvatures(rows, theta, dual->shares));
    const double per_weight = sums ? 1 / tw_sum(count, dual->shares) : 0;
    for (int64_t i = 0; i < count; i++) {
        dual->roots[i] = sqrt(dual->shares[i]) * (sqrt(dual->ridge) / sqrt(objective->ridge));
        dual->shares[i] *= per_weight;
    }
    assemble(dual);
    for (int64_t i = 0; i < count; i++) {
        dual->factor.left_out[i] = false;
        dual->work[i] = 1e-7 * sqrt(*tw_cell(dual->factor.r, i, i)); /* less is rounding */
    }
    return tw_factor_cholesky_watched(&dual->factor, dual->work, rows->threads, rows->watch);
}

double tw_dual_solve(const tw_dual *dual, double *u) {
    const tw_kernels *kernels = dual->objective->rows->kernels;
    const int64_t count = dual->b.count;
    double *w = dual->work;
    tw_zero(count, w);
    for (int64_t row = 0; row < count; row += GROUP) {
        const tw_block block = rows_from(dual, row, GROUP, count);
        kernels->predict(&block, NULL, u + 1, w + row);
    }
    const double mean = tw_dot(count, dual->shares, w);
    for (int64_t i = 0; i < count; i++) {
        w[i] = dual->roots[i] * (w[i] - mean);
    }
    tw_factor_solve(&dual->factor, w);
    const double square = tw_dot(count, w, w), total = tw_dot(count, dual->roots, w);
    for (int64_t i = 0; i < count; i++) {
        w[i] = dual->shares[i] * total - dual->roots[i] * w[i];
    }
    for (int64_t row = 0; row < count; row += GROUP) {
        const tw_block block = rows_from(dual, row, GROUP, count);
        kernels->accumulate(&block, NULL, w + row, u + 1);
    }
    return square;
}
