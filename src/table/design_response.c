/* The target and the weights: checking them, scaling them, and the sums that a report needs. */
#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "base/threads.h"
#include "table/design.h"

#include <inttypes.h>
#include <math.h>

enum {
    BATCH = 512,
    MOST_TASKS = 64,
    LEAST_ROWS_IN_TASK = 1 << 16
};

/* What one task has seen. */
typedef struct tally {
    double low, high, heaviest;
    double weight, sum, other_weight, squares, logs;
    int64_t odd_row; /* the first that is not finite, or that has a third value; -1 if none */
} tally;

typedef void (*batch_visitor)(const tw_design *design, const tally *earlier, int64_t first, int64_t count,
                              tally *own);

typedef struct scan {
    const tw_design *design;
    batch_visitor visit;
    const tally *earlier;
    int64_t rows_in_task;
    tally tallies[MOST_TASKS];
} scan;

static const tally NOTHING = {.low = INFINITY, .high = -INFINITY, .odd_row = -1};

void tw_design_load_response(const tw_design *design, int64_t first, int64_t count, double *y,
                             double *weights) {
    const tw_response response = design->response;
    tw_design_load(design, design->selection.target, first, count, y);
    if (response.two_classes) {
        for (int64_t i = 0; i < count; i++) {
            y[i] = y[i] == response.positive ? 1 : 0;
        }
    } else {
        for (int64_t i = 0; i < count; i++) {
            y[i] = (y[i] - response.centre) * response.scale;
        }
    }
    if (design->selection.weights) {
        tw_design_load(design, design->selection.weights, first, count, weights);
        for (int64_t i = 0; i < count; i++) {
            weights[i] *= response.weight_scale;
        }
    }
}

static void find_range(const tw_design *design, const tally *earlier, int64_t first, int64_t count,
                       tally *own) {
    (void)earlier;
    double cells[BATCH];
    tally seen = *own;
    tw_design_load(design, design->selection.target, first, count, cells);
    for (int64_t i = 0; i < count; i++) {
        seen.low = cells[i] < seen.low ? cells[i] : seen.low;
        seen.high = cells[i] > seen.high ? cells[i] : seen.high;
        if (!isfinite(cells[i]) && seen.odd_row < 0) {
            seen.odd_row = first + i;
        }
    }
    if (design->selection.weights) {
        tw_design_load(design, design->selection.weights, first, count, cells);
        for (int64_t i = 0; i < count; i++) {
            seen.heaviest = fmax(seen.heaviest, cells[i]);
            seen.logs += log(cells[i]);
        }
    }
    *own = seen;
}

static void find_third_value(const tw_design *design, const tally *earlier, int64_t first, int64_t count,
                             tally *own) {
    double y[BATCH];
    tw_design_load(design, design->selection.target, first, count, y);
    for (int64_t i = 0; i < count; i++) {
        if (((y[i] > earlier->low) & (y[i] < earlier->high)) && own->odd_row < 0) {
            own->odd_row = first + i;
        }
    }
}

static void add_moments(const tw_design *design, const tally *earlier, int64_t first, int64_t count,
                        tally *own) {
    (void)earlier;
    double y[BATCH], weights[BATCH];
    tally seen = *own;
    tw_design_load_response(design, first, count, y, weights);
    for (int64_t i = 0; i < count; i++) {
        const double weight = design->selection.weights ? weights[i] : 1;
        seen.weight += weight;
        seen.sum += weight * y[i];
        seen.other_weight += weight * (1 - y[i]);
        seen.squares += weight * y[i] * y[i];
    }
    *own = seen;
}

static void scan_task(void *context, int64_t task, int thread) {
    (void)thread;
    scan *job = context;
    const int64_t end = tw_min(job->design->rows, (task + 1) * job->rows_in_task);
    tally own = NOTHING;
    for (int64_t first = task * job->rows_in_task; first < end; first += BATCH) {
        job->visit(job->design, job->earlier, first, tw_min(BATCH, end - first), &own);
    }
    job->tallies[task] = own;
}

