/* From the fitted point in standard units to estimates, their uncertainty, and measures of fit. */
#include "base/error.h"
#include "base/memory.h"
#include "base/twofold.h"
#include "fit/distributions.h"
#include "fit/fit.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The result has no entry for the intercept's place in a model without one. */
static tw_term *term_at(const tw_fitter *fit, const tw_fit_result *result, int64_t j) {
    return &result->terms[j - !fit->design.intercept];
}

static bool is_refined(const tw_fitter *fit) {
    return fit->status == TW_CONVERGED && tw_fit_has_exact_metric(fit);
}

static bool is_exact_fit(const tw_fitter *fit) {
    return fit->status == TW_CONVERGED && fit->objective.loss <= fit->verdict.rounding;
}

/* Whether an estimate is zero but for rounding. Its part in the fitted values is then like the residuals of
 * an exact fit, or beyond what sums in twice the precision resolve. A prior's tiny estimates are real. */
static bool is_only_rounding(const tw_fitter *fit, int64_t j, double estimate) {
    if (!is_refined(fit) || fit->objective.ridge > 0) {
        return false;
    }
    const tw_response *response = &fit->design.response;
    const double part = estimate * response->scale / fit->rows.frame.scale[j] * fit->metric.factor.norms[j];
    const double residual = is_exact_fit(fit) ? fmax(0, fit->objective.loss - fit->verdict.gap) : 0;
    return part * part <= 32 * residual + 1e-56 * response->sum_of_squares;
}

/* The check's own Newton step is too small to change the verdict, but it is free. It is kept apart from
 * theta, because the intercept can cancel most of their digits. */
static tw_twofold coefficient(const tw_fitter *fit, int64_t j) {
    const double scale = fit->rows.frame.scale[j] / fit->design.response.scale;
    return (tw_twofold){fit->point.x[j] * scale, is_refined(fit) ? -fit->step[j] * scale : 0};
}

static tw_code fill_terms(const tw_fitter *fit, tw_fit_result *result) {
    const tw_design *design = &fit->design;
    result->terms = tw_allocate_zeros(design->size, sizeof *result->terms);
    if (!result->terms) {
        return tw_out_of_memory(fit->rows.error);
    }
    result->term_count = design->size - !design->intercept;
    result->residual_df = design->rows;
    tw_twofold intercept = coefficient(fit, 0);
    tw_add_product(&intercept, tw_widened(design->response.centre), tw_widened(1));
    for (int64_t j = !design->intercept; j < design->size; j++) {
        tw_term *term = term_at(fit, result, j);
        *term = (tw_term){.name = tw_design_term_name(design, j),
                          .collinear = fit->collinear[j],
                          .separates = fit->status == TW_NO_MINIMUM && fit->separation.shares[j] > 0};
        term->estimate = term->std_error = term->statistic = term->p_value = term->lower = term->upper = NAN;
        if (!term->name) {
            return tw_out_of_memory(fit->rows.error);
        }
        if (!term->collinear) {
            const tw_twofold found = coefficient(fit, j);
            const tw_twofold kept = is_only_rounding(fit, j, tw_rounded(found)) ? tw_widened(0) : found;
            term->estimate = tw_rounded(kept) + 0.0; /* never -0 */
            tw_add_product(&intercept, kept, tw_widened(-fit->rows.frame.centre[j]));
            result->residual_df--;
        }
    }
    if (design->intercept) {
        result->terms[0].estimate =
            is_only_rounding(fit, 0, tw_rounded(intercept)) ? 0 : tw_rounded(intercept);
    }
    return TW_OK;
}

/* The residual sum of squares in standard units; 0 if it is only rounding. */
static double residual_squares(const tw_fitter *fit) {
    return is_exact_fit(fit) ? 0 : 2 * fit->objective.loss;
}

static void fill_linear_figures(const tw_fitter *fit, tw_fit_result *result) {
    const tw_response *response = &fit->design.response;
    const double rows = (double)fit->design.rows;
    const double degrees = (double)result->residual_df;
    const double squares = residual_squares(fit);
    const double unit = 1 / (response->scale * sqrt(response->weight_scale)); /* of a weighted residual */
    result->deviance = squares * unit * unit;
    result->null_deviance = response->sum_of_squares * unit * unit;
    result->objective = fit->point.value * (unit / fit->noise_sd) * (unit / fit->noise_sd);
    result->r_squared = response->sum_of_squares > 0 ? 1 - squares / response->sum_of_squares : NAN;
    if (fit->objective.ridge > 0) {
        result->noise_sd = fit->noise_sd;
        return;
    }
    if (degrees > 0) {
        result->noise_sd = sqrt(squares / degrees) * unit;
        result->adjusted_r_squared = 1 - (1 - result->r_squared) * (rows - fit->design.intercept) / degrees;
    }
    if (squares > 0) {
        result->log_likelihood =
            (response->sum_of_log_weights - rows * (log(2 * M_PI * squares / rows) + 2 * log(unit) + 1)) / 2;
    }
}

