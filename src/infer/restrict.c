/* The best fit with some terms held. A formula's parameters are held by equal bounds. A built-in model's
 * terms may be levels, intercepts or those of one class, which no choice of columns can hold, so its surface
 * is minimised over the directions that leave them as they are. */
#include "base/error.h"
#include "base/text.h"
#include "infer/study.h"
#include "linalg/vectors.h"

#include <stdlib.h>
#include <thalweg/minimize.h>

double tw_study_rise(tw_study *study, double increase) {
    const double tolerance = fmax(1e-8, study->options->tolerance) * fabs(study->result->objective);
    if (increase < -fmax(tolerance, 1e-6 * study->dispersion)) {
        tw_study_note(study,
                      "holding a parameter at another value gives a better fit, so this optimum is only "
                      "local; try another --start");
        study->beaten = true;
        return NAN;
    }
    return increase <= 0 ? 0 : 2 * increase / study->dispersion;
}

/* The held parameters as bounds: "a=1:1,k=2:2". NULL if memory runs out. */
static char *spell_bounds(const tw_fit_result *result, const double *held) {
    char *text = strdup("");
    for (int64_t j = 0; text && j < result->term_count; j++) {
        if (!isnan(held[j])) {
            char *longer = tw_format("%s%s%s=%.17g:%.17g", text, *text ? "," : "", result->terms[j].name,
                                     held[j], held[j]);
            free(text);
            text = longer;
        }
    }
    return text;
}

static void read_refit(tw_study *study, const tw_fit_result *refit, tw_restriction *restriction) {
    restriction->status = refit->status;
    if (refit->status != TW_INFEASIBLE) {
        restriction->rise = tw_study_rise(study, refit->objective - study->result->objective);
    }
    for (int64_t j = 0; j < refit->term_count; j++) {
        const tw_term *term = &refit->terms[j];
        restriction->point[j] = isfinite(term->estimate) ? term->estimate : restriction->point[j];
        restriction->lost +=
            isnan(restriction->held[j]) && term->collinear && !study->result->terms[j].collinear;
    }
}

static tw_code restrict_formula(tw_study *study, tw_restriction *restriction) {
    const char *const *given = study->options->curve.bounds;
    int64_t count = 0;
    while (given && given[count]) {
        count++;
    }
    for (int64_t j = 0; j < study->result->term_count; j++) {
        restriction->point[j] = isnan(restriction->held[j]) ? restriction->point[j] : restriction->held[j];
    }
    const char **bounds = (const char **)tw_take_items(&study->workspace, count + 2, sizeof *bounds);
    char *equal = spell_bounds(study->result, restriction->held);
    tw_fit_result refit = {0};
    tw_code code = bounds && equal ? TW_OK : tw_out_of_memory(study->error);
    if (code == TW_OK) {
        for (int64_t k = 0; k < count; k++) {
            bounds[k] = given[k];
        }
        bounds[count] = equal; /* the last word holds */
        bounds[count + 1] = NULL;
        tw_fit_options options = tw_study_plain_options(study);
        options.warm_start = restriction->point;
        options.curve.bounds = bounds;
        code = tw_study_refit(study, &options, NULL, &refit);
    }
    if (code == TW_OK) {
        read_refit(study, &refit, restriction);
    }
    tw_fit_release(&refit);
    free(equal);
    return code;
}

/* With the Hessian R'R, the coefficients are the fit's own plus inverse(R) u, and the surface is nearly a
 * round bowl in u. The held terms fix u along the orthonormal `normals`. The minimiser's x is 1 + u in
 * standard errors, so that its relative tolerance is one on those, and along the normals it finds a bowl of
 * its own. */
typedef struct slice {
    tw_surface *surface;
    tw_matrix normals;
    double *fixed; /* u along each normal */
    double unit;   /* one standard error in u */
    double *theta, *free;
} slice;

/* Takes the parts along the first `count` normals out of v. Returns the same combination of `fixed`. */
static double project(const slice *at, int64_t count, double *v) {
    double combination = 0;
    for (int64_t k = 0; k < count; k++) {
        const double part = tw_dot(at->normals.rows, tw_cell(at->normals, 0, k), v);
        tw_add_multiple(at->normals.rows, -part, tw_cell(at->normals, 0, k), v);
        combination += part * at->fixed[k];
    }
    return combination;
}

