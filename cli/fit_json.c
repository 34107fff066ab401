#include "fit_network.h"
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
        put_flag("no_lower", isinf(term->lower));
        put_flag("no_upper", isinf(term->upper));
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

static void put_classes(const tw_fit_result *result) {
    start_list("classes");
    for (int64_t i = 0; i < result->class_count; i++) {
        put_text(NULL, result->classes[i]);
    }
    end_list();
}

static void put_covariance(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    if (!answer->covariance || result->covariance == NULL) {
        put_null("covariance");
        return;
    }
    start_list("covariance");
    for (int64_t i = 0; i < result->term_count; i++) {
        start_list(NULL);
        for (int64_t j = 0; j < result->term_count; j++) {
            put_number(NULL, covariance_of(result, i, j));
        }
        end_list();
    }
    end_list();
}

static void put_path(const tw_path *path) {
    start_list("path");
    for (int64_t i = 0; i < path->count; i++) {
        const tw_path_step *step = &path->steps[i];
        start_object(NULL);
        put_number("scale", step->scale);
        put_count("nonzeros", step->nonzeros);
        put_number("deviance", step->deviance);
        put_number("score", step->score);
        put_number("std_error", step->std_error);
        put_flag("chosen", i == path->chosen);
        end_object();
    }
    end_list();
}

static void put_prior(const fit_answer *answer) {
    static const char *const kinds[] = {
        [TW_PRIOR_NORMAL] = "normal", [TW_PRIOR_LAPLACE] = "laplace", [TW_PRIOR_FORMULA] = "formula"};
    static const char *const choices[] = {
        [TW_SCALE_BY_CROSS_VALIDATION] = "cross-validation", [TW_SCALE_BY_EVIDENCE] = "evidence"};
    put_text("prior", kinds[answer->options->prior]);
    put_number("prior_scale", prior_scale_of(answer));
    put_text("scale_chosen_by", choices[answer->options->scale_choice]);
    put_path(&answer->result->path);
}

static const char *std_error_kind(const tw_fit_options *options) {
    if (options->prior != TW_PRIOR_NONE) {
        return "posterior";
    }
    if (options->inference.cluster != NULL) {
        return "clustered";
    }
    return options->inference.robust ? "robust" : "model";
}

static const char *interval_kind(const tw_fit_options *options) {
    if (options->prior != TW_PRIOR_NONE) {
        return "laplace-approximation";
    }
    return options->inference.profile ? "profile" : "wald";
}

static void put_uncertainty(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    put_text("std_errors_note", result->std_errors_note);
    put_text("std_error_kind", result->std_errors_note == NULL ? std_error_kind(answer->options) : NULL);
    put_text("interval_kind", has_intervals(answer) ? interval_kind(answer->options) : NULL);
    put_number("level", result->inference.level);
    put_number("t_df", result->inference.degrees);
    put_count("clusters", result->inference.clusters);
}

static void put_test(const fit_answer *answer) {
    const tw_test *test = &answer->result->inference.test;
    if (isnan(test->p_value)) {
        put_null("test");
        return;
    }
    start_object("test");
    put_text("kind", is_sandwich(answer->options) ? "wald" : "likelihood-ratio");
    put_text("distribution", isinf(test->residual_df) ? "chi-squared" : "F");
    put_number("statistic", test->statistic);
    put_count("df", (int64_t)test->df);
    put_number("residual_df", test->residual_df);
    put_number("p_value", test->p_value);
    end_object();
}

static void put_held_out(const tw_held_out *held_out) {
    if (isnan(held_out->deviance)) {
        put_null("held_out");
        return;
    }
    start_object("held_out");
    put_count("folds", held_out->folds);
    put_number("deviance", held_out->deviance);
    put_number("std_error", held_out->std_error);
    put_number("rmse", held_out->rmse);
    put_number("accuracy", held_out->accuracy);
    end_object();
}

static void put_quality(const tw_fit_result *result) {
    put_count("residual_df", result->residual_df);
    put_number("objective", result->objective);
    put_number("gap", result->gap);
    put_number("log_likelihood", result->log_likelihood);
    put_number("aic", result->inference.aic);
    put_number("bic", result->inference.bic);
    put_number("deviance", result->deviance);
    put_number("null_deviance", result->null_deviance);
    put_number("r_squared", result->r_squared);
    put_number("adjusted_r_squared", result->adjusted_r_squared);
    put_number("noise_sd", result->noise_sd);
}

static void put_run(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    put_text("solver", result->solver);
    put_text("kernels", result->kernels);
    put_count("threads", result->threads);
    put_number("gradient_norm", result->status == TW_TRAINED ? result->gradient_norm : NAN);
    put_count("iterations", result->iterations);
    put_count("passes", result->passes);
    put_number("seconds", answer->seconds);
    put_number("read_seconds", answer->read_seconds);
    put_number("fit_seconds", result->seconds);
}

void print_fit_json(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    const char *optimum = result->inference.global ? "global" : "local";
    start_answer();
    put_text("status", tw_status_name(result->status));
    put_text("reason", result->reason);
    put_text("optimum", result->status == TW_CONVERGED ? optimum : NULL);
    put_text("model", tw_model_name(answer->options->model));
    put_text("target", result->target);
    put_text("positive_class", result->positive_class);
    put_classes(result);
    put_count("rows_used", result->rows_used);
    put_count("rows_dropped", result->rows_dropped);
    put_quality(result);
    put_network(&result->network);
    put_prior(answer);
    put_uncertainty(answer);
    put_test(answer);
    put_held_out(&result->inference.held_out);
    put_text("inference_note", result->inference.note[0] != '\0' ? result->inference.note : NULL);
    put_run(answer);
    put_notes(answer->table);
    put_terms(result);
    put_last_point(result);
    put_covariance(answer);
    put_comparison(answer->compared);
    end_answer();
}
