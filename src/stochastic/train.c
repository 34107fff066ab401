/* A run, epoch by epoch: what the observer sees, taking back an epoch that diverges, and how it ends. */
#include "base/error.h"
#include "base/integers.h"
#include "stochastic/trainer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    POOL_ROWS = 4096,
    TINY_CELLS = 20000, /* in all the rows */
    SHOWN_STEPS = 10000,
    MOST_SETBACKS = 40
};

/* How far above the start a cost may be, as a share of it: amid the noise of the steps, and at the end of a
 * run whose rate was given. */
static const double NOISY_RISE = 3, FINAL_RISE = 0.05;

typedef enum ending {
    GOING_ON,
    FINISHED,
    OUT_OF_STEPS,
    HALTED, /* by a callback or the watch */
    DIVERGED
} ending;

static bool owns_rate(const tw_trainer *trainer) {
    return trainer->training->stepping.learning_rate == 0;
}

static bool has_risen(const tw_trainer *trainer, double cost, double share) {
    return !(cost <= trainer->trail.start_cost + share * fabs(trainer->trail.start_cost));
}

static void *take_parameters(const tw_trainer *trainer, bool wanted) {
    return wanted ? tw_take_items(trainer->training->workspace, (int64_t)tw_trainer_bytes(trainer), 1) : NULL;
}

static void copy(const tw_trainer *trainer, const void *from, void *to) {
    memmove(to, from, tw_trainer_bytes(trainer));
}

/* Clears the moments and the average. */
static void forget(tw_trainer *trainer) {
    void *arrays[] = {trainer->parameters.velocity, trainer->parameters.squares, trainer->lag};
    for (int k = 0; k < 3; k++) {
        if (arrays[k]) {
            memset(arrays[k], 0, tw_trainer_bytes(trainer));
        }
    }
    trainer->trail.remembered = trainer->trail.averaged = 0;
}

static bool open_trainer(tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    const tw_training *training = trainer->training;
    const tw_stepping *stepping = &training->stepping;
    trainer->kernels = tw_update_kernels_like(training->kernels);
    trainer->epoch_steps = tw_divide_up(learner->rows, stepping->batch_size);
    trainer->trail = (tw_trail){.rate = owns_rate(trainer) ? learner->rate : stepping->learning_rate,
                                .last_rate = NAN,
                                .least_cost = INFINITY,
                                .start_cost = learner->start_cost};
    trainer->parameters =
        (tw_parameters){.x = learner->x,
                        .velocity = take_parameters(trainer, stepping->momentum > 0),
                        .squares = take_parameters(trainer, training->method == TW_METHOD_ADAM),
                        .momentum = stepping->momentum};
    trainer->lag = take_parameters(trainer, stepping->average != TW_OFF);
    trainer->mean = take_parameters(trainer, stepping->average != TW_OFF);
    trainer->recent = take_parameters(trainer, true);
    trainer->safe = take_parameters(trainer, true);
    trainer->pool_rows = tw_min(learner->rows, learner->walk ? learner->pool_rows
                                                             : tw_round_up(POOL_ROWS, stepping->batch_size));
    trainer->order = tw_take_items(training->workspace, trainer->pool_rows, sizeof *trainer->order);
    trainer->steps = tw_take_items(training->workspace, trainer->pool_rows / stepping->batch_size + 2,
                                   sizeof *trainer->steps);
    if (training->workspace->failed) {
        return false;
    }
    forget(trainer);
    copy(trainer, learner->x, trainer->safe);
    return true;
}

static tw_checkpoint checkpoint(const tw_trainer *trainer) {
    const tw_trail *trail = &trainer->trail;
    const bool on = trainer->training->stepping.average == TW_ON;
    return (tw_checkpoint){trail->steps, trail->epoch + (trail->turn == trainer->learner->rows),
                           trail->last_rate, trail->turn > 0 ? trail->costs / (double)trail->turn : NAN,
                           on ? tw_trainer_answer(trainer) : trainer->parameters.x};
}

static bool shows_next_step(const tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    return learner->show && trainer->trail.steps < SHOWN_STEPS &&
           learner->rows <= TINY_CELLS / tw_learner_row_cells(learner);
}

