/* Levenberg and Marquardt's method, with Moré's scales (1978) and Nielsen's rule for the damping (1999).
 *
 * Parameters that enter a curve linearly are not damped, and are solved for anew at each trial point. That is
 * variable projection with Kaufman's Jacobian (1975), which straightens the valleys that they bend. For a
 * likelihood the Hessian stands in for J'J. A parameter that presses on its bound is held there. */
#include "base/error.h"
#include "base/random.h"
#include "curve/proposal.h"
#include "linalg/vectors.h"

#include <float.h>

static const double FIRST_DAMPING = 1e-3;
static const double NEAR_DAMPING = 1e-9;
static const double LEAST_DAMPING = 1e-24;
static const double MOST_DAMPING = 1e12;
static const double LEVEL =
    1e-9; /* the share of the loss that may be left to gain; polishing does the rest */
static const double NEAR_LEVEL = 1e-7;
static const double DIFFERENCE_ERROR = 1e-10; /* relative, in the slopes of a curve that is a callback */

/* In order of appearance, each parameter whose second derivatives with itself and those so far are zero. */
static void find_linear(tw_proposer *self) {
    const tw_row_formula *formula = self->passes->formula;
    for (int64_t j = 0; j < formula->parameter_count; j++) {
        self->linear[j] = self->passes->is_curve;
    }
    for (int64_t i = 0; i < formula->curvature_count; i++) {
        self->linear[formula->curvatures[i].j] &= formula->curvatures[i].j != formula->curvatures[i].k;
    }
    for (int64_t j = 0; j < formula->parameter_count; j++) {
        for (int64_t i = 0; self->linear[j] && i < formula->curvature_count; i++) {
            self->linear[j] = formula->curvatures[i].j != j || !self->linear[formula->curvatures[i].k];
        }
        self->nonlinear_count += !self->linear[j];
    }
}

tw_code tw_proposer_open(tw_proposer *proposer, tw_posterior *posterior, tw_passes *passes, tw_error *error) {
    tw_workspace *workspace = &posterior->workspace;
    const int64_t wider = passes->size + passes->is_curve;
    *proposer = (tw_proposer){.posterior = posterior, .passes = passes};
    proposer->linear = tw_take_items(workspace, passes->size, sizeof(bool));
    proposer->factor = tw_take_factor(workspace, wider);
    proposer->extra = tw_take_square(workspace, wider);
    proposer->scales = tw_take(workspace, 7 * wider);
    if (workspace->failed) {
        return tw_out_of_memory(error);
    }
    proposer->damping = proposer->scales + wider;
    proposer->step = proposer->damping + wider;
    proposer->trial = proposer->step + wider;
    proposer->settled = proposer->trial + wider;
    proposer->work = proposer->settled + wider;
    find_linear(proposer);
    return TW_OK;
}

/* What the damped model makes of a point. */
typedef struct forecast {
    double gain, rest; /* its fall, and for a curve the loss that is left */
    bool regular;
} forecast;

static bool is_held(const tw_proposer *self, const tw_sums *at, int64_t j) {
    const tw_problem *limits = self->posterior->prior;
    return isinf(self->damping[j]) || (at->x[j] <= limits->lower[j] && at->loss.gradient[j] >= 0) ||
           (at->x[j] >= limits->upper[j] && at->loss.gradient[j] <= 0);
}

/* Minimises |J step - r|^2 + |damping * step|^2. */
static forecast solve_squares(const tw_proposer *self, const tw_sums *at) {
    const int64_t size = self->passes->size;
    const tw_matrix r = self->factor.r;
    tw_copy_corner(at->r, r);
    tw_zero(r.rows * r.columns, self->extra.cells);
    for (int64_t j = 0; j < size; j++) {
        *tw_cell(self->extra, j, j) = self->factor.left_out[j] ? 0 : self->damping[j];
    }
    tw_triangle_stack(self->passes->formula->kernels, r, self->extra);
    self->factor.left_out[size] = false;
    tw_triangle_prune(&self->factor, self->passes->in_hand, self->passes->sampler ? DIFFERENCE_ERROR : 0,
                      self->work);
    tw_copy(size, tw_cell(r, 0, size), self->step);
    const double rest = self->factor.left_out[size] ? 0 : *tw_cell(r, size, size);
    const forecast model = {tw_dot(size, self->step, self->step) / 2, rest * rest / 2, true};
    tw_blas_solve(tw_submatrix(r, 0, 0, size, size), false, self->step);
    return model;
}