static tally scan_rows(const tw_design *design, int threads, batch_visitor visit, const tally *earlier) {
    scan job = {.design = design, .visit = visit, .earlier = earlier};
    job.rows_in_task = tw_max(LEAST_ROWS_IN_TASK, tw_divide_up(design->rows, MOST_TASKS));
    const int64_t tasks = tw_divide_up(design->rows, job.rows_in_task);
    tw_parallel(threads, tasks, scan_task, &job);
    tally total = NOTHING;
    for (const tally *part = job.tallies; part < job.tallies + tasks; part++) {
        total.low = fmin(total.low, part->low);
        total.high = fmax(total.high, part->high);
        total.heaviest = fmax(total.heaviest, part->heaviest);
        total.weight += part->weight;
        total.sum += part->sum;
        total.other_weight += part->other_weight;
        total.squares += part->squares;
        total.logs += part->logs;
        total.odd_row = total.odd_row < 0 ? part->odd_row : total.odd_row;
    }
    return total;
}

static tw_code check_two_classes(const tw_design *design, const tally *range, int threads, tw_error *error) {
    const tw_column *target = design->selection.target;
    if (range->low == range->high) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the target '%s' has the same value in every row that is used; it needs two classes",
                       tw_excerpt_of_name(target->name).text);
    }
    const int64_t row = scan_rows(design, threads, find_third_value, range).odd_row;
    if (row < 0) {
        return TW_OK;
    }
    double third = 0;
    tw_design_load(design, target, row, 1, &third);
    const int64_t place = 1 + (design->picks ? design->picks[row] : row);
    if (target->levels) {
        return TW_FAIL(
            error, TW_ERROR_INPUT,
            "the target '%s' is text with more than two values: '%s', '%s' and, in data row %" PRId64
            ", '%s'; a target must be numbers or two classes",
            tw_excerpt_of_name(target->name).text,
            tw_excerpt_of_name(target->levels[(int64_t)range->low]).text,
            tw_excerpt_of_name(target->levels[(int64_t)range->high]).text, place,
            tw_excerpt_of_name(target->levels[(int64_t)third]).text);
    }
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "the target '%s' has more than two values: %g, %g and, in data row %" PRId64
                   ", %g; a logistic model needs two classes, so recode it or use --model linear",
                   tw_excerpt_of_name(target->name).text, range->low, range->high, place, third);
}

tw_code tw_design_describe_response(tw_design *design, tw_model model, int threads, tw_error *error) {
    const tally range = scan_rows(design, threads, find_range, NULL);
    if (range.odd_row >= 0) {
        return tw_design_reject_cell(design, design->selection.target, range.odd_row, error);
    }
    tw_response *response = &design->response;
    *response = (tw_response){.two_classes = model == TW_LOGISTIC || design->selection.target->levels,
                              .positive = range.high,
                              .scale = 1,
                              .weight_scale = tw_unit_scale(range.heaviest),
                              .sum_of_log_weights = range.logs};
    if (response->two_classes) {
        TW_TRY(check_two_classes(design, &range, threads, error));
    } else if (design->intercept) {
        response->centre = range.low / 2 + range.high / 2;
        response->scale = tw_unit_scale(range.high - response->centre);
        const tally rough = scan_rows(design, threads, add_moments, NULL);
        response->centre += rough.sum / rough.weight / response->scale;
    } else {
        response->scale = tw_unit_scale(fmax(-range.low, range.high));
    }
    const tally moments = scan_rows(design, threads, add_moments, NULL);
    response->total_weight = moments.weight;
    response->mean = moments.sum / moments.weight;
    response->other_share = moments.other_weight / moments.weight;
    response->sum_of_squares = moments.squares - (design->intercept ? moments.sum * response->mean : 0);
    return TW_OK;
}
