/* What passes between a fit and a method: evaluations one way, and iterates for the observer the other. */
#include "base/error.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdio.h>

void tw_fit_name_stage(tw_fitter *fit, const char *stage) {
    snprintf(fit->watch.stage, sizeof fit->watch.stage, "%s, pass %lld", stage,
             (long long)fit->rows.passes + 1);
}

tw_reply tw_fit_evaluate(tw_fitter *fit, tw_point *point) {
    tw_fit_name_stage(fit, "fitting");
    fit->failure = tw_objective_evaluate(&fit->objective, point, (tw_request){0});
    return fit->failure == TW_OK ? TW_GO_ON : TW_STOP;
}

tw_code tw_fit_open_gate(tw_fitter *fit, const tw_problem *problem, tw_gate *gate) {
    *gate = (tw_gate){.problem = problem,
                      .watch = &fit->watch,
                      .workspace = fit->workspace,
                      .threads = fit->rows.threads,
                      .kernels = fit->options->kernels};
    return tw_gate_open(gate, fit->rows.error);
}

tw_code tw_fit_close_gate(tw_fitter *fit, tw_gate *gate) {
    tw_gate_close(gate);
    if (fit->workspace->failed) {
        return tw_out_of_memory(fit->rows.error);
    }
    return fit->failure == TW_OK && fit->watch.stopped ? TW_STOPPED : fit->failure;
}

double tw_fit_mean_cost(const tw_fitter *fit) {
    const tw_response *response = &fit->design.response;
    return (tw_fit_is_quadratic(fit) ? 2 / response->scale / response->scale : 1) / response->total_weight;
}

void tw_fit_from_raw(const tw_fitter *fit, const double *raw, double *theta) {
    const int64_t size = fit->design.size;
    for (int64_t place = 0; place < fit->objective.size; place += size) {
        double level = -fit->design.response.centre;
        for (int64_t j = !fit->design.intercept; j < size; j++, raw++) {
            const double estimate = fit->collinear[place + j] || isnan(*raw) ? 0 : *raw;
            theta[place + j] = estimate / tw_fit_unit(fit, j);
            level += estimate * (j == 0 ? 1 : fit->rows.frame.centre[j]);
        }
        theta[place] = level / tw_fit_unit(fit, 0);
    }
}

void tw_fit_zero_point(const tw_fitter *fit, double *theta) {
    tw_zero(fit->objective.size, theta);
    theta[0] = -fit->design.response.centre * fit->design.response.scale;
}

/* Puts one class's raw coefficients in `raw`, and returns the norm of its gradient in them. */
static double to_raw(const tw_fitter *fit, const tw_point *point, int64_t place, double *raw) {
    const tw_frame *frame = &fit->rows.frame;
    const int64_t first = !fit->design.intercept;
    const double *gradient = point->gradient + place;
    double intercept = fit->design.response.centre;
    double norm = 0;
    for (int64_t j = first; j < fit->design.size; j++) {
        raw[j - first] = point->x[place + j] * tw_fit_unit(fit, j);
        intercept -= raw[j - first] * frame->centre[j];
        const double slope = gradient[j] / frame->scale[j] + frame->centre[j] * gradient[0];
        norm = hypot(norm, fit->collinear[j] ? 0 : slope * fit->design.response.scale);
    }
    raw[0] += fit->design.intercept ? intercept : 0;
    return norm;
}

bool tw_fit_show(tw_fitter *fit, const tw_point *point, double step) {
    if (!fit->stepping.observe || fit->iterations < fit->next_to_show) {
        return true;
    }
    const int64_t terms = fit->design.size - !fit->design.intercept;
    double norm = 0;
    for (int64_t k = 0; k < fit->rows.outputs; k++) {
        norm = hypot(norm, to_raw(fit, point, k * fit->design.size, fit->shown + k * terms));
    }
    const double cost = tw_fit_mean_cost(fit);
    const tw_iterate iterate = {.iteration = fit->iterations,
                                .size = fit->rows.outputs * terms,
                                .x = fit->shown,
                                .objective = cost * point->value,
                                .gradient_norm = cost * norm,
                                .step = step};
    fit->next_to_show = fit->iterations + 1;
    if (fit->stepping.observe(fit->options->user, &iterate) == TW_STOP) {
        fit->halted = true;
        fit->watch.stopped = true;
    }
    return !fit->halted;
}