/* Solves (H + damping^2) step = -gradient. */
static forecast solve_newton(const tw_proposer *self, const tw_sums *at) {
    const int64_t size = self->passes->size;
    tw_copy_corner(at->loss.hessian, self->factor.r);
    for (int64_t j = 0; j < size; j++) {
        *tw_cell(self->factor.r, j, j) += self->damping[j] * self->damping[j];
        self->work[j] = 1e-7 * sqrt(fabs(*tw_cell(self->factor.r, j, j)));
        self->step[j] = -at->loss.gradient[j];
    }
    tw_factor_cholesky(&self->factor, self->work, 1);
    tw_factor_solve(&self->factor, self->step);
    return (forecast){-tw_dot(size, self->step, at->loss.gradient) / 2, NAN, true};
}

/* An infinite damping holds all but the linear parameters. Leaves the step's end, within the bounds, in `to`.
 */
static forecast take_step(const tw_proposer *self, const tw_sums *at, double damping, double *to) {
    const int64_t size = self->passes->size;
    const tw_problem *limits = self->posterior->prior;
    for (int64_t j = 0; j < size; j++) {
        const double scale = self->scales[j] > 0 && isfinite(damping) ? self->scales[j] : 1;
        self->damping[j] = self->linear[j] ? 0 : sqrt(damping) * scale;
        self->factor.left_out[j] = is_held(self, at, j);
    }
    forecast model = self->passes->is_curve ? solve_squares(self, at) : solve_newton(self, at);
    for (int64_t j = 0; j < size; j++) {
        model.regular &= !self->factor.left_out[j] || is_held(self, at, j);
        to[j] = fmin(fmax(at->x[j] + self->step[j], limits->lower[j]), limits->upper[j]);
    }
    return model;
}

double tw_settle_linear(const tw_proposer *proposer, double *x) {
    const tw_sums *at = tw_passes_at(proposer->passes, x, TW_ROW_SLOPES);
    if (!isfinite(at->loss.value) || proposer->nonlinear_count == proposer->passes->size) {
        return isfinite(at->loss.value) ? at->loss.value : INFINITY;
    }
    return take_step(proposer, at, INFINITY, x).rest;
}

/* Evaluates the trial point, and solves for its linear parameters unless that adds little or is in vain. */
static const tw_sums *try_point(const tw_proposer *self, double to_beat) {
    const tw_sums *at = tw_sums_for_step(self, self->trial);
    if (!isfinite(at->loss.value) || self->nonlinear_count == self->passes->size) {
        return at;
    }
    const forecast model = take_step(self, at, INFINITY, self->settled);
    if (model.rest >= to_beat || model.gain < (isinf(to_beat) ? 0 : (to_beat - at->loss.value) / 100)) {
        return at;
    }
    const tw_sums *settled = tw_sums_for_step(self, self->settled);
    return settled->loss.value < at->loss.value ? settled : at;
}

static void widen_scales(const tw_proposer *self, const tw_sums *at) {
    for (int64_t j = 0; j < self->passes->size; j++) {
        const double scale = self->passes->is_curve ? tw_triangle_norm(at->r, j)
                                                    : sqrt(fabs(*tw_cell(at->loss.hessian, j, j)));
        self->scales[j] = fmax(scale, self->scales[j] / 2);
    }
}

void tw_factor_jacobian(const tw_proposer *proposer, const tw_sums *at, const tw_factor *factor) {
    tw_copy_corner(at->r, factor->r);
    memset(factor->left_out, 0, (size_t)factor->r.columns);
    tw_triangle_prune(factor, proposer->passes->in_hand, proposer->posterior->loss.slope_error,
                      proposer->work);
}

/* -1 if the curve is undefined there, or a parameter has lost its effect. */
static int64_t rank_at(const tw_proposer *self, const double *x) {
    const tw_sums *at = tw_sums_for_step(self, x);
    const double noise = tw_passes_noise(self->passes, at);
    tw_factor_jacobian(self, at, &self->factor);
    int64_t rank = 0;
    for (int64_t j = 0; j < self->passes->size; j++) {
        if (!isfinite(at->loss.value) || self->factor.norms[j] * fmax(fabs(x[j]), 1) <= 1e6 * noise) {
            return -1;
        }
        rank += !self->factor.left_out[j];
    }
    return rank;
}

