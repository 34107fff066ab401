#include "fit_answer.h"
#include "json.h"

#include <math.h>

/* Without a minimum there are no estimates, only the point where the search stopped. */
static bool has_estimates(const tw_fit_result *result) {
    return result->status != TW_NO_MINIMUM;
}

static void put_terms(const tw_fit_result *result) {
    start_list("terms");
    for (int64_t i = 0; i < result->term_count; i++) {
        const tw_term *term = &result->terms[i];
        start_object(NULL);
        put_text("name", term->name);
        put_number("estimate", has_estimates(result) ? term->estimate : NAN);
        put_number("std_error", term->std_error);
        put_number("statistic", term->statistic);
        put_number("p_value", term->p_value);
        put_number("lower", term->lower);
        put_number("upper", term->upper);
        put_flag("collinear", term->collinear);
        put_flag("separates", term->separates);
        end_object();
    }
    end_list();
}

static void put_last_point(const tw_fit_result *result) {
    if (has_estimates(result)) {
        put_null("last_point");
        return;
    }
    start_list("last_point");
    for (int64_t i = 0; i < result->term_count; i++) {
        put_number(NULL, result->terms[i].estimate);
    }
    end_list();
}

static void put_notes(const tw_table *table) {
    start_list("notes");
    for (int64_t i = 0; tw_table_note(table, i) != NULL; i++) {
        put_text(NULL, tw_table_note(table, i));
    }
    end_list();
}

void print_fit_json(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    start_answer();
    put_text("status", tw_status_name(result->status));
    put_text("reason", result->reason);
    put_text("model", MODEL_NAMES[answer->options->model]);
    put_text("target", result->target);
    put_text("positive_class", result->positive_class);
    put_count("rows_used", result->rows_used);
    put_count("rows_dropped", result->rows_dropped);
    put_count("residual_df", result->residual_df);
    put_number("objective", result->objective);
    put_number("gap", result->gap);
    put_number("log_likelihood", result->log_likelihood);
    put_number("deviance", result->deviance);
    put_number("null_deviance", result->null_deviance);
    put_number("r_squared", result->r_squared);
    put_number("adjusted_r_squared", result->adjusted_r_squared);
    put_number("noise_sd", result->noise_sd);
    put_text("solver", result->solver);
    put_text("kernels", result->kernels);
    put_count("threads", result->threads);
    put_count("iterations", result->iterations);
    put_count("passes", result->passes);
    put_number("seconds", answer->seconds);
    put_number("read_seconds", answer->read_seconds);
    put_number("fit_seconds", result->seconds);
    put_notes(answer->table);
    put_text("std_errors_note", result->std_errors_note);
    put_number("prior_scale", result->prior_scale);
    put_terms(result);
    put_last_point(result);
    end_answer();
}
