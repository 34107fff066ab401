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

/* The change in the values when one parameter moves. `step` becomes the move as it was rounded. */
static bool probe(tw_sampler *self, int64_t j, double *step, double *change) {
    tw_copy(self->size, self->x, self->moved);
    self->moved[j] += *step;
    *step = self->moved[j] - self->x[j];
    const bool inside = self->moved[j] >= self->lower[j] && self->moved[j] <= self->upper[j];
    if (!inside || *step == 0 || !call(self, self->moved, change)) {
        return false;
    }
    tw_add_multiple(self->samples.rows, -1, tw_sampled_values(self), change);
    return true;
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
    for (int64_t i = 0; i < self->samples.rows; i++) {
        curvatures[i] = 2 * (self->far[i] / far - self->near[i] / near) / (far - near);
        slopes[i] = self->near[i] / near - curvatures[i] * near / 2;
    }
    return true;
}

/* A slope errs by the values' rounding over the step, and by about the square of its own change along the
 * step. Returns the factor for the step that would balance the two, or 1 if there is little to gain. */
static double better_step(const tw_sampler *self, int64_t j) {
    const int64_t rows = self->samples.rows;
    const double step = fabs(self->steps[j]), slope = tw_norm(rows, tw_sampled_slopes(self, j));
    const double rounding = DBL_EPSILON * tw_norm(rows, tw_sampled_values(self)) / (slope * step);
    const double bend = tw_norm(rows, tw_sampled_curvatures(self, j, j)) * step / slope;
    if (slope == 0 || rounding > 1e-2) {
        return step < fmax(fabs(self->x[j]), 1) / MOST_CHANGE ? MOST_CHANGE : 1;
    }
    const double factor = fmax(1 / MOST_CHANGE, fmin(cbrt(rounding / (bend * bend)), MOST_CHANGE));
    return rounding + bend * bend <= TW_SAMPLED_SLOPE_ERROR || (factor > 0.25 && factor < 4) ? 1 : factor;
}

static void sample_slopes(tw_sampler *self, int64_t j) {
    if (self->lower[j] == self->upper[j]) {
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
    for (int64_t i = 0; last_good == 0 && i < self->samples.rows; i++) {
        tw_sampled_slopes(self, j)[i] = NAN;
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

int64_t tw_sampler_move(tw_sampler *sampler, const double *x, tw_row_order order) {
    const int64_t size = sampler->size, before = sampler->calls;
    if (sampler->order < 0 || memcmp((const void *)sampler->x, x, (size_t)size * sizeof *x) != 0) {
        tw_copy(size, x, sampler->x);
        tw_zero(sampler->samples.rows * sampler->samples.columns, sampler->samples.cells);
        /* Where there is no value there is nothing more to sample. */
        sampler->order = call(sampler, x, tw_sampled_values(sampler)) ? TW_ROW_VALUES : TW_ROW_CURVATURES;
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
