/* The range of every term, class by class. It finds constant columns, columns that separate the classes,
 * and cells that are not finite. It runs only once something else has raised such a doubt. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "linalg/vectors.h"
#include "rows/cursor.h"

#include <math.h>
#include <stdlib.h>

/* Extremes do not depend on order, so each thread keeps its own: lows for each class, then negated highs.
 * They come after room for the extremes of all the rows. */
typedef struct survey_pass {
    double *extremes;
    int64_t size, classes;
    int64_t *listed; /* for each thread, class and term, the rows that list it; NULL if all rows list all */
    _Atomic int64_t first_bad_cell; /* row * size + term */
} survey_pass;

static double *lows_of(const survey_pass *job, int64_t thread, int64_t class) {
    return job->extremes + (2 + 2 * thread * job->classes + class) * job->size;
}

static void note_bad_cell(survey_pass *job, int64_t row, int64_t term) {
    const int64_t cell = row * job->size + term;
    int64_t known = job->first_bad_cell;
    while (cell < known && !atomic_compare_exchange_weak(&job->first_bad_cell, &known, cell)) {
    }
}

static void widen(int64_t size, const double *restrict x, double *restrict low,
                  double *restrict negated_high) {
    for (int64_t j = 0; j < size; j++) {
        low[j] = x[j] < low[j] ? x[j] : low[j];
        negated_high[j] = -x[j] < negated_high[j] ? -x[j] : negated_high[j];
    }
}

static void widen_listed(survey_pass *job, const tw_cursor *cursor, int64_t i, int64_t class) {
    const int64_t thread = cursor - cursor->rows->cursors;
    const tw_listing row = tw_cursor_list_row(cursor, i, false);
    double *low = lows_of(job, thread, class), *negated_high = low + job->classes * job->size;
    int64_t *listed = job->listed + (thread * job->classes + class) * job->size;
    for (int64_t e = 0; e < row.count; e++) {
        const int64_t j = row.terms[e];
        listed[j]++;
        widen(1, &row.values[e], &low[j], &negated_high[j]);
        if (!isfinite(row.values[e])) {
            note_bad_cell(job, cursor->first + i, j);
        }
    }
}

static void widen_dense(survey_pass *job, const tw_cursor *cursor, int64_t i, int64_t class) {
    double *low = lows_of(job, cursor - cursor->rows->cursors, class);
    tw_cursor_expand_row(cursor, i);
    widen(job->size, cursor->line, low, low + job->classes * job->size);
    const bool doubtful = !isfinite(tw_sum(job->size, cursor->line));
    for (int64_t term = 0; doubtful && term < job->size; term++) {
        if (!isfinite(cursor->line[term])) {
            note_bad_cell(job, cursor->first + i, term);
        }
    }
}

static void visit(void *context, tw_cursor *cursor, int64_t lane) {
    (void)lane;
    survey_pass *job = context;
    const tw_rows *rows = cursor->rows;
    tw_cursor_load_response(cursor);
    for (int64_t i = 0; i < cursor->count; i++) {
        const double y = rows->loss == TW_LOSS_SQUARED ? 0 : cursor->y[i];
        const int64_t first = rows->loss == TW_LOSS_POISSON ? 0 : (int64_t)y;
        const int64_t last = rows->loss == TW_LOSS_SOFTMAX ? first : y > 0;
        for (int64_t k = first; k <= last; k++) {
            (job->listed ? widen_listed : widen_dense)(job, cursor, i, k);
        }
    }
}

/* Every row lists the intercept, so a term that fewer list has a zero. */
static void add_zeros(const survey_pass *job, int threads) {
    for (int64_t k = 0; job->listed && k < threads * job->classes; k++) {
        const int64_t *listed = job->listed + k * job->size;
        double *low = lows_of(job, k / job->classes, k % job->classes);
        for (int64_t j = 1; j < job->size; j++) {
            widen(listed[j] < listed[0], &(double){0}, &low[j], &low[job->classes * job->size + j]);
        }
    }
}

static void merge_threads(const survey_pass *job, int threads) {
    const int64_t count = 2 * job->classes * job->size;
    double *first = lows_of(job, 0, 0);
    for (int64_t k = count; k < count * threads; k++) {
        first[k % count] = fmin(first[k % count], first[k]);
    }
}

static tw_survey finish(const survey_pass *job) {
    const int64_t size = job->size;
    const int64_t half = job->classes * size;
    double *low = job->extremes + 2 * size;
    const tw_survey survey = {
        job->extremes, job->extremes + size, {low, job->classes, size}, {low + half, job->classes, size}};
    for (int64_t k = 0; k < half; k++) {
        const int64_t j = k % size;
        survey.high.cells[k] = -survey.high.cells[k];
        survey.least[j] = fmin(survey.least[j], low[k]);
        survey.greatest[j] = k < size ? survey.high.cells[k] : fmax(survey.greatest[j], survey.high.cells[k]);
    }
    return survey;
}

tw_code tw_rows_survey(tw_rows *rows) {
    if (rows->survey.least) {
        return TW_OK;
    }
    const int64_t size = rows->design->size;
    const int64_t classes = tw_max(2, tw_rows_logits(rows));
    const int64_t count = 2 * size * (1 + classes * rows->threads);
    double *extremes = tw_allocate(count, sizeof(double));
    const bool sparse = tw_rows_are_sparse(rows->design);
    int64_t *listed = sparse ? tw_allocate_zeros(size * classes * rows->threads, sizeof *listed) : NULL;
    if (!extremes || (sparse && !listed)) {
        free(extremes);
        free(listed);
        return tw_out_of_memory(rows->error);
    }
    for (int64_t k = 0; k < count; k++) {
        extremes[k] = INFINITY;
    }
    survey_pass job = {extremes, size, classes, listed, INT64_MAX};
    tw_code code = tw_rows_sweep(rows, visit, &job);
    add_zeros(&job, rows->threads);
    free(listed);
    const int64_t bad = job.first_bad_cell;
    if (code == TW_OK && bad < INT64_MAX) {
        code = tw_design_reject_cell(rows->design, rows->design->terms[bad % size].column, bad / size,
                                     rows->error);
    }
    if (code == TW_OK) {
        merge_threads(&job, rows->threads);
        code = tw_team_least(rows->design->team, extremes + 2 * size, 2 * classes * size, rows->error);
    }
    if (code != TW_OK) {
        free(extremes);
        return code;
    }
    rows->survey = finish(&job);
    return TW_OK;
}

tw_code tw_rows_refuse_overflow(const tw_rows *rows) {
    return TW_FAIL(rows->error, TW_ERROR_INPUT,
                   "sums over the table overflow; divide its largest columns by a constant");
}
