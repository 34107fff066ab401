/* With the gradients of the active constraints as the rows of A, the covariance along them is
 * C - C A' inverse(A C A') A C, where C = inverse(H + A'A). Adding A'A changes nothing along the constraints,
 * and makes H regular where only they tell the parameters apart. */
#include "curve/uncertainty.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sentence.h"
#include "base/threads.h"
#include "kernels/kernels.h"
#include "linalg/vectors.h"

#include <float.h>
#include <stdlib.h>

static const double LEAST_PIVOT = 3e-7; /* of a column's norm: the root of the Hessian's rounding */
static const double LEAST_SHARE = 1e-6; /* that a parameter must have in a dependency, to be named */
static const double CONSTRAINT_WEIGHT = 10;

typedef struct information {
    tw_posterior *posterior;
    tw_factor factor;
    tw_matrix normals; /* A, with a row for each constraint: zeros for those that are not active */
    double *multipliers, *slopes;
    bool *held; /* on a bound, or on a kink of the prior */
    int64_t rank;
} information;

static tw_code open_information(information *self, tw_error *error) {
    const tw_posterior *posterior = self->posterior;
    tw_workspace *workspace = &self->posterior->workspace;
    const int64_t size = posterior->size, count = posterior->prior->constraint_count;
    self->factor = tw_take_factor(workspace, size);
    self->normals = (tw_matrix){tw_take(workspace, 2 * count * size + 1), count, size, count};
    self->multipliers = tw_take(workspace, count + 1);
    self->slopes = tw_take(workspace, posterior->prior->jacobian_pattern.count + 1);
    self->held = tw_take_items(workspace, size, sizeof *self->held);
    if (workspace->failed) {
        return tw_out_of_memory(error);
    }
    const tw_minimize_result *found = &posterior->found;
    for (int64_t j = 0; j < size; j++) {
        self->factor.left_out[j] = self->held[j] = found->bounds && found->bounds[j].active;
    }
    for (int64_t i = 0; i < count; i++) {
        self->multipliers[i] = found->constraints[i].multiplier;
    }
    return TW_OK;
}

/* Each row is scaled to weigh a little more than the information does. */
static void find_normals(const information *self) {
    const tw_posterior *posterior = self->posterior;
    const tw_problem *prior = posterior->prior;
    const tw_matrix a = self->normals;
    tw_zero(a.rows * a.columns, a.cells);
    if (a.rows > 0) {
        prior->jacobian(prior->user, posterior->x, self->slopes);
    }
    for (int64_t k = 0; k < prior->jacobian_pattern.count; k++) {
        const int64_t i = prior->jacobian_pattern.rows[k], j = prior->jacobian_pattern.columns[k];
        *tw_cell(a, i, j) += posterior->found.constraints[i].active && !self->held[j] ? self->slopes[k] : 0;
    }
    for (int64_t i = 0; i < a.rows; i++) {
        double length = 0;
        for (int64_t j = 0; j < a.columns; j++) {
            length =
                self->factor.norms[j] > 0 ? hypot(length, *tw_cell(a, i, j) / self->factor.norms[j]) : length;
        }
        for (int64_t j = 0; length > 0 && j < a.columns; j++) {
            *tw_cell(a, i, j) *= CONSTRAINT_WEIGHT / length;
        }
    }
}

static void factor_root(const information *self, tw_matrix root) {
    const tw_posterior *posterior = self->posterior;
    tw_copy_corner(root, self->factor.r);
    for (int64_t j = 0; j < posterior->size; j++) {
        self->factor.norms[j] = tw_triangle_norm(root, j);
    }
    find_normals(self);
    tw_matrix spare = self->normals;
    spare.cells += spare.rows * spare.columns;
    tw_copy_corner(self->normals, spare);
    tw_triangle_stack(tw_operator_kernels_find(posterior->options->kernels), self->factor.r, spare);
    tw_triangle_prune(&self->factor, posterior->loss.rows, posterior->loss.slope_error, posterior->work);
}

/* Of the Lagrangian, times noise_sd^2. The multipliers belong to the mean cost. */
static void factor_hessian(const information *self, const tw_loss_at *loss) {
    const tw_posterior *posterior = self->posterior;
    const tw_matrix h = self->factor.r, a = self->normals;
    tw_copy_corner(loss->hessian, h);
    tw_scale(a.rows, posterior->loss.total_weight / (posterior->loss.least_squares ? 2 : 1),
             self->multipliers);
    tw_posterior_add_curvature(posterior, posterior->x, -posterior->noise_sd * posterior->noise_sd,
                               self->multipliers, h);
    double *least = posterior->work;
    for (int64_t j = 0; j < h.columns; j++) {
        self->factor.norms[j] = sqrt(fabs(*tw_cell(h, j, j)));
        least[j] = LEAST_PIVOT * self->factor.norms[j];
    }
    find_normals(self);
    for (int64_t j = 0; j < h.columns; j++) {
        for (int64_t k = 0; k <= j; k++) {
            *tw_cell(h, k, j) += tw_dot(a.rows, tw_cell(a, 0, k), tw_cell(a, 0, j));
        }
    }
    tw_factor_cholesky(&self->factor, least, tw_thread_count(posterior->options->threads));
}

