#include "solve/newton.h"

#include "linalg/vectors.h"

#include <math.h>
#include <stdio.h>

static const double UNDERFLOW = 1e-270;
static const double FIRST_REACH = 0.9;

bool tw_quadratic_open(tw_quadratic *model, tw_gate *gate) {
    model->sizes = tw_take(gate->workspace, gate->size);
    model->terms = tw_take(gate->workspace, gate->size);
    model->downhill = tw_take(gate->workspace, gate->size);
    model->step = tw_take(gate->workspace, gate->size);
    const bool ready = tw_curvature_open(&model->curvature, gate, true);
    model->curvature.accuracy = 1e-3;
    return ready;
}

void tw_quadratic_move(tw_quadratic *model, const tw_run *run) {
    const tw_gate *gate = run->gate;
    if (!tw_curvature_move(&model->curvature, (tw_lagrangian){run->point.x, 1, NULL})) {
        tw_zero(gate->hessian.count, model->curvature.hessian);
    }
    for (int64_t j = 0; j < gate->size; j++) {
        model->sizes[j] = fmax(fabs(run->point.x[j]), tw_gate_typical(gate, j));
        model->downhill[j] = -run->point.gradient[j];
        model->terms[j] = fabs(run->point.gradient[j]);
    }
    tw_curvature_add_terms(&model->curvature, model->sizes, model->terms);
    tw_curvature_set_metric(&model->curvature, model->sizes, model->terms);
}

static bool find_plain_step(tw_quadratic *model) {
    tw_copy(model->curvature.gate->size, model->downhill, model->step);
    const tw_inertia inertia = tw_curvature_factor(&model->curvature, 0, true);
    return (inertia == TW_INERTIA_RIGHT || inertia == TW_INERTIA_INDEFINITE) &&
           tw_curvature_solve(&model->curvature, model->step);
}

/* The search for a shift starts a little below the last one that was needed. */
static bool find_safe_step(tw_quadratic *model, double *shift) {
    tw_curvature *curvature = &model->curvature;
    tw_copy(curvature->gate->size, model->downhill, model->step);
    if (tw_curvature_factor(curvature, 0, false) == TW_INERTIA_RIGHT &&
        tw_curvature_solve(curvature, model->step) && isfinite(tw_sum(curvature->gate->size, model->step))) {
        return true;
    }
    const bool found = tw_curvature_solve_convex(curvature, *shift, model->downhill, model->step);
    *shift = fmax(curvature->shift / 4, 1e-15);
    return found;
}

/* Where the curvature is slight, the full step would leap over the nearest valleys, or over a pole. So the
 * search begins within a reach of the unknowns' sizes, which doubles while it is used up. */
static double first_step(const tw_quadratic *model, double *reach) {
    double length = 0;
    for (int64_t j = 0; j < model->curvature.gate->size; j++) {
        const double share = fabs(model->step[j]) / model->sizes[j];
        length = share > length ? share : length;
    }
    const bool exact = model->curvature.gate->problem->quadratic && model->curvature.shift == 0;
    const double step = exact || length <= *reach ? 1 : *reach / length;
    *reach = step < 1 ? 2 * *reach : fmax(*reach / 2, FIRST_REACH);
    return step;
}

tw_proposal tw_newton_run(tw_run *run) {
    const tw_line_search kind = tw_run_line_search(run, TW_LINE_SEARCH_WOLFE);
    const double rate = run->stepping.learning_rate;
    const bool by_reach = rate == 0 && run->stepping.line_search == TW_LINE_SEARCH_AUTO;
    double shift = 1e-3, reach = FIRST_REACH;
    tw_quadratic model;
    tw_line line;
    if (!tw_quadratic_open(&model, run->gate)) {
        return TW_PROPOSAL_STOPPED;
    }
    do {
        tw_quadratic_move(&model, run);
        if (tw_sum(run->gate->size, model.terms) < UNDERFLOW) {
            return TW_PROPOSAL_STUCK;
        }
        if (kind == TW_LINE_SEARCH_NONE && !find_plain_step(&model)) {
            snprintf(run->advice, sizeof run->advice,
                     "The Hessian cannot be inverted here, so there is no Newton step; use a line search.");
            return TW_PROPOSAL_STUCK;
        }
        if (kind != TW_LINE_SEARCH_NONE && !find_safe_step(&model, &shift)) {
            return TW_PROPOSAL_STUCK;
        }
        const double slope = tw_dot(run->gate->size, run->point.gradient, model.step);
        line = (tw_line){.kind = kind, .direction = model.step, .slope = slope, .step = rate > 0 ? rate : 1};
        if (by_reach) {
            line.step = first_step(&model, &reach);
            line.kind =
                model.curvature.shift > 0 ? TW_LINE_SEARCH_BACKTRACKING : kind; /* Wolfe's would leap too */
        }
    } while (tw_run_search(run, &line) && tw_run_goes_on(run, tw_run_measure(run, line.step)));
    return run->proposal;
}
