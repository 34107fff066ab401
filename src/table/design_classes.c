/* A target of classes: which there are, and which of two counts as 1. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/sentence.h"
#include "base/text.h"
#include "table/scan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CLASSES = 1000,
    MOST_UNDECLARED = 50 /* different numbers that pass for classes without --categorical */
};

/* Counts them as `weight`. */
static void count_third_values(const tw_design *design, const void *context, int64_t first, int64_t count,
                               tw_seen *seen) {
    const tw_seen *range = context;
    int64_t between = 0;
    double y[TW_SCAN_BATCH];
    tw_design_load(design, design->selection.target, first, count, y);
    for (int64_t i = 0; i < count; i++) {
        between += (y[i] > range->low) & (y[i] < range->high);
    }
    seen->weight += (double)between;
}

/* The classes in some rows, rising. It gives up at one more than MOST_CLASSES. */
typedef struct roster {
    double values[MOST_CLASSES + 1], weights[MOST_CLASSES + 1];
    int64_t count;
    double total_weight;
} roster;

static void enrol(roster *known, double value, double weight) {
    int64_t place = 0;
    for (int64_t k = 0; k < known->count; k++) {
        place += known->values[k] < value;
    }
    if (place == known->count || known->values[place] != value) {
        const size_t later = (size_t)(known->count++ - place) * sizeof(double);
        memmove(known->values + place + 1, known->values + place, later);
        memmove(known->weights + place + 1, known->weights + place, later);
        known->values[place] = value + 0.0; /* never -0 */
        known->weights[place] = 0;
    }
    known->weights[place] += weight;
    known->total_weight += weight;
}

static void merge_rosters(const void *context, void *state, void *later) {
    (void)context;
    roster *known = state;
    const roster *others = later;
    for (int64_t k = 0; k < others->count && known->count <= MOST_CLASSES; k++) {
        enrol(known, others->values[k], others->weights[k]);
    }
}

static tw_code list_classes(tw_design *design, tw_error *error) {
    tw_response *response = &design->response;
    const tw_column *weights = design->selection.weights;
    double y[TW_SCAN_BATCH], weight[TW_SCAN_BATCH];
    roster known = {0};
    for (int64_t row = 0; row < design->rows && known.count <= MOST_CLASSES; row++) {
        const int64_t i = row % TW_SCAN_BATCH;
        if (i == 0) {
            const int64_t count = tw_min(TW_SCAN_BATCH, design->rows - row);
            tw_design_load(design, design->selection.target, row, count, y);
            tw_design_load(design, weights ? weights : design->selection.target, row, count, weight);
        }
        enrol(&known, y[i], weights ? weight[i] * response->weight_scale : 1);
    }
    TW_TRY(tw_team_merge(design->team, &known, sizeof known, merge_rosters, NULL, error));
    response->classes = known.count;
    for (int64_t k = 0; k < known.count; k++) {
        response->class_values[k] = known.values[k];
        response->class_shares[k] =
            design->intercept ? known.weights[k] / known.total_weight : 1 / (double)known.count;
    }
    return TW_OK;
}

/* A number may be asked for in any spelling that begins with its own and goes on with zeros, as 1.0. */
static bool is_called(const char *name, const char *wanted, bool number) {
    const size_t length = strlen(name);
    if (strncmp(name, wanted, length) != 0) {
        return false;
    }
    const char *rest = wanted + length;
    const bool decimals = number && !strchr(name, 'e') && (strchr(name, '.') || *rest == '.');
    return decimals ? rest[strspn(rest, ".0")] == '\0' : *rest == '\0';
}

static tw_code choose_positive(tw_design *design, const char *wanted, tw_error *error) {
    tw_response *response = &design->response;
    const tw_column *target = design->selection.target;
    char known[TW_MESSAGE_SIZE / 2] = "";
    for (int64_t k = 0; k < response->classes; k++) {
        char *name = tw_column_spell(target, response->class_values[k]);
        if (!name) {
            return tw_out_of_memory(error);
        }
        const bool found = is_called(name, wanted, !target->levels);
        if (k < 5) {
            tw_append(known, sizeof known, "%s'%s'", k > 0 ? ", " : "", tw_excerpt_of_name(name).text);
        }
        free(name);
        if (found) {
            response->positive = response->class_values[k];
            response->classes = 2;
            return TW_OK;
        }
    }
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "the positive class '%s' is in no used row of the target '%s', which has %s%s",
                   tw_excerpt_of_name(wanted).text, tw_excerpt_of_name(target->name).text, known,
                   response->classes > 5 ? " and more" : "");
}

static bool looks_measured(const tw_design *design) {
    const tw_response *response = &design->response;
    bool measured = response->classes > MOST_UNDECLARED;
    for (int64_t k = 0; k < response->classes; k++) {
        measured |= response->class_values[k] != trunc(response->class_values[k]);
    }
    return measured && !design->selection.target->levels && !design->selection.target_is_categorical;
}

static tw_code check_many_classes(const tw_design *design, tw_model model, tw_error *error) {
    const char *name = design->selection.target->name;
    const int64_t classes = design->response.classes;
    const char *over = classes > MOST_CLASSES ? "over " : "";
    const int64_t shown = tw_min(classes, MOST_CLASSES);
    if (model != TW_LOGISTIC) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the target '%s' is text with more than two values (%s%" PRId64
                       "); a linear model needs numbers, and --model logistic takes classes",
                       tw_excerpt_of_name(name).text, over, shown);
    }
    if (looks_measured(design)) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the target '%s' has more than two values (%s%" PRId64
                       "), which look like measurements or counts and not like classes; use --model linear "
                       "or poisson, give --trials for counts of successes, or name it in --categorical",
                       tw_excerpt_of_name(name).text, over, shown);
    }
    if (classes > MOST_CLASSES ||
        (!design->selection.target_is_categorical && tw_is_identifier(classes, design->all_rows))) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the target '%s' has more than two values (%s%" PRId64 " in %" PRId64
                       " rows), too many to be classes; merge the rare ones, or use another model",
                       tw_excerpt_of_name(name).text, over, shown, design->all_rows);
    }
    if (design->selection.offset) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "an offset has no meaning for the %" PRId64
                       " classes of '%s', since each has a linear predictor of its own",
                       classes, tw_excerpt_of_name(name).text);
    }
    return TW_OK;
}

tw_code tw_describe_classes(tw_design *design, const tw_fit_options *options, int threads,
                            const tw_seen *range, tw_error *error) {
    tw_response *response = &design->response;
    if (range->low == range->high) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the target '%s' has the same value in every row that is used; it needs two classes",
                       tw_excerpt_of_name(design->selection.target->name).text);
    }
    response->family = options->model == TW_LOGISTIC ? TW_BERNOULLI : TW_GAUSSIAN;
    response->positive = range->high;
    if (!options->positive_class && tw_scan(design, threads, count_third_values, range).weight == 0) {
        response->classes = 2;
        return TW_OK;
    }
    response->class_values = tw_allocate(2 * (int64_t)(MOST_CLASSES + 1), sizeof(double));
    if (!response->class_values) {
        return tw_out_of_memory(error);
    }
    response->class_shares = response->class_values + MOST_CLASSES + 1;
    TW_TRY(list_classes(design, error));
    if (options->positive_class && response->classes <= MOST_CLASSES) {
        return choose_positive(design, options->positive_class, error);
    }
    response->family = TW_MULTINOMIAL;
    return check_many_classes(design, options->model, error);
}
