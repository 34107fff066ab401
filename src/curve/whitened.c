/* A curve in the variables z of x = origin + unit * inverse(R) (z - 1), where R'R = J'J at the origin. Its
 * Hessian is then formed from triangles, and never from J'J, whose condition is the square of theirs. A unit
 * step in z doubles the sum of squares, so the check's relative distance is the root of the relative gap.
 * A spare parameter is held, and its z gets a parabola of its own. */
#include "base/error.h"
#include "curve/proposal.h"
#include "linalg/vectors.h"

#include <stdio.h>

static const double FLOOR = 1e8; /* times the residuals' rounding: the least unit, for a fit that is exact */

enum {
    MOST_ITERATIONS = 20,
    MOST_POLISHED_ROWS = 100000 /* on more, Newton's method stops at the tolerance, and spares two passes */
};

typedef struct frame {
    const tw_proposer *proposer;
    int64_t size;
    tw_factor factor;
    tw_matrix slopes, bends; /* scratch */
    double *origin, *x;
    double unit;
} frame;

/* NULL outside the bounds. */
static const tw_sums *sums_at(const frame *self, const double *z) {
    const tw_problem *limits = self->proposer->posterior->prior;
    for (int64_t j = 0; j < self->size; j++) {
        self->x[j] = self->factor.left_out[j] ? 0 : self->unit * (z[j] - 1);
    }
    tw_blas_solve(self->factor.r, false, self->x);
    for (int64_t j = 0; j < self->size; j++) {
        self->x[j] += self->origin[j];
        if (!(self->x[j] > limits->lower[j] && self->x[j] < limits->upper[j])) {
            return NULL;
        }
    }
    return tw_passes_at(self->proposer->passes, self->x, TW_ROW_CURVATURES);
}

/* The constant 1/2 keeps the objective of an exact fit above its own rounding. */
static tw_reply gradient(void *user, const double *z, double *value, double *slopes) {
    const frame *self = user;
    const tw_sums *at = sums_at(self, z);
    if (!at) {
        return TW_UNDEFINED;
    }
    *value = at->loss.value / self->unit / self->unit + 0.5;
    tw_copy(self->size, at->loss.gradient, slopes);
    tw_factor_whiten(&self->factor, slopes);
    for (int64_t j = 0; j < self->size; j++) {
        const double spare = self->factor.left_out[j] ? z[j] - 1 : 0;
        *value += spare * spare / 2;
        slopes[j] = slopes[j] / self->unit + spare;
    }
    return TW_GO_ON;
}

/* M becomes inverse(R') M'. */
static void whiten_transposed(const frame *self, tw_matrix m) {
    for (int64_t j = 0; j < self->size; j++) {
        for (int64_t k = j + 1; k < self->size; k++) {
            const double kept = *tw_cell(m, j, k);
            *tw_cell(m, j, k) = *tw_cell(m, k, j);
            *tw_cell(m, k, j) = kept;
        }
        tw_factor_whiten(&self->factor, tw_cell(m, 0, j));
    }
}

static tw_reply hessian(void *user, const double *z, double weight, const double *multipliers,
                        double *entries) {
    (void)multipliers;
    const frame *self = user;
    const tw_sums *at = sums_at(self, z);
    if (!at) {
        return TW_UNDEFINED;
    }
    tw_copy_corner(at->r, self->slopes);
    whiten_transposed(self, self->slopes);
    for (int64_t j = 0; j < self->size; j++) {
        for (int64_t k = 0; k <= j; k++) {
            *tw_cell(self->bends, j, k) = *tw_cell(self->bends, k, j) = *tw_cell(at->bends, k, j);
        }
    }
    whiten_transposed(self, self->bends);
    whiten_transposed(self, self->bends);
    for (int64_t j = 0; j < self->size; j++) {
        for (int64_t k = 0; k <= j; k++) {
            double sum = *tw_cell(self->bends, k, j) + (k == j && self->factor.left_out[j]);
            for (int64_t i = 0; i <= k; i++) {
                sum += *tw_cell(self->slopes, j, i) * *tw_cell(self->slopes, k, i);
            }
            *entries++ = weight * sum;
        }
    }
    return TW_GO_ON;
}

