#include "fit/training.h"

#include "base/error.h"
#include "base/sentence.h"
#include "fit/pupil.h"
#include "linalg/vectors.h"

#include <stdio.h>

enum {
    MOST_CHECKED_TERMS = 2000,
    LONG_RUN = 100, /* epochs */
    ENOUGH_VISITS = 100,
    BOLDEST = 4
};

static const double QUICK_PASS_BYTES = 4e9; /* such a pass is made even after the run has been stopped */

typedef struct course {
    tw_pupil pupil;
    tw_lesson lesson;
    const tw_update_kernels *kernels;
    double *theta;  /* of the point that is asked about */
    bool evaluated; /* the fit's point has its value and gradient */
} course;

static void load(void *context, const tw_pool *pool) {
    tw_staging_load(&((course *)context)->pupil.staging, pool);
}

static double walk(void *context, const tw_parameters *parameters, const tw_walk_order *order) {
    course *self = context;
    tw_team_compare(self->pupil.fit->design.team, 0,
                    NULL); /* to hear of a stop, if one pool has all the rows */
    return self->kernels->walk(&self->pupil.model, parameters, &self->pupil.staging.staged, order);
}

/* Moves the fit's point to self->theta. Under a Laplace prior its gradient is the shortest subgradient. */
static tw_code evaluate(course *self) {
    tw_fitter *fit = self->pupil.fit;
    tw_point *point = &fit->point;
    if (self->evaluated && tw_distance(fit->objective.size, self->theta, point->x) == 0) {
        return TW_OK;
    }
    self->evaluated = false;
    tw_copy(fit->objective.size, self->theta, point->x);
    TW_TRY(tw_objective_evaluate(&fit->objective, point, (tw_request){0}));
    for (int64_t k = 0; self->pupil.lasso > 0 && k < fit->objective.size; k++) {
        const double weight = tw_pupil_lasso(&self->pupil, k % fit->design.size);
        point->value += weight * fabs(point->x[k]);
        point->gradient[k] = tw_shortest_subgradient(point->gradient[k], weight, point->x[k]);
    }
    self->evaluated = true;
    return TW_OK;
}

/* As the steps see it. */
static double mean_cost(const course *self) {
    const tw_fitter *fit = self->pupil.fit;
    return self->pupil.cost * (fit->point.value - fit->design.response.saturated);
}

static double cost(void *context, const void *x) {
    course *self = context;
    tw_fitter *fit = self->pupil.fit;
    tw_pupil_to_theta(&self->pupil, x, self->theta);
    fit->failure = evaluate(self);
    return mean_cost(self);
}

/* The run is shown from zero. Without a learning rate, its first step also goes to the null model. */
static tw_reply show(void *context, const tw_checkpoint *at) {
    course *self = context;
    tw_fitter *fit = self->pupil.fit;
    tw_pupil_to_theta(&self->pupil, at->answer, self->theta);
    if (at->steps == 0 && !fit->warm_start) {
        tw_fit_zero_point(fit, self->theta);
    }
    fit->iterations = at->steps;
    fit->failure = evaluate(self);
    return fit->failure == TW_OK && tw_fit_show(fit, &fit->point, at->rate) ? TW_GO_ON : TW_STOP;
}

/* The objective's slope in theta[k], if the intercept moves so that the term is centred. */
static double centred_slope(const course *self, int64_t k) {
    const double *gradient = self->pupil.fit->point.gradient;
    const int64_t j = k % self->pupil.fit->design.size;
    return gradient[k] - self->pupil.means[j] * gradient[k - j];
}

/* Steps by subgradients hover about a Laplace prior's kinks. This lands each coefficient on its kink if its
 * own Newton step would reach that, unless the objective then rises. */
static tw_code land_on_kinks(course *self) {
    tw_fitter *fit = self->pupil.fit;
    TW_TRY(evaluate(self));
    const double before = fit->point.value;
    tw_copy(fit->objective.size, self->theta, fit->shown);
    for (int64_t k = 0; k < fit->objective.size; k++) {
        const int64_t j = k % fit->design.size;
        const double x = self->theta[k];
        if (j > 0 && x * centred_slope(self, k) >= x * x * self->pupil.curvatures[j]) {
            self->theta[k - j] += self->pupil.means[j] * x;
            self->theta[k] = 0;
        }
    }
    TW_TRY(evaluate(self));
    if (!(fit->point.value <= before)) {
        tw_copy(fit->objective.size, fit->shown, self->theta);
    }
    return evaluate(self);
}

