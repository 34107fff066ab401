#include "curve/sampler.h"

#include "linalg/vectors.h"

#include <float.h>
#include <math.h>

static const double FIRST_STEP = 6e-6; /* relative: the cube root of the rounding */
static const double MOST_CHANGE = 1e3; /* in a step, from one try to the next */

enum {
    MOST_TRIES = 5
};

bool tw_sampler_open(tw_sampler *sampler, int64_t rows, tw_workspace *workspace) {
    const int64_t size = sampler->size, columns = 1 + size + size * (size + 1) / 2;
    sampler->samples = (tw_matrix){tw_take(workspace, rows * columns), rows, columns, rows};
    sampler->x = tw_take(workspace, size);
    sampler->centre = tw_take(workspace, size);
    sampler->steps = tw_take(workspace, size);
    sampler->moved = tw_take(workspace, size);
    sampler->near = tw_take(workspace, rows);
    sampler->far = tw_take(workspace, rows);
    sampler->order = -1;
    if (!workspace->failed) {
        tw_zero(size, sampler->steps);
    }
    return !workspace->failed;
}

/* Says whether the values are all finite. */
static bool call(tw_sampler *self, const double *x, double *values) {
    const tw_curve_function *function = self->function;
    self->cancel |= self->callers_cancel && *self->callers_cancel;
    const tw_reply reply = self->cancel ? TW_STOP : function->values(function->user, x, values);
    self->calls++;
    self->cancel |= reply == TW_STOP;
    for (int64_t i = 0; reply != TW_GO_ON && i < self->samples.rows; i++) {
        values[i] = NAN;
    }
    return isfinite(tw_sum(self->samples.rows, values));
}

/* The values when one parameter moves. `step` becomes the move as it was rounded. */
static bool probe(tw_sampler *self, int64_t j, double *step, double *values) {
    tw_copy(self->size, self->x, self->moved);
    self->moved[j] += *step;
    *step = self->moved[j] - self->x[j];
    const bool inside = self->moved[j] >= self->lower[j] && self->moved[j] <= self->upper[j];
    return inside && *step != 0 && call(self, self->moved, values);
}

/* Fits a parabola through x and two neighbours: one on each side if the function is defined there. The sign
 * of the step is left as that of a side where it is. */
static bool fit_parabola(tw_sampler *self, int64_t j) {
    double near = self->steps[j], far = -near;
    const bool ahead = probe(self, j, &near, self->near);
    if (!ahead || !probe(self, j, &far, self->far)) {
        near = ahead ? near : far;
        far = 2 * near;
        if (!(ahead || probe(self, j, &near, self->near)) || !probe(self, j, &far, self->far)) {
            return false;
        }
    }
    self->steps[j] = near;
    double *slopes = tw_sampled_slopes(self, j), *curvatures = tw_sampled_curvatures(self, j, j);
    const double *values = tw_sampled_values(self);
    const double per_near = 1 / near, per_far = 1 / far, per_width = 2 / (far - near);
    for (int64_t i = 0; i < self->samples.rows; i++) {
        const double chord = (self->near[i] - values[i]) * per_near;
        curvatures[i] = ((self->far[i] - values[i]) * per_far - chord) * per_width;
        slopes[i] = chord - curvatures[i] * (near / 2);
    }
    return true;
}

/* A slope errs by the values' rounding over the step, and by about the square of its own change along the
 * step. Returns the factor for the step that would balance the two, or 1 if there is little to gain. */
static double better_step(const tw_sampler *self, int64_t j) {
    const int64_t rows = self->samples.rows;
    const double step = fabs(self->steps[j]), slope = tw_norm(rows, tw_sampled_slopes(self, j));
    const double rounding = DBL_EPSILON * self->length / (slope * step);
    const double bend = tw_norm(rows, tw_sampled_curvatures(self, j, j)) * step / slope;
    if (slope == 0 || rounding > 1e-2) {
        return step < fmax(fabs(self->x[j]), 1) / MOST_CHANGE ? MOST_CHANGE : 1;
    }
    const double factor = fmax(1 / MOST_CHANGE, fmin(cbrt(rounding / (bend * bend)), MOST_CHANGE));
    return rounding + bend * bend <= TW_SAMPLED_SLOPE_ERROR || (factor > 0.25 && factor < 4) ? 1 : factor;
}

static void fill_derivatives(const tw_sampler *self, int64_t j, double slope) {
    tw_zero(self->samples.rows, tw_sampled_curvatures(self, j, j));
    for (int64_t i = 0; i < self->samples.rows; i++) {
        tw_sampled_slopes(self, j)[i] = slope;
    }
}

