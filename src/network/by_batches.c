/* Training by Adam or SGD. Each tile of weights is updated as soon as it has its gradient. */
#include "network/coach.h"

#include "base/error.h"
#include "base/sentence.h"
#include "network/start.h"
#include "stochastic/train.h"

#include <math.h>

typedef struct learner {
    tw_coach *coach;
    const tw_batch *batch;
    int64_t *rows;       /* of the batch, in the feed */
    int64_t steps;       /* with this one */
    int64_t *last_steps; /* that updated each sparse input */
    double most_decay;
} learner;

/* A sparse input is updated only in the steps that have it, and then makes up for the decay that it missed.
 */
static double decay_of(const learner *run, const tw_piece *piece) {
    const double decay = run->coach->decay;
    if (piece->kind != TW_PIECE_SPARSE) {
        return piece->kind == TW_PIECE_BIASES ? 0 : decay;
    }
    int64_t *last = &run->last_steps[piece->first / piece->count - 1];
    const double owed = decay * (double)(run->steps - *last);
    *last = run->steps;
    return fmin(owed, fmax(decay, run->most_decay));
}

static void update(void *context, const tw_piece *piece) {
    const learner *run = context;
    tw_batch_update(run->batch, piece->first, piece->count, piece->gradient, decay_of(run, piece));
}

/* Weights count against the mean of all the rows' weights, not the batch's, so that the gradient is unbiased.
 */
static tw_reply step(void *context, const tw_batch *batch, double *cost) {
    learner *run = context;
    tw_coach *coach = run->coach;
    for (int64_t i = 0; i < batch->count; i++) {
        run->rows[i] = coach->training.rows[batch->rows[i]];
    }
    run->batch = batch;
    run->steps++;
    const double factor = (double)coach->training.count / coach->training_weight / (double)batch->count;
    tw_outcome outcome = {0};
    coach->out_of_memory = !tw_pass_learn(coach->pass, (tw_feed_rows){run->rows, batch->count}, factor,
                                          (tw_sink){update, run}, &outcome);
    *cost = factor * outcome.loss;
    return coach->out_of_memory ? TW_STOP : TW_GO_ON;
}

static bool goes_on(void *context, const tw_checkpoint *at) {
    const learner *run = context;
    return tw_coach_end_epoch(run->coach, &(tw_epoch_end){at->answer, at->cost, at->cost, NAN, at->rate});
}

static void resumed(void *context) {
    tw_coach_recall_epochs(((const learner *)context)->coach);
}

/* Adam moves each weight by about the rate, and a layer's weights start near 1 / sqrt(its inputs). */
static double own_rate(tw_method method, const tw_feed *feed) {
    double widest = fmax(feed->energy, 10);
    for (int64_t l = 1; l < feed->network->layer_count; l++) {
        widest = fmax(widest, (double)feed->network->layers[l].inputs);
    }
    return method == TW_METHOD_ADAM ? 0.03 / sqrt(widest) : 0.1;
}

tw_code tw_coach_by_batches(tw_coach *coach) {
    const tw_fit_options *options = coach->options;
    const tw_pass *pass = coach->pass;
    const tw_network *network = pass->feed->network;
    const int64_t sparse_inputs = pass->feed->most_spikes > 0 ? network->layers[0].inputs : 0;
    const double rate = own_rate(options->method, pass->feed);
    learner run = {.coach = coach,
                   .rows = tw_take_items(pass->workspace, pass->signals.capacity, sizeof(int64_t)),
                   .last_steps = tw_take_items(pass->workspace, sparse_inputs, sizeof(int64_t)),
                   .most_decay =
                       1 / (options->stepping.learning_rate > 0 ? options->stepping.learning_rate : rate)};
    if (pass->workspace->failed) {
        return tw_out_of_memory(coach->error);
    }
    memset(run.last_steps, 0, (size_t)sparse_inputs * sizeof(int64_t));
    const tw_learner callbacks = {.rows = coach->training.count,
                                  .size = network->size,
                                  .x = tw_network_parameters(network),
                                  .single = true,
                                  .context = &run,
                                  .step = step,
                                  .rate = rate,
                                  .start_cost = tw_network_null_loss(&pass->feed->design->response),
                                  .schedule = TW_SCHEDULE_LINEAR,
                                  .goes_on = goes_on,
                                  .resumed = resumed};
    tw_training training = {.method = options->method,
                            .stepping = options->stepping,
                            .seed = options->seed,
                            .most_steps = options->max_iterations,
                            .kernels = pass->kernels,
                            .watch = coach->watch,
                            .workspace = pass->workspace,
                            .memo = tw_design_memo(pass->feed->design)};
    tw_coach_hold(coach, &training.memo);
    tw_journal_hold(&training.memo, &run.steps, sizeof run.steps);
    tw_journal_hold(&training.memo, run.last_steps, sparse_inputs * (int64_t)sizeof *run.last_steps);
    TW_TRY(tw_train(&callbacks, &training, coach->error));
    tw_fit_result *result = coach->result;
    result->status = training.status;
    result->iterations = training.steps;
    result->passes += training.epochs;
    TW_SAY(result, "%s", training.reason);
    tw_training_describe(&training, result->solver, sizeof result->solver);
    return TW_OK;
}
