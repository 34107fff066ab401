/* The state of a run, shared by its epochs (train.c) and its steps (steps.c). */
#ifndef TW_STOCHASTIC_TRAINER_H
#define TW_STOCHASTIC_TRAINER_H

#include "stochastic/train.h"

/* All that changes in a run, but for the arrays. The order of the rows follows from the epoch and the seed.
 */
typedef struct tw_trail {
    int64_t epoch;
    int64_t turn;       /* rows of the epoch that have been taken */
    double costs;       /* the sum of theirs */
    int64_t steps;      /* with those of epochs that were taken back */
    int64_t remembered; /* steps since the moments were cleared */
    int64_t averaged;   /* iterates */
    double rate;        /* before the schedule and the setbacks lower it */
    int setbacks;       /* each halves the rate */
    bool averages;      /* whether that has begun, as of the last checkpoint */
    int64_t shown;      /* points, if there is a checkpoint */
    double last_rate;
    double start_cost, last_cost, least_cost; /* the last two are epochs' means */
} tw_trail;

typedef struct tw_trainer {
    const tw_learner *learner;
    tw_training *training;
    const tw_update_kernels *kernels;
    int64_t epoch_steps;
    tw_trail trail;

    tw_parameters parameters; /* whose `lag` is NULL until averaging begins */
    void *lag, *mean;
    void *recent, *safe; /* x before this epoch, and before the last one that ended well */

    int64_t pool_rows;
    tw_pool pool;
    bool loaded;    /* the learner has the pool's rows */
    int64_t *order; /* of the pool's rows */
    tw_step *steps; /* the next few */

    tw_journal_memo state;
} tw_trainer;

/* Takes this many steps, which must all be in the epoch, unless the watch stops it first. A cost that is not
 * finite is TW_UNDEFINED. */
tw_reply tw_trainer_advance(tw_trainer *trainer, int64_t steps);

/* With a checkpoint (resume.c): goes to the state that it has, if any, which is within an epoch and before a
 * pool is dealt; and at such a place keeps the state, if that is due. */
bool tw_trainer_resume(tw_trainer *trainer);
tw_reply tw_trainer_keep(tw_trainer *trainer);

/* Calls the learner's `show`. */
tw_reply tw_trainer_show(tw_trainer *trainer, tw_checkpoint at);

/* The mean of the iterates if there is one yet, else the last. */
const void *tw_trainer_answer(const tw_trainer *trainer);

static inline size_t tw_trainer_bytes(const tw_trainer *trainer) {
    return (size_t)trainer->learner->size * (trainer->learner->single ? sizeof(float) : sizeof(double));
}

#endif