static double product(tw_matrix symmetric, const double *x, double *y) {
    for (int64_t j = 0; j < symmetric.columns; j++) {
        y[j] = tw_dot(symmetric.rows, tw_cell(symmetric, 0, j), x);
    }
    return tw_dot(symmetric.rows, x, y);
}

/* A parameter that the constraints fix is left with zeros, in place of rounding errors. */
static void condition_on(information *self, int64_t constraint, tw_matrix c) {
    double *normal = self->posterior->work, *image = normal + c.rows;
    for (int64_t j = 0; j < c.rows; j++) {
        normal[j] = *tw_cell(self->normals, constraint, j);
    }
    const double variance = product(c, normal, image); /* at most 1, since H + A'A is above a a' */
    if (!(variance > 1e-10)) {
        return;
    }
    self->rank--;
    for (int64_t j = 0; j < c.rows; j++) {
        normal[j] = image[j] * image[j] / variance < (1 - 1e-12) * *tw_cell(c, j, j);
    }
    for (int64_t j = 0; j < c.rows; j++) {
        for (int64_t k = 0; k < c.rows; k++) {
            *tw_cell(c, k, j) = normal[j] * normal[k] * (*tw_cell(c, k, j) - image[j] * image[k] / variance);
        }
    }
}

static void invert(information *self, tw_matrix c) {
    tw_zero(c.rows * c.columns, c.cells);
    for (int64_t j = 0; j < c.columns; j++) {
        *tw_cell(c, j, j) = 1;
        tw_factor_solve(&self->factor, tw_cell(c, 0, j));
        self->rank += !self->factor.left_out[j];
        for (int64_t k = 0; k < j; k++) {
            *tw_cell(c, k, j) = *tw_cell(c, j, k);
        }
    }
    for (int64_t i = 0; i < self->normals.rows; i++) {
        condition_on(self, i, c);
    }
}

/* A prior with kinks holds a parameter at 0, where its curvature is infinite. */
tw_code tw_count_effective(tw_posterior *posterior, const tw_loss_at *loss, double *count, tw_error *error) {
    const int64_t mark = posterior->workspace.taken, size = posterior->size;
    const tw_matrix c = tw_take_square(&posterior->workspace, size);
    information self = {.posterior = posterior};
    TW_TRY(open_information(&self, error));
    for (int64_t j = 0; posterior->prior->round_kinks && j < size; j++) {
        self.factor.left_out[j] = self.held[j] = self.held[j] || posterior->x[j] == 0;
    }
    factor_hessian(&self, loss);
    invert(&self, c);
    *count = 0;
    for (int64_t j = 0; j < size; j++) {
        *count += 2 * tw_dot(j, tw_cell(c, 0, j), tw_cell(loss->hessian, 0, j)) +
                  *tw_cell(c, j, j) * *tw_cell(loss->hessian, j, j);
    }
    *count = fmin(fmax(*count, 0), (double)self.rank);
    posterior->workspace.taken = mark;
    return TW_OK;
}

/* Marks every parameter that takes part in a dependency. Returns whether there is one. */
static bool mark_collinear(const information *self, tw_term *terms) {
    const tw_factor *factor = &self->factor;
    double *v = self->posterior->work;
    bool any = false;
    for (int64_t j = 0; j < factor->r.columns; j++) {
        if (factor->left_out[j] && !self->held[j]) {
            tw_factor_dependency(factor, j, v);
            any = terms[j].collinear = true;
            for (int64_t k = 0; k < j; k++) {
                terms[k].collinear |= fabs(v[k]) * factor->norms[k] > LEAST_SHARE * factor->norms[j];
            }
        }
    }
    return any;
}

static void say_collinear(tw_fit_result *result) {
    int64_t named = 0;
    for (int64_t j = 0; j < result->term_count; j++) {
        if (result->terms[j].collinear) {
            TW_SAY(result, "%s%s", named++ ? ", " : ". The data do not determine ",
                   tw_excerpt_of_name(result->terms[j].name).text);
        }
    }
    TW_SAY(result, named > 1 ? ": they can change together without changing the fit; fix or drop one"
                             : ": it can change without changing the fit");
}

static void say_held(const information *self, tw_fit_result *result) {
    for (int64_t j = 0, named = 0; j < result->term_count; j++) {
        if (self->held[j]) {
            TW_SAY(result, "%s%s", named++ ? ", " : ". On a bound, and so without a standard error: ",
                   tw_excerpt_of_name(result->terms[j].name).text);
        }
    }
}

