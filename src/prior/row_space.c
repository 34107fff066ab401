#include "prior/row_space.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "linalg/factor.h"
#include "linalg/vectors.h"

enum {
    SLAB = 128 /* rows of a panel */
};

static const double LEAST_EIGENVALUE = 1e-10; /* over the trace, which leaves about six digits at the least */

void tw_row_space_close(tw_row_space *space) {
    tw_row_products_free(&space->products);
    tw_workspace_free(&space->memory);
}

/* For each row of all the ranks. */
typedef struct response {
    double *y, *weights, *folds;
} response;

static tw_code gather_response(tw_row_space *space, response *all) {
    const tw_design *design = space->rows->design;
    const int64_t count = design->all_rows, first = design->first_row;
    double *cells = tw_take(&space->memory, 3 * count);
    TW_TRY(cells ? TW_OK : tw_out_of_memory(space->rows->error));
    *all = (response){cells, cells + count, cells + 2 * count};
    tw_zero(3 * count, cells);
    for (int64_t i = 0; i < design->rows; i++) {
        all->weights[first + i] = 1;
        all->folds[first + i] = space->folds ? space->folds->of_row[i] : 0;
    }
    tw_design_load_response(design, 0, design->rows, all->y + first, all->weights + first);
    return tw_team_sum(design->team, cells, 3 * count, space->rows->error);
}

/* Fills `a` with A A' + filler (I - P), where I - P is roots roots' / (the total weight). */
static void fill_matrix(tw_row_space *space, tw_row_weighting by, tw_matrix a) {
    double trace = 0, uncentred_trace = 0;
    tw_row_products_weigh(&space->products, by, a);
    for (int64_t i = 0; i < a.rows; i++) {
        trace += *tw_cell(a, i, i);
        uncentred_trace += *tw_cell(space->products.gram, i, i) * by.roots[i] * by.roots[i];
    }
    space->rounding = LEAST_EIGENVALUE * fmax(trace, uncentred_trace);
    space->filler = space->rows->design->intercept ? trace / (double)a.rows : 0;
    for (int64_t j = 0; j < a.rows; j++) {
        tw_add_multiple(j + 1, space->filler * by.shares[j] / by.roots[j], by.roots, tw_cell(a, 0, j));
    }
}

/* X before it is multiplied by Q. */
static void fill_rows(const tw_row_space *space, response all, tw_row_weighting by) {
    const tw_matrix x = space->x;
    const double mean = tw_dot(x.columns, by.shares, all.y);
    for (int64_t j = 0; j < x.columns; j++) {
        *tw_cell(x, x.rows - 1, j) = by.roots[j] * (all.y[j] - mean);
    }
    int64_t row = 0;
    for (int64_t fold = 0; space->folds && fold < space->folds->count; fold++) {
        space->fold_starts[fold] = row;
        for (int64_t i = 0; i < x.columns; i++) {
            for (int64_t j = 0; all.folds[i] == (double)fold && j < x.columns; j++) {
                *tw_cell(x, row, j) = (i == j) - by.roots[j] * (by.shares[i] / by.roots[i]);
            }
            row += all.folds[i] == (double)fold;
        }
        space->fold_starts[fold + 1] = row;
    }
}