static double gradient_norm(const course *self) {
    const tw_fitter *fit = self->pupil.fit;
    double squares = 0;
    for (int64_t k = 0; k < fit->objective.size; k++) {
        const double curvature = self->pupil.curvatures[k % fit->design.size], slope = centred_slope(self, k);
        squares += curvature > 0 ? slope * slope / curvature : 0;
    }
    return sqrt(squares / fit->design.response.total_weight) / self->pupil.slope;
}

/* Makes x the fit's point, and measures how far that is from the minimum. */
static tw_code examine(course *self, const double *x) {
    tw_fitter *fit = self->pupil.fit;
    tw_pupil_to_theta(&self->pupil, x, self->theta);
    const bool checks = tw_fit_checks_training(fit) && fit->training.status == TW_TRAINED;
    if (self->pupil.lasso > 0) {
        TW_TRY(land_on_kinks(self));
    } else if (checks) {
        tw_copy(fit->objective.size, self->theta, fit->point.x); /* the check evaluates it */
        self->evaluated = false;
    } else {
        TW_TRY(evaluate(self));
    }
    TW_TRY(checks ? self->lesson.judge(self->lesson.context) : TW_OK);
    fit->gradient_norm = gradient_norm(self);
    return TW_OK;
}

static bool goes_on(void *context, const tw_checkpoint *at) {
    course *self = context;
    tw_fitter *fit = self->pupil.fit;
    if (!tw_is_milestone(at->epochs)) {
        return true;
    }
    fit->failure = examine(self, at->answer);
    return fit->failure == TW_OK && !fit->verdict.converged;
}

/* To rows in the whole run, for each term. */
static double visits(const tw_fitter *fit) {
    return (double)fit->design.all_rows * (double)fit->training.stepping.epochs / (double)fit->design.size;
}

/* A rate that is soon to fall may begin at the edge of stability, which pays in two cases. A classifier's
 * curvature falls as it learns, if it has the time. And with few steps for each term, SGD would end far
 * short. */
static double choose_rate(const tw_pupil *pupil, double *work) {
    const tw_fitter *fit = pupil->fit;
    const tw_stepping *settled = &fit->training.stepping;
    double boldness =
        fit->textbook == TW_METHOD_SGD ? fmin(fmax(ENOUGH_VISITS / visits(fit), 1), BOLDEST) : 1;
    if (fit->design.response.classes > 0 && settled->epochs >= LONG_RUN) {
        boldness = BOLDEST;
    }
    const double curvature = tw_pupil_batch_curvature(pupil, settled->batch_size, work);
    return tw_training_rate(&fit->training, curvature, pupil->slope) *
           (settled->schedule == TW_SCHEDULE_CUBIC ? boldness : 1);
}

static tw_code run(course *self, double *x) {
    tw_pupil *pupil = &self->pupil;
    tw_fitter *fit = pupil->fit;
    tw_training *training = &fit->training;
    tw_learner learner = {.rows = fit->design.all_rows,
                          .size = fit->rows.outputs * pupil->staging.width,
                          .x = x,
                          .context = self,
                          .pool_rows = pupil->staging.pool_rows,
                          .load = load,
                          .walk = walk,
                          .row_cells = fit->rows.outputs * pupil->staging.row_cells,
                          .cost = cost,
                          .goes_on = fit->options->tolerance > 0 ? goes_on : NULL,
                          .show = fit->stepping.observe ? show : NULL};
    tw_training_settle(training, &learner);
    if (training->stepping.average == TW_AUTO && visits(fit) < ENOUGH_VISITS) {
        training->stepping.average = TW_OFF; /* the iterates will still be on their way */
    }
    TW_TRY(tw_pupil_choose_units(pupil));
    if (fit->stepping.learning_rate == 0) {
        learner.rate = choose_rate(pupil, x);
        pupil->model.caution = training->method == TW_METHOD_SGD ? 1 - training->stepping.momentum : 0;
    }
    tw_pupil_from_theta(pupil, self->theta, x);
    TW_TRY(evaluate(self));
    learner.start_cost = mean_cost(self);
    return isfinite(learner.start_cost) ? tw_train(&learner, training, fit->rows.error)
                                        : TW_FAIL(fit->rows.error, TW_ERROR_INPUT,
                                                  "the cost overflows at the start; use --method auto");
}

/* A run that was stopped has a point but no value. If no pass can be spared for one, there is none. */
static tw_code evaluate_after_stop(course *self, const double *x) {
    tw_fitter *fit = self->pupil.fit;
    tw_watch unwatched = {.stopped =
                              (double)fit->design.all_rows * (double)fit->rows.row_bytes > QUICK_PASS_BYTES};
    tw_pupil_to_theta(&self->pupil, x, self->theta);
    fit->verdict = (tw_verdict){.gap = INFINITY};
    fit->rows.watch = &unwatched;
    self->evaluated = false;
    if (evaluate(self) != TW_OK) {
        fit->point.value = fit->objective.loss = NAN;
    }
    fit->rows.watch = &fit->watch;
    return TW_OK;
}

