#include "prior/descent.h"

#include "base/error.h"
#include "fit/training.h"
#include "linalg/vectors.h"

#include <float.h>

enum {
    MOST_HALVINGS = 60,
    MOST_IDLE_STEPS = 3
};

static const double SUFFICIENT_FALL = 1e-3; /* of the model's */
static const double SLOW = 0.25;            /* the share of the gap that a step leaves */

/* Roundings that a gap may hold, and that a slope may before it counts. */
static const double NOISE_MARGIN = 64, SLOPE_MARGIN = 2;

/* With less of the first loss left, the rounding of float32 products shows in the model's value. */
static const double LEAST_ROUGH_LOSS = 0.01;

tw_code tw_descent_open(tw_descent *descent, const double *start) {
    descent->size = tw_descent_classes(descent) * descent->rows->design->size;
    double **const vectors[] = {&descent->weights,        &descent->x,          &descent->gradient,
                                &descent->lengths,        &descent->trial,      &descent->scratch,
                                &descent->trial_gradient, &descent->differences};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        *vectors[k] = tw_take(&descent->memory, descent->size);
    }
    if (descent->memory.failed) {
        return tw_out_of_memory(descent->rows->error);
    }
    tw_zero(descent->size, descent->x);
    tw_copy(tw_rows_unknowns(descent->rows), start, descent->x);
    tw_zero(descent->size, descent->weights);
    TW_TRY(tw_descent_evaluate(descent));
    descent->first_loss = descent->loss;
    return TW_OK;
}

void tw_descent_close(tw_descent *descent) {
    tw_rows_free_matrix(descent->model.at.hessian);
    tw_workspace_free(&descent->memory);
    tw_workspace_free(&descent->model_memory);
}

void tw_descent_set_strength(tw_descent *descent, double strength) {
    descent->strength = strength;
    descent->model.factored = false;
    for (int64_t k = 0; k < descent->size; k++) {
        const int64_t j = tw_descent_term(descent, k);
        const double scale = j > 0 ? descent->rows->frame.scale[j] : 0;
        const double weight = strength * scale * (descent->prior == TW_PRIOR_LAPLACE ? 1 : scale);
        descent->weights[k] = fmin(weight, DBL_MAX / 4);
    }
}

double tw_descent_penalty_rise(const tw_descent *descent, const double *from, const double *to) {
    double rise = 0;
    for (int64_t k = 0; k < descent->size; k++) {
        const double start = from ? fabs(from[k]) : 0, end = fabs(to[k]);
        rise += descent->weights[k] * (end - start) *
                (descent->prior == TW_PRIOR_LAPLACE ? 1 : (end + start) / 2);
    }
    return rise;
}

double tw_descent_objective(const tw_descent *descent) {
    return descent->loss + tw_descent_penalty_rise(descent, NULL, descent->x) +
           descent->rows->design->response.saturated;
}

int64_t tw_descent_nonzeros(const tw_descent *descent) {
    int64_t count = 0;
    for (int64_t k = 0; k < descent->size; k++) {
        count += tw_descent_term(descent, k) > 0 && descent->x[k] != 0;
    }
    return count;
}

double tw_descent_noise(const tw_descent *descent) {
    double reach = sqrt(2 * descent->loss);
    for (int64_t k = 0; k < descent->size; k++) {
        reach += descent->lengths[k] * fabs(descent->x[k]);
    }
    return NOISE_MARGIN * DBL_EPSILON * reach;
}

/* Softmax's squares are those of its shared form, which at the null model has the rows' weights as its
 * curvature. No class's own curvature ever exceeds a quarter of that. */