tw_code tw_row_space_open(tw_row_space *space, const double *sums) {
    tw_rows *rows = space->rows;
    tw_workspace *memory = &space->memory;
    const int64_t count = rows->design->all_rows, height = (space->folds ? count : 0) + 1;
    response all;
    TW_TRY(tw_row_products_make(&space->products, rows, sums, 1));
    TW_TRY(gather_response(space, &all));
    space->x = (tw_matrix){tw_take(memory, height * count), height, count, height};
    space->fold_starts = tw_take_items(memory, height, sizeof *space->fold_starts);
    space->work = tw_take(memory, 3 * count);
    const tw_matrix a = {tw_take(memory, count * count), count, count, count};
    if (memory->failed) {
        return tw_out_of_memory(rows->error);
    }
    const tw_row_weighting by = {space->work, space->work + count, space->work + 2 * count};
    const double per_weight = rows->design->intercept ? 1 / tw_sum(count, all.weights) : 0;
    for (int64_t i = 0; i < count; i++) {
        by.roots[i] = sqrt(all.weights[i]);
        by.shares[i] = all.weights[i] * per_weight;
    }
    fill_matrix(space, by, a);
    fill_rows(space, all, by);
    tw_reflections q = {a, .threads = rows->threads, .watch = rows->watch};
    TW_TRY(tw_tridiagonalise(&q, memory, rows->error));
    space->t = q.t;
    return tw_reflect(&q, space->x, false);
}

bool tw_row_space_fit(const tw_row_space *space, double strength, tw_ridge_fit *fit) {
    const tw_design *design = space->rows->design;
    const int64_t count = space->t.size;
    const tw_tridiagonal factor = {count, space->work, space->work + count};
    if (!isnormal(space->rounding) || !tw_tridiagonal_factor(space->t, strength - space->rounding, factor)) {
        return false;
    }
    tw_tridiagonal_factor(space->t, strength, factor);
    *fit = (tw_ridge_fit){0};
    double *halfway = space->work + 2 * count; /* inverse(L) Q'y */
    for (int64_t k = 0; k < count; k++) {
        halfway[k] =
            *tw_cell(space->x, space->x.rows - 1, k) - (k > 0 ? factor.beside[k - 1] * halfway[k - 1] : 0);
    }
    double residual = 0, freedom = 0; /* entries of s inverse(T + s I) times Q'y, and of its diagonal */
    for (int64_t k = count - 1; k >= 0; k--) {
        const double share = strength / factor.diagonal[k];
        residual = share * halfway[k] - factor.beside[k] * residual;
        freedom = share + factor.beside[k] * factor.beside[k] * freedom;
        fit->loss += residual * residual / 2;
        fit->objective += share * halfway[k] * halfway[k] / 2;
        fit->log_determinant -= log(share);
        fit->freedom += freedom;
    }
    if (design->intercept) {
        const double share = strength / (strength + space->filler);
        fit->log_determinant += log(share * design->response.total_weight);
        fit->freedom -= share;
    }
    return true;
}

/* With T + s I = L D L' and W = inverse(L sqrt(D)) Q'P, G is W'W. So the Gram matrix of a fold's columns of
 * W, and of W y after them, holds G[f][f] and (G y)[f]. */
typedef struct bench {
    tw_tridiagonal factor;
    double *panel; /* SLAB rows of those columns, after the row before them */
    tw_factor gram;
    double *least;
} bench;

typedef struct holding_out {
    const tw_row_space *space;
    const double *strengths;
    tw_matrix losses;
    bench *benches; /* one for each thread */
} holding_out;

/* The factor is in the form of the recurrence: row k of W is diagonal[k] times X's column, less beside[k]
 * times the row before. */
static void sum_fold(const tw_row_space *space, const bench *own, tw_matrix fold) {
    const tw_matrix gram = own->gram.r;
    const int64_t stride = tw_round_up(fold.rows + 1, TW_STRIP_BYTES / 8);
    const double *target = tw_cell(space->x, space->x.rows - 1, 0);
    double *rows = own->panel + stride;
    tw_zero(gram.stride * (fold.rows + 1), gram.cells);
    tw_zero(stride, own->panel);
    for (int64_t first = 0; first < fold.columns; first += SLAB) {
        const int64_t count = tw_min(SLAB, fold.columns - first);
        for (int64_t k = first; k < first + count; k++) {
            const double *from = tw_cell(fold, 0, k), *before = own->panel + (k - first) * stride;
            const double own_share = own->factor.diagonal[k], lag = own->factor.beside[k];
            double *restrict row = rows + (k - first) * stride;
            for (int64_t i = 0; i < fold.rows; i++) {
                row[i] = own_share * from[i] - lag * before[i];
            }
            row[fold.rows] = own_share * target[k * fold.stride] - lag * before[fold.rows];
        }
        space->rows->kernels->gram(
            &(tw_strips){rows, rows, fold.rows + 1, fold.rows + 1, count, stride, false}, gram.cells,
            gram.stride);
        tw_copy(stride, rows + (count - 1) * stride, own->panel);
    }
}

