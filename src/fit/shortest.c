/* The shortest of a model's many solutions, where some terms are collinear: the fit's own solution, and
 * its covariance, lose their parts along the directions that change no fitted value. */
#include "base/error.h"
#include "base/memory.h"
#include "fit/distributions.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>

/* A smaller part in a dependency is rounding, which a column's unit could magnify. */
static const double LEAST_PART = 1e-11;

/* The columns of `directions` are in the places of one class's terms in the result, and are orthonormal but
 * for the intercept, which is no part of a length. */
static void project(const tw_fitter *fit, tw_matrix directions, double *vector) {
    const int64_t first = fit->design.intercept;
    for (int64_t k = 0; k < directions.columns; k++) {
        const double *direction = tw_cell(directions, 0, k);
        const double along = tw_dot(directions.rows - first, direction + first, vector + first);
        tw_add_multiple(directions.rows, -along, direction, vector);
    }
}

static void project_classes(const tw_fitter *fit, tw_matrix directions, double *vector) {
    for (int64_t k = 0; k < fit->rows.outputs; k++) {
        project(fit, directions, vector + k * directions.rows);
    }
}

/* How the raw coefficients can move, with that of a collinear term, and change nothing. */
static void find_direction(const tw_fitter *fit, int64_t collinear, double *direction) {
    const tw_frame *frame = &fit->rows.frame;
    const double *norms = fit->metric.factor.norms;
    double *theta = fit->metric.work;
    tw_factor_dependency(&fit->metric.factor, collinear, theta);
    for (int64_t j = 1; j < fit->design.size; j++) {
        const bool counts = j == collinear || fabs(theta[j]) * norms[j] > LEAST_PART * norms[collinear];
        theta[j] = counts ? theta[j] * frame->scale[j] : 0;
        theta[0] -= theta[j] * frame->centre[j];
    }
    tw_copy(fit->design.size - !fit->design.intercept, theta + !fit->design.intercept, direction);
}

static void find_directions(const tw_fitter *fit, tw_matrix directions) {
    const int64_t first = fit->design.intercept;
    tw_matrix found = directions;
    found.columns = 0;
    for (int64_t j = 1; j < fit->design.size; j++) {
        if (fit->collinear[j]) {
            double *direction = tw_cell(directions, 0, found.columns);
            find_direction(fit, j, direction);
            project(fit, found, direction);
            project(fit, found, direction); /* twice is enough (Kahan and Parlett) */
            tw_scale(found.rows, 1 / tw_norm(found.rows - first, direction + first), direction);
            found.columns++;
        }
    }
}

/* C becomes P C' for the projection P, with 0 for the terms that had no estimate. */
static void project_transposed(const tw_fitter *fit, tw_matrix directions, tw_matrix covariance) {
    for (int64_t j = 0; j < covariance.columns; j++) {
        for (int64_t i = j; i < covariance.rows; i++) {
            const double below = *tw_cell(covariance, i, j), above = *tw_cell(covariance, j, i);
            *tw_cell(covariance, i, j) = isnan(above) ? 0 : above;
            *tw_cell(covariance, j, i) = isnan(below) ? 0 : below;
        }
        project_classes(fit, directions, tw_cell(covariance, 0, j));
    }
}

static void shorten(const tw_fitter *fit, tw_matrix directions, tw_fit_result *result) {
    const int64_t size = result->term_count;
    find_directions(fit, directions);
    double *estimates = fit->metric.work;
    for (int64_t k = 0; k < size; k++) {
        estimates[k] = result->terms[k].collinear ? 0 : result->terms[k].estimate;
    }
    project_classes(fit, directions, estimates);
    for (int64_t k = 0; k < size; k++) {
        result->terms[k].estimate = estimates[k];
    }
    if (!result->covariance) {
        return;
    }
    const tw_matrix covariance = {result->covariance, size, size, size};
    project_transposed(fit, directions, covariance);
    project_transposed(fit, directions, covariance);
    const double degrees = tw_fit_is_quadratic(fit) ? (double)result->residual_df : INFINITY;
    const double critical = tw_student_critical(0.05, degrees);
    for (int64_t k = 0; k < size; k++) {
        tw_fit_fill_term(&result->terms[k], sqrt(fmax(0, *tw_cell(covariance, k, k))), degrees, critical,
                         true);
    }
}

tw_code tw_fit_shorten(const tw_fitter *fit, tw_fit_result *result) {
    const int64_t size = result->term_count / fit->rows.outputs;
    int64_t count = 0;
    for (int64_t k = 0; k < size; k++) {
        count += result->terms[k].collinear;
    }
    if (count == 0 || fit->status != TW_CONVERGED || fit->plan.matrix_free) {
        return TW_OK;
    }
    const tw_matrix directions = {tw_allocate(size * count, sizeof(double)), size, count, size};
    if (!directions.cells) {
        return tw_out_of_memory(fit->rows.error);
    }
    shorten(fit, directions, result);
    free(directions.cells);
    return TW_OK;
}