tw_code tw_descent_evaluate(tw_descent *descent) {
    const bool softmax = descent->rows->outputs > 1;
    const bool measuring = descent->iterations == 0 || !(softmax || tw_descent_is_quadratic(descent));
    tw_request request = {.theta = tw_descent_theta(descent, descent->x, descent->rows->design->size),
                          .gradient = descent->gradient,
                          .sums = measuring ? descent->scratch : NULL,
                          .squares = measuring ? descent->trial : NULL};
    TW_TRY(tw_rows_evaluate(descent->rows, &request));
    if (descent->precise) {
        TW_TRY(tw_rows_evaluate_precisely(descent->rows, &request));
    }
    for (int64_t k = 0; measuring && k < descent->size; k++) {
        descent->lengths[k] = sqrt(descent->trial[tw_descent_term(descent, k)]) / (softmax ? 2 : 1);
    }
    tw_descent_complete_sums(descent, descent->x, &request);
    descent->loss = request.value;
    return TW_OK;
}

/* Describes the loss to the model from x. */
static void anchor(tw_descent *descent) {
    tw_subproblem *model = &descent->model;
    for (int64_t k = 0; k < model->size; k++) {
        model->at.x[k] = descent->x[descent->places[k]];
        model->at.gradient[k] = descent->gradient[descent->places[k]];
        model->weights[k] = descent->weights[descent->places[k]];
    }
    model->at.value = 0;
}

tw_code tw_descent_jump(tw_descent *descent, const double *x, double loss) {
    descent->loss = loss;
    tw_copy(descent->size, x, descent->x);
    TW_TRY(tw_descent_evaluate(descent));
    if (tw_descent_outgrows(descent)) {
        return TW_OK;
    }
    if (!descent->places || !descent->complete || !tw_descent_is_quadratic(descent)) {
        return tw_descent_measure(descent, 0);
    }
    anchor(descent);
    return tw_laplace_restart(&descent->model, descent->rows->watch);
}

static tw_code give_up_float32(tw_descent *descent) {
    descent->exact = true;
    TW_TRY(tw_descent_evaluate(descent));
    return tw_descent_measure(descent, 0);
}

static tw_code minimise_model(tw_descent *descent) {
    tw_subproblem *model = &descent->model;
    anchor(descent);
    model->noise = tw_descent_noise(descent) * SLOPE_MARGIN / NOISE_MARGIN;
    if (descent->prior == TW_PRIOR_LAPLACE) {
        return tw_laplace_minimise(model, descent->rough, descent->rows->watch);
    }
    return tw_normal_minimise(model, descent->rows->threads, descent->rows->watch);
}

/* Leaves the model's minimum in `scratch`, and sets the gap. */
static tw_code propose(tw_descent *descent) {
    const tw_subproblem *model = &descent->model;
    TW_TRY(minimise_model(descent));
    const bool blurred = tw_descent_is_quadratic(descent) &&
                         descent->loss + model->at.value < LEAST_ROUGH_LOSS * descent->first_loss;
    if (descent->rough && (model->lost_pivot || blurred)) {
        TW_TRY(give_up_float32(descent));
        TW_TRY(minimise_model(descent));
    }
    tw_zero(descent->size, descent->scratch);
    for (int64_t k = 0; k < model->size; k++) {
        descent->scratch[descent->places[k]] = model->at.x[k];
    }
    descent->gap = fabs(model->at.value + tw_descent_penalty_rise(descent, descent->x, descent->scratch));
    return TW_OK;
}

tw_code tw_descent_look(tw_descent *descent) {
    if (!descent->fresh) {
        TW_TRY(tw_descent_measure(descent, tw_descent_model_terms(descent)));
    }
    return propose(descent);
}

/* Goes to the model's minimum, or as near as lowers the objective. Near the end the fall is lost in the
 * rounding of the loss, so a step that is no worse than that passes too. */
