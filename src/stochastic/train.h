/* The one driver of stochastic descent. It shuffles the rows, cuts them into batches, sets each step's rate,
 * averages, counts epochs and watches the clock. A learner only turns a batch into a gradient. */
#ifndef TW_STOCHASTIC_TRAIN_H
#define TW_STOCHASTIC_TRAIN_H

#include "base/watch.h"
#include "base/workspace.h"
#include "kernels/kernels.h"

#include <thalweg/method.h>

/* One step. A learner finds the gradient of its mean cost on these rows, and hands it to tw_batch_update. */
typedef struct tw_batch {
    const int64_t *rows;
    int64_t count;
    const struct tw_trainer *trainer;
} tw_batch;

/* Applies the step's rule to parameters `first` to `first + count - 1`, in one vectorised pass. `gradient`
 * holds those `count` cells, in the parameters' precision, and `decay` times the parameter is added to each.
 * A step updates a parameter at most once, in any order, and threads may update separate stretches at once.
 */
void tw_batch_update(const tw_batch *batch, int64_t first, int64_t count, const void *gradient, double decay);

/* Where a run stands. */
typedef struct tw_checkpoint {
    int64_t steps, epochs; /* that are complete */
    double rate;           /* of the last step */
    double cost;           /* the mean of the batches' costs since the epoch began; NaN at the start */
    const void *answer;    /* the parameters, or their average once that has begun */
} tw_checkpoint;

typedef struct tw_learner {
    int64_t rows, size;
    void *x;     /* the parameters: in, the start; out, the answer */
    bool single; /* they are float32, not float64 */
    void *context;

    /* Takes one step, and gives the batch's mean cost before it. */
    tw_reply (*step)(void *context, const tw_batch *batch, double *cost);

    /* The rest is optional. */

    /* What to use where the stepping leaves it open. Without any rate, trial runs find one. */
    double rate;
    int64_t batch_size, epochs;
    tw_schedule schedule;

    /* Called after each epoch. False ends the run there, as TW_TRAINED. */
    bool (*goes_on)(void *context, const tw_checkpoint *at);

    /* Tells the user's observer: of the start, and then of each epoch, or each step of a tiny run. */
    tw_reply (*show)(void *context, const tw_checkpoint *at);
} tw_learner;

typedef struct tw_training {
    tw_method method;     /* TW_METHOD_SGD or TW_METHOD_ADAM */
    tw_stepping stepping; /* tw_method_check has passed it; the run fills in what it chose */
    uint64_t seed;
    int64_t most_steps; /* 0 is no limit */
    const tw_kernels *kernels;
    tw_watch *watch;
    tw_workspace *workspace;

    /* TW_TRAINED, TW_LIMIT, TW_INTERRUPTED, or TW_STALLED if it diverged. */
    tw_status status;
    int64_t steps, epochs;
    char reason[TW_MESSAGE_SIZE / 2]; /* "30 epochs were run", or why not, and what to do */
} tw_training;

/* Fails only for want of memory. */
tw_code tw_train(const tw_learner *learner, tw_training *training, tw_error *error);

/* The method and its settings in words, for a result's `solver`. */
void tw_training_describe(const tw_training *training, char *text, size_t size);

#endif
