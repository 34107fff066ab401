/* From the fitted point in standard units to estimates, their uncertainty, and measures of fit. */
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/twofold.h"
#include "fit/fit.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_exact_fit(const tw_fitter *fit) {
    return fit->status == TW_CONVERGED && fit->objective.loss <= fit->verdict.rounding;
}

/* Whether an estimate is zero but for rounding. Its part in the fitted values is then like the residuals of
 * an exact fit, or beyond what sums in twice the precision resolve. A prior's tiny estimates are real. */
static bool is_only_rounding(const tw_fitter *fit, int64_t j, double estimate) {
    if (!tw_fit_is_refined(fit) || fit->objective.ridge > 0) {
        return false;
    }
    const tw_response *response = &fit->design.response;
    const double part = estimate / tw_fit_unit(fit, j) * fit->metric.factor.norms[j];
    const double residual = is_exact_fit(fit) ? fmax(0, fit->objective.loss - fit->verdict.gap) : 0;
    return part * part <= 32 * residual + 1e-56 * response->sum_of_squares;
}

/* The check's own Newton step is too small to change the verdict, but it is free. It is kept apart from
 * theta, because the intercept can cancel most of their digits. */
static tw_twofold coefficient(const tw_fitter *fit, int64_t j) {
    const double scale = tw_fit_unit(fit, j);
    return (tw_twofold){fit->point.x[j] * scale, tw_fit_is_refined(fit) ? -fit->step[j] * scale : 0};
}

static char *name_term(const tw_fitter *fit, const tw_fit_result *result, int64_t j) {
    char *name = tw_design_term_name(&fit->design, j % fit->design.size);
    if (!name || !result->classes) {
        return name;
    }
    char *in_class = tw_format("%s:%s", result->classes[1 + j / fit->design.size], name);
    free(name);
    return in_class;
}

/* The estimates of the class whose block of theta begins at `place`. */
static void fill_estimates(const tw_fitter *fit, int64_t place, tw_term *terms) {
    const tw_design *design = &fit->design;
    tw_twofold intercept = coefficient(fit, place);
    tw_add_product(&intercept, tw_widened(design->response.centre), tw_widened(1));
    for (int64_t j = 1; j < design->size; j++) {
        if (!fit->collinear[j]) {
            const tw_twofold found = coefficient(fit, place + j);
            const tw_twofold kept =
                is_only_rounding(fit, place + j, tw_rounded(found)) ? tw_widened(0) : found;
            terms[j - !design->intercept].estimate = tw_rounded(kept) + 0.0; /* never -0 */
            tw_add_product(&intercept, kept, tw_widened(-fit->rows.frame.centre[j]));
        }
    }
    if (design->intercept) {
        terms[0].estimate = is_only_rounding(fit, place, tw_rounded(intercept)) ? 0 : tw_rounded(intercept);
    }
}

static tw_code fill_terms(const tw_fitter *fit, tw_fit_result *result) {
    const tw_design *design = &fit->design;
    const int64_t in_class = design->size - !design->intercept;
    result->terms = tw_allocate_zeros(fit->objective.size, sizeof *result->terms);
    if (!result->terms) {
        return tw_out_of_memory(fit->rows.error);
    }
    result->term_count = fit->rows.outputs * in_class;
    result->residual_df = design->all_rows;
    for (int64_t k = 0; k < result->term_count; k++) {
        const int64_t j = tw_fit_place_of(fit, k);
        tw_term *term = &result->terms[k];
        *term = (tw_term){.name = name_term(fit, result, j),
                          .collinear = fit->collinear[j],
                          .separates =
                              fit->status == TW_NO_MINIMUM && fit->separation.shares[j % design->size] > 0};
        term->estimate = term->std_error = term->statistic = term->p_value = term->lower = term->upper = NAN;
        if (!term->name) {
            return tw_out_of_memory(fit->rows.error);
        }
        result->residual_df -= !term->collinear;
    }
    for (int64_t k = 0; k < fit->rows.outputs; k++) {
        fill_estimates(fit, k * design->size, result->terms + k * in_class);
    }
    return TW_OK;
}

double tw_fit_residual_squares(const tw_fitter *fit) {
    return is_exact_fit(fit) ? 0 : 2 * fit->objective.loss;
}

static void fill_linear_figures(const tw_fitter *fit, tw_fit_result *result) {
    const tw_response *response = &fit->design.response;
    const double rows = (double)fit->design.all_rows;
    const double degrees = (double)result->residual_df;
    const double squares = tw_fit_residual_squares(fit);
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

static void fill_likelihood_figures(const tw_fitter *fit, tw_fit_result *result) {
    const tw_response *response = &fit->design.response;
    const double unit = 1 / response->weight_scale;
    result->objective = fit->point.value * unit;
    result->deviance = 2 * fit->objective.loss * unit;
    result->null_deviance = 2 * fit->objective.null_loss * unit;
    if (fit->objective.ridge == 0 && fit->status != TW_NO_MINIMUM) {
        result->log_likelihood = -(fit->objective.loss + response->saturated) * unit;
    }
}

tw_code tw_fit_name_target(const tw_design *design, tw_fit_result *result, tw_error *error) {
    const tw_response *response = &design->response;
    result->target = strdup(design->selection.target->name);
    bool named = result->target != NULL;
    if (response->classes == 2) {
        result->positive_class = tw_column_spell(design->selection.target, response->positive);
        named &= result->positive_class != NULL;
    } else if (response->classes > 2) {
        result->classes = tw_allocate(response->classes, sizeof *result->classes);
        named &= result->classes != NULL;
        for (int64_t k = 0; named && k < response->classes; k++) {
            result->classes[result->class_count++] =
                tw_column_spell(design->selection.target, response->class_values[k]);
            named = result->classes[k] != NULL;
        }
    }
    return named ? TW_OK : tw_out_of_memory(error);
}

tw_code tw_fit_fill_result(tw_fitter *fit, tw_fit_result *result) {
    result->status = fit->status;
    result->rows_used = fit->design.all_rows;
    result->log_likelihood = result->r_squared = result->adjusted_r_squared = result->noise_sd = NAN;
    result->prior_scale = fit->options->prior_scale;
    result->kernels = fit->rows.kernels->name;
    result->threads = fit->rows.threads;
    result->iterations = fit->iterations;
    result->passes = fit->rows.passes;
    const bool measured = isfinite(fit->verdict.gap) && fit->status != TW_NO_MINIMUM;
    result->gap = measured ? fit->verdict.gap / fit->point.value : NAN;
    if (measured && fit->point.value <= fit->verdict.rounding) {
        result->gap = 0;
    }
    TW_TRY(tw_fit_name_target(&fit->design, result, fit->rows.error));
    TW_TRY(fill_terms(fit, result));
    if (fit->rows.loss == TW_LOSS_SQUARED) {
        fill_linear_figures(fit, result);
    } else {
        fill_likelihood_figures(fit, result);
    }
    tw_fit_explain(fit, result);
    return tw_fit_fill_uncertainty(fit, result);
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
