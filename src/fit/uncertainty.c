/* The covariance of the estimates, from the factor of the exact Hessian, and the figures that follow from it.
 * Under a prior that is the Laplace approximation to the posterior. */
#include "base/error.h"
#include "base/memory.h"
#include "fit/distributions.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>

static const char *why_no_std_errors(const tw_fitter *fit, const tw_fit_result *result) {
    if (fit->options->std_errors == TW_OFF) {
        return "they were switched off";
    }
    if (fit->plan.matrix_free) {
        return "they need a matrix of terms by terms, which this fit did without; ask for them with "
               "--std-errors";
    }
    if (!fit->plan.std_errors) {
        return "they would take most of the run; ask for them with --std-errors";
    }
    if (!tw_fit_is_refined(fit)) {
        return "the fit did not finish";
    }
    const bool no_freedom = tw_fit_is_quadratic(fit) && fit->objective.ridge == 0 && result->residual_df <= 0;
    return no_freedom ? "there are as many terms as rows, so the noise cannot be estimated" : NULL;
}

/* What inverse(H) is multiplied by, in standard units. */
static double dispersion(const tw_fitter *fit, const tw_fit_result *result) {
    const tw_response *response = &fit->design.response;
    if (!tw_fit_is_quadratic(fit)) {
        return response->weight_scale;
    }
    const double noise = fit->noise_sd * response->scale;
    return fit->objective.ridge > 0 ? noise * noise * response->weight_scale
                                    : tw_fit_residual_squares(fit) / (double)result->residual_df;
}

/* The stored columns' intercept is theta . origin, where origin is the standardised row of zeros. Its
 * variance is taken as a sum of squares, since the terms of the plain product can cancel. */
static void move_intercept(const tw_fitter *fit, int64_t place, tw_matrix inverse) {
    const tw_frame *frame = &fit->rows.frame;
    const int64_t size = fit->design.size;
    double *origin = fit->metric.work;
    tw_zero(inverse.rows, origin);
    for (int64_t j = 0; j < size; j++) {
        origin[place + j] = j == 0 ? 1 : -frame->centre[j] * frame->scale[j];
    }
    double *column = tw_cell(inverse, 0, place);
    tw_copy(inverse.rows, origin, column);
    tw_factor_whiten(&fit->metric.factor, column);
    const double variance = tw_dot(inverse.rows, column, column);
    tw_blas_solve(fit->metric.factor.r, false, column);
    for (int64_t other = 0; other < inverse.rows; other += size) {
        column[other] = other == place ? variance : tw_dot(size, origin + place, column + other);
    }
    for (int64_t j = 0; j < inverse.rows; j++) {
        *tw_cell(inverse, place, j) = column[j];
    }
}

void tw_fit_fill_term(tw_term *term, double std_error, double degrees, double critical, bool tested) {
    term->std_error = std_error;
    term->lower = term->estimate - critical * std_error;
    term->upper = term->estimate + critical * std_error;
    if (tested && std_error > 0) {
        term->statistic = term->estimate / std_error;
        term->p_value = tw_student_tails(term->statistic, degrees);
    }
}

/* Turns `inverse` into the result's covariance in place, without the places of intercepts that are absent. */
static void convert(const tw_fitter *fit, tw_matrix inverse, tw_fit_result *result) {
    const bool prior = fit->objective.ridge > 0;
    const double degrees = tw_fit_is_quadratic(fit) && !prior ? (double)result->residual_df : INFINITY;
    const double critical = tw_student_critical(0.05, degrees);
    const double factor = dispersion(fit, result);
    double *units = fit->metric.work; /* of each term */
    for (int64_t k = 0; k < result->term_count; k++) {
        const int64_t j = tw_fit_place_of(fit, k);
        units[k] = fit->collinear[j] ? NAN : tw_fit_unit(fit, j);
        if (!fit->collinear[j]) {
            tw_fit_fill_term(&result->terms[k], sqrt(factor * *tw_cell(inverse, j, j)) * units[k], degrees,
                             critical, !prior);
        }
    }
    const int64_t size = fit->design.size;
    double *to = inverse.cells;
    for (int64_t k = 0; k < result->term_count; k++) {
        const double *column = tw_cell(inverse, 0, tw_fit_place_of(fit, k));
        const double *unit = units;
        for (int64_t place = 0; place < inverse.rows; place += size) {
            for (int64_t j = !fit->design.intercept; j < size; j++) {
                *to++ = factor * column[place + j] * (units[k] * *unit++);
            }
        }
    }
}

tw_code tw_fit_fill_uncertainty(const tw_fitter *fit, tw_fit_result *result) {
    result->std_errors_note = why_no_std_errors(fit, result);
    if (result->std_errors_note) {
        return TW_OK;
    }
    const int64_t size = fit->objective.size;
    const tw_matrix inverse = {tw_allocate(size * size, sizeof(double)), size, size, size};
    if (!inverse.cells) {
        return tw_out_of_memory(fit->rows.error);
    }
    result->covariance = inverse.cells;
    result->posterior = fit->objective.ridge > 0;
    tw_factor_inverse(&fit->metric.factor, fit->rows.threads, inverse);
    for (int64_t place = 0; fit->design.intercept && place < size; place += fit->design.size) {
        move_intercept(fit, place, inverse);
    }
    convert(fit, inverse, result);
    return TW_OK;
}
