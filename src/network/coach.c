#include "network/coach.h"

#include "base/error.h"
#include "base/growth.h"
#include "base/random.h"
#include "base/sentence.h"
#include "network/start.h"

#include <inttypes.h>
#include <math.h>

static const double DEFAULT_TOLERANCE = 1e-4;
static const double BLOWN_UP = 2; /* times the loss of the best constant, which is near the start's */

/* The sums are unfinished if the watch stops. */
static tw_outcome score(const tw_coach *coach, const float *parameters, tw_feed_rows rows) {
    const int64_t most = coach->pass->signals.capacity;
    tw_outcome outcome = {0};
    tw_watch_says_stop(coach->watch); /* or a rank without such rows would miss a stop */
    for (int64_t first = 0; first < rows.count && !tw_watch_says_stop(coach->watch); first += most) {
        tw_pass_score(coach->pass, parameters,
                      (tw_feed_rows){rows.rows + first, tw_min(most, rows.count - first)}, &outcome);
    }
    double sums[] = {outcome.weight, outcome.loss, outcome.hits};
    tw_team_sum(tw_coach_team(coach), sums, 3, NULL);
    return (tw_outcome){sums[0], sums[1], sums[2]};
}

static double reported_loss(const tw_coach *coach, double loss) {
    const tw_feed *feed = coach->pass->feed;
    const double scale = feed->network->target_scale;
    return feed->design->response.classes > 0 ? loss : 2 * loss / scale / scale;
}

static tw_network_score report(const tw_coach *coach, tw_outcome outcome) {
    if (coach->watch->stopped || outcome.weight == 0) {
        return (tw_network_score){NAN, NAN};
    }
    return (tw_network_score){reported_loss(coach, outcome.loss / outcome.weight),
                              coach->result->network.classifies ? outcome.hits / outcome.weight : NAN};
}

static void show(tw_coach *coach, const tw_epoch_end *end) {
    const tw_fit_options *options = coach->options;
    const tw_iterate iterate = {.iteration = coach->result->network.epoch_count,
                                .objective = reported_loss(coach, end->loss),
                                .gradient_norm = end->gradient_norm,
                                .step = end->step};
    if (options->stepping.observe && options->stepping.observe(options->user, &iterate) == TW_STOP) {
        coach->watch->stopped = coach->halted = true;
    }
}

/* Small falls add up to a gain, since each is measured from the last one. */
static void watch_loss(tw_coach *coach, const float *parameters, double loss) {
    tw_network_result *record = &coach->result->network;
    const double tolerance = coach->options->tolerance > 0 ? coach->options->tolerance : DEFAULT_TOLERANCE;
    if (coach->best && loss < coach->best_loss) {
        memcpy(coach->best, parameters, (size_t)record->model->size * sizeof *parameters);
        coach->best_loss = loss;
        record->best_epoch = record->epoch_count;
    }
    if (loss < coach->mark * (1 - tolerance)) {
        coach->mark = loss;
        coach->gain_epoch = record->epoch_count;
    }
    const int64_t patience = coach->options->network.patience;
    coach->out_of_patience = patience > 0 && record->epoch_count - coach->gain_epoch >= patience;
}

/* NULL if there is no memory. */
static tw_epoch *add_epoch(tw_coach *coach) {
    tw_network_result *record = &coach->result->network;
    tw_epoch *epochs =
        tw_grow(record->epochs, &coach->epoch_capacity, record->epoch_count + 1, sizeof *epochs);
    coach->out_of_memory |= !epochs;
    record->epochs = epochs ? epochs : record->epochs;
    return epochs ? &epochs[record->epoch_count++] : NULL;
}

/* Of the latest epoch. It is only ever recalled along with the state that followed it. */
static tw_journal_memo memo_of_epoch(const tw_coach *coach, tw_epoch *epoch, tw_epoch_end *end) {
    tw_journal_memo memo = tw_design_memo(coach->pass->feed->design);
    memo.key = tw_random_bits(memo.key, (uint64_t)coach->result->network.epoch_count);
    tw_journal_hold(&memo, epoch, sizeof *epoch);
    tw_journal_hold_numbers(&memo, &end->loss, 1);
    tw_journal_hold_numbers(&memo, &end->step, 1);
    return memo;
}

void tw_coach_hold(tw_coach *coach, tw_journal_memo *memo) {
    tw_network_result *record = &coach->result->network;
    double *const losses[] = {&coach->best_loss, &coach->mark, &coach->last_loss, &coach->worst_loss};
    for (size_t k = 0; k < sizeof losses / sizeof *losses; k++) {
        tw_journal_hold_numbers(memo, losses[k], 1);
    }
    tw_journal_hold(memo, coach->best, record->model->size * (int64_t)sizeof *coach->best);
    tw_journal_hold(memo, &coach->gain_epoch, sizeof coach->gain_epoch);
    tw_journal_hold(memo, &record->best_epoch, sizeof record->best_epoch);
    tw_journal_hold(memo, &record->epoch_count, sizeof record->epoch_count);
}

