/* The one driver of stochastic descent. It shuffles the rows, cuts them into batches, sets each step's rate,
 * averages, counts epochs and watches the clock. A learner only turns a batch into a gradient. */
#ifndef TW_STOCHASTIC_TRAIN_H
#define TW_STOCHASTIC_TRAIN_H

#include "base/journal.h"
#include "base/workspace.h"
#include "kernels/update.h"
#include "stochastic/order.h"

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

/* For work that costs more than an epoch: true of the first 8, and then of 4 in each doubling. */
static inline bool tw_is_milestone(int64_t epochs) {
    return epochs / (epochs & -epochs) < 8;
}

typedef struct tw_learner {
    int64_t rows, size;
    void *x;     /* the parameters: in, the start; out, the answer */
    bool single; /* they are float32, not float64 */
    void *context;

    /* Takes one step, and gives the batch's mean cost before it. */
    tw_reply (*step)(void *context, const tw_batch *batch, double *cost);

    /* Or, where a call for each step would take longer than the step: `load` fetches up to `pool_rows` rows,
     * and `walk` takes many steps among them and returns the sum of their costs. */
    int64_t pool_rows;
    void (*load)(void *context, const tw_pool *pool);
    double (*walk)(void *context, const tw_parameters *parameters, const tw_walk_order *order);

    /* The rate where the stepping has none. Such a rate is halved whenever an epoch diverges. */
    double rate;

    /* The rest is optional. */

    /* What to use where the stepping leaves it open. */
    int64_t batch_size, epochs;
    tw_schedule schedule;

    int64_t row_cells;           /* the work in a row, if that is not `size` */
    const double *lower, *upper; /* bounds that each `step` is brought back within */

    /* A run that ends well above its start has diverged. With 0, the first batch's cost stands in. */
    double start_cost;

    /* The mean cost of all the rows at x, which judges the end better than the last epoch's can. */
    double (*cost)(void *context, const void *x);

    /* Gives a new `rate` at the start, and at the milestones of the run's first half. It needs `cost`, and
     * may change the units of x. */
    double (*tune)(void *context);

    /* Called after each epoch. False ends the run there, as TW_TRAINED. */
    bool (*goes_on)(void *context, const tw_checkpoint *at);

    /* Called once a checkpoint has given back the training's memo. */
    void (*resumed)(void *context);

    /* Tells the user's observer of the start, of each epoch, and of a tiny problem's first steps. */
    tw_reply (*show)(void *context, const tw_checkpoint *at);
} tw_learner;

static inline int64_t tw_learner_row_cells(const tw_learner *learner) {
    return learner->row_cells > 0 ? learner->row_cells : learner->size + 1;
}

typedef struct tw_training {
    tw_method method;     /* TW_METHOD_SGD or TW_METHOD_ADAM */
    tw_stepping stepping; /* tw_method_check has passed it; the run fills in what it chose but the rate */
    uint64_t seed;
    int64_t most_steps; /* 0 is no limit */
    const tw_kernels *kernels;
    tw_watch *watch;
    tw_workspace *workspace;
    tw_journal_memo memo; /* for a checkpoint: it holds whatever of the learner's own changes in the run */

    /* TW_TRAINED, TW_LIMIT, TW_INTERRUPTED, or TW_STALLED if it diverged. */
    tw_status status;
    int64_t steps, epochs;
    double rate;                      /* before the schedule lowers it */
    bool averaged;                    /* the answer is a mean of iterates */
    char reason[TW_MESSAGE_SIZE / 2]; /* "30 epochs were run", or why not, and what to do */
} tw_training;

/* Fills in training->stepping. tw_train does so too; this is for a learner whose rate depends on it. */
void tw_training_settle(tw_training *training, const tw_learner *learner);

/* A safe rate for the settled stepping, from the greatest curvature of a typical batch's cost, and the root
 * mean square of an entry of one row's gradient. */
double tw_training_rate(const tw_training *training, double curvature, double slope);

/* Fails only for want of memory. */
tw_code tw_train(const tw_learner *learner, tw_training *training, tw_error *error);

/* The method and its settings in words, for a result's `solver`. */
void tw_training_describe(const tw_training *training, char *text, size_t size);

#endif