static void sample_slopes(tw_sampler *self, int64_t j) {
    if (self->lower[j] == self->upper[j]) {
        fill_derivatives(self, j, 0);
        return;
    }
    const double usual = FIRST_STEP * (self->x[j] != 0 ? fabs(self->x[j]) : 1);
    const double step = fabs(self->steps[j]);
    self->steps[j] = step > usual / MOST_CHANGE / MOST_CHANGE && step < fmax(usual, FIRST_STEP) * MOST_CHANGE
                         ? step
                         : usual;
    double last_good = 0;
    for (int tries = 1; tries <= MOST_TRIES; tries++) {
        const bool defined = fit_parabola(self, j);
        last_good = defined ? self->steps[j] : last_good;
        const double factor = defined ? better_step(self, j) : 1 / MOST_CHANGE;
        if (factor == 1 || (!defined && last_good != 0)) {
            break;
        }
        self->steps[j] *= factor;
    }
    self->steps[j] = last_good;
    if (last_good == 0) {
        fill_derivatives(self, j, NAN);
    }
}

/* What a step in two parameters at once changes, beyond what their own parabolas say. */
static void sample_twist(tw_sampler *self, int64_t j, int64_t k) {
    const int64_t rows = self->samples.rows;
    const double *steps = self->steps;
    double *twists = tw_sampled_curvatures(self, j, k);
    tw_copy(self->size, self->x, self->moved);
    self->moved[j] += steps[j];
    self->moved[k] += steps[k];
    if (steps[j] == 0 || steps[k] == 0 || !call(self, self->moved, twists)) {
        tw_zero(rows, twists);
        return;
    }
    tw_add_multiple(rows, -1, tw_sampled_values(self), twists);
    for (const int64_t *own = (const int64_t[]){j, k, -1}; *own >= 0; own++) {
        tw_add_multiple(rows, -steps[*own], tw_sampled_slopes(self, *own), twists);
        tw_add_multiple(rows, -steps[*own] * steps[*own] / 2, tw_sampled_curvatures(self, *own, *own),
                        twists);
    }
    tw_scale(rows, 1 / steps[j] / steps[k], twists);
}

/* Between the points of the differences, new ones would tell nothing more. */
static bool is_spanned(const tw_sampler *self, const double *x) {
    bool spanned = self->order == TW_ROW_CURVATURES;
    for (int64_t j = 0; spanned && j < self->size; j++) {
        spanned = fabs(x[j] - self->centre[j]) <= fabs(self->steps[j]);
    }
    return spanned;
}

/* Moves the samples along their own parabolas, one parameter at a time. */
static void interpolate(const tw_sampler *self, const double *x) {
    const int64_t rows = self->samples.rows;
    for (int64_t j = 0; j < self->size; j++) {
        const double move = x[j] - self->x[j];
        const double *curvatures = tw_sampled_curvatures(self, j, j), *slopes = tw_sampled_slopes(self, j);
        for (int64_t i = 0; i < rows; i++) {
            tw_sampled_values(self)[i] += move * (slopes[i] + move / 2 * curvatures[i]);
        }
        for (int64_t k = 0; k < self->size; k++) {
            tw_add_multiple(rows, move, tw_sampled_curvatures(self, tw_max(j, k), tw_min(j, k)),
                            tw_sampled_slopes(self, k));
        }
    }
}

/* Where there is no value there is nothing more to sample. */
static void start_at(tw_sampler *self, const double *x) {
    const tw_matrix samples = self->samples;
    tw_copy(self->size, x, self->centre);
    self->order = TW_ROW_VALUES;
    if (!call(self, x, tw_sampled_values(self))) {
        tw_zero(samples.rows * (samples.columns - 1), tw_sampled_slopes(self, 0));
        self->order = TW_ROW_ORDERS;
    }
    self->length = tw_norm(samples.rows, tw_sampled_values(self));
}

int64_t tw_sampler_move(tw_sampler *sampler, const double *x, tw_row_order order) {
    const int64_t size = sampler->size, before = sampler->calls;
    if (sampler->order < 0 || memcmp((const void *)sampler->x, x, (size_t)size * sizeof *x) != 0) {
        if (is_spanned(sampler, x)) {
            interpolate(sampler, x);
        } else {
            start_at(sampler, x);
        }
        tw_copy(size, x, sampler->x);
    }
    for (int64_t j = 0; sampler->order < TW_ROW_SLOPES && order >= TW_ROW_SLOPES && j < size; j++) {
        sample_slopes(sampler, j);
    }
    for (int64_t j = 0; sampler->order < TW_ROW_CURVATURES && order == TW_ROW_CURVATURES && j < size; j++) {
        for (int64_t k = 0; k < j; k++) {
            sample_twist(sampler, j, k);
        }
    }
    sampler->order = sampler->order > (int)order ? sampler->order : (int)order;
    return sampler->calls - before;
}