void tw_coach_recall_epochs(tw_coach *coach) {
    tw_network_result *record = &coach->result->network;
    const int64_t count = record->epoch_count;
    tw_epoch *epoch = NULL;
    for (record->epoch_count = 0; record->epoch_count < count && (epoch = add_epoch(coach));) {
        tw_epoch_end end = {NULL, NAN, NAN, NAN, NAN};
        *epoch = (tw_epoch){NAN, {NAN, NAN}};
        const tw_journal_memo memo = memo_of_epoch(coach, epoch, &end);
        tw_journal_recall(&memo);
        show(coach, &end);
    }
    coach->watch->stopped |= coach->out_of_memory;
}

bool tw_coach_end_epoch(tw_coach *coach, const tw_epoch_end *end) {
    tw_epoch *epoch = add_epoch(coach);
    if (!epoch) {
        return false;
    }
    const tw_outcome held = score(coach, end->parameters, coach->validation);
    *epoch = (tw_epoch){reported_loss(coach, end->loss), report(coach, held)};
    tw_epoch_end kept = *end;
    const tw_journal_memo memo = memo_of_epoch(coach, epoch, &kept);
    coach->watch->stopped |= tw_journal_record(&memo, NULL) != TW_OK; /* the journal reports it when closed */
    coach->last_loss = end->loss;
    coach->worst_loss = fmax(coach->worst_loss, end->loss);
    if (!coach->watch->stopped) {
        watch_loss(coach, end->parameters,
                   coach->result->network.validation_rows > 0 ? held.loss / held.weight : end->cost);
    }
    show(coach, end);
    return !coach->out_of_patience && !coach->watch->stopped;
}

/* A run may blow up without overflowing: units die or saturate, and it ends no better than a constant. */
static bool has_diverged(const tw_coach *coach, double loss) {
    const double null = tw_network_null_loss(&coach->pass->feed->design->response);
    const double end = coach->result->network.epoch_count > 1 ? fmax(loss, coach->last_loss) : loss;
    return !isfinite(loss) || (fmax(loss, coach->worst_loss) > BLOWN_UP * null && end > 0.99 * null);
}

static void explain(const tw_coach *coach, double loss) {
    tw_fit_result *result = coach->result;
    const tw_network_result *record = &result->network;
    const bool validates = coach->result->network.validation_rows > 0;
    if (coach->watch->stopped) {
        result->status = tw_watch_status(coach->watch, coach->halted);
        result->reason[0] = '\0';
        TW_SAY(result, "%s after %" PRId64 " of %" PRId64 " epochs",
               result->status == TW_INTERRUPTED ? "the run was interrupted" : "the time ran out",
               record->epoch_count, coach->options->stepping.epochs);
    } else if (result->status == TW_TRAINED && has_diverged(coach, loss)) {
        result->status = TW_STALLED;
        result->reason[0] = '\0';
        TW_SAY(result, "training diverged: the loss blew up, and ended no lower than that of a constant "
                       "prediction; use a smaller --learning-rate");
    } else if (coach->out_of_patience) {
        result->reason[0] = '\0';
        TW_SAY(result, "stopped after %" PRId64 " epochs, since the %s loss had not fallen for %" PRId64,
               record->epoch_count, validates ? "validation" : "training", coach->options->network.patience);
    }
    if (validates && record->best_epoch > 0) {
        TW_SAY(result, "; the weights are those of epoch %" PRId64 ", which had the least validation loss",
               record->best_epoch);
    }
}

tw_code tw_coach_finish(tw_coach *coach) {
    tw_network_result *record = &coach->result->network;
    float *parameters = tw_network_parameters(record->model);
    if (coach->out_of_memory) {
        return tw_out_of_memory(coach->error);
    }
    record->validation = (tw_network_score){NAN, NAN};
    if (record->best_epoch > 0) {
        memcpy(parameters, coach->best, (size_t)record->model->size * sizeof *parameters);
        record->validation = record->epochs[record->best_epoch - 1].validation;
    }
    const tw_outcome outcome = score(coach, parameters, coach->training);
    record->training = report(coach, outcome);
    explain(coach, outcome.loss / outcome.weight);
    record->best_epoch = record->best_epoch > 0 ? record->best_epoch : record->epoch_count;
    if (coach->result->status == TW_TRAINED) {
        tw_coach_measure_gradient(coach);
    }
    return coach->out_of_memory ? tw_out_of_memory(coach->error) : TW_OK;
}