/* The steps up to the next thing that must be done between two. */
static int64_t next_leg(tw_trainer *trainer) {
    const tw_training *training = trainer->training;
    const tw_trail *trail = &trainer->trail;
    const int64_t done = trail->turn / training->stepping.batch_size;
    const double to_half =
        floor(((double)training->stepping.epochs / 2 - (double)trail->epoch) * (double)trainer->epoch_steps) -
        (double)done;
    int64_t steps = shows_next_step(trainer) ? 1 : trainer->epoch_steps - done;
    if (to_half <= 0) {
        trainer->parameters.lag = trainer->lag;
    } else if (to_half < (double)steps) {
        steps = (int64_t)to_half;
    }
    return training->most_steps > 0 ? tw_min(steps, training->most_steps - trail->steps) : steps;
}

static ending run_epoch(tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    tw_trail *trail = &trainer->trail;
    while (trail->turn < learner->rows) {
        const bool shown = shows_next_step(trainer);
        const int64_t steps = next_leg(trainer);
        if (steps == 0) {
            return OUT_OF_STEPS;
        }
        tw_reply reply = tw_trainer_advance(trainer, steps);
        if (reply == TW_GO_ON && learner->show && (shown || trail->turn == learner->rows)) {
            reply = tw_trainer_show(trainer, checkpoint(trainer));
        }
        if (reply != TW_GO_ON) {
            return reply == TW_STOP ? HALTED : DIVERGED;
        }
    }
    trail->last_cost = trail->costs / (double)learner->rows;
    trail->least_cost = fmin(trail->least_cost, trail->last_cost);
    return owns_rate(trainer) && has_risen(trainer, trail->last_cost, NOISY_RISE) ? DIVERGED : GOING_ON;
}

/* A new rate is for where the run is now, so it forgives a setback. Nothing before it can be gone back to. */
static void tune(tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    const int64_t epoch = trainer->trail.epoch;
    if (learner->tune && owns_rate(trainer) &&
        (epoch == 0 || (tw_is_milestone(epoch) && epoch < trainer->training->stepping.epochs / 2))) {
        if (epoch > 0 && has_risen(trainer, learner->cost(learner->context, learner->x), NOISY_RISE)) {
            copy(trainer, trainer->safe, learner->x);
        } else if (trainer->trail.setbacks > 0) {
            trainer->trail.setbacks--;
        }
        trainer->trail.rate = learner->tune(learner->context);
        forget(trainer);
        copy(trainer, learner->x, trainer->safe);
    }
}

static void begin_epoch(tw_trainer *trainer) {
    copy(trainer, trainer->parameters.x, trainer->recent);
    trainer->trail.turn = 0;
    trainer->trail.costs = 0;
}

/* An epoch can blow up too late for its mean cost to show it, so a setback undoes the one before as well. */
static ending run_epoch_or_again(tw_trainer *trainer) {
    for (;; trainer->trail.setbacks++) {
        const ending end = run_epoch(trainer);
        if (end == GOING_ON && (owns_rate(trainer) || !has_risen(trainer, trainer->trail.last_cost, 0))) {
            copy(trainer, trainer->recent, trainer->safe);
        }
        if (end != DIVERGED || !owns_rate(trainer) || trainer->trail.setbacks == MOST_SETBACKS) {
            return end;
        }
        copy(trainer, trainer->safe, trainer->parameters.x);
        forget(trainer);
        begin_epoch(trainer);
    }
}

static ending run_epochs(tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    bool has_begun = tw_trainer_resume(trainer);
    if (!has_begun && learner->show && tw_trainer_show(trainer, checkpoint(trainer)) == TW_STOP) {
        return HALTED;
    }
    for (bool more = true; more; has_begun = false) {
        if (!has_begun) {
            tune(trainer);
            begin_epoch(trainer);
        }
        const ending end = run_epoch_or_again(trainer);
        if (end != GOING_ON) {
            return end;
        }
        if (learner->goes_on) {
            const tw_checkpoint at = checkpoint(trainer);
            more = learner->goes_on(learner->context, &at);
        }
        more &= ++trainer->trail.epoch < trainer->training->stepping.epochs;
    }
    return trainer->training->watch->stopped ? HALTED : FINISHED;
}

