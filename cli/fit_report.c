#include "facts.h"
#include "fit_network.h"
#include "text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_softmax(const fit_answer *answer) {
    return answer->options->model == TW_LOGISTIC && answer->result->class_count > 2;
}

static void print_title(const fit_answer *answer) {
    static const char *const openings[] = {
        [TW_LINEAR] = "Linear regression of",   [TW_LOGISTIC] = "Logistic regression of",
        [TW_POISSON] = "Poisson regression of", [TW_CURVE] = "Least squares on",
        [TW_LIKELIHOOD] = "The log-likelihood", [TW_MLP] = "Neural network for"};
    const tw_fit_options *options = answer->options;
    const tw_fit_result *result = answer->result;
    char *subject = printable_copy(is_formula(options) ? options->curve.formula : result->target);
    printf("%s %s", is_softmax(answer) ? "Softmax regression of" : openings[options->model], subject);
    free(subject);
    if (options->prior == TW_PRIOR_NORMAL) {
        printf(", with a normal prior of SD %g", prior_scale_of(answer));
    } else if (options->prior == TW_PRIOR_LAPLACE) {
        printf(", with a Laplace prior of scale %g", prior_scale_of(answer));
    }
    printf("\n\n");
}

/* Prints a fact, unless its text is NULL. */
static void print_setting(const char *label, const char *text) {
    if (text != NULL) {
        print_fact(label, "%s", text);
    }
}

static void print_data(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    const char *weights = answer->options->weights;
    if (result->positive_class != NULL) {
        print_fact("Class 1", "%s = %s", result->target, result->positive_class);
    }
    if (is_softmax(answer)) {
        print_fact("Classes", "%s, each compared with %s = %s", grouped(result->class_count).text,
                   result->target, result->classes[0]);
    }
    if (result->rows_dropped == 0) {
        print_fact("Rows", "%s used, none dropped", grouped(result->rows_used).text);
    } else {
        print_fact("Rows", "%s used, %s dropped for a missing cell%s", grouped(result->rows_used).text,
                   grouped(result->rows_dropped).text, weights != NULL ? " or a weight of zero" : "");
    }
    print_setting("Weights", weights);
    print_setting("Trials", answer->options->trials);
    print_setting("Offset", answer->options->offset);
    print_setting("Log prior", answer->options->log_prior);
}

static void print_chosen_scale(const fit_answer *answer) {
    const tw_path *path = &answer->result->path;
    if (path->count == 0 || path->chosen < 0 || !tw_status_is_success(answer->result->status)) {
        return;
    }
    bool by_evidence = answer->options->scale_choice == TW_SCALE_BY_EVIDENCE;
    print_fact("Prior's scale", "chosen by %s among %s from %s to %s; --json has the path",
               by_evidence ? "the evidence" : "cross-validation", grouped(path->count).text,
               significant(path->steps[0].scale, 3).text,
               significant(path->steps[path->count - 1].scale, 3).text);
}

static void print_linear_quality(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    if (answer->options->prior != TW_PRIOR_NONE) {
        print_fact("Noise SD", "%s (%s)", significant(result->noise_sd, DIGITS).text,
                   answer->options->noise_sd > 0 ? "given" : "estimated");
    } else if (!isnan(result->noise_sd)) {
        print_fact("Residual SD", "%s on %s degree%s of freedom", significant(result->noise_sd, DIGITS).text,
                   grouped(result->residual_df).text, plural(result->residual_df));
    }
    if (isnan(result->r_squared)) {
        return;
    }
    const char *remark = answer->options->no_intercept ? " (about zero, as there is no intercept)" : "";
    if (isnan(result->adjusted_r_squared)) {
        print_fact("R-squared", "%.6f%s", result->r_squared, remark);
    } else {
        print_fact("R-squared", "%.6f, adjusted %.6f%s", result->r_squared, result->adjusted_r_squared,
                   remark);
    }
}

static void print_quality(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    if (is_least_squares(answer->options)) {
        print_linear_quality(answer);
    } else if (!isnan(result->null_deviance) && answer->options->prior != TW_PRIOR_NONE) {
        print_fact("Deviance", "%.3f; null deviance %.3f", result->deviance, result->null_deviance);
    } else if (!isnan(result->null_deviance)) {
        print_fact("Deviance", "%.3f on %s degree%s of freedom; null deviance %.3f", result->deviance,
                   grouped(result->residual_df).text, plural(result->residual_df), result->null_deviance);
    }
    if (!isnan(result->inference.aic)) {
        print_fact("Log-likelihood", "%.3f; AIC %.3f, BIC %.3f", result->log_likelihood,
                   result->inference.aic, result->inference.bic);
    } else if (!isnan(result->log_likelihood)) {
        print_fact("Log-likelihood", "%.3f", result->log_likelihood);
    }
}

