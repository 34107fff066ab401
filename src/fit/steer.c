/* The fit's own use of L-BFGS: steered by the metric, with searches that cost one pass. On a linear model
 * they are exact, which makes it the conjugate gradient method. */
#include "base/error.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>

static const double FLATTENING = 0.7;

static tw_reply evaluate(void *user, const double *x, double *value, double *gradient) {
    tw_point point = {(double *)x, 0, gradient};
    const tw_reply reply = tw_fit_evaluate(user, &point);
    *value = point.value;
    return reply;
}

/* An unsafe metric has lost some
 * directions, and a shared form away from the start is only a bound. */
static void precondition(void *user, double *vector) {
    const tw_fitter *fit = user;
    if (fit->plan.diagonal) {
        tw_moments_solve(fit->rows.outputs > 1 ? &fit->first_moments : &fit->moments, vector);
    } else {
        const bool guided = fit->guide.safe && (fit->plan.shared || !fit->metric.safe);
        tw_metric_solve(guided ? &fit->guide : &fit->metric, vector);
    }
}

/* From the null model, Newton's step for a logistic fit falls short by about the share of the variance
 * that it explains. That is exact for two normal classes with one covariance. */
static double first_step(const tw_fitter *fit) {
    if (fit->rows.loss != TW_LOSS_LOGISTIC || fit->iterations > 0 || fit->plan.newton ||
        fit->plan.matrix_free) {
        return 1;
    }
    const double explained = tw_lbfgs_decrement(fit->lbfgs) / fit->design.response.total_weight;
    return explained < 1 ? 1 / (1 - fmin(explained, 0.75)) : 1;
}

static tw_proposal descend(tw_fitter *fit, tw_run *run, double relative_gap) {
    tw_line line = {.flattening = FLATTENING, .interpolate = true};
    double earlier_gap = 0;
    tw_lbfgs_start(fit->lbfgs, run);
    while (fit->iterations < run->most_iterations) {
        line.step = tw_lbfgs_aim(fit->lbfgs, &line) ? 1 : first_step(fit);
        /* The check will evaluate the proposal anyway. So if, at the rate of the last step, one more reaches
         * the goal, that step is taken unseen. */
        const double gap = fmax(-line.slope, tw_lbfgs_decrement(fit->lbfgs)) / 2;
        const double allowed = relative_gap * fabs(run->point.value) + fit->verdict.rounding / 4;
        if (line.slope < 0 && earlier_gap > 0 && gap * fmin(1, gap / earlier_gap) <= allowed) {
            tw_add_multiple(fit->objective.size, 1, line.direction, run->point.x);
            fit->iterations++;
            return TW_PROPOSAL_CLOSE;
        }
        earlier_gap = gap;
        if (!tw_run_search(run, &line)) {
            tw_lbfgs_forget(fit->lbfgs);
            return run->proposal;
        }
        tw_lbfgs_learn(fit->lbfgs, line.step);
        fit->iterations++;
        if (!tw_fit_show(fit, &run->point, line.step)) {
            return TW_PROPOSAL_STOPPED;
        }
    }
    return TW_PROPOSAL_UNFINISHED;
}

tw_code tw_fit_steer(tw_fitter *fit, double relative_gap, int64_t most_iterations, tw_proposal *proposal) {
    const tw_problem problem = {.size = fit->objective.size,
                                .user = fit,
                                .gradient = evaluate,
                                .quadratic = tw_fit_is_quadratic(fit),
                                .precondition = precondition};
    const int64_t taken = fit->workspace->taken;
    tw_gate gate;
    TW_TRY(tw_fit_open_gate(fit, &problem, &gate));
    tw_run run = {.gate = &gate, .point = fit->point, .most_iterations = fit->iterations + most_iterations};
    if (tw_run_begin(&run, false)) {
        run.proposal = descend(fit, &run, relative_gap);
    }
    tw_run_end(&run, fit->point);
    fit->point = run.point;
    *proposal = run.proposal;
    fit->workspace->taken = taken;
    return tw_fit_close_gate(fit, &gate);
}