static void add_normal(slice *at, int64_t term, double change) {
    const int64_t k = at->normals.columns++;
    double *normal = tw_cell(at->normals, 0, k);
    tw_surface_term_gradient(at->surface, term, normal);
    tw_factor_whiten(&at->surface->hessian, normal);
    change -= project(at, k, normal);
    change -= project(at, k, normal); /* twice is enough for orthogonality */
    const double length = tw_norm(at->normals.rows, normal);
    tw_scale(at->normals.rows, 1 / length, normal);
    at->fixed[k] = change / length;
}

static tw_reply evaluate_slice(void *user, const double *x, double *value, double *gradient) {
    const slice *at = user;
    tw_surface *surface = at->surface;
    const int64_t size = surface->size;
    for (int64_t j = 0; j < size; j++) {
        at->free[j] = surface->hessian.left_out[j] ? 0 : x[j] - 1;
    }
    project(at, at->normals.columns, at->free);
    tw_zero(size, at->theta);
    tw_add_multiple(size, at->unit, at->free, at->theta);
    for (int64_t k = 0; k < at->normals.columns; k++) {
        tw_add_multiple(size, at->fixed[k], tw_cell(at->normals, 0, k), at->theta);
    }
    tw_blas_solve(surface->hessian.r, false, at->theta);
    tw_add_multiple(size, 1, surface->theta, at->theta);
    tw_request request = {.theta = at->theta, .gradient = gradient};
    if (tw_rows_evaluate(&surface->rows, &request) != TW_OK) {
        return TW_STOP;
    }
    tw_factor_whiten(&surface->hessian, gradient);
    project(at, at->normals.columns, gradient);
    *value = request.value / (at->unit * at->unit);
    for (int64_t j = 0; j < size; j++) {
        const double idle = x[j] - 1 - at->free[j];
        gradient[j] = gradient[j] / at->unit + idle;
        *value += idle * idle / 2;
    }
    return TW_GO_ON;
}

static tw_code minimise_slice(tw_study *study, slice *at, const double *start, tw_restriction *restriction) {
    const tw_problem problem = {study->surface.size, start, .user = at, .gradient = evaluate_slice};
    const tw_minimize_options options = {.method = TW_METHOD_LBFGS,
                                         .tolerance = 1e-5,
                                         .skip_curvature = true, /* it is convex */
                                         .max_iterations = study->options->max_iterations,
                                         .threads = 1,
                                         .kernels = study->options->kernels};
    tw_minimize_result found;
    tw_error error;
    const tw_code code = tw_minimize(&problem, &options, &found, &error);
    if (code == TW_OK) {
        restriction->status = found.status;
        const double rise = 2 * (found.objective - at->surface->least / (at->unit * at->unit));
        restriction->rise = rise < 0 ? 0 : rise;
    }
    tw_minimize_result_free(&found);
    if (study->watch.stopped) {
        return TW_STOPPED;
    }
    return code == TW_ERROR_MEMORY ? tw_out_of_memory(study->error) : TW_OK;
}

static tw_code restrict_surface(tw_study *study, tw_restriction *restriction) {
    const tw_fit_result *result = study->result;
    const tw_response *response = &study->design.response;
    const int64_t size = study->surface.size;
    int64_t count = 0;
    for (int64_t j = 0; j < result->term_count; j++) {
        count += !isnan(restriction->held[j]);
    }
    tw_workspace *workspace = &study->workspace;
    slice at = {.surface = &study->surface,
                .normals = {tw_take(workspace, size * count), size, 0, size},
                .fixed = tw_take(workspace, count),
                .unit = sqrt(study->dispersion * response->weight_scale) * response->scale,
                .theta = tw_take(workspace, size),
                .free = tw_take(workspace, size)};
    double *start = tw_take(workspace, size);
    if (workspace->failed) {
        return tw_out_of_memory(study->error);
    }
    for (int64_t j = 0; j < size; j++) {
        start[j] = 1;
    }
    for (int64_t j = 0; j < result->term_count; j++) {
        if (!isnan(restriction->held[j])) {
            add_normal(&at, j, restriction->held[j] - result->terms[j].estimate);
        }
    }
    return minimise_slice(study, &at, start, restriction);
}

tw_code tw_study_restrict(tw_study *study, tw_restriction *restriction) {
    restriction->status = TW_STALLED;
    restriction->rise = NAN;
    restriction->lost = 0;
    const int64_t taken = study->workspace.taken;
    tw_code code = study->formula ? restrict_formula(study, restriction) : tw_study_need_factor(study);
    if (code == TW_OK && study->factored == TW_ON) {
        code = restrict_surface(study, restriction);
    }
    study->workspace.taken = taken;
    return code;
}