/* Steps that are a little too long first descend, and then climb ever faster. Momentum may rebound
 * harmlessly. */
static bool has_turned_back(const tw_trainer *trainer) {
    const tw_trail *trail = &trainer->trail;
    const double allowed =
        fmax(NOISY_RISE * fabs(trail->least_cost), FINAL_RISE * fabs(trail->start_cost - trail->least_cost));
    return !owns_rate(trainer) && !trainer->parameters.velocity &&
           trail->last_cost > trail->least_cost + allowed;
}

/* Leaves the answer in x. Where averaging was left open, the mean must be lower than the last iterate. */
static ending conclude(tw_trainer *trainer, ending end) {
    const tw_learner *learner = trainer->learner;
    tw_training *training = trainer->training;
    const bool asked = training->stepping.average == TW_ON, exact = end == FINISHED && learner->cost;
    const void *answer = asked ? tw_trainer_answer(trainer) : learner->x;
    double cost = exact ? learner->cost(learner->context, answer) : trainer->trail.last_cost;
    if (exact && !asked && trainer->trail.averaged > 0) {
        const double mean_cost = learner->cost(learner->context, tw_trainer_answer(trainer));
        answer = mean_cost < cost ? trainer->mean : answer;
        cost = fmin(cost, mean_cost);
    }
    training->averaged = answer == trainer->mean;
    copy(trainer, answer, learner->x);
    if (training->watch->stopped) {
        return HALTED;
    }
    const double rise = exact && !owns_rate(trainer) ? FINAL_RISE : NOISY_RISE;
    return end == FINISHED && (has_risen(trainer, cost, rise) || has_turned_back(trainer)) ? DIVERGED : end;
}

static void explain(const tw_trainer *trainer, ending end) {
    tw_training *training = trainer->training;
    const int64_t epochs = trainer->trail.epoch;
    char *reason = training->reason;
    const size_t room = sizeof training->reason;
    const bool timed_out = tw_watch_is_late(training->watch);
    if (end == FINISHED) {
        training->status = TW_TRAINED;
        snprintf(reason, room, "%" PRId64 " %s run", epochs, epochs == 1 ? "epoch was" : "epochs were");
    } else if (end == DIVERGED) {
        training->status = TW_STALLED;
        snprintf(reason, room,
                 "the steps diverged, or left the cost above its start, with a learning rate of %g; %s",
                 training->rate,
                 owns_rate(trainer) ? "try another start, or --method auto"
                                    : "lower it, or leave out --learning-rate to have one found");
    } else if (end == OUT_OF_STEPS || (timed_out && !tw_watch_cancelled(training->watch))) {
        training->status = TW_LIMIT;
        snprintf(reason, room, "the limit on %s was reached in epoch %" PRId64 " of %" PRId64,
                 end == OUT_OF_STEPS ? "iterations" : "time", tw_min(epochs + 1, training->stepping.epochs),
                 training->stepping.epochs);
    } else {
        training->status = TW_INTERRUPTED;
        snprintf(reason, room, "the run was interrupted after %" PRId64 " of %" PRId64 " epochs", epochs,
                 training->stepping.epochs);
    }
}

tw_code tw_train(const tw_learner *learner, tw_training *training, tw_error *error) {
    const int64_t taken = training->workspace->taken;
    tw_training_settle(training, learner);
    tw_trainer trainer = {.learner = learner, .training = training};
    if (!open_trainer(&trainer)) {
        return tw_out_of_memory(error);
    }
    snprintf(training->watch->stage, sizeof training->watch->stage, "training");
    const ending end = conclude(&trainer, run_epochs(&trainer));
    if (end == DIVERGED) {
        copy(&trainer, trainer.safe, learner->x);
    }
    training->steps = trainer.trail.steps;
    training->epochs = trainer.trail.epoch;
    training->rate = ldexp(trainer.trail.rate, -trainer.trail.setbacks);
    explain(&trainer, end);
    training->workspace->taken = taken;
    return TW_OK;
}
