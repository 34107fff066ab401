/* tw_fit: makes the terms, hands them to the engine that suits the model, and adds what is asked for. */
#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "base/watch.h"
#include "curve/curve.h"
#include "infer/infer.h"
#include "model/checkpoint.h"
#include "model/ranks.h"
#include "network/fit.h"
#include "predict/predictor.h"
#include "prior/prior.h"
#include "solve/methods.h"

#include <math.h>
#include <omp.h>

static tw_engine engine_for(const tw_fit_options *options) {
    if (options->model == TW_MLP) {
        return tw_fit_network;
    }
    if (options->model == TW_CURVE || options->model == TW_LIKELIHOOD) {
        return tw_fit_curve;
    }
    if (options->prior == TW_PRIOR_FORMULA) {
        return tw_fit_with_log_prior;
    }
    return options->prior == TW_PRIOR_LAPLACE || options->scale_choice != TW_SCALE_GIVEN ? tw_fit_path
                                                                                         : tw_fit_design;
}

/* The noise level that weighs the rows against a prior follows from the optimum, which stochastic descent
 * never reaches. So an ordinary fit settles it first, and if that fails, it is the result. */
static tw_code run_engine(tw_engine engine, const tw_terms *terms, tw_fit_result *result, tw_error *error) {
    tw_fit_options options = terms->options;
    if ((options.model == TW_LINEAR || options.model == TW_CURVE) && options.prior != TW_PRIOR_NONE &&
        options.scale_choice == TW_SCALE_GIVEN && options.noise_sd == 0 &&
        tw_asks_for_training(options.method, &options.stepping)) {
        tw_fit_options ordinary = options;
        ordinary.method = TW_METHOD_AUTO;
        ordinary.stepping = (tw_stepping){0};
        ordinary.std_errors = TW_OFF;
        ordinary.tolerance = 0;
        ordinary.max_iterations = 0;
        TW_TRY(engine(terms->table, &ordinary, result, error));
        if (result->status != TW_CONVERGED) {
            return TW_OK;
        }
        options.noise_sd = result->noise_sd;
        options.max_seconds = options.max_seconds > 0 ? fmax(options.max_seconds - result->seconds, 1e-9) : 0;
        tw_fit_release(result);
    }
    return engine(terms->table, &options, result, error);
}

static tw_code fit_terms(tw_terms *terms, tw_fit_result *result, tw_error *error) {
    const tw_engine engine = engine_for(&terms->options);
    TW_TRY(run_engine(engine, terms, result, error));
    TW_TRY(tw_infer(terms, engine, result, error));
    return tw_predictor_attach(terms, result, error);
}

/* The kernel reads ahead well for one thread, but not for several in one file. So where all the cores are
 * ours, each gets a second thread, which works while the first waits for the disk. Training takes steps too
 * short for that. */
static bool wants_spare_threads(tw_pager *pager, const tw_fit_options *options) {
    return options->threads == 0 && tw_pager_overflows(pager) && tw_thread_count(0) == omp_get_num_procs() &&
           options->model != TW_MLP && !tw_asks_for_training(options->method, &options->stepping);
}

/* On a table that is paged, each thread has a few megabytes of every array that it reads in memory. */
static tw_code settle_threads(const tw_team *team, tw_pager *pager, tw_fit_options *options,
                              tw_error *error) {
    const int cores = tw_thread_count(tw_team_threads(team, options->threads));
    const int wanted = wants_spare_threads(pager, options) ? tw_thread_count(2 * cores) : cores;
    const double affordable = tw_pager_is_paging(pager) ? tw_pager_limit(pager) / TW_LEAST_MEMORY : wanted;
    const int allowed = tw_threads_within_limits((int)fmin(wanted, affordable));
    options->threads = allowed != cores ? allowed : options->threads;
    return allowed > 0
               ? TW_OK
               : TW_FAIL(error, TW_ERROR_MEMORY,
                         "`ulimit` leaves no room for the 128 MB that OpenBLAS reserves for each core and "
                         "each thread, though it hardly uses them; raise it, and use --memory");
}

static tw_code fit_part(tw_team *team, tw_table table, tw_fit_options options, tw_fit_result *result,
                        tw_error *error) {
    TW_TRY(tw_fit_check_options(&options, error));
    TW_TRY(settle_threads(team, table.pager, &options, error));
    TW_TRY(tw_ranks_begin(team, &table, &options, error));
    tw_terms terms = {0};
    tw_watch watch = {.deadline = tw_deadline(tw_seconds(), options.max_seconds)};
    tw_code code = tw_checkpoint_open(&table, &options, &watch, error);
    if (options.checkpoint) {
        options.max_seconds = tw_watch_seconds_left(&watch);
    }
    code = code == TW_OK ? tw_terms_create(&table, &options, &terms, error) : code;
    code = code == TW_OK ? fit_terms(&terms, result, error) : code;
    tw_terms_free(&terms);
    result->recalled = tw_journal_recalled(table.journal);
    code = tw_journal_close(table.journal, tw_pager_conclude(table.pager, code, error), error);
    return code == TW_OK ? tw_ranks_compare(team, result, error) : code;
}

tw_code tw_fit(const tw_table *table, const tw_fit_options *options, tw_fit_result *result, tw_error *error) {
    const double began = tw_seconds();
    tw_team joined = {.cancel = options->cancel, .deadline = tw_deadline(began, options->max_seconds)};
    tw_team *team = tw_team_join(&joined, options->communicator);
    tw_error unread; /* by this rank's caller, but perhaps not by another's */
    error = error ? error : &unread;
    *result = (tw_fit_result){0};
    tw_code code = fit_part(team, *table, *options, result, error);
    code = tw_team_leave(team, code, error);
    if (code != TW_OK) {
        tw_fit_result_free(result);
    }
    result->seconds = tw_seconds() - began;
    return code;
}

void tw_fit_result_free(tw_fit_result *result) {
    tw_predictor_detach(result);
    tw_fit_release_network(result);
    tw_fit_release(result);
}
