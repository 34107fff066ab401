#include "network/task.h"

#include "base/error.h"
#include "base/text.h"
#include "base/threads.h"

#include <math.h>

enum {
    LEAST_ROWS_IN_CLASS = 5, /* on average */
    MOST_GRADES = 5,         /* more values than this have a tail to look at */
    MOST_CODES = 10,         /* more labels than this are numbered in order */
};

static const double THIN_TAIL = 0.05; /* the greatest value's share of the rows, over the commonest one's */

/* Of a target of whole numbers that a logistic model would take: why they are no classes, or NULL. Labels are
 * about as common as each other, or uneven in no order. Counts and scores thin out towards the top. */
static const char *doubt_in_classes(const tw_design *design) {
    const tw_response *response = &design->response;
    if (response->classes == 2) {
        return NULL;
    }
    if (design->all_rows < LEAST_ROWS_IN_CLASS * response->classes) {
        return "the target has too few rows for each value to be classes";
    }
    if (response->classes > MOST_CODES && response->class_values[0] != 0 && response->class_values[0] != 1) {
        return "the target has many values, which are not numbered from 0 or 1 as labels are";
    }
    double commonest = 0;
    for (int64_t k = 0; k < response->classes; k++) {
        commonest = fmax(commonest, response->class_shares[k]);
    }
    const bool thins_out = response->class_shares[response->classes - 1] < THIN_TAIL * commonest;
    return response->classes > MOST_GRADES && thins_out ? "the target's values thin out as counts do" : NULL;
}

static tw_code design_as(tw_model model, const tw_table *table, const tw_fit_options *options,
                         tw_design *design, tw_error *error) {
    const char *const target[] = {options->target, NULL};
    tw_fit_options plain = *options;
    plain.model = model;
    plain.categorical = options->network.task == TW_TASK_CLASSIFICATION ? target : options->categorical;
    return tw_design_create(table, &plain, tw_thread_count(options->threads), design, error);
}

/* The logistic model is tried first, since it knows what may pass for classes. */
static tw_code choose_task(const tw_table *table, const tw_fit_options *options, tw_design *design,
                           const char **note, tw_error *error) {
    const tw_code code = design_as(TW_LOGISTIC, table, options, design, error);
    const tw_column *target = design->selection.target;
    const bool is_category = target && (target->levels || design->selection.target_is_categorical);
    if (is_category && options->network.task == TW_TASK_REGRESSION) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "--task regression needs numbers, but the target '%s' is a category",
                       tw_excerpt_of_name(target->name).text);
    }
    if (is_category || options->positive_class || code == TW_ERROR_MEMORY ||
        (code != TW_OK && !tw_team_all_fail(table->team))) {
        return code;
    }
    if (options->network.task == TW_TASK_AUTO) {
        *note =
            code == TW_OK ? doubt_in_classes(design) : "the target has fractions, or many different values";
        if (!*note) {
            *note = design->response.classes == 2 ? "the target has two values"
                                                  : "the target is a few whole numbers";
            return TW_OK;
        }
    }
    tw_design_free(design);
    return design_as(TW_LINEAR, table, options, design, error);
}

tw_code tw_network_design(const tw_table *table, const tw_fit_options *options, tw_design *design,
                          tw_network_result *result, tw_error *error) {
    TW_TRY(choose_task(table, options, design, &result->task_note, error));
    result->classifies = design->response.classes > 0;
    return design->size > 1 ? TW_OK : TW_FAIL(error, TW_ERROR_INPUT, "a network needs at least one feature");
}
