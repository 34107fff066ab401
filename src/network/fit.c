/* Sets a network's training up, runs it, and fills in the result. */
#include "network/fit.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "fit/fit.h"
#include "fit/folds.h"
#include "kernels/refusal.h"
#include "network/coach.h"
#include "network/settings.h"
#include "network/start.h"
#include "network/task.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct session {
    const tw_table *table;
    tw_fit_options options;
    tw_fit_result *result;
    tw_error *error;
    tw_watch watch;
    tw_watch no_watch; /* for the scaling, without which there would be no model to give back */
    tw_workspace workspace;
    tw_design design;
    tw_rows rows;
    tw_feed feed;
    tw_pass pass;
    tw_coach coach;
} session;

static tw_code make_network(session *run) {
    const tw_design *design = &run->design;
    const tw_network_shape shape = {design->size - 1, tw_network_hidden(&run->options),
                                    tw_network_outputs(design->response.classes)};
    tw_network_settle(&run->options, design->all_rows, tw_network_size(shape));
    const double bytes = tw_network_bytes(&run->options, shape);
    if (bytes > tw_memory_limit()) {
        return TW_FAIL(
            run->error, TW_ERROR_MEMORY,
            "training this network's %.3g weights would take %.3g GB of memory; use smaller layers",
            tw_network_size(shape), bytes / 1e9);
    }
    run->result->network.model = tw_network_create(shape, run->options.network.activation);
    return run->result->network.model ? TW_OK : tw_out_of_memory(run->error);
}

/* With a fold for each row, the deal is a random order of the rows, class by class. Every so many are held
 * back, so each class gives its share. Both lists keep the table's order. */
static tw_code split_rows(session *run) {
    const tw_design *design = &run->design;
    tw_coach *coach = &run->coach;
    const double share = run->options.network.validation_share;
    int64_t *order = tw_take_items(&run->workspace, design->rows, sizeof *order);
    TW_TRY(order ? TW_OK : tw_out_of_memory(run->error));
    tw_fit_options dealing = run->options;
    dealing.model = design->response.classes > 0 ? TW_LOGISTIC : TW_LINEAR;
    dealing.folds = (int)tw_min(design->all_rows, INT32_MAX);
    tw_partition turns = {0};
    const tw_used_rows used = {design->rows, design->picks};
    const tw_code code = share > 0 ? tw_folds_deal(run->table, &dealing, used, &turns, run->error) : TW_OK;
    int64_t count = 0;
    for (int held = 0; code == TW_OK && held <= 1; held++) {
        coach->training = (tw_feed_rows){order, count};
        for (int64_t row = 0; row < design->rows; row++) {
            const double turn = turns.of_row ? turns.of_row[row] : 0;
            if ((floor((turn + 1) * share) > floor(turn * share)) == held) {
                order[count++] = row;
            }
        }
    }
    tw_partition_free(&turns);
    TW_TRY(code);
    coach->validation = (tw_feed_rows){order + coach->training.count, count - coach->training.count};
    TW_TRY(tw_team_place(design->team, coach->training.count, &coach->share, run->error));
    run->result->network.validation_rows = design->all_rows - coach->share.total;
    if (share > 0 && run->result->network.validation_rows == 0) {
        return TW_FAIL(run->error, TW_ERROR_INPUT,
                       "a validation share of %g holds back none of %" PRId64
                       " rows; raise it, or use --validation 0",
                       share, design->all_rows);
    }
    return TW_OK;
}

/* The objective is the sum of the weighted losses over the noise's variance, plus |W|^2 / (2 SD^2). The noise
 * has the target's own standard deviation, unless it is given. */
static tw_code weigh_prior(session *run) {
    const tw_fit_options *options = &run->options;
    tw_coach *coach = &run->coach;
    if (options->noise_sd > 0 && run->design.response.classes > 0) {
        return TW_FAIL(run->error, TW_ERROR_INPUT, "--noise-sd is for regression, but the target is classes");
    }
    if (options->prior == TW_PRIOR_NORMAL) {
        const double noise = options->noise_sd > 0 ? options->noise_sd * run->feed.network->target_scale : 1;
        const double ratio = noise / options->prior_scale;
        coach->decay = ratio * ratio * run->design.response.weight_scale / coach->training_weight;
    }
    return coach->decay < 1e12 ? TW_OK
                               : TW_FAIL(run->error, TW_ERROR_INPUT,
                                         "the prior is out of all proportion to the noise and the weights");
}

