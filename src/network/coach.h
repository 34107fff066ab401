/* What every way of training shares: the rows that are held back, the record of the epochs, the best weights
 * so far, and when to stop. */
#ifndef TW_NETWORK_COACH_H
#define TW_NETWORK_COACH_H

#include "network/pass.h"

#include <thalweg/fit.h>

/* Start with the fields up to `error`, any `best`, and infinite `best_loss` and `mark`. */
typedef struct tw_coach {
    const tw_fit_options *options; /* with the method, the epochs and the patience settled */
    tw_pass *pass;
    tw_watch *watch;
    tw_feed_rows training, validation; /* this rank's */
    tw_share share;                    /* of the training rows, among those of all ranks */
    double training_weight;
    double decay;          /* the cost is the mean loss, plus decay / 2 times each weight's square */
    tw_fit_result *result; /* gets the epochs; and from the method, how the run ended */
    tw_error *error;

    int64_t epoch_capacity;
    float *best;      /* with rows held back, the parameters of the best epoch */
    double best_loss; /* the one that is watched */
    double mark;      /* what that was in the epoch of the last gain */
    int64_t gain_epoch;
    double last_loss, worst_loss; /* of the epochs, on the training rows */
    bool halted;                  /* by the observer */
    bool out_of_patience, out_of_memory;
} tw_coach;

typedef struct tw_epoch_end {
    const float *parameters;
    double loss;          /* the mean on the training rows */
    double cost;          /* with the decay, if the method knows that */
    double gradient_norm; /* or NaN */
    double step;
} tw_epoch_end;

/* Records an epoch, and shows it to the observer. Returns whether to go on. */
bool tw_coach_end_epoch(tw_coach *coach, const tw_epoch_end *end);

/* For a checkpoint: adds what changes in the coach; and once that is recalled, gets back the epochs. */
void tw_coach_hold(tw_coach *coach, tw_journal_memo *memo);
void tw_coach_recall_epochs(tw_coach *coach);

static inline tw_team *tw_coach_team(const tw_coach *coach) {
    return coach->pass->feed->design->team;
}

/* Lists this rank's row that has this place among the training rows of all, if it has it. */
static inline void tw_coach_pick(const tw_coach *coach, int64_t place, int64_t *rows, int64_t *count) {
    const int64_t own = place - coach->share.first;
    if (own >= 0 && own < coach->training.count) {
        rows[(*count)++] = coach->training.rows[own];
    }
}

/* Of these rows, and those that the other ranks give. */
double tw_coach_weight(const tw_coach *coach, tw_feed_rows rows);

/* These are at the network's own parameters (cost.c). The decay's part of the cost; its gradient is added to
 * `gradient`, unless that is NULL. */
double tw_coach_penalty(const tw_coach *coach, double *gradient);

/* The cost on these rows, with its gradient. False if the run must stop. */
bool tw_coach_cost(tw_coach *coach, tw_feed_rows rows, double *value, double *gradient);

/* Says in the result how far the weights are from a critical point. */
void tw_coach_measure_gradient(tw_coach *coach);

/* Each trains the network's parameters from where they are. */
tw_code tw_coach_by_batches(tw_coach *coach);
tw_code tw_coach_by_lbfgs(tw_coach *coach);

/* Then: goes back to the best epoch if rows are held back, scores it, and has the last word on the status. */
tw_code tw_coach_finish(tw_coach *coach);

#endif
