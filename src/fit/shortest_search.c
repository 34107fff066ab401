/* The shortest solution of a linear model that has too many terms for a matrix of them, by conjugate
 * gradients on the raw coefficients. From zero, every step is a combination of the centred rows, and the
 * shortest solution is the only one of that kind. Scaling the columns would change which is shortest, so the
 * search makes up for bad scales by keeping its residuals orthogonal.
 *
 * Without a matrix there is no gap to measure. The check is of the backward error: no column has a slope
 * beyond what rounding its cells could cause. */
#include "base/error.h"
#include "base/integers.h"
#include "base/sentence.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdio.h>

static const double ACCEPTED = 1e-13, AIMED = 1e-14; /* backward errors */

enum {
    MOST_IDLE_ROUNDS = 3,
    SPARE_CELLS = 1 << 22 /* of residuals that may be kept, beyond the size of the table */
};

typedef struct search {
    tw_fitter *fit;
    int64_t size;
    double *units; /* of theta, for a unit of the raw coefficient; 0 for the intercept and constant columns */
    double *means; /* of the standardised columns; 0 without an intercept */
    double *lengths; /* of those, about their means */
    double *residual, *direction, *step, *product;
    tw_matrix kept; /* the round's residuals, of length 1 */
} search;

tw_code tw_fit_plan_shortest(tw_fitter *fit) {
    const tw_design *design = &fit->design;
    const bool wide = design->size - !design->intercept > design->all_rows;
    TW_TRY(wide ? TW_OK : tw_plan_choose(&fit->rows, fit->options, &fit->plan));
    if (wide || fit->plan.matrix_free) {
        fit->plan = (tw_plan){.shortest = true, .matrix_free = true};
    }
    return TW_OK;
}

/* The intercept follows the other terms, so that the residuals' mean stays zero. */
static void to_theta(const search *self, const double *raw, double *theta) {
    for (int64_t j = 0; j < self->size; j++) {
        theta[j] = self->units[j] * raw[j];
    }
    theta[0] = -tw_dot(self->size, self->means, theta);
}

static void to_raw_slopes(const search *self, double *slopes) {
    const double level = slopes[0];
    for (int64_t j = 0; j < self->size; j++) {
        slopes[j] = self->units[j] * (slopes[j] - self->means[j] * level);
    }
}

static double backward_error(const search *self) {
    const double *theta = self->fit->point.x;
    double squares = self->fit->design.response.sum_of_squares, steepest = 0;
    for (int64_t j = 1; j < self->size; j++) {
        squares += (theta[j] * self->lengths[j]) * (theta[j] * self->lengths[j]);
        if (self->units[j] > 0) {
            steepest = fmax(steepest, fabs(self->residual[j]) / self->units[j] / self->lengths[j]);
        }
    }
    return steepest > 0 ? steepest / sqrt(squares) : 0;
}

/* Keeps the residual while there is room, and takes the kept ones out of the next. */
static void keep_residual(search *self, int64_t capacity, double squares) {
    if (self->kept.columns < capacity) {
        double *unit = tw_cell(self->kept, 0, self->kept.columns++);
        tw_copy(self->size, self->residual, unit);
        tw_scale(self->size, 1 / sqrt(squares), unit);
    }
}

static void orthogonalise(const search *self) {
    for (int64_t k = 0; k < self->kept.columns; k++) {
        const double *unit = tw_cell(self->kept, 0, k);
        tw_add_multiple(self->size, -tw_dot(self->size, unit, self->residual), unit, self->residual);
    }
}

/* From the true residual, until the updated one is small enough. */
static tw_code run_round(search *self, int64_t capacity) {
    tw_fitter *fit = self->fit;
    const int64_t size = self->size;
    double squares = tw_dot(size, self->residual, self->residual);
    tw_copy(size, self->residual, self->direction);
    self->kept.columns = 0;
    while (backward_error(self) > AIMED && fit->iterations < fit->most_iterations) {
        to_theta(self, self->direction, self->step);
        TW_TRY(tw_rows_hessian_product(&fit->rows, &(tw_request){.theta = fit->point.x}, self->step,
                                       self->product));
        to_raw_slopes(self, self->product);
        const double length = squares / tw_dot(size, self->direction, self->product);
        fit->iterations++;
        if (!(length > 0 && isfinite(length))) {
            break;
        }
        keep_residual(self, capacity, squares);
        tw_add_multiple(size, -length, self->step, fit->point.x);
        tw_add_multiple(size, -length, self->product, self->residual);
        orthogonalise(self);
        const double last_squares = squares;
        squares = tw_dot(size, self->residual, self->residual);
        tw_scale(size, squares / last_squares, self->direction);
        tw_add_multiple(size, 1, self->residual, self->direction);
    }
    return tw_objective_evaluate(&fit->objective, &fit->point, (tw_request){0});
}

