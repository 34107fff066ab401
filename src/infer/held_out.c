/* The error on held-out rows, by cross-validation. Each fold's refit has all the fit's options, so a prior's
 * scale that was chosen is chosen again, without the rows that it will be judged on. */
#include "base/error.h"
#include "base/integers.h"
#include "infer/downdate.h"
#include "linalg/vectors.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Weighted sums over the rows. */
enum {
    WEIGHTS,
    DEVIANCES,
    SQUARED_DEVIANCES,
    SQUARES,
    HITS,
    SUMS
};

typedef struct validation {
    tw_study *study;
    tw_partition folds, clusters;
    tw_downdate downdate;
    tw_dictionary names;       /* of the fit's terms */
    double *estimates, *theta; /* of a fold's refit */
    double *weights, *kept;    /* of each row: in the fit, and in that refit */
    bool splits_rows;          /* a row stands for as many as its weight, which go to different folds */
    double *deviances;         /* of each row, times its weight */
    double *cluster_parts;     /* of the mean's error */
    double sums[SUMS];
    bool failed;
} validation;

/* The part of a row's weight that is in a fold. */
static double held_weight(const validation *job, int64_t row, int32_t fold) {
    if (job->splits_rows) {
        return tw_fold_share(&job->folds, row, fold, job->weights[row]);
    }
    return job->folds.of_row[row] == fold ? job->weights[row] : 0;
}

static void add_deviance(validation *job, int64_t row, double weight, double deviance) {
    job->deviances[row] += weight * deviance;
    job->sums[SQUARED_DEVIANCES] += weight * deviance * deviance;
}

/* A term that the refit lacks, such as a level that only this fold has, counts as 0. */
static void take_estimates(const validation *job, const tw_fit_result *refit) {
    const tw_fit_result *result = job->study->result;
    const bool same_terms = refit->term_count == result->term_count;
    tw_zero(result->term_count, job->estimates);
    for (int64_t k = 0; k < refit->term_count; k++) {
        const int64_t j = same_terms ? k : tw_dictionary_find(&job->names, tw_span_of(refit->terms[k].name));
        if (j >= 0 && !isnan(refit->terms[k].estimate)) {
            job->estimates[j] = refit->terms[k].estimate;
        }
    }
}

/* The surface has the fold's fitted values. */
static void judge_fitted(validation *job, int32_t fold) {
    const tw_surface *surface = &job->study->surface;
    const tw_design *design = &job->study->design;
    const double unit = 1 / design->response.scale;
    for (int64_t row = 0; row < design->rows; row++) {
        const double held = held_weight(job, row, fold);
        if (held > 0) {
            const tw_row_fit fit = tw_surface_row(surface, row);
            const double weight = job->weights[row] * design->response.weight_scale; /* as passes see it */
            add_deviance(job, row, held, 2 * fit.loss / weight * unit * unit);
            job->sums[SQUARES] += held * (fit.residual * unit) * (fit.residual * unit);
            job->sums[HITS] += held * (surface->weights[row] / weight) * fit.hits; /* of all its trials */
        }
    }
}

static tw_code judge_on_surface(validation *job, int32_t fold) {
    tw_surface_standardise(&job->study->surface, job->estimates, job->theta);
    TW_TRY(tw_surface_visit(&job->study->surface, job->theta));
    judge_fitted(job, fold);
    return TW_OK;
}

