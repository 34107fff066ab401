#include "infer/infer.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/random.h"
#include "base/sentence.h"
#include "base/threads.h"
#include "fit/distributions.h"
#include "infer/study.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    HASHED_ROWS = 64
};

/* A formula's engine also knows which parameters its bounds and constraints leave no freedom. */
int64_t tw_count_parameters(const tw_fit_options *options, const tw_fit_result *result) {
    int64_t count = 0;
    for (int64_t j = 0; j < result->term_count; j++) {
        count += !result->terms[j].collinear;
    }
    return (tw_model_is_formula(options->model) ? result->rows_used - result->residual_df : count) +
           tw_is_least_squares(options);
}

static void begin(const tw_fit_options *options, tw_fit_result *result) {
    const bool converged = result->status == TW_CONVERGED;
    const bool has_noise =
        tw_is_least_squares(options) && options->prior == TW_PRIOR_NONE && !options->curve.known_noise;
    const int64_t parameters = tw_count_parameters(options, result);
    const double misfit = converged ? -2 * result->log_likelihood : NAN;
    result->inference = (tw_inference){
        .global = converged && !tw_model_is_formula(options->model) && options->prior != TW_PRIOR_FORMULA,
        .level = options->inference.level > 0 ? options->inference.level : 0.95,
        .degrees = has_noise ? (double)result->residual_df : INFINITY,
        .parameters = parameters,
        .aic = misfit + 2 * (double)parameters,
        .bic = misfit + log((double)result->rows_used) * (double)parameters,
        .test = {NAN, NAN, NAN, NAN},
        .held_out = {0, NAN, NAN, NAN, NAN}};
}

static uint64_t mix(uint64_t hash, double value) {
    uint64_t bits = 0;
    value += 0.0; /* never -0 */
    memcpy(&bits, &value, sizeof bits);
    return tw_random_bits(hash, bits);
}

static void merge_hashes(const void *context, void *state, void *later) {
    (void)context;
    *(uint64_t *)state = tw_random_bits(*(uint64_t *)state, *(uint64_t *)later);
}

/* Every row's number goes in, and the cells of a few. */
static tw_code hash_sample(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                           tw_used_rows rows, tw_error *error) {
    const char *target = options->model == TW_LIKELIHOOD ? NULL : result->target;
    uint64_t hash = mix(tw_is_least_squares(options) ? TW_LINEAR : options->model, (double)rows.count);
    for (int64_t i = 0; rows.picks && i < rows.count; i++) {
        hash = tw_random_bits(hash, (uint64_t)rows.picks[i]);
    }
    for (const char *letter = target; letter && *letter; letter++) {
        hash = mix(hash, *letter);
    }
    const char *const names[] = {target, options->weights, options->trials};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        const int64_t index = names[k] ? tw_table_index(table, names[k]) : -1;
        for (int64_t i = 0; index >= 0 && i < rows.count; i += tw_divide_up(rows.count, HASHED_ROWS)) {
            double cell = 0;
            tw_column_read(&table->columns[index], rows.picks, i, 1, &cell);
            hash = mix(hash, cell);
        }
    }
    result->inference.sample = hash;
    return tw_team_merge(table->team, &result->inference.sample, sizeof hash, merge_hashes, NULL, error);
}

static void fill_intervals(const tw_fit_options *options, tw_fit_result *result) {
    const double degrees = result->inference.degrees;
    const double critical = tw_student_critical(1 - result->inference.level, degrees);
    for (int64_t j = 0; j < result->term_count; j++) {
        tw_term *term = &result->terms[j];
        if (tw_wants_sandwich(options) && !isnan(term->std_error)) {
            term->std_error = sqrt(result->covariance[j * result->term_count + j]);
        }
        if (options->prior == TW_PRIOR_NONE) {
            term->statistic = term->std_error > 0 ? term->estimate / term->std_error : NAN;
            term->p_value = tw_student_tails(term->statistic, degrees);
        }
        term->lower = term->estimate - critical * term->std_error;
        term->upper = term->estimate + critical * term->std_error;
    }
}

