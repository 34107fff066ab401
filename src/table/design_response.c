/* The target, the weights and the offsets: scaling them, and the sums that a report needs. */
#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "table/scan.h"

#include <math.h>

static void number_classes(const tw_response *response, int64_t count, double *y) {
    for (int64_t i = 0; i < count; i++) {
        int64_t index = 0;
        for (int64_t k = 1; k < response->classes; k++) {
            index += y[i] >= response->class_values[k];
        }
        y[i] = (double)index;
    }
}

static void load_batch(const tw_design *design, int64_t first, int64_t count, double *y) {
    const tw_response *response = &design->response;
    const double positive = response->positive;
    double other[TW_SCAN_BATCH];
    tw_design_load(design, design->selection.target, first, count, y);
    if (response->classes == 2) {
        for (int64_t i = 0; i < count; i++) {
            y[i] = y[i] == positive ? 1 : 0;
        }
    } else if (response->classes > 2) {
        number_classes(response, count, y);
    }
    if (design->selection.offset && response->family == TW_GAUSSIAN) {
        tw_design_load(design, design->selection.offset, first, count, other);
        for (int64_t i = 0; i < count; i++) {
            y[i] -= other[i];
        }
    }
}

void tw_design_load_target(const tw_design *design, int64_t first, int64_t count, double *y) {
    for (int64_t done = 0; done < count; done += TW_SCAN_BATCH) {
        load_batch(design, first + done, tw_min(TW_SCAN_BATCH, count - done), y + done);
    }
}

/* A row of n trials is n rows whose target is the share of successes. */
static void share_out_trials(const tw_design *design, int64_t first, int64_t count, double *y,
                             double *weights) {
    double trials[TW_SCAN_BATCH];
    for (int64_t i = 0; i < count; i++) {
        if (i % TW_SCAN_BATCH == 0) {
            tw_design_load(design, design->selection.trials, first + i, tw_min(TW_SCAN_BATCH, count - i),
                           trials);
        }
        y[i] /= trials[i % TW_SCAN_BATCH];
        weights[i] = trials[i % TW_SCAN_BATCH] *
                     (design->selection.weights ? weights[i] : design->response.weight_scale);
    }
}

void tw_design_load_response(const tw_design *design, int64_t first, int64_t count, double *y,
                             double *weights) {
    const tw_response response = design->response;
    tw_design_load_target(design, first, count, y);
    if (response.family == TW_GAUSSIAN) {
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
    if (design->selection.trials) {
        share_out_trials(design, first, count, y, weights);
    }
}

static void measure_weights(const tw_design *design, const void *context, int64_t first, int64_t count,
                            tw_seen *seen) {
    (void)context;
    double weights[TW_SCAN_BATCH];
    tw_design_load(design, design->selection.weights, first, count, weights);
    double high = seen->high, product = 1; /* which saves most of the logarithms */
    for (int64_t i = 0; i < count; i++) {
        high = weights[i] > high ? weights[i] : high;
        if (isnormal(product * weights[i])) {
            product *= weights[i];
        } else {
            seen->logs += log(product);
            product = weights[i];
        }
    }
    seen->high = high;
    seen->logs += log(product);
}

static void add_moments(const tw_design *design, const void *context, int64_t first, int64_t count,
                        tw_seen *own) {
    (void)context;
    double y[TW_SCAN_BATCH], weights[TW_SCAN_BATCH];
    const bool weighted = tw_design_is_weighted(design);
    double total = 0, sum = 0, others = 0, squares = 0;
    tw_design_load_response(design, first, count, y, weights);
    for (int64_t i = 0; !weighted && i < count; i++) {
        weights[i] = 1;
    }
#pragma omp simd reduction(+ : total, sum, others, squares)
    for (int64_t i = 0; i < count; i++) {
        total += weights[i];
        sum += weights[i] * y[i];
        others += weights[i] * (1 - y[i]);
        squares += weights[i] * y[i] * y[i];
    }
    own->weight += total;
    own->sum += sum;
    own->other_weight += others;
    own->squares += squares;
}

/* `range` is the target's own, which the offsets may widen. */
static void standardise_target(tw_design *design, int threads, tw_seen range) {
    tw_response *response = &design->response;
    range.low = (response->classes ? 0 : range.low) - response->greatest_offset;
    range.high = (response->classes ? 1 : range.high) - response->least_offset;
    if (!design->intercept) {
        response->scale = tw_unit_scale(fmax(-range.low, range.high));
        return;
    }
    response->centre = range.low / 2 + range.high / 2;
    response->scale = tw_unit_scale(range.high - response->centre);
    const tw_seen rough = tw_scan(design, threads, add_moments, NULL);
    response->centre += rough.sum / rough.weight / response->scale;
}

static tw_code describe_target(tw_design *design, const tw_fit_options *options, int threads,
                               tw_error *error) {
    const tw_column *target = design->selection.target;
    const bool counts = options->model == TW_POISSON || design->selection.trials;
    tw_seen range;
    TW_TRY(tw_scan_range(design, threads, target, &range, error));
    if (options->positive_class && (counts || (options->model == TW_LINEAR && !target->levels))) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "this model takes the target '%s' as numbers, so it has no positive class",
                       tw_excerpt_of_name(target->name).text);
    }
    if (counts) {
        design->response.family = options->model == TW_POISSON ? TW_COUNTS : TW_BINOMIAL;
        design->response.fractional = options->fractional_counts;
        return tw_describe_counts(design, threads, &range, error);
    }
    if (options->model == TW_LOGISTIC || target->levels) {
        TW_TRY(tw_describe_classes(design, options, threads, &range, error));
    }
    if (design->response.family == TW_GAUSSIAN) {
        standardise_target(design, threads, range);
    }
    return TW_OK;
}

tw_code tw_design_describe_response(tw_design *design, const tw_fit_options *options, int threads,
                                    tw_error *error) {
    tw_response *response = &design->response;
    *response = (tw_response){.scale = 1, .weight_scale = 1};
    if (design->selection.weights) {
        const tw_seen weights = tw_scan(design, threads, measure_weights, NULL);
        response->weight_scale = tw_unit_scale(weights.high);
        response->sum_of_log_weights = weights.logs;
    }
    if (design->selection.offset) {
        tw_seen offsets;
        TW_TRY(tw_scan_range(design, threads, design->selection.offset, &offsets, error));
        response->least_offset = offsets.low;
        response->greatest_offset = offsets.high;
    }
    TW_TRY(describe_target(design, options, threads, error));
    const tw_seen moments = tw_scan(design, threads, add_moments, NULL);
    response->total_weight = moments.weight;
    response->mean = moments.sum / moments.weight;
    response->other_share = moments.other_weight / moments.weight;
    response->sum_of_squares = moments.squares - (design->intercept ? moments.sum * response->mean : 0);
    if (response->family == TW_BINOMIAL && !(response->mean > 0 && response->other_share > 0)) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s trial in '%s' is a success, so there is nothing to fit",
                       response->mean > 0 ? "every" : "no",
                       tw_excerpt_of_name(design->selection.target->name).text);
    }
    return TW_OK;
}
