/* Which rows a model uses: those with no missing cell in its columns, and a weight and trials above
 * zero. */
#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "base/threads.h"
#include "table/design.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    BATCH = 512,
    ROWS_IN_TASK = 1 << 16
};

typedef struct sieve {
    const tw_design *design;
    bool *dropped;
} sieve;

/* The features, then the columns with other roles; NULL past the last. */
static const tw_column *used_column(const tw_selection *selection, int64_t index) {
    int64_t past = index - selection->feature_count;
    if (past < 0) {
        return selection->features[index];
    }
    const tw_column *const others[] = {selection->target, selection->weights, selection->trials,
                                       selection->offset, selection->cluster};
    for (size_t k = 0; k < sizeof others / sizeof(const tw_column *); k++) {
        if (others[k] && past-- == 0) {
            return others[k];
        }
    }
    return NULL;
}

/* Marks the missing cells in a batch of the table's rows, and counts them. */
static int64_t find_missing(const tw_column *column, int64_t first, int64_t count, bool *marks) {
    double cells[BATCH];
    int64_t found = 0;
    tw_column_read(column, NULL, first, count, cells);
    for (int64_t i = 0; i < count; i++) {
        const bool missing = column->levels ? cells[i] == TW_MISSING_LEVEL : isnan(cells[i]);
        marks[i] |= missing;
        found += missing;
    }
    return found;
}

static void mark_missing(void *context, int64_t task, int thread) {
    (void)thread;
    const sieve *job = context;
    const int64_t end = tw_min(job->design->rows, (task + 1) * ROWS_IN_TASK);
    for (int64_t first = task * ROWS_IN_TASK; first < end; first += BATCH) {
        const tw_column *column = NULL;
        for (int64_t j = 0; (column = used_column(&job->design->selection, j)); j++) {
            if (column->has_missing) {
                find_missing(column, first, tw_min(BATCH, end - first), job->dropped + first);
            }
        }
    }
}

static tw_code mark_weightless(const sieve *job, tw_error *error) {
    const tw_column *column = job->design->selection.weights;
    double weights[BATCH];
    for (int64_t row = 0; row < job->design->rows; row++) {
        if (row % BATCH == 0) {
            tw_design_load(job->design, column, row, tw_min(BATCH, job->design->rows - row), weights);
        }
        const double weight = job->dropped[row] ? 0 : weights[row % BATCH];
        if (!isfinite(weight)) {
            return tw_design_reject_cell(job->design, column, row, error);
        }
        if (weight < 0) {
            return TW_FAIL(
                error, TW_ERROR_INPUT,
                "data row %" PRId64 ", column '%s': the weight %g is negative; weights must be 0 or more",
                tw_design_data_row(job->design, row) + 1, tw_excerpt_of_name(column->name).text, weight);
        }
        job->dropped[row] = weight == 0;
    }
    return TW_OK;
}

/* A row of no trials says nothing, unless it claims successes. Then it stays, to be refused. */
static void mark_untried(const sieve *job) {
    const tw_selection *selection = &job->design->selection;
    for (int64_t row = 0; selection->trials && row < job->design->rows; row++) {
        double trials = 0;
        double successes = 0;
        tw_design_load(job->design, selection->trials, row, 1, &trials);
        if (trials == 0) {
            tw_design_load(job->design, selection->target, row, 1, &successes);
            job->dropped[row] |= successes == 0;
        }
    }
}

static tw_code explain_no_rows(const tw_design *design, const tw_table *table, tw_error *error) {
    const tw_column *emptiest = NULL;
    int64_t most = 0;
    const tw_column *column = NULL;
    for (int64_t j = 0; (column = used_column(&design->selection, j)); j++) {
        int64_t missing = 0;
        for (int64_t first = 0; column->has_missing && first < table->rows; first += BATCH) {
            missing += find_missing(column, first, tw_min(BATCH, table->rows - first), (bool[BATCH]){0});
        }
        TW_TRY(tw_team_count(design->team, &missing, error));
        if (missing > most) {
            most = missing;
            emptiest = column;
        }
    }
    if (!emptiest) {
        return TW_FAIL(error, TW_ERROR_INPUT, "no rows are left to fit: every %s is zero",
                       design->selection.trials ? "weight or number of trials" : "weight");
    }
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "no rows are left to fit: column '%s' is missing in %" PRId64 " of %" PRId64
                   " rows; fill it in, or leave it out with --exclude",
                   tw_excerpt_of_name(emptiest->name).text, most, tw_table_all_rows(table));
}

static tw_code keep_the_rest(tw_design *design, const bool *dropped, tw_error *error) {
    int64_t kept = 0;
    for (int64_t row = 0; row < design->rows; row++) {
        kept += !dropped[row];
    }
    if (kept == design->rows) {
        return TW_OK;
    }
    design->picks = tw_pager_allocate(design->pager, kept + 1, sizeof *design->picks);
    if (!design->picks) {
        return tw_out_of_memory(error);
    }
    for (int64_t row = 0, next = 0; row < design->rows; row++) {
        design->picks[next] = row;
        next += !dropped[row];
    }
    design->rows = kept;
    return TW_OK;
}

static tw_code drop_rows(tw_design *design, int threads, tw_error *error) {
    bool may_drop = tw_design_is_weighted(design);
    const tw_column *column = NULL;
    for (int64_t j = 0; (column = used_column(&design->selection, j)); j++) {
        may_drop |= column->has_missing;
    }
    if (!may_drop) {
        return TW_OK;
    }
    sieve job = {design, tw_pager_allocate_zeros(design->pager, design->rows, sizeof(bool))};
    if (!job.dropped) {
        return tw_out_of_memory(error);
    }
    tw_parallel(threads, tw_divide_up(design->rows, ROWS_IN_TASK), mark_missing, &job);
    mark_untried(&job);
    tw_code code = design->selection.weights ? mark_weightless(&job, error) : TW_OK;
    if (code == TW_OK) {
        code = keep_the_rest(design, job.dropped, error);
    }
    tw_pager_free(design->pager, job.dropped);
    return code;
}

tw_code tw_design_place_rows(tw_design *design, tw_error *error) {
    tw_share share;
    TW_TRY(tw_team_place(design->team, design->rows, &share, error));
    design->first_row = share.first;
    design->all_rows = share.total;
    return TW_OK;
}

tw_code tw_design_pick_rows(tw_design *design, const tw_table *table, int threads, tw_error *error) {
    design->rows = table->rows;
    design->team = table->team;
    design->first_table_row = table->share.first;
    design->pager = table->pager;
    design->journal = table->journal;
    design->key = tw_journal_next_key(table->journal);
    design->on_disk = tw_pager_overflows(table->pager);
    if (tw_table_all_rows(table) == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the table has no rows");
    }
    TW_TRY(tw_team_any(design->team, &design->on_disk, 1, error));
    TW_TRY(drop_rows(design, threads, error));
    TW_TRY(tw_design_place_rows(design, error));
    return design->all_rows > 0 ? TW_OK : explain_no_rows(design, table, error);
}
