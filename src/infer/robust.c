/* The sandwich covariance of a built-in model. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "fit/sandwich.h"
#include "infer/study.h"
#include "linalg/vectors.h"
#include "rows/cursor.h"

enum {
    AHEAD = 4, /* rows, to the total that is prefetched */
    MOST_LANES = 16,
    MOST_CELLS = 1 << 24 /* in the lanes' totals together */
};

/* Lane 0 works in place, and each other has totals of its own. */
typedef struct totalling {
    const tw_surface *surface;
    const int32_t *clusters;
    tw_matrix totals;
    double *others;
} totalling;

/* The terms that come in order, as dense ones do, run in vector code. */
static void add_row(const tw_frame *frame, tw_listing row, double slope, double *restrict total) {
    for (int64_t j = 0; j < row.in_order; j++) {
        total[j] += slope * tw_frame_standardise(frame, j, row.values[j]);
    }
    for (int64_t e = row.in_order; e < row.count; e++) {
        total[row.terms[e]] += slope * tw_frame_standardise(frame, row.terms[e], row.values[e]);
    }
}

static void add_scores(void *context, tw_cursor *cursor, int64_t lane) {
    const totalling *job = context;
    const tw_rows *rows = cursor->rows;
    tw_matrix totals = job->totals;
    totals.cells = lane > 0 ? job->others + (lane - 1) * totals.rows * totals.columns : totals.cells;
    const int32_t *clusters = job->clusters + cursor->first;
    for (int64_t i = 0; i < cursor->count; i++) {
        const tw_listing row = tw_cursor_list_row(cursor, i, false);
        const double *later = tw_cell(totals, 0, clusters[tw_min(i + AHEAD, cursor->count - 1)]);
        for (int64_t e = 0; e < row.count; e += 8) {
            __builtin_prefetch(later + e);
        }
        for (int64_t k = 0; k < rows->outputs; k++) {
            add_row(&rows->frame, row, *tw_cell(job->surface->slopes, cursor->first + i, k),
                    tw_cell(totals, k * rows->design->size, clusters[i]));
        }
    }
}

static tw_code total_by_clusters(tw_study *study, const int32_t *clusters, tw_matrix totals) {
    tw_rows *rows = &study->surface.rows;
    const int64_t cells = totals.rows * totals.columns;
    const int64_t affordable = tw_min(rows->design->rows / (8 * totals.columns), MOST_CELLS / cells);
    const int64_t lanes = tw_clamp(affordable, 1, tw_min(MOST_LANES, rows->lanes));
    totalling job = {&study->surface, clusters, totals, tw_take(&study->workspace, (lanes - 1) * cells)};
    if (study->workspace.failed) {
        return tw_out_of_memory(study->error);
    }
    tw_zero(cells, totals.cells);
    tw_zero((lanes - 1) * cells, job.others);
    TW_TRY(tw_rows_sweep_lanes(rows, lanes, add_scores, &job));
    for (int64_t lane = 1; lane < lanes; lane++) {
        tw_add_multiple(cells, 1, job.others + (lane - 1) * cells, totals.cells);
    }
    return tw_team_sum(rows->design->team, totals.cells, cells, study->error);
}

static tw_code find_totals(tw_study *study, const tw_partition *clusters, tw_matrix totals) {
    TW_TRY(tw_surface_visit(&study->surface, study->surface.theta));
    return clusters->of_row ? total_by_clusters(study, clusters->of_row, totals)
                            : tw_surface_score_root(&study->surface, totals);
}

/* A term's column is inverse(H) times the gradient of its estimate, so the sandwich is in the table's units.
 */
static void bake_bread(const tw_study *study, tw_matrix bread, double *gradient) {
    const tw_surface *surface = &study->surface;
    tw_factor_inverse(&surface->hessian, study->threads, bread);
    for (int64_t k = 0; k < study->result->term_count; k++) {
        const int64_t place = tw_surface_place(surface, k);
        tw_surface_term_gradient(surface, k, gradient);
        if (place % study->design.size == 0) {
            tw_factor_solve(&surface->hessian, gradient);
            tw_copy(surface->size, gradient, tw_cell(bread, 0, place));
        } else {
            tw_scale(surface->size, gradient[place], tw_cell(bread, 0, place));
        }
    }
}

static void keep_covariance(const tw_study *study, tw_matrix covariance) {
    const tw_fit_result *result = study->result;
    double *to = result->covariance;
    for (int64_t j = 0; j < result->term_count; j++) {
        const double *column = tw_cell(covariance, 0, tw_surface_place(&study->surface, j));
        for (int64_t i = 0; i < result->term_count; i++) {
            const bool exists = !result->terms[i].collinear && !result->terms[j].collinear;
            *to++ = exists ? column[tw_surface_place(&study->surface, i)] : NAN;
        }
    }
}

tw_code tw_infer_sandwich(tw_study *study, const tw_partition *clusters) {
    TW_TRY(tw_study_need_factor(study));
    if (study->surface.needs_qr && study->surface.rows.outputs > 1 && !clusters->of_row) {
        study->factored = TW_OFF;
    }
    if (study->factored != TW_ON) {
        return TW_OK;
    }
    const int64_t size = study->surface.size;
    const int64_t columns = clusters->of_row ? clusters->count : size;
    const double bytes = 2.0 * sizeof(double) * (double)size * (double)(columns + 2 * size);
    if (!tw_pager_fits(study->design.pager, bytes, 1) && bytes > tw_memory_limit()) {
        return TW_FAIL(study->error, TW_ERROR_MEMORY,
                       "robust standard errors would take %.3g GB; use fewer terms or fewer clusters",
                       bytes / 1e9);
    }
    const int64_t taken = study->workspace.taken;
    const bool least_squares = study->options->model == TW_LINEAR;
    const tw_sandwich sandwich = {
        .size = size,
        .estimated = study->result->inference.parameters - least_squares,
        .rows = (double)study->design.all_rows,
        .least_squares = least_squares,
        .clusters = *clusters,
        .threads = study->threads,
        .totals = {tw_take(&study->workspace, size * columns), size, columns, size}};
    const tw_matrix bread = {tw_take(&study->workspace, size * (size + 1)), size, size, size};
    if (study->workspace.failed) {
        return tw_out_of_memory(study->error);
    }
    TW_TRY(find_totals(study, clusters, sandwich.totals));
    bake_bread(study, bread, tw_cell(bread, 0, size));
    TW_TRY(tw_sandwich_finish(&sandwich, bread.cells, study->error));
    keep_covariance(study, bread);
    study->workspace.taken = taken;
    return TW_OK;
}