static tw_code search_line(tw_descent *descent, bool *gained) {
    const double noise = tw_descent_noise(descent);
    const double rounding = noise * (sqrt(2 * descent->loss) + noise);
    tw_request request = {.gradient = descent->trial_gradient};
    *gained = false;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        const double share = ldexp(1, -halvings);
        for (int64_t k = 0; k < descent->size; k++) {
            descent->trial[k] = descent->scratch[k] + (1 - share) * (descent->x[k] - descent->scratch[k]);
        }
        request.theta = tw_descent_theta(descent, descent->trial, descent->rows->design->size);
        TW_TRY((descent->precise ? tw_rows_evaluate_precisely : tw_rows_evaluate)(descent->rows, &request));
        tw_descent_complete_sums(descent, descent->trial, &request);
        const double fall =
            descent->loss - request.value - tw_descent_penalty_rise(descent, descent->x, descent->trial);
        if (fall >= SUFFICIENT_FALL * share * descent->gap - rounding) {
            tw_copy(descent->size, descent->trial, descent->x);
            tw_copy(descent->size, descent->trial_gradient, descent->gradient);
            descent->loss = request.value;
            descent->fresh = tw_descent_is_quadratic(descent);
            *gained = fall > rounding;
            break;
        }
    }
    return TW_OK;
}

static void trust_model(tw_descent *descent) {
    tw_copy(descent->size, descent->model.at.x, descent->x);
    tw_copy(descent->size, descent->model.at.gradient, descent->gradient);
    descent->loss = fmax(0, descent->loss + descent->model.at.value);
    descent->gap = 0;
}

static bool is_within(const tw_descent *descent, double aim) {
    const double noise = tw_descent_noise(descent) / NOISE_MARGIN;
    return descent->gap <= aim * tw_descent_objective(descent) + noise * noise;
}

/* The observer gets the shortest subgradient as its gradient. */
tw_code tw_descent_show(tw_descent *descent) {
    tw_fitter *fit = descent->observed;
    if (!fit || !fit->stepping.observe) {
        return TW_OK;
    }
    for (int64_t k = 0; k < descent->size; k++) {
        fit->point.gradient[k] =
            tw_shortest_subgradient(descent->gradient[k], descent->weights[k], descent->x[k]);
    }
    const tw_point point = {
        .x = descent->x, .value = tw_descent_objective(descent), .gradient = fit->point.gradient};
    fit->iterations = descent->iterations;
    return tw_fit_show(fit, &point, NAN) ? TW_OK : TW_STOPPED;
}

/* Proposes a step, from a new Hessian if the old one lacks terms or steers badly. Just after the prior has
 * widened, many terms seem to be lacking whose slopes the first step will bring down. */
static tw_code prepare(tw_descent *descent, double aim, double last_gap) {
    if (descent->places && last_gap == INFINITY) {
        TW_TRY(propose(descent));
        if (!is_within(descent, aim) || tw_descent_outsiders(descent, 0) == 0) {
            return TW_OK;
        }
    }
    if (!descent->places || tw_descent_outsiders(descent, 0) > 0) {
        TW_TRY(tw_descent_measure(descent, 0));
    }
    TW_TRY(propose(descent));
    if (descent->fresh || is_within(descent, aim)) {
        return TW_OK;
    }
    descent->credit--;
    return descent->credit < 0 || descent->gap > SLOW * last_gap ? tw_descent_look(descent) : TW_OK;
}

tw_code tw_descent_solve(tw_descent *descent, double aim, bool trusting) {
    double last_gap = INFINITY, least_gap = INFINITY;
    bool gained = true;
    for (int idle_steps = 0; !tw_descent_outgrows(descent);) {
        TW_TRY(tw_descent_show(descent));
        TW_TRY(prepare(descent, aim, last_gap));
        if (is_within(descent, aim)) {
            return TW_OK;
        }
        idle_steps = gained || descent->gap < least_gap / 2 ? 0 : idle_steps + 1;
        if (idle_steps == MOST_IDLE_STEPS) {
            descent->unsettled += aim > 0;
            return TW_OK;
        }
        if (descent->iterations == descent->most_iterations) {
            return TW_STOPPED;
        }
        descent->iterations++;
        if (trusting && descent->complete && tw_descent_is_quadratic(descent)) {
            trust_model(descent);
            return tw_descent_show(descent);
        }
        last_gap = descent->gap;
        least_gap = gained ? last_gap : fmin(least_gap, last_gap);
        TW_TRY(search_line(descent, &gained));
    }
    return tw_descent_iterate(descent, aim, false);
}
