/* A target of counts, alone or out of trials: checking it, and the part of its likelihood that no
 * coefficient changes. */
#include "base/error.h"
#include "base/gamma.h"
#include "base/text.h"
#include "table/scan.h"

#include <inttypes.h>
#include <math.h>

static const double MOST_COUNT = 0x1p53;

enum {
    TABULATED = 200 /* from here on, three terms of Stirling's series give every digit */
};

/* Minus the log of the Poisson probability of k at a mean of k, which is log(k!) - k log(k) + k. */
static double exact_surprise(double k) {
    return tw_log_gamma(k + 1) - k * log(k) + k;
}

static double least_surprise(const double *table, double k) {
    if (k < TABULATED && k != (int)k) {
        return exact_surprise(k);
    }
    return k < TABULATED ? table[(int)k] : log(2 * M_PI * k) / 2 + (1 - 1 / (30 * k * k)) / (12 * k);
}

static bool is_count(const tw_design *design, double value) {
    return value >= 0 && value <= MOST_COUNT &&
           (design->response.fractional || value == (double)(int64_t)value);
}

/* A binomial probability is that of two Poisson counts, given their sum. */
static void add_counts(const tw_design *design, const void *table, int64_t first, int64_t count,
                       tw_seen *seen) {
    const tw_selection *selection = &design->selection;
    double y[TW_SCAN_BATCH], trials[TW_SCAN_BATCH], weights[TW_SCAN_BATCH];
    tw_design_load(design, selection->target, first, count, y);
    tw_design_load(design, selection->trials ? selection->trials : selection->target, first, count, trials);
    if (selection->weights) {
        tw_design_load(design, selection->weights, first, count, weights);
    }
    for (int64_t i = 0; i < count && seen->odd_row < 0; i++) {
        if (!is_count(design, y[i]) || !is_count(design, trials[i]) || y[i] > trials[i]) {
            seen->odd_row = first + i;
            return;
        }
        double surprise = least_surprise(table, y[i]);
        if (selection->trials) {
            surprise += least_surprise(table, trials[i] - y[i]) - least_surprise(table, trials[i]);
        }
        seen->logs += surprise * (selection->weights ? weights[i] * design->response.weight_scale : 1);
    }
}

static tw_code reject_row(const tw_design *design, int64_t row, tw_error *error) {
    const tw_selection *selection = &design->selection;
    const int64_t place = 1 + tw_design_data_row(design, row);
    double y = 0;
    double trials = 0;
    tw_design_load(design, selection->target, row, 1, &y);
    if (selection->trials) {
        tw_design_load(design, selection->trials, row, 1, &trials);
    }
    if (selection->trials && is_count(design, y) && is_count(design, trials)) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "data row %" PRId64 " has %.0f successes in '%s' but only %.0f trials in '%s'", place,
                       y, tw_excerpt_of_name(selection->target->name).text, trials,
                       tw_excerpt_of_name(selection->trials->name).text);
    }
    const bool in_target = !selection->trials || !is_count(design, y);
    const char *advice = selection->trials
                             ? "give the number of successes, not their share"
                             : "for a rate, give the count and the log of the exposure as --offset";
    const bool fraction = in_target && y > 0 && y < MOST_COUNT;
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "data row %" PRId64
                   ", column '%s': %.15g is not a count, which is a whole number from 0 to 2^53%s%s",
                   place, tw_excerpt_of_name((in_target ? selection->target : selection->trials)->name).text,
                   in_target ? y : trials, fraction ? "; " : "", fraction ? advice : "");
}

tw_code tw_describe_counts(tw_design *design, int threads, const tw_seen *range, tw_error *error) {
    const tw_column *target = design->selection.target;
    if (target->levels) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the target must be counts, but column '%s' holds text",
                       tw_excerpt_of_name(target->name).text);
    }
    double table[TABULATED] = {0};
    for (int k = 1; k < TABULATED && (design->selection.trials || k <= range->high); k++) {
        table[k] = exact_surprise(k);
    }
    const tw_seen seen = tw_scan(design, threads, add_counts, table);
    if (seen.odd_row >= 0) {
        return reject_row(design, seen.odd_row, error);
    }
    if (range->high == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the target '%s' is 0 in every row that is used, so there is nothing to fit",
                       tw_excerpt_of_name(target->name).text);
    }
    design->response.saturated = seen.logs;
    return TW_OK;
}
