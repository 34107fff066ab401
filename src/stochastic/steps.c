/* Within an epoch: dealing the rows, and each step's rate. */
#include "base/integers.h"
#include "base/random.h"
#include "stochastic/trainer.h"

#include <math.h>
#include <string.h>

static void update(const tw_trainer *trainer, const tw_parameters *parameters, const tw_step *step,
                   tw_stretch stretch) {
    (trainer->learner->single ? trainer->kernels->update32 : trainer->kernels->update64)(parameters, step,
                                                                                         &stretch);
}

void tw_batch_update(const tw_batch *batch, int64_t first, int64_t count, const void *gradient,
                     double decay) {
    const tw_trainer *trainer = batch->trainer;
    update(trainer, &trainer->parameters, trainer->steps, (tw_stretch){first, count, gradient, decay});
}

const void *tw_trainer_answer(const tw_trainer *trainer) {
    if (trainer->trail.averaged == 0) {
        return trainer->parameters.x;
    }
    memcpy(trainer->mean, trainer->parameters.x, tw_trainer_bytes(trainer));
    update(trainer, &(tw_parameters){.x = trainer->mean},
           &(tw_step){.rate = 1 / (double)trainer->trail.averaged},
           (tw_stretch){.count = trainer->learner->size, .gradient = trainer->lag});
    return trainer->mean;
}

/* The share of the rate that is left after `epochs`, which are `done` of the run. */
static double scheduled(tw_schedule schedule, double epochs, double done) {
    switch (schedule) {
    case TW_SCHEDULE_LINEAR:
        return 1 - done;
    case TW_SCHEDULE_CUBIC:
        return (1 - done) * (1 - done) * (1 - done);
    case TW_SCHEDULE_COSINE:
        return (1 + cos(M_PI * done)) / 2;
    case TW_SCHEDULE_INVERSE:
        return 1 / (1 + epochs);
    case TW_SCHEDULE_INVERSE_SQRT:
        return 1 / sqrt(1 + epochs);
    default:
        return 1;
    }
}

/* Lists the steps that the next `count` rows take part in, and returns how many of them end there. */
static int64_t plan_steps(tw_trainer *trainer, int64_t count) {
    const tw_stepping *stepping = &trainer->training->stepping;
    tw_trail *trail = &trainer->trail;
    const int64_t batch = stepping->batch_size, rows = trainer->learner->rows, before = trail->turn / batch;
    const double rate = ldexp(trail->rate, -trail->setbacks), share = 1 / (double)batch;
    const double per_step = 1 / (double)trainer->epoch_steps, per_epoch = 1 / (double)stepping->epochs;
    const bool adam = trainer->parameters.squares != NULL;
    double mean_bias = adam ? pow(stepping->momentum, (double)trail->remembered) : 0;
    double square_bias = adam ? pow(TW_ADAM_MEMORY, (double)trail->remembered) : 0;
    int64_t k = 0;
    for (int64_t begin = before * batch; begin < trail->turn + count; begin += batch, k++) {
        const double epochs = (double)trail->epoch + (double)(before + k) * per_step;
        tw_step *step = &trainer->steps[k];
        trail->last_rate = rate * scheduled(stepping->schedule, epochs, epochs * per_epoch);
        *step = (tw_step){.rate = trail->last_rate,
                          .age = (double)(trail->averaged + k),
                          .share = begin + batch <= rows ? share : 1 / (double)(rows - begin),
                          .end = tw_min(begin + batch, rows) - trail->turn};
        if (adam) {
            mean_bias *= stepping->momentum;
            square_bias *= TW_ADAM_MEMORY;
            step->rate /= 1 - mean_bias;
            step->correction = 1 / sqrt(1 - square_bias);
        }
    }
    return k - (trainer->steps[k - 1].end > count);
}