/* Whether some parameters follow from others away from x too, as in a*b*t. By the constant rank theorem, the
 * curves are then the same with those held. Far out, a*t/(b + t) only seems so, which points nearer to 1
 * show. */
static bool has_spare_parameters(const tw_proposer *self, const double *x) {
    const int64_t rank = rank_at(self, x);
    bool spare = rank > 0;
    for (int quarters = 4; spare && quarters >= 0; quarters--) {
        for (int64_t j = 0; j < self->passes->size; j++) {
            const double drawn_in = copysign(pow(fabs(x[j]), quarters / 4.0), x[j]);
            self->trial[j] =
                drawn_in + fmax(fabs(drawn_in), 1) * (2 + tw_random_signed(0, (uint64_t)j)) / 100;
        }
        const int64_t other = rank_at(self, self->trial);
        spare = quarters == 4 ? other == rank : other <= rank;
    }
    return spare;
}

static tw_ending judge(const tw_proposer *self, const tw_sums *at) {
    const forecast model = take_step(self, at, 0, self->trial);
    const double noise = 4 * tw_passes_noise(self->passes, at), loss = at->loss.value;
    const double share = self->near ? NEAR_LEVEL : LEVEL;
    const double little = self->passes->is_curve ? share * loss + noise * (noise + sqrt(2 * loss))
                                                 : share * fmax(fabs(loss), 1);
    const bool level = model.gain <= little && (model.regular || self->passes->is_curve);
    return (tw_ending){loss, level, level && model.regular, noise};
}

/* Raises the damping until a step gains. Returns the sums at its end, or NULL if none does. */
static const tw_sums *advance(const tw_proposer *self, const double *x, double *damping) {
    for (int failures = 1; *damping <= MOST_DAMPING; failures++) {
        const tw_sums *at = tw_sums_for_step(self, x);
        const double before = at->loss.value;
        const double used = *damping;
        const forecast model = take_step(self, at, used, self->trial);
        *damping = ldexp(used, failures);
        if (!model.regular && !self->passes->is_curve) {
            continue;
        }
        if (model.gain <= DBL_EPSILON * fabs(before) || tw_watch_poll(&self->posterior->watch, 0, 0)) {
            break;
        }
        const tw_sums *next = try_point(self, before);
        if (next->loss.value < before) {
            const double surprise = 2 * (before - next->loss.value) / model.gain - 1;
            *damping = fmax(used * fmax(0.1, 1 - surprise * surprise * surprise), LEAST_DAMPING);
            return next;
        }
        if (self->nonlinear_count == 0) {
            break;
        }
    }
    return NULL;
}

tw_ending tw_descend(const tw_proposer *proposer, double *x, int64_t most_iterations) {
    const int64_t size = proposer->passes->size;
    double damping = proposer->near ? NEAR_DAMPING : FIRST_DAMPING;
    tw_zero(size, proposer->scales);
    tw_copy(size, x, proposer->trial);
    const tw_sums *at = proposer->near ? tw_sums_for_step(proposer, x) : try_point(proposer, INFINITY);
    tw_ending end = {.value = INFINITY};
    for (int64_t iteration = 0; at && isfinite(at->loss.value); iteration++) {
        tw_copy(size, at->x, x);
        if (proposer->watched) {
            proposer->posterior->iterations += iteration > 0;
            tw_posterior_show(proposer->posterior, x, &at->loss);
        }
        widen_scales(proposer, at);
        end = judge(proposer, at);
        at = end.level || iteration >= most_iterations ? NULL : advance(proposer, x, &damping);
    }
    end.regular = end.regular || (end.level && has_spare_parameters(proposer, x));
    return end;
}

/* A likelihood may rise without end where it degenerates, as a mixture's does, so a true maximum counts for
 * more than height. */
bool tw_is_better(const tw_proposer *proposer, tw_ending descent, tw_ending than) {
    const double margin = 100 * LEVEL * fabs(descent.value) + proposer->passes->left_squares * 1e-28;
    if (!proposer->passes->is_curve && descent.regular != than.regular) {
        return descent.regular;
    }
    return descent.value < than.value + (descent.regular && !than.regular ? margin : -margin);
}