static double fold_loss(const tw_row_space *space, const bench *own, int64_t fold) {
    const int64_t first = space->fold_starts[fold], count = space->fold_starts[fold + 1] - first;
    sum_fold(space, own, tw_submatrix(space->x, first, 0, count, space->x.columns));
    const tw_factor gram = {tw_submatrix(own->gram.r, 0, 0, count, count), own->gram.left_out, NULL};
    double *residuals = tw_cell(own->gram.r, 0, count);
    memset(gram.left_out, 0, (size_t)count * sizeof *gram.left_out);
    tw_factor_cholesky(&gram, own->least, 1);
    tw_factor_solve(&gram, residuals);
    return memchr(gram.left_out, true, (size_t)count) ? INFINITY : tw_dot(count, residuals, residuals) / 2;
}

static void hold_out_at(void *context, int64_t station, int thread) {
    const holding_out *job = context;
    const bench *own = &job->benches[thread];
    const tw_tridiagonal factor = own->factor;
    tw_tridiagonal_factor(job->space->t, job->strengths[station], factor);
    for (int64_t k = factor.size - 1; k >= 0; k--) {
        factor.beside[k] =
            k > 0 ? factor.beside[k - 1] * sqrt(factor.diagonal[k - 1] / factor.diagonal[k]) : 0;
        factor.diagonal[k] = 1 / sqrt(factor.diagonal[k]);
    }
    const double done = (double)station / (double)job->losses.rows;
    for (int64_t fold = 0;
         fold < job->losses.columns && !tw_watch_poll(job->space->rows->watch, thread, done); fold++) {
        *tw_cell(job->losses, station, fold) = fold_loss(job->space, own, fold);
    }
}

static bench take_bench(tw_workspace *memory, int64_t rows, int64_t widest) {
    const int64_t stride = tw_round_up(widest + 1, TW_STRIP_BYTES / 4);
    bench own = {.factor = {rows, tw_take(memory, rows), tw_take(memory, rows)}};
    own.panel = tw_take(memory, (SLAB + 1) * stride);
    own.gram.r = (tw_matrix){tw_take(memory, (widest + 1) * stride), widest + 1, widest + 1, stride};
    own.gram.left_out = tw_take_items(memory, widest, sizeof(bool));
    own.least = tw_take(memory, widest);
    if (!memory->failed) {
        tw_zero((SLAB + 1) * stride, own.panel);
        tw_zero(widest, own.least);
    }
    return own;
}

tw_code tw_row_space_hold_out(tw_row_space *space, const double *strengths, tw_matrix losses) {
    const tw_rows *rows = space->rows;
    int64_t widest = 0;
    for (int64_t fold = 0; fold < losses.columns; fold++) {
        widest = tw_max(widest, space->fold_starts[fold + 1] - space->fold_starts[fold]);
    }
    holding_out job = {space, strengths, losses, tw_take_items(&space->memory, rows->threads, sizeof(bench))};
    for (int thread = 0; job.benches && thread < rows->threads; thread++) {
        job.benches[thread] = take_bench(&space->memory, space->t.size, widest);
    }
    if (space->memory.failed) {
        return tw_out_of_memory(rows->error);
    }
    tw_parallel(rows->threads, losses.rows, hold_out_at, &job);
    return rows->watch->stopped ? TW_STOPPED : TW_OK;
}