static tw_code judge_on_formula(validation *job, int32_t fold) {
    const tw_study *study = job->study;
    const bool is_curve = study->options->model == TW_CURVE;
    tw_row_machine machine;
    TW_TRY(tw_row_machine_open(study->formula, &machine, study->error));
    tw_row_machine_set(&machine, job->estimates);
    const double *right = tw_row_register(&machine, study->formula->value);
    const double *left = tw_row_register(&machine, study->formula->left);
    for (int64_t row = 0; row < study->design.rows; row++) {
        const int64_t i = row % TW_BLOCK;
        if (i == 0) {
            const tw_row_block block = {row, tw_min(TW_BLOCK, study->design.rows - row), study->design.picks};
            tw_row_machine_run(&machine, block, TW_ROW_VALUES);
        }
        const double held = held_weight(job, row, fold);
        if (held > 0) {
            const double deviance = is_curve ? (left[i] - right[i]) * (left[i] - right[i]) : -2 * right[i];
            add_deviance(job, row, held, deviance);
            job->sums[SQUARES] += held * deviance;
        }
    }
    tw_row_machine_close(&machine);
    return TW_OK;
}

static tw_code judge_fold(validation *job, const tw_fit_options *options, int32_t fold) {
    tw_study *study = job->study;
    snprintf(study->watch.stage, sizeof study->watch.stage, "fold %" PRId32 " of %" PRId64, fold + 1,
             job->folds.count);
    bool predicted = false;
    TW_TRY(tw_downdate_predict(&job->downdate, fold, &predicted));
    if (predicted) {
        judge_fitted(job, fold);
        return TW_OK;
    }
    for (int64_t row = 0; row < study->design.rows; row++) {
        job->kept[row] = job->weights[row] - held_weight(job, row, fold);
    }
    tw_fit_result refit;
    tw_code code = tw_study_refit(study, options, job->kept, &refit);
    job->failed = refit.status != TW_CONVERGED || refit.class_count != study->result->class_count;
    if (code == TW_OK && !job->failed) {
        take_estimates(job, &refit);
        code = study->formula ? judge_on_formula(job, fold) : judge_on_surface(job, fold);
    } else if (code == TW_OK) {
        tw_study_note(study, "there is no held-out error, since the fit without fold %" PRId32 " failed: %s",
                      fold + 1, refit.status == TW_CONVERGED ? "that fold has all of a class" : refit.reason);
    }
    tw_fit_release(&refit);
    return code;
}

static void merge_lengths(const void *context, void *state, void *later) {
    (void)context;
    *(double *)state = hypot(*(double *)state, *(double *)later);
}

/* Of a weighted mean, with the rows or the clusters as the independent units. It spoils the deviances. */
static tw_code find_std_error(const validation *job, double mean, double total_weight, double *std_error) {
    const tw_design *design = &job->study->design;
    for (int64_t row = 0; row < design->rows; row++) {
        job->deviances[row] = (job->deviances[row] - job->weights[row] * mean) / total_weight;
        if (job->clusters.of_row) {
            job->cluster_parts[job->clusters.of_row[row]] += job->deviances[row];
        }
    }
    double length = 0;
    if (job->clusters.of_row) {
        TW_TRY(tw_team_sum(design->team, job->cluster_parts, job->clusters.count, job->study->error));
        length = tw_norm(job->clusters.count, job->cluster_parts);
    } else {
        length = tw_norm(design->rows, job->deviances);
        TW_TRY(tw_team_merge(design->team, &length, sizeof length, merge_lengths, NULL, job->study->error));
    }
    const double units = (double)(job->clusters.of_row ? job->clusters.count : design->all_rows);
    *std_error = length * sqrt(units / (units - 1));
    return TW_OK;
}

static tw_code sum_up(validation *job) {
    const tw_study *study = job->study;
    const tw_response *response = &study->design.response;
    const tw_model model = study->options->model;
    job->sums[WEIGHTS] = tw_sum(study->design.rows, job->weights);
    job->sums[DEVIANCES] = tw_sum(study->design.rows, job->deviances);
    TW_TRY(tw_team_sum(study->design.team, job->sums, SUMS, study->error));
    const double total_weight = job->sums[WEIGHTS], mean = job->sums[DEVIANCES] / total_weight;
    if (!isfinite(mean)) {
        tw_study_note(study, "there is no held-out error, since a held-out row's deviance is not finite");
        return TW_OK;
    }
    study->result->inference.held_out = (tw_held_out){
        .folds = job->folds.count,
        .deviance = mean,
        .rmse =
            model == TW_LOGISTIC || model == TW_LIKELIHOOD ? NAN : sqrt(job->sums[SQUARES] / total_weight),
        .accuracy =
            model == TW_LOGISTIC ? job->sums[HITS] * response->weight_scale / response->total_weight : NAN};
    double *std_error = &study->result->inference.held_out.std_error;
    if (job->splits_rows) {
        *std_error =
            sqrt(fmax(job->sums[SQUARED_DEVIANCES] / total_weight - mean * mean, 0) / (total_weight - 1));
        return TW_OK;
    }
    return find_std_error(job, mean, total_weight, std_error);
}

