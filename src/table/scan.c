#include "table/scan.h"

#include "base/integers.h"
#include "base/threads.h"

#include <math.h>

enum {
    LANES = 8, /* so that no comparison waits for the last */
    MOST_TASKS = 64,
    LEAST_ROWS_IN_TASK = 1 << 16
};

typedef struct scan {
    const tw_design *design;
    tw_scanner visit;
    const void *context;
    int64_t rows_in_task;
    tw_seen parts[MOST_TASKS];
} scan;

static const tw_seen NOTHING = {.low = INFINITY, .high = -INFINITY, .odd_row = -1};

static void scan_task(void *context, int64_t task, int thread) {
    (void)thread;
    scan *job = context;
    const int64_t end = tw_min(job->design->rows, (task + 1) * job->rows_in_task);
    tw_seen own = NOTHING;
    for (int64_t first = task * job->rows_in_task; first < end; first += TW_SCAN_BATCH) {
        job->visit(job->design, job->context, first, tw_min(TW_SCAN_BATCH, end - first), &own);
    }
    job->parts[task] = own;
}

static void add_seen(tw_seen *total, const tw_seen *part) {
    total->low = fmin(total->low, part->low);
    total->high = fmax(total->high, part->high);
    total->weight += part->weight;
    total->sum += part->sum;
    total->other_weight += part->other_weight;
    total->squares += part->squares;
    total->logs += part->logs;
}

static void add_rank(const void *context, void *state, void *later) {
    (void)context;
    add_seen(state, later);
}

tw_seen tw_scan(const tw_design *design, int threads, tw_scanner visit, const void *context) {
    scan job = {.design = design, .visit = visit, .context = context};
    job.rows_in_task = tw_max(LEAST_ROWS_IN_TASK, tw_divide_up(design->rows, MOST_TASKS));
    const int64_t tasks = tw_divide_up(design->rows, job.rows_in_task);
    tw_parallel(threads, tasks, scan_task, &job);
    tw_seen total = NOTHING;
    for (const tw_seen *part = job.parts; part < job.parts + tasks; part++) {
        add_seen(&total, part);
        total.odd_row = total.odd_row < 0 ? part->odd_row : total.odd_row;
    }
    /* A team that breaks here has stopped the run, and gives its error at the next meeting. */
    tw_team_merge(design->team, &total, offsetof(tw_seen, odd_row), add_rank, NULL, NULL);
    return total;
}

static void find_range(const tw_design *design, const void *column, int64_t first, int64_t count,
                       tw_seen *own) {
    double cells[TW_SCAN_BATCH + LANES];
    tw_design_load(design, column, first, count, cells);
    double lows[LANES], highs[LANES], doubts[LANES] = {0}, doubt = 0;
    for (int k = 0; k < LANES; k++) {
        lows[k] = highs[k] = cells[count + k] = cells[0];
    }
    for (const double *cell = cells; cell < cells + count; cell += LANES) {
        for (int k = 0; k < LANES; k++) {
            lows[k] = cell[k] < lows[k] ? cell[k] : lows[k];
            highs[k] = cell[k] > highs[k] ? cell[k] : highs[k];
            doubts[k] += cell[k] * 0;
        }
    }
    for (int k = 0; k < LANES; k++) {
        own->low = fmin(own->low, lows[k]);
        own->high = fmax(own->high, highs[k]);
        doubt += doubts[k];
    }
    for (int64_t i = 0; doubt != 0 && own->odd_row < 0; i++) {
        own->odd_row = isfinite(cells[i]) ? -1 : first + i;
    }
}

tw_code tw_scan_range(const tw_design *design, int threads, const tw_column *column, tw_seen *range,
                      tw_error *error) {
    *range = tw_scan(design, threads, find_range, column);
    return range->odd_row < 0 ? TW_OK : tw_design_reject_cell(design, column, range->odd_row, error);
}
