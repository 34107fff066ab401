/* The sandwich covariance of a built-in model. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "fit/sandwich.h"
#include "infer/study.h"
#include "linalg/vectors.h"

enum {
    STRIP = 16,     /* places in a task: a cache line of float32 cells */
    BATCH = 256,    /* rows */
    SMALL = 1 << 16 /* cells, below which one thread does it all */
};

/* Each task adds up its own places over all the rows, so no two share a total. */
typedef struct totalling {
    const tw_surface *surface;
    const int32_t *clusters;
    tw_matrix totals;
} totalling;

static void add_scores(const totalling *job, int64_t place, int64_t first, int64_t count, const double *z) {
    const tw_surface *surface = job->surface;
    for (int64_t k = 0; k < surface->rows.outputs; k++) {
        const double *slopes = tw_cell(surface->slopes, first, k);
        for (int64_t i = 0; i < count; i++) {
            *tw_cell(job->totals, k * surface->rows.design->size + place, job->clusters[first + i]) +=
                slopes[i] * z[i];
        }
    }
}

static void total_numbers(const totalling *job, int64_t place, int64_t first, int64_t count) {
    const tw_rows *rows = &job->surface->rows;
    double z[BATCH];
    if (place > 0) {
        tw_design_load(rows->design, rows->design->terms[place].column, first, count, z);
    }
    for (int64_t i = 0; i < count; i++) {
        z[i] = place > 0 ? (z[i] - rows->frame.centre[place]) * rows->frame.scale[place] : 1;
    }
    add_scores(job, place, first, count, z);
}

static void total_strip(const totalling *job, int64_t begin, int thread) {
    const tw_rows *rows = &job->surface->rows;
    const tw_design *design = rows->design;
    const int64_t end = tw_min(begin + STRIP, design->size);
    while (begin < end && tw_term_is_scattered(&design->terms[begin])) {
        begin++;
    }
    for (int64_t first = 0; begin < end && first < design->rows; first += BATCH) {
        if (first % SMALL == 0 && tw_watch_poll(rows->watch, thread, (double)begin / (double)design->size)) {
            return;
        }
        for (int64_t place = begin; place < end; place++) {
            if (!tw_term_is_scattered(&design->terms[place])) {
                total_numbers(job, place, first, tw_min(BATCH, design->rows - first));
            }
        }
    }
}

static void total_levels(const totalling *job, const tw_part *part) {
    const tw_rows *rows = &job->surface->rows;
    const int32_t *codes = part->column->cells;
    for (int64_t row = 0; part->layout == TW_BY_LEVELS && row < rows->design->rows; row++) {
        const int64_t place = part->level_terms[codes[tw_design_table_row(rows->design, row)]];
        if (place < rows->design->size) {
            add_scores(job, place, row, 1, &rows->frame.scale[place]);
        }
    }
}

static void total_entries(const totalling *job, const tw_part *part) {
    const tw_rows *rows = &job->surface->rows;
    for (int64_t row = 0; part->layout == TW_BY_ENTRIES && row < rows->design->rows; row++) {
        const int64_t *starts = tw_column_starts(part->column) + tw_design_table_row(rows->design, row);
        for (int64_t k = starts[0]; k < starts[1]; k++) {
            if (tw_part_place(part, k) != TW_NO_PLACE) {
                const int64_t place = part->first_term + tw_part_place(part, k);
                const double z = tw_frame_standardise(&rows->frame, place,
                                                      tw_entry_value(part->column->matrix->entries, k));
                add_scores(job, place, row, 1, &z);
            }
        }
    }
}

static void total_task(void *context, int64_t task, int thread) {
    const totalling *job = context;
    const tw_design *design = job->surface->rows.design;
    if (task < design->part_count) {
        total_levels(job, &design->parts[task]);
        total_entries(job, &design->parts[task]);
    } else {
        total_strip(job, (task - design->part_count) * STRIP, thread);
    }
}

static tw_code find_totals(tw_study *study, const tw_partition *clusters, tw_matrix totals) {
    const tw_design *design = &study->design;
    TW_TRY(tw_surface_visit(&study->surface, study->surface.theta));
    if (!clusters->of_row) {
        return tw_surface_score_root(&study->surface, totals);
    }
    tw_zero(totals.rows * totals.columns, totals.cells);
    tw_parallel(design->rows * design->size < SMALL ? 1 : study->threads,
                design->part_count + tw_divide_up(design->size, STRIP), total_task,
                &(totalling){&study->surface, clusters->of_row, totals});
    TW_TRY(tw_team_sum(design->team, totals.cells, totals.rows * totals.columns, study->error));
    return tw_watch_poll(&study->watch, 0, 1) ? TW_STOPPED : TW_OK;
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
    if (bytes > tw_memory_limit()) {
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