/* A column that the model also reads cannot be changed for a refit. */
static bool weights_only_count(const tw_study *study) {
    const tw_selection *used = &study->design.selection;
    const tw_column *const *columns = study->formula ? study->formula->columns : used->features;
    bool only =
        used->weights != used->target && used->weights != used->trials && used->weights != used->offset;
    for (int64_t j = 0; j < used->feature_count; j++) {
        only &= strcmp(columns[j]->name, used->weights->name) != 0;
    }
    return only;
}

static tw_code prepare(validation *job) {
    tw_study *study = job->study;
    const tw_design *design = &study->design;
    TW_TRY(tw_folds_deal(study->table, study->options, tw_study_rows(study), &job->folds, study->error));
    TW_TRY(
        tw_clusters_find(study->table, study->options, tw_study_rows(study), &job->clusters, study->error));
    TW_TRY(study->formula ? TW_OK : tw_study_need_surface(study));
    job->estimates = tw_take(&study->workspace, study->result->term_count);
    job->theta = tw_take(&study->workspace, study->surface.size);
    job->deviances = tw_take(&study->workspace, design->rows);
    job->weights = tw_take(&study->workspace, design->rows);
    job->kept = tw_take(&study->workspace, design->rows);
    job->cluster_parts = tw_take(&study->workspace, job->clusters.count);
    bool done = !study->workspace.failed;
    for (int64_t j = 0; done && j < study->result->term_count; j++) {
        done = tw_dictionary_add(&job->names, tw_span_of(study->result->terms[j].name)) >= 0;
    }
    if (!done) {
        return tw_out_of_memory(study->error);
    }
    for (int64_t row = 0; row < design->rows; row++) {
        job->weights[row] = 1;
        job->deviances[row] = 0;
    }
    tw_zero(job->clusters.count, job->cluster_parts);
    if (design->selection.weights) {
        tw_design_load(design, design->selection.weights, 0, design->rows, job->weights);
        job->splits_rows = tw_weights_are_counts(design, study->options) && weights_only_count(study);
    }
    return TW_OK;
}

static tw_code validate(validation *job) {
    tw_study *study = job->study;
    TW_TRY(prepare(job));
    TW_TRY(tw_downdate_open(&job->downdate, study, &job->folds));
    double *start = tw_take(&study->workspace, study->result->term_count);
    if (!start) {
        return tw_out_of_memory(study->error);
    }
    for (int64_t j = 0; j < study->result->term_count; j++) {
        start[j] = study->result->terms[j].estimate;
    }
    tw_fit_options options = tw_study_plain_options(study);
    options.warm_start = start; /* no refit has more terms, and one that has other terms judges the guess */
    for (int32_t fold = 0; fold < job->folds.count && !job->failed; fold++) {
        TW_TRY(judge_fold(job, &options, fold));
    }
    return job->failed ? TW_OK : sum_up(job);
}

tw_code tw_infer_held_out(tw_study *study) {
    validation job = {.study = study};
    const tw_code code = validate(&job);
    tw_downdate_close(&job.downdate);
    tw_partition_free(&job.folds);
    tw_partition_free(&job.clusters);
    tw_dictionary_free(&job.names);
    return code;
}