static tw_code check(frame *self, const double *ones, bool *checked, tw_error *error) {
    tw_posterior *posterior = self->proposer->posterior;
    const tw_problem problem = {self->size, ones, .user = self, .gradient = gradient, .hessian = hessian};
    tw_minimize_options options = tw_posterior_limits(posterior);
    options.tolerance = fmin(options.tolerance, 1e-3);
    options.max_iterations = tw_min(options.max_iterations, MOST_ITERATIONS);
    if (posterior->loss.rows > MOST_POLISHED_ROWS) {
        options.method = TW_METHOD_NEWTON;
        options.gradient_goal = options.tolerance / 10;
    }
    options.warm_start = &(tw_minimize_result){.x = ones};
    tw_minimize_result found;
    const tw_code code = tw_minimize(&problem, &options, &found, error);
    *checked = code == TW_OK && found.status == TW_CONVERGED && found.point == TW_POINT_MINIMUM;
    const tw_sums *at = *checked ? sums_at(self, found.x) : NULL;
    if (at) {
        tw_copy(self->size, at->x, posterior->x);
        posterior->found = found;
        if (memchr(self->factor.left_out, true, (size_t)self->size)) {
            snprintf(posterior->found.reason, sizeof found.reason,
                     "the gradient vanishes, and the curvature is positive in each direction that changes "
                     "the fit");
        }
        posterior->iterations += found.iterations > 0; /* the observer sees the check as one step */
        tw_posterior_show(posterior, posterior->x, &at->loss);
        return TW_OK;
    }
    tw_minimize_result_free(&found);
    return code == TW_ERROR_MEMORY ? code : TW_OK;
}

/* Not on a bound, nor so far out on a flat that a parameter could double unnoticed. */
static bool is_suitable(const frame *self, const tw_sums *at, const double *typical) {
    const tw_proposer *proposer = self->proposer;
    const tw_problem *limits = proposer->posterior->prior;
    const double noise = tw_passes_noise(proposer->passes, at);
    bool suitable = true;
    for (int64_t j = 0; j < limits->size; j++) {
        const double size = fmax(fabs(at->x[j]), typical[j] != 0 ? fabs(typical[j]) : 1);
        suitable &= at->x[j] > limits->lower[j] && at->x[j] < limits->upper[j] &&
                    (self->factor.left_out[j] || size * fabs(*tw_cell(self->factor.r, j, j)) > 100 * noise);
    }
    return suitable;
}

tw_code tw_check_whitened(const tw_proposer *proposer, const double *typical, bool *checked,
                          tw_error *error) {
    tw_posterior *posterior = proposer->posterior;
    tw_workspace *workspace = &posterior->workspace;
    const int64_t size = posterior->size;
    frame self = {.proposer = proposer, .size = size, .origin = posterior->x, .x = proposer->trial};
    self.factor = tw_take_factor(workspace, size);
    self.slopes = tw_take_square(workspace, size);
    self.bends = tw_take_square(workspace, size);
    if (workspace->failed) {
        return tw_out_of_memory(error);
    }
    const tw_sums *at = tw_passes_at(proposer->passes, posterior->x, TW_ROW_CURVATURES);
    tw_factor_jacobian(proposer, at, &self.factor);
    if (!is_suitable(&self, at, typical)) {
        return TW_OK;
    }
    self.unit = fmax(sqrt(2 * at->loss.value), FLOOR * tw_passes_noise(proposer->passes, at));
    for (int64_t j = 0; j < size; j++) {
        proposer->step[j] = 1;
    }
    return check(&self, proposer->step, checked, error);
}
