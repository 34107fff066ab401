#include "model/checkpoint.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/threads.h"
#include "table/fingerprint.h"

#include <stdio.h>

/* All that has a say in the answer. The threads, the limit on time and the callbacks have none. The kernels
 * and a warm start are in the key of every step that they change. */
static uint64_t hash_options(const tw_fit_options *options) {
    const tw_stepping *stepping = &options->stepping;
    const tw_inference_options *inference = &options->inference;
    const tw_network_options *network = &options->network;
    const char *const texts[] = {TW_VERSION,         options->target,        options->weights,
                                 options->trials,    options->offset,        options->positive_class,
                                 options->log_prior, options->curve.formula, inference->cluster};
    const char *const *const lists[] = {
        options->features,    options->exclude,      options->categorical,      options->baselines,
        options->curve.start, options->curve.bounds, options->curve.subject_to, inference->test};
    const int64_t choices[] = {options->no_intercept,
                               options->shortest,
                               options->fractional_counts,
                               options->symmetric_prior,
                               options->nonnegative,
                               options->curve.known_noise,
                               options->model,
                               options->prior,
                               options->scale_choice,
                               options->folds,
                               options->method,
                               options->warm_start != NULL,
                               options->std_errors,
                               options->max_iterations,
                               (int64_t)options->seed,
                               stepping->line_search,
                               stepping->memory,
                               stepping->batch_size,
                               stepping->epochs,
                               stepping->schedule,
                               stepping->average,
                               stepping->no_shuffle,
                               inference->robust,
                               inference->profile,
                               inference->cross_validate,
                               network->activation,
                               network->task,
                               network->validate,
                               network->patience};
    const double numbers[] = {options->prior_scale, options->normal_sd,       options->noise_sd,
                              options->tolerance,   stepping->learning_rate,  stepping->momentum,
                              inference->level,     network->validation_share};
    uint64_t hash = tw_hash(tw_hash(0, choices, sizeof choices), numbers, sizeof numbers);
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
        hash = tw_hash_text(hash, texts[k]);
    }
    for (size_t k = 0; k < sizeof lists / sizeof *lists; k++) {
        hash = tw_hash_list(hash, lists[k]);
    }
    int64_t layers = 0;
    while (network->hidden && network->hidden[layers++] != 0) {
    }
    return tw_hash(hash, network->hidden, layers * (int64_t)sizeof *network->hidden);
}

tw_code tw_checkpoint_open(tw_table *table, const tw_fit_options *options, tw_watch *watch, tw_error *error) {
    if (!options->checkpoint) {
        return TW_OK;
    }
    if (!*options->checkpoint) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the path of the checkpoint is empty");
    }
    if (options->curve.sampler) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "a checkpoint cannot tell one callback from another; give a formula");
    }
    tw_journal_owner owner = {.path = options->checkpoint,
                              .options = hash_options(options),
                              .pager = table->pager,
                              .team = table->team,
                              .watch = watch};
    watch->cancel = options->cancel;
    watch->progress = options->progress;
    watch->user = options->user;
    snprintf(watch->stage, sizeof watch->stage, "taking the table's fingerprint");
    const tw_code code =
        tw_table_fingerprint(table, tw_thread_count(options->threads), watch, &owner.data, error);
    if (code != TW_OK) {
        return code == TW_STOPPED ? TW_OK : code; /* the fit then stops at once, in its own way */
    }
    return tw_journal_open(owner, &table->journal, error);
}
