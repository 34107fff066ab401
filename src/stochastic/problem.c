#include "stochastic/problem.h"

#include "base/error.h"
#include "linalg/vectors.h"
#include "stochastic/units.h"

typedef struct course {
    tw_run *run;
    tw_training *training;
    tw_units units;
    double *u, *gradient;
} course;

static tw_reply step(void *context, const tw_batch *batch, double *cost) {
    const course *self = context;
    tw_point at = {.x = self->u, .gradient = self->gradient};
    if (!tw_units_batch(&self->units, (tw_row_list){batch->count, batch->rows}, &at)) {
        return self->run->gate->watch->stopped ? TW_STOP : TW_UNDEFINED;
    }
    tw_batch_update(batch, 0, self->run->gate->size, at.gradient, 0);
    *cost = at.value;
    return TW_GO_ON;
}

/* Moves the run's point to u. */
static bool evaluate(const course *self, const double *u) {
    tw_run *run = self->run;
    tw_units_place(&self->units, u);
    tw_copy(run->gate->size, self->units.x, run->point.x);
    return isfinite(tw_sum(run->gate->size, run->point.x)) && tw_gate_gradient(run->gate, &run->point);
}

static double cost(void *context, const void *u) {
    const course *self = context;
    return evaluate(self, u) ? self->run->point.value : INFINITY;
}

static double tune(void *context) {
    const course *self = context;
    return tw_units_tune(&self->units, self->training, self->u);
}

static bool goes_on(void *context, const tw_checkpoint *at) {
    const course *self = context;
    return !tw_is_milestone(at->epochs) || !evaluate(self, at->answer) ||
           !self->run->judge(self->run->context, self->run);
}

/* Whoever began the run has shown its start. */
static tw_reply show(void *context, const tw_checkpoint *at) {
    const course *self = context;
    tw_run *run = self->run;
    if (at->steps > 0 && evaluate(self, at->answer)) {
        run->iterations = at->steps - 1;
        tw_run_record(run, at->rate, tw_norm(run->gate->size, run->point.gradient), 0);
    }
    return run->gate->watch->stopped ? TW_STOP : TW_GO_ON;
}

tw_code tw_train_problem(tw_run *run, tw_training *training, tw_error *error) {
    tw_gate *gate = run->gate;
    tw_watch *watch = gate->watch;
    const int64_t taken = gate->workspace->taken;
    course self = {run, training, .u = tw_take(gate->workspace, gate->size),
                   .gradient = tw_take(gate->workspace, gate->size)};
    if (!tw_units_open(&self.units, gate, run->stepping.learning_rate == 0)) {
        return tw_out_of_memory(error);
    }
    training->stepping = run->stepping;
    training->seed = run->seed;
    training->kernels = tw_kernels_find(gate->kernels);
    training->watch = watch;
    training->workspace = gate->workspace;
    tw_units_hold(&self.units, &training->memo);
    tw_copy(gate->size, run->point.x, self.u);
    const tw_learner learner = {.rows = gate->problem->row_count,
                                .size = gate->size,
                                .x = self.u,
                                .context = &self,
                                .step = step,
                                .lower = self.units.lower,
                                .upper = self.units.upper,
                                .start_cost = run->point.value,
                                .cost = cost,
                                .tune = tune,
                                .goes_on = run->judge ? goes_on : NULL,
                                .show = run->stepping.observe ? show : NULL};
    TW_TRY(tw_train(&learner, training, error));
    run->iterations = training->steps;
    gate->watch = &(tw_watch){.stopped = gate->halted};
    evaluate(&self, self.u);
    gate->watch = watch;
    gate->workspace->taken = taken;
    return TW_OK;
}