static tw_code open_feed(session *run) {
    run->rows = (tw_rows){.design = &run->design,
                          .kernels = tw_kernels_find(run->options.kernels),
                          .loss = TW_LOSS_SQUARED,
                          .threads = tw_thread_count(run->options.threads),
                          .watch = &run->no_watch,
                          .error = run->error,
                          .frame.largest_scale = INFINITY};
    if (!run->rows.kernels) {
        return tw_refuse_kernels(run->options.kernels, run->error);
    }
    TW_TRY(tw_rows_open(&run->rows));
    run->feed = (tw_feed){.design = &run->design, .network = run->result->network.model};
    return tw_feed_open(&run->feed, &run->rows);
}

static tw_code train(session *run) {
    tw_network *network = run->result->network.model;
    tw_coach *coach = &run->coach;
    run->pass = (tw_pass){&run->feed, run->rows.kernels, run->rows.threads, .workspace = &run->workspace};
    coach->best = run->result->network.validation_rows > 0
                      ? tw_take_items(&run->workspace, network->size, sizeof(float))
                      : NULL;
    if (!tw_pass_open(&run->pass, run->options.stepping.batch_size)) {
        return tw_out_of_memory(run->error);
    }
    coach->training_weight = tw_coach_weight(coach, coach->training);
    TW_TRY(weigh_prior(run));
    tw_feed_copy_if_scattered(&run->feed, &run->pass.signals, run->pass.threads);
    tw_network_start(&run->feed, run->options.seed);
    TW_TRY(run->options.method == TW_METHOD_LBFGS ? tw_coach_by_lbfgs(coach) : tw_coach_by_batches(coach));
    return tw_coach_finish(coach);
}

static void fill_figures(const session *run) {
    tw_fit_result *result = run->result;
    result->std_errors_note = "a network's weights have none";
    result->rows_used = run->design.all_rows;
    result->rows_dropped = tw_table_all_rows(run->table) - run->design.all_rows;
    result->objective = result->gap = result->gradient_norm = result->log_likelihood = NAN;
    result->deviance = result->null_deviance = NAN;
    result->r_squared = result->adjusted_r_squared = result->noise_sd = NAN;
    result->prior_scale = run->options.prior_scale;
    result->kernels = run->rows.kernels->name;
    result->threads = run->rows.threads;
}

static tw_code fit(session *run) {
    TW_TRY(tw_network_design(run->table, &run->options, &run->design, &run->result->network, run->error));
    TW_TRY(tw_fit_name_target(&run->design, run->result, run->error));
    TW_TRY(make_network(run));
    TW_TRY(open_feed(run));
    TW_TRY(split_rows(run));
    fill_figures(run);
    return train(run);
}

tw_code tw_fit_network(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                       tw_error *error) {
    const double began = tw_seconds();
    *result = (tw_fit_result){0};
    session run = {table,
                   *options,
                   result,
                   error,
                   .workspace.pager = table->pager,
                   .watch = {.cancel = options->cancel,
                             .deadline = tw_deadline(began, options->max_seconds),
                             .progress = options->progress,
                             .user = options->user}};
    run.coach =
        (tw_coach){&run.options,          &run.pass,       &run.watch, .result = result, .error = error,
                   .best_loss = INFINITY, .mark = INFINITY};
    const tw_code code = fit(&run);
    tw_pass_close(&run.pass);
    tw_feed_close(&run.feed);
    tw_rows_close(&run.rows);
    tw_design_free(&run.design);
    tw_workspace_free(&run.workspace);
    return code;
}

void tw_fit_release_network(tw_fit_result *result) {
    tw_network_free(result->network.model);
    free(result->network.epochs);
}