/* Newton's decrement, which is the same in any units. */
static double measure_gap(const tw_posterior *posterior, const tw_loss_at *loss, tw_matrix c) {
    double *gradient = posterior->work;
    const double variance = posterior->noise_sd * posterior->noise_sd;
    posterior->prior->gradient(posterior->prior->user, posterior->x, &(double){0}, gradient);
    tw_scale(posterior->size, -variance, gradient);
    tw_add_multiple(posterior->size, 1, loss->gradient, gradient);
    return fabs(product(c, gradient, gradient + posterior->size)) / (2 * variance);
}

static tw_code fill_terms(const tw_posterior *posterior, tw_fit_result *result, tw_error *error) {
    result->terms = tw_allocate_zeros(posterior->size, sizeof *result->terms);
    result->covariance = tw_allocate(posterior->size * posterior->size, sizeof *result->covariance);
    bool named = result->terms && result->covariance;
    for (int64_t j = 0; named && j < posterior->size; j++) {
        result->terms[result->term_count++] = (tw_term){
            strdup(posterior->names[j]), posterior->x[j] + 0.0, NAN, NAN, NAN, NAN, NAN, .collinear = false};
        named = result->terms[j].name != NULL;
    }
    return named ? TW_OK : tw_out_of_memory(error);
}

static void fill_run(const tw_posterior *posterior, const tw_loss_at *loss, tw_fit_result *result) {
    const tw_fit_options *options = posterior->options;
    result->status = posterior->found.status;
    TW_SAY(result, "%s", posterior->found.reason);
    result->rows_used = posterior->loss.rows;
    result->residual_df = posterior->loss.rows - posterior->size;
    result->objective = tw_posterior_value(posterior, posterior->x, loss->value);
    result->deviance = 2 * loss->value;
    result->gap = result->log_likelihood = result->null_deviance = NAN;
    result->r_squared = result->adjusted_r_squared = NAN;
    result->noise_sd = tw_has_prior(posterior) && posterior->loss.least_squares ? posterior->noise_sd : NAN;
    result->prior_scale = options->prior_scale;
    result->kernels = tw_kernels_find(options->kernels)->name;
    result->threads = tw_thread_count(options->threads);
    result->iterations = posterior->iterations;
    result->gradient_norm = posterior->found.gradient_norm;
}

static const char *why_no_std_errors(const tw_posterior *posterior, bool singular_at_kink) {
    if (posterior->options->std_errors == TW_OFF) {
        return "they were switched off";
    }
    if (posterior->found.status != TW_CONVERGED) {
        return posterior->found.status == TW_TRAINED ? "stochastic descent does not find them"
                                                     : "the fit did not finish";
    }
    if (posterior->prior->round_kinks && tw_has_prior(posterior)) {
        return "the prior has kinks, so the posterior is not near a normal distribution";
    }
    return singular_at_kink ? "the likelihood has kinks, and no curvature to take them from" : NULL;
}

tw_code tw_posterior_report(tw_posterior *posterior, const tw_loss_at *loss, const tw_matrix *root,
                            tw_fit_result *result, tw_error *error) {
    const int64_t size = posterior->size;
    information self = {.posterior = posterior};
    fill_run(posterior, loss, result);
    TW_TRY(fill_terms(posterior, result, error));
    TW_TRY(open_information(&self, error));
    const tw_matrix c = {result->covariance, size, size, size};
    const bool kinked = posterior->prior->round_kinks || posterior->loss.round_kinks;
    bool singular_at_kink = false;
    if (tw_status_is_success(result->status)) {
        if (root) {
            factor_root(&self, *root);
        } else {
            factor_hessian(&self, loss);
        }
        invert(&self, c);
        for (int64_t j = 0; kinked && !root && j < size; j++) {
            singular_at_kink |= self.factor.left_out[j] && !self.held[j];
        }
        if (!singular_at_kink) {
            result->residual_df = posterior->loss.rows - self.rank;
        }
        if (!singular_at_kink && mark_collinear(&self, result->terms)) {
            say_collinear(result);
        }
        say_held(&self, result);
        const double gap = measure_gap(posterior, loss, c);
        result->gap =
            kinked ? NAN : gap / fmax(fabs(result->objective), posterior->loss.least_squares ? DBL_MIN : 1);
        tw_scale(size * size, posterior->noise_sd * posterior->noise_sd, c.cells);
    }
    result->std_errors_note = why_no_std_errors(posterior, singular_at_kink);
    result->posterior = tw_has_prior(posterior) && !result->std_errors_note;
    if (result->std_errors_note) {
        free(result->covariance);
        result->covariance = NULL;
    }
    return TW_OK;
}

void tw_fill_std_errors(tw_fit_result *result) {
    for (int64_t j = 0; result->covariance && j < result->term_count; j++) {
        tw_term *term = &result->terms[j];
        const double variance = result->covariance[j * (result->term_count + 1)];
        if (!term->collinear && (variance > 0 || result->deviance == 0)) {
            term->std_error = sqrt(variance);
        }
    }
}