static tw_code measure_columns(const search *self) {
    tw_fitter *fit = self->fit;
    const double *scale = fit->rows.frame.scale;
    const double *sums = fit->moments.sums, *squares = fit->moments.squares;
    TW_TRY(tw_objective_evaluate(&fit->objective, &fit->point,
                                 (tw_request){.sums = fit->moments.sums, .squares = fit->moments.squares}));
    if (!isfinite(tw_sum(self->size, squares))) {
        TW_TRY(tw_rows_survey(&fit->rows)); /* which names a cell that is not finite */
        return tw_rows_refuse_overflow(&fit->rows);
    }
    double longest = 0;
    self->units[0] = self->means[0] = self->lengths[0] = 0;
    for (int64_t j = 1; j < self->size; j++) {
        self->means[j] = fit->design.intercept ? sums[j] / sums[0] : 0;
        const double spread = squares[j] - self->means[j] * sums[j];
        self->lengths[j] = spread > ACCEPTED * squares[j] ? sqrt(spread) : 0;
        longest = fmax(longest, self->lengths[j] / scale[j]);
    }
    for (int64_t j = 1; j < self->size; j++) {
        self->units[j] = self->lengths[j] > 0 ? 1 / (scale[j] * longest) : 0;
    }
    return TW_OK;
}

static tw_code run_rounds(search *self, int64_t capacity) {
    tw_fitter *fit = self->fit;
    TW_TRY(measure_columns(self));
    double least = INFINITY;
    for (int idle_rounds = 0;;) {
        tw_copy(self->size, fit->point.gradient, self->residual);
        to_raw_slopes(self, self->residual);
        const double error = backward_error(self);
        idle_rounds = error < least / 2 ? 0 : idle_rounds + 1;
        least = fmin(least, error);
        if (error <= ACCEPTED || idle_rounds == MOST_IDLE_ROUNDS || fit->iterations >= fit->most_iterations) {
            const tw_status failure = idle_rounds == MOST_IDLE_ROUNDS ? TW_STALLED : TW_LIMIT;
            fit->status = error <= ACCEPTED ? TW_CONVERGED : failure;
            return TW_OK;
        }
        TW_TRY(run_round(self, capacity));
    }
}

tw_code tw_fit_search_shortest(tw_fitter *fit) {
    const int64_t size = fit->design.size, rows = fit->design.all_rows;
    const int64_t cells = rows * fit->rows.row_bytes / (int64_t)sizeof(float) + SPARE_CELLS;
    const int64_t capacity = tw_min(tw_min(rows, size), cells / size);
    search self = {
        .fit = fit, .size = size, .kept = {tw_take(fit->workspace, capacity * size), size, 0, size}};
    double **const vectors[] = {&self.units,     &self.means, &self.lengths, &self.residual,
                                &self.direction, &self.step,  &self.product};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        *vectors[k] = tw_take(fit->workspace, size);
    }
    fit->verdict = (tw_verdict){.gap = INFINITY};
    tw_fit_name_stage(fit, "fitting");
    return fit->workspace->failed ? tw_out_of_memory(fit->rows.error) : run_rounds(&self, capacity);
}

void tw_fit_explain_shortest_search(tw_fit_result *result) {
    snprintf(result->solver, sizeof result->solver, "conjugate gradients on the raw coefficients");
    result->std_errors_note = "there are too many terms for a matrix of them";
    if (result->status == TW_CONVERGED) {
        result->reason[0] = '\0';
        TW_SAY(result, "no term has a slope beyond what rounding leaves");
    }
}
