/* Cholesky factorisation on fixed tiles, which LAPACK's cannot be: that one stops at a small pivot where
 * this one leaves the column out, and its bits depend on the number of threads. */
#include "base/integers.h"
#include "base/threads.h"
#include "linalg/factor.h"
#include "linalg/vectors.h"

#include <math.h>

enum {
    TILE = 96,
    BAND = 2 * TILE /* columns in a task */
};

/* One step: the rows from `first` to `next` become rows of R. */
typedef struct step {
    const tw_factor *factor;
    int64_t first, next;
} step;

/* Row by row, since the cells of a row do not wait for each other. */
static void factor_tile(const step *at, const double *least) {
    const tw_matrix r = at->factor->r;
    bool *left_out = at->factor->left_out;
    for (int64_t i = at->first; i < at->next; i++) {
        const double *above = tw_cell(r, at->first, i);
        const double square = *tw_cell(r, i, i) - tw_dot(i - at->first, above, above);
        left_out[i] |= !(square > least[i] * least[i]);
        const double pivot = *tw_cell(r, i, i) = left_out[i] ? 1 : sqrt(square);
        for (int64_t j = i + 1; j < at->next; j++) {
            const double rest = *tw_cell(r, i, j) - tw_dot(i - at->first, above, tw_cell(r, at->first, j));
            *tw_cell(r, i, j) = left_out[i] ? 0 : rest / pivot;
        }
    }
}

/* The step's rows, in one band of the later columns. */
static tw_matrix band_of(const step *at, int64_t band) {
    const int64_t column = at->next + band * BAND;
    return tw_submatrix(at->factor->r, at->first, column, at->next - at->first,
                        tw_min(BAND, at->factor->r.columns - column));
}

static int64_t band_count(const step *at) {
    return tw_divide_up(at->factor->r.columns - at->next, BAND);
}

static void solve_band(void *context, int64_t band, int thread) {
    (void)thread;
    const step *at = context;
    const tw_matrix rows = band_of(at, band);
    tw_blas_solve_many(tw_submatrix(at->factor->r, at->first, at->first, rows.rows, rows.rows), rows);
    for (int64_t i = 0; i < rows.rows; i++) {
        for (int64_t j = 0; at->factor->left_out[at->first + i] && j < rows.columns; j++) {
            *tw_cell(rows, i, j) = 0;
        }
    }
}

static void update_band(void *context, int64_t task, int thread) {
    (void)thread;
    const step *at = context;
    const tw_matrix r = at->factor->r;
    const int64_t band = band_count(at) - 1 - task; /* the tallest first */
    const tw_matrix rows = band_of(at, band);
    const int64_t above = band * BAND;
    const int64_t column = at->next + above;
    if (above > 0) {
        tw_blas_subtract_product(tw_submatrix(r, at->first, at->next, rows.rows, above), rows,
                                 tw_submatrix(r, at->next, column, above, rows.columns));
    }
    tw_blas_subtract_product(rows, rows, tw_submatrix(r, column, column, rows.columns, rows.columns));
}

tw_code tw_factor_cholesky_watched(const tw_factor *factor, const double *least, int threads,
                                   tw_watch *watch) {
    for (int64_t first = 0; first < factor->r.columns; first += TILE) {
        if (first > 0 && tw_watch_says_stop(watch)) {
            return TW_STOPPED;
        }
        step at = {factor, first, tw_min(first + TILE, factor->r.columns)};
        factor_tile(&at, least);
        tw_parallel(threads, band_count(&at), solve_band, &at);
        tw_parallel(threads, band_count(&at), update_band, &at);
    }
    return TW_OK;
}

void tw_factor_cholesky(const tw_factor *factor, const double *least, int threads) {
    tw_factor_cholesky_watched(factor, least, threads, NULL);
}
