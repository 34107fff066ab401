#include "fit_answer.h"
#include "json.h"

#include <math.h>

/* Without a minimum there are no estimates, only the point where the search stopped. */
static bool has_estimates(const tw_fit_result *result) {
    return result->status != TW_NO_MINIMUM;
}

static json_t *terms_json(const tw_fit_result *result) {
    json_t *terms = json_array();
    for (int64_t i = 0; i < result->term_count; i++) {
        const tw_term *term = &result->terms[i];
        const json_member members[] = {
            {"name", text_or_null(term->name)},
            {"estimate", number_or_null(has_estimates(result) ? term->estimate : NAN)},
            {"std_error", number_or_null(term->std_error)},
            {"statistic", number_or_null(term->statistic)},
            {"p_value", number_or_null(term->p_value)},
            {"lower", number_or_null(term->lower)},
            {"upper", number_or_null(term->upper)},
            {"collinear", json_boolean(term->collinear)},
            {"separates", json_boolean(term->separates)},
            {0},
        };
        append_json(terms, object_of(members));
    }
    return terms;
}

static json_t *last_point_json(const tw_fit_result *result) {
    if (has_estimates(result)) {
        return json_null();
    }
    json_t *point = json_array();
    for (int64_t i = 0; i < result->term_count; i++) {
        append_json(point, number_or_null(result->terms[i].estimate));
    }
    return point;
}

static json_t *notes_json(const tw_table *table) {
    json_t *notes = json_array();
    for (int64_t i = 0; tw_table_note(table, i) != NULL; i++) {
        append_json(notes, text_or_null(tw_table_note(table, i)));
    }
    return notes;
}

void print_fit_json(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    const json_member members[] = {
        {"status", json_string(tw_status_name(result->status))},
        {"reason", text_or_null(result->reason)},
        {"model", json_string(MODEL_NAMES[answer->options->model])},
        {"target", text_or_null(result->target)},
        {"positive_class", text_or_null(result->positive_class)},
        {"rows_used", json_integer(result->rows_used)},
        {"rows_dropped", json_integer(result->rows_dropped)},
        {"residual_df", json_integer(result->residual_df)},
        {"objective", number_or_null(result->objective)},
        {"gap", number_or_null(result->gap)},
        {"log_likelihood", number_or_null(result->log_likelihood)},
        {"deviance", number_or_null(result->deviance)},
        {"null_deviance", number_or_null(result->null_deviance)},
        {"r_squared", number_or_null(result->r_squared)},
        {"adjusted_r_squared", number_or_null(result->adjusted_r_squared)},
        {"noise_sd", number_or_null(result->noise_sd)},
        {"solver", text_or_null(result->solver)},
        {"kernels", text_or_null(result->kernels)},
        {"threads", json_integer(result->threads)},
        {"iterations", json_integer(result->iterations)},
        {"passes", json_integer(result->passes)},
        {"seconds", number_or_null(answer->seconds)},
        {"read_seconds", number_or_null(answer->read_seconds)},
        {"fit_seconds", number_or_null(result->seconds)},
        {"notes", notes_json(answer->table)},
        {"std_errors_note", text_or_null(result->std_errors_note)},
        {"terms", terms_json(result)},
        {"last_point", last_point_json(result)},
        {0},
    };
    print_json(object_of(members));
}
