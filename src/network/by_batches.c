/* Training by Adam or SGD. Each tile of weights is updated as soon as it has its gradient, unless
 * that must first be added up among ranks. */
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
    float
        *gradient; /* of ranks: by each parameter, and then for each sparse input whether the batch has it */
    int64_t sparse_inputs;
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

static void keep(void *context, const tw_piece *piece) {
    const learner *run = context;
    memcpy(run->gradient + piece->first, piece->gradient, (size_t)piece->count * sizeof(float));
    if (piece->kind == TW_PIECE_SPARSE) {
        run->gradient[run->coach->pass->feed->network->size + piece->first / piece->count - 1] = 1;
    }
}

static void update_from_kept(learner *run, tw_piece_kind kind, int64_t first, int64_t count) {
    update(run, &(tw_piece){kind, first, count, run->gradient + first});
}

/* Leaves the kept gradient zero. */
static bool update_with_ranks(learner *run, tw_outcome *outcome) {
    const tw_feed *feed = run->coach->pass->feed;
    const tw_network *network = feed->network;
    const int64_t count = network->size + run->sparse_inputs;
    if (tw_team_sum_floats(feed->design->team, run->gradient, count, NULL) != TW_OK ||
        tw_team_sum(feed->design->team, &outcome->loss, 1, NULL) != TW_OK) {
        return false;
    }
    for (int64_t l = 0; l < network->layer_count; l++) {
        const int64_t first = tw_layer_offset(network, l), width = network->layers[l].outputs;
        update_from_kept(run, TW_PIECE_BIASES, first, width);
        for (int64_t j = 0; j < network->layers[l].inputs; j++) {
            const bool sparse = l == 0 && tw_term_is_scattered(&feed->design->terms[1 + j]);
            if (!sparse || (j < run->sparse_inputs && run->gradient[network->size + j] > 0)) {
                update_from_kept(run, sparse ? TW_PIECE_SPARSE : TW_PIECE_WEIGHTS, first + (1 + j) * width,
                                 width);
            }
        }
    }
    memset(run->gradient, 0, (size_t)count * sizeof(float));
    return true;
}

/* Weights count against the mean of all the rows' weights, not the batch's, so that the gradient is unbiased.
 */
static tw_reply step(void *context, const tw_batch *batch, double *cost) {
    learner *run = context;
    tw_coach *coach = run->coach;
    tw_feed_rows own = {run->rows, 0};
    for (int64_t i = 0; i < batch->count; i++) {
        tw_coach_pick(coach, batch->rows[i], run->rows, &own.count);
    }
    run->batch = batch;
    run->steps++;
    const double factor = (double)coach->share.total / coach->training_weight / (double)batch->count;
    tw_outcome outcome = {0};
    const tw_sink sink = {run->gradient ? keep : update, run};
    coach->out_of_memory = own.count > 0 && !tw_pass_learn(coach->pass, own, factor, sink, &outcome);
    const bool done = !coach->out_of_memory && (!run->gradient || update_with_ranks(run, &outcome));
    *cost = factor * outcome.loss;
    return done ? TW_GO_ON : TW_STOP;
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
    const int64_t kept = tw_coach_team(coach) ? network->size + sparse_inputs : 0;
    learner run = {.coach = coach,
                   .gradient = kept > 0 ? tw_take_items(pass->workspace, kept, sizeof(float)) : NULL,
                   .sparse_inputs = sparse_inputs,
                   .rows = tw_take_items(pass->workspace, pass->signals.capacity, sizeof(int64_t)),
                   .last_steps = tw_take_items(pass->workspace, sparse_inputs, sizeof(int64_t)),
                   .most_decay =
                       1 / (options->stepping.learning_rate > 0 ? options->stepping.learning_rate : rate)};
    if (pass->workspace->failed) {
        return tw_out_of_memory(coach->error);
    }
    if (run.gradient) {
        memset(run.gradient, 0, (size_t)kept * sizeof(float));
    }
    memset(run.last_steps, 0, (size_t)sparse_inputs * sizeof(int64_t));
    const tw_learner callbacks = {.rows = coach->share.total,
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