static void fill_logistic_figures(const tw_fitter *fit, tw_fit_result *result) {
    const double unit = 1 / fit->design.response.weight_scale;
    tw_point null = {.x = fit->point.gradient}; /* which is no longer needed */
    tw_objective_null_point(&fit->objective, &null);
    result->objective = fit->point.value * unit;
    result->deviance = 2 * fit->objective.loss * unit;
    result->null_deviance = 2 * null.value * unit;
    if (fit->objective.ridge == 0 && fit->status != TW_NO_MINIMUM) {
        result->log_likelihood = -result->deviance / 2;
    }
}

/* The diagonal of inverse(H), with the intercept's entry for stored columns in place of centred ones. */
static bool find_variances(const tw_fitter *fit, double *variances) {
    const tw_frame *frame = &fit->rows.frame;
    double *origin = fit->metric.work;
    for (int64_t j = 0; j < fit->design.size; j++) {
        origin[j] = j == 0 ? 1 : -frame->centre[j] * frame->scale[j];
    }
    tw_factor_whiten(&fit->metric.factor, origin);
    const bool done = tw_factor_inverse_diagonal(&fit->metric.factor, fit->rows.threads, variances);
    variances[0] = tw_dot(fit->design.size, origin, origin);
    return done;
}

static tw_code fill_inference(const tw_fitter *fit, tw_fit_result *result) {
    const bool linear = fit->rows.loss == TW_LOSS_SQUARED;
    const double degrees = linear ? (double)result->residual_df : INFINITY;
    const double dispersion = linear ? residual_squares(fit) / degrees : fit->design.response.weight_scale;
    const double critical = tw_student_critical(0.05, degrees);
    double *variances = fit->metric.noise; /* which is no longer needed */
    if (!find_variances(fit, variances)) {
        return tw_out_of_memory(fit->rows.error);
    }
    for (int64_t j = !fit->design.intercept; j < fit->design.size; j++) {
        tw_term *term = term_at(fit, result, j);
        if (!term->collinear) {
            term->std_error =
                sqrt(dispersion * variances[j]) * (fit->rows.frame.scale[j] / fit->design.response.scale);
            term->statistic = term->std_error > 0 ? term->estimate / term->std_error : NAN;
            term->p_value = tw_student_tails(term->statistic, degrees);
            term->lower = term->estimate - critical * term->std_error;
            term->upper = term->estimate + critical * term->std_error;
        }
    }
    return TW_OK;
}

static const char *why_no_std_errors(const tw_fitter *fit, const tw_fit_result *result) {
    if (fit->options->std_errors == TW_OFF) {
        return "they were switched off";
    }
    if (fit->objective.ridge > 0) {
        return "a prior biases the estimates, so the usual ones would mislead";
    }
    if (!fit->plan.std_errors) {
        return "they would take most of the run; ask for them with --std-errors";
    }
    if (!is_refined(fit)) {
        return "the fit did not finish";
    }
    const bool no_freedom = fit->rows.loss == TW_LOSS_SQUARED && result->residual_df <= 0;
    return no_freedom ? "there are as many terms as rows, so the noise cannot be estimated" : NULL;
}

static tw_code name_target(const tw_fitter *fit, tw_fit_result *result) {
    const tw_column *target = fit->design.selection.target;
    const tw_response *response = &fit->design.response;
    result->target = strdup(target->name);
    if (response->two_classes) {
        char number[32];
        snprintf(number, sizeof number, "%.15g", response->positive);
        result->positive_class =
            strdup(target->levels ? target->levels[(int64_t)response->positive] : number);
    }
    const bool named = result->target && (result->positive_class || !response->two_classes);
    return named ? TW_OK : tw_out_of_memory(fit->rows.error);
}

tw_code tw_fit_fill_result(tw_fitter *fit, tw_fit_result *result) {
    result->status = fit->status;
    result->rows_used = fit->design.rows;
    result->log_likelihood = result->r_squared = result->adjusted_r_squared = result->noise_sd = NAN;
    result->kernels = fit->rows.kernels->name;
    result->threads = fit->rows.threads;
    result->iterations = fit->iterations;
    result->passes = fit->rows.passes;
    const bool measured = isfinite(fit->verdict.gap) && fit->status != TW_NO_MINIMUM;
    result->gap = measured ? fit->verdict.gap / fit->point.value : NAN;
    if (measured && fit->point.value <= fit->verdict.rounding) {
        result->gap = 0;
    }
    TW_TRY(name_target(fit, result));
    TW_TRY(fill_terms(fit, result));
    if (fit->rows.loss == TW_LOSS_SQUARED) {
        fill_linear_figures(fit, result);
    } else {
        fill_logistic_figures(fit, result);
    }
    tw_fit_explain(fit, result);
    result->std_errors_note = why_no_std_errors(fit, result);
    return result->std_errors_note ? TW_OK : fill_inference(fit, result);
}

void tw_fit_release(tw_fit_result *result) {
    for (int64_t k = 0; k < result->class_count; k++) {
        free(result->classes[k]);
    }
    free(result->classes);
    free(result->covariance);
    free(result->path.steps);
    for (int64_t k = 0; k < result->term_count; k++) {
        free(result->terms[k].name);
    }
    free(result->terms);
    free(result->target);
    free(result->positive_class);
    *result = (tw_fit_result){0};
}