static void withdraw_std_errors(tw_fit_result *result, const char *why) {
    for (tw_term *term = result->terms; term < result->terms + result->term_count; term++) {
        term->std_error = term->statistic = term->p_value = term->lower = term->upper = NAN;
    }
    free(result->covariance);
    result->covariance = NULL;
    result->std_errors_note = why;
}

static tw_code make_robust(tw_study *study) {
    tw_fit_result *result = study->result;
    tw_partition clusters;
    tw_code code =
        tw_clusters_find(study->table, study->options, tw_study_rows(study), &clusters, study->error);
    if (code == TW_OK && !study->formula && study->dispersion > 0) { /* an exact fit keeps its zeros */
        code = tw_infer_sandwich(study, &clusters);
    }
    tw_partition_free(&clusters);
    TW_TRY(code);
    result->inference.clusters = clusters.count;
    if (clusters.count > 0 && tw_is_least_squares(study->options)) {
        result->inference.degrees = (double)clusters.count - 1;
    }
    if (study->factored == TW_OFF) {
        withdraw_std_errors(result, "the terms are too nearly collinear for robust ones");
    } else if (result->inference.parameters - tw_is_least_squares(study->options) >= result->rows_used) {
        withdraw_std_errors(result,
                            "there are as many terms as rows, which leaves no residuals for robust ones");
    }
    fill_intervals(study->options, result);
    return TW_OK;
}

static tw_code run_stage(tw_study *study, bool wanted, const char *name, tw_code (*stage)(tw_study *)) {
    if (!wanted) {
        return TW_OK;
    }
    snprintf(study->watch.stage, sizeof study->watch.stage, "%s", name);
    return stage(study);
}

static tw_code run_stages(tw_study *study) {
    const tw_inference_options *asked = &study->options->inference;
    tw_fit_result *result = study->result;
    TW_TRY(tw_study_open(study));
    TW_TRY(hash_sample(study->table, study->options, result, tw_study_rows(study), study->error));
    TW_TRY(run_stage(study, tw_wants_sandwich(study->options) && !result->std_errors_note, "robust errors",
                     make_robust));
    TW_TRY(run_stage(study, asked->test && *asked->test, "the test", tw_infer_test));
    TW_TRY(run_stage(study, asked->profile, "profiling", tw_infer_profiles));
    return run_stage(study, asked->cross_validate, "cross-validation", tw_infer_held_out);
}

/* The run did not do all that it was asked to, so its status says so. */
static void report_stop(const tw_study *study) {
    tw_fit_result *result = study->result;
    result->status = tw_watch_status(&study->watch, false);
    result->reason[0] = '\0';
    TW_SAY(result, "the estimates converged, but %s during %s",
           result->status == TW_LIMIT ? "the time ran out" : "the run was interrupted", study->watch.stage);
    result->inference.global = false;
    withdraw_std_errors(result, "the run did not finish");
}

tw_code tw_infer(const tw_terms *terms, tw_engine engine, tw_fit_result *result, tw_error *error) {
    const tw_fit_options *options = &terms->options;
    const tw_inference_options *asked = &options->inference;
    begin(options, result);
    if (result->status != TW_CONVERGED) {
        return TW_OK;
    }
    const bool has_intervals =
        asked->level == 0 && result->inference.global; /* the built-in engines give 95% */
    if (!has_intervals && !result->std_errors_note) {
        fill_intervals(options, result);
    }
    const bool wants_more =
        tw_wants_sandwich(options) || asked->test || asked->profile || asked->cross_validate;
    if (!wants_more && result->rows_dropped == 0) {
        return hash_sample(terms->table, options, result, (tw_used_rows){terms->table->rows, NULL}, error);
    }
    tw_study study = {.table = terms->table,
                      .options = options,
                      .engine = engine,
                      .result = result,
                      .error = error,
                      .watch = {.cancel = options->cancel,
                                .deadline = tw_deadline(tw_seconds() - result->seconds, options->max_seconds),
                                .progress = options->progress,
                                .user = options->user},
                      .threads = tw_thread_count(options->threads)};
    const tw_code code = run_stages(&study);
    if (code == TW_STOPPED) {
        report_stop(&study);
    }
    tw_study_close(&study);
    return code == TW_STOPPED ? TW_OK : code;
}