/* Fetches the pool that begins at the trail's turn. */
static void deal(tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    const tw_stepping *stepping = &trainer->training->stepping;
    const tw_streak turns = {trainer->trail.turn,
                             tw_min(trainer->pool_rows, learner->rows - trainer->trail.turn)};
    const uint64_t seed = tw_random_bits(trainer->training->seed, (uint64_t)trainer->trail.epoch);
    const bool in_order = stepping->no_shuffle || stepping->batch_size == learner->rows;
    if (in_order || turns.count == learner->rows) {
        tw_pool_take(&trainer->pool, turns);
    } else {
        tw_pool_deal(&trainer->pool, learner->rows, turns, seed);
    }
    if (learner->load && !trainer->loaded) {
        learner->load(learner->context, &trainer->pool);
        trainer->loaded = turns.count == learner->rows;
    }
    tw_pool_list(&trainer->pool, !learner->load, trainer->order);
    if (!in_order && turns.count > stepping->batch_size) {
        tw_shuffle(turns.count, trainer->order, tw_random_bits(seed, (uint64_t)(TW_STRATA + turns.first)));
    }
}

static void keep_within_bounds(const tw_trainer *trainer) {
    const tw_learner *learner = trainer->learner;
    double *x = trainer->parameters.x, *lag = trainer->parameters.lag;
    for (int64_t j = 0; learner->lower && j < learner->size; j++) {
        if (x[j] < learner->lower[j] || x[j] > learner->upper[j]) {
            const double bound = x[j] < learner->lower[j] ? learner->lower[j] : learner->upper[j];
            if (lag) {
                lag[j] += trainer->steps->age * (bound - x[j]);
            }
            x[j] = bound;
        }
    }
}

/* The next rows of the pool: any number for a learner that walks, else one batch. */
static tw_reply take_rows(tw_trainer *trainer, int64_t count) {
    const tw_learner *learner = trainer->learner;
    tw_trail *trail = &trainer->trail;
    const int64_t *rows = trainer->order + trail->turn % trainer->pool_rows;
    const int64_t steps = plan_steps(trainer, count);
    double costs = 0;
    if (learner->walk) {
        costs = learner->walk(learner->context, &trainer->parameters,
                              &(tw_walk_order){count, rows, trainer->steps});
    } else {
        const tw_reply reply = learner->step(learner->context, &(tw_batch){rows, count, trainer}, &costs);
        if (reply != TW_GO_ON) {
            return reply;
        }
        keep_within_bounds(trainer);
        trail->start_cost = trail->steps == 0 && trail->start_cost == 0 ? costs : trail->start_cost;
        costs *= (double)count;
    }
    trail->turn += count;
    trail->costs += costs;
    trail->steps += steps;
    trail->remembered += steps;
    trail->averaged += trainer->parameters.lag ? steps : 0;
    return isfinite(trail->costs) ? TW_GO_ON : TW_UNDEFINED;
}

tw_reply tw_trainer_advance(tw_trainer *trainer, int64_t steps) {
    const tw_learner *learner = trainer->learner;
    const tw_training *training = trainer->training;
    const tw_trail *trail = &trainer->trail;
    const int64_t batch = training->stepping.batch_size;
    const int64_t end = tw_min(trail->turn + steps * batch, learner->rows);
    tw_reply reply = TW_GO_ON;
    while (reply == TW_GO_ON && trail->turn < end) {
        const double epochs = (double)trail->epoch + (double)trail->turn / (double)learner->rows;
        if (tw_watch_poll(training->watch, 0, epochs / (double)training->stepping.epochs)) {
            return TW_STOP;
        }
        const int64_t used = trail->turn % trainer->pool_rows;
        if (used == 0) {
            if (tw_trainer_keep(trainer) == TW_STOP) {
                return TW_STOP;
            }
            deal(trainer);
        }
        reply =
            take_rows(trainer, tw_min(end - trail->turn, learner->walk ? trainer->pool.count - used : batch));
    }
    return reply;
}