/* Leaves it in self->theta. The fit's point is the null model, which a warm start must beat. */
static tw_code choose_start(course *self) {
    tw_fitter *fit = self->pupil.fit;
    const double null_value = fit->point.value;
    self->evaluated = true;
    fit->warm_start = fit->options->warm_start;
    if (fit->warm_start) {
        tw_fit_from_raw(fit, fit->warm_start, self->theta);
        TW_TRY(evaluate(self));
        if (fit->point.value < null_value) {
            return TW_OK;
        }
        fit->warm_start = NULL;
    }
    if (fit->stepping.learning_rate > 0) {
        tw_fit_zero_point(fit, self->theta);
    } else {
        tw_objective_null_point(&fit->objective, &(tw_point){.x = self->theta});
    }
    return TW_OK;
}

static tw_code train(course *self) {
    tw_pupil *pupil = &self->pupil;
    tw_fitter *fit = pupil->fit;
    TW_TRY(tw_pupil_open(pupil));
    TW_TRY(choose_start(self));
    double *x = tw_take(fit->workspace, (fit->rows.outputs + 1) * pupil->staging.width);
    TW_TRY(x ? run(self, x) : tw_out_of_memory(fit->rows.error));
    fit->iterations = fit->training.steps;
    fit->verdict = (tw_verdict){.gap = INFINITY};
    const tw_code code = fit->failure == TW_OK ? examine(self, x) : fit->failure;
    fit->rows.passes += fit->training.epochs;
    fit->status = fit->options->tolerance > 0 && fit->verdict.converged ? TW_CONVERGED : fit->training.status;
    if (code == TW_STOPPED && fit->status == TW_TRAINED) {
        fit->status = tw_watch_status(&fit->watch, false);
    }
    return code == TW_STOPPED ? evaluate_after_stop(self, x) : code;
}

bool tw_fit_checks_training(const tw_fitter *fit) {
    return fit->design.size <= MOST_CHECKED_TERMS || fit->options->tolerance > 0;
}

tw_code tw_fit_train(tw_fitter *fit, tw_lesson lesson) {
    const int64_t taken = fit->workspace->taken;
    course self = {.pupil = {.fit = fit, .lasso = lesson.lasso},
                   .lesson = lesson,
                   .kernels = tw_update_kernels_like(fit->rows.kernels),
                   .theta = tw_take(fit->workspace, fit->objective.size)};
    fit->training = (tw_training){.method = fit->textbook,
                                  .stepping = fit->stepping,
                                  .seed = fit->options->seed,
                                  .most_steps = fit->options->max_iterations,
                                  .kernels = fit->rows.kernels,
                                  .watch = &fit->watch,
                                  .workspace = fit->workspace,
                                  .memo = tw_design_memo(&fit->design),
                                  .status = TW_TRAINED};
    tw_journal_hold(&fit->training.memo, &fit->rows.passes, sizeof fit->rows.passes);
    fit->objective.precise = false;
    const tw_code code = self.theta ? train(&self) : tw_out_of_memory(fit->rows.error);
    if (code == TW_STOPPED) {
        tw_objective_null_point(&fit->objective, &fit->point);
        fit->objective.loss = fit->objective.null_loss;
    }
    fit->workspace->taken = taken;
    return code;
}

void tw_fit_explain_training(const tw_fitter *fit, tw_fit_result *result) {
    const tw_training *training = &fit->training;
    result->std_errors_note = "stochastic descent does not find them";
    if (!training->reason[0]) {
        snprintf(result->solver, sizeof result->solver, "stochastic descent, which had not yet begun");
        return;
    }
    tw_training_describe(training, result->solver, sizeof result->solver);
    if (fit->status != training->status) {
        return;
    }
    snprintf(result->reason, sizeof result->reason, "%s", training->reason);
    if (fit->status != TW_TRAINED) {
        return;
    }
    result->gradient_norm = fit->gradient_norm;
    if (fit->separation.kind != TW_NOT_SEEN) {
        result->gap = NAN;
        TW_SAY(result, ", but there is no minimum to approach: ");
        tw_fit_explain_separation(fit, result);
    } else if (result->gap == 0) {
        TW_SAY(result, ", and the objective is as low as rounding allows");
    } else if (result->gap < 1) {
        TW_SAY(result, ", and the objective is within a relative %.1e of the least", result->gap);
    } else {
        TW_SAY(result, ", and the gradient on standardised columns has a norm of %.1e",
               result->gradient_norm);
    }
}