/* Silent for the model's own standard errors, and the usual intervals from them. */
static void print_uncertainty(const fit_answer *answer) {
    const tw_fit_options *options = answer->options;
    const tw_fit_result *result = answer->result;
    if (result->std_errors_note != NULL) {
        print_fact("No std. errors", "%s", result->std_errors_note);
    } else if (options->prior != TW_PRIOR_NONE) {
        print_fact("Std. errors", "posterior SDs, with credible intervals, by the Laplace approximation%s",
                   options->scale_choice != TW_SCALE_GIVEN ? " at the chosen scale" : "");
    } else if (options->inference.cluster != NULL) {
        print_fact("Std. errors", "clustered by %s, in %s clusters", options->inference.cluster,
                   grouped(result->inference.clusters).text);
    } else if (options->inference.robust) {
        bool has_counts = options->weights != NULL && !is_least_squares(options);
        print_fact("Std. errors", "robust (%s)%s", is_least_squares(options) ? "HC1" : "HC0",
                   has_counts ? ", with each row as one unit, whatever its weight" : "");
    }
    if (options->inference.profile && has_intervals(answer)) {
        print_fact("Intervals", "from the profile likelihood");
    }
}

static void print_test(const fit_answer *answer) {
    const tw_test *test = &answer->result->inference.test;
    const char *label = is_sandwich(answer->options) ? "Wald test" : "Likelihood ratio";
    if (isnan(test->p_value)) {
        return;
    }
    if (isinf(test->residual_df)) {
        print_fact(label, "chi-squared %s on %.0f degree%s of freedom, p-value %s",
                   significant(test->statistic, DIGITS).text, test->df, plural((int64_t)test->df),
                   p_value_text(test->p_value).text);
    } else {
        print_fact(label, "F %s on %.0f and %.0f degrees of freedom, p-value %s",
                   significant(test->statistic, DIGITS).text, test->df, test->residual_df,
                   p_value_text(test->p_value).text);
    }
}

static void print_held_out(const fit_answer *answer) {
    const tw_held_out *held_out = &answer->result->inference.held_out;
    if (isnan(held_out->deviance)) {
        return;
    }
    char plain[64] = "";
    if (!isnan(held_out->accuracy)) {
        snprintf(plain, sizeof plain, "accuracy %.2f%%, ", 100 * held_out->accuracy);
    } else if (!isnan(held_out->rmse)) {
        snprintf(plain, sizeof plain, "RMSE %s, ", significant(held_out->rmse, DIGITS).text);
    }
    print_fact("Held out", "%s%s %s a row (std. error %s), in %s folds%s", plain,
               is_least_squares(answer->options) ? "squared error" : "deviance",
               significant(held_out->deviance, DIGITS).text, significant(held_out->std_error, 3).text,
               grouped(held_out->folds).text,
               answer->options->scale_choice != TW_SCALE_GIVEN ? " that each chose their own scale" : "");
}

static void print_run(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    print_fact("Solved by", "%s: %s iteration%s, %s pass%s over the rows", result->solver,
               grouped(result->iterations).text, plural(result->iterations), grouped(result->passes).text,
               result->passes == 1 ? "" : "es");
    print_fact("Time", "%s s reading, %s s fitting (%s, %d thread%s)",
               significant(answer->read_seconds, 2).text, significant(result->seconds, 2).text,
               result->kernels, result->threads, plural(result->threads));
    if (result->status == TW_CONVERGED && !result->inference.global) {
        print_fact("Optimum", "local: a better one is not ruled out");
    }
    print_status(result->status, result->reason);
}

void print_fit_report(const fit_answer *answer) {
    const tw_fit_result *result = answer->result;
    print_title(answer);
    if (result->status == TW_NO_MINIMUM) {
        printf("There are no estimates: the fit keeps improving without reaching a best point.\n\n");
        print_data(answer);
    } else if (answer->options->model == TW_MLP) {
        print_data(answer);
        print_network(answer);
    } else {
        print_terms(answer);
        print_data(answer);
        print_chosen_scale(answer);
        print_quality(answer);
        print_uncertainty(answer);
        print_test(answer);
        print_held_out(answer);
    }
    print_marked_terms(answer);
    if (result->inference.note[0] != '\0') {
        print_fact("Missing", "%s", result->inference.note);
    }
    for (int64_t i = 0; tw_table_note(answer->table, i) != NULL; i++) {
        print_fact("Note", "%s", tw_table_note(answer->table, i));
    }
    print_run(answer);
    if (answer->covariance && result->covariance != NULL) {
        print_covariance(answer);
    }
}
