/* tw_predict: shares the rows out in blocks, and takes each from its linear predictors to the results. */
#include "predict/block.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "fit/distributions.h"
#include "kernels/refusal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    LEAST_CELLS_IN_TASK = 1 << 17,
    TASKS_FOR_THREAD = 8,
    CELLS_OF_ROW = 32, /* what a row costs beside its terms */
};

typedef struct team {
    const tw_forecast *job;
    int64_t rows_in_task;
    tw_forecaster *members;
    int count;
} team;

static double inverse_link(tw_model model, double link) {
    if (model == TW_LOGISTIC) {
        return link < 0 ? exp(link) / (1 + exp(link)) : 1 / (1 + exp(-link));
    }
    return model == TW_POISSON ? exp(link) : link;
}

static double inverse_link_slope(tw_model model, double link) {
    if (model == TW_LOGISTIC) {
        return inverse_link(model, link) * inverse_link(model, -link);
    }
    return model == TW_POISSON ? exp(link) : 1;
}

static void put(double *array, int64_t row, double value) {
    if (array) {
        array[row] = value;
    }
}

/* The first class has no equation, and a linear predictor of 0. */
static double eta_of_class(const tw_forecaster *block, int64_t k, int64_t i) {
    return k == 0 ? 0 : block->eta[(k - 1) * block->job->block_rows + i];
}

/* The link is the log-odds of the likeliest class against all the others. Returns that class. */
static int32_t weigh_classes(const tw_forecaster *block, int64_t i, double *probabilities) {
    const tw_forecast *job = block->job;
    const int32_t classes = (int32_t)job->inputs.predictor->summary.class_count;
    int32_t best = 0;
    double top = 0, second = -INFINITY;
    for (int32_t k = 1; k < classes; k++) { /* fmin and fmax would be calls */
        const double eta = eta_of_class(block, k, i), lesser = eta < top ? eta : top;
        second = lesser > second ? lesser : second;
        best = eta > top ? k : best;
        top = eta > top ? eta : top;
    }
    /* The others are measured by the second, and the second by the best. */
    for (int32_t k = 0; k < classes; k++) {
        const double eta = eta_of_class(block, k, i);
        block->shares[k] = exp(-fabs(eta - second));
    }
    const double gap = block->shares[best];
    double others = block->shares[best] = 0;
    for (int32_t k = 0; k < classes; k++) {
        others += block->shares[k];
    }
    const double chance = 1 / (1 + gap * others);
    for (int32_t k = 0; probabilities && k < classes; k++) {
        probabilities[k] = block->shares[k] * (gap * chance);
    }
    put(probabilities, best, chance);
    if (job->out.mean || job->out.link || job->std_errors) {
        block->link[i] = top - second - log(others);
    }
    for (int32_t k = 1; job->std_errors && k < classes; k++) {
        block->eta[(k - 1) * job->block_rows + i] = k == best ? 1 : -block->shares[k] / others;
    }
    return best;
}

static bool has_prediction(tw_forecaster *block, int64_t i) {
    const tw_inputs *inputs = &block->job->inputs;
    bool finite = true;
    for (int64_t e = 0; e < inputs->predictor->equations; e++) {
        finite &= isfinite(block->eta[e * block->job->block_rows + i]) != 0;
    }
    const int64_t row = block->rows.first + i;
    if (!finite && row < block->bad_row && !tw_inputs_lack(inputs, row)) {
        block->bad_row = row;
    }
    return finite;
}

static void report_mean(tw_forecaster *block, int64_t i) {
    const tw_predictions *out = &block->job->out;
    const tw_predictor_summary *summary = &block->job->inputs.predictor->summary;
    const int64_t row = block->rows.first + i;
    double *probabilities = out->probabilities ? out->probabilities + row * summary->class_count : NULL;
    for (int64_t k = 0; out->logits && k < summary->class_count; k++) {
        out->logits[row * summary->class_count + k] = eta_of_class(block, k, i);
    }
    int32_t likeliest = -1;
    if (!has_prediction(block, i)) {
        block->link[i] = NAN;
        for (int64_t k = 0; k < summary->class_count; k++) {
            put(probabilities, k, NAN);
        }
    } else if (summary->class_count > 2) {
        likeliest = weigh_classes(block, i, probabilities);
    } else {
        block->link[i] = block->eta[i];
        block->eta[i] = 1;
        likeliest = block->link[i] > 0;
        if (probabilities) {
            const double odds = exp(-fabs(block->link[i]));
            probabilities[likeliest] = 1 / (1 + odds);
            probabilities[1 - likeliest] = odds / (1 + odds);
        }
    }
    if (out->likeliest) {
        out->likeliest[row] = likeliest;
    }
    if (out->mean) {
        out->mean[row] =
            inverse_link(summary->class_count > 0 ? TW_LOGISTIC : summary->model, block->link[i]);
    }
    put(out->link, row, block->link[i]);
}

static void report_spread(const tw_forecaster *block, int64_t i) {
    const tw_forecast *job = block->job;
    const tw_predictor *predictor = job->inputs.predictor;
    const tw_model model = predictor->summary.model;
    const int64_t row = block->rows.first + i;
    const double link = block->link[i];
    const double std_error = isnan(link) ? NAN : sqrt(block->variance[i]);
    put(job->out.std_error, row, std_error * inverse_link_slope(model, link));
    put(job->out.lower, row, inverse_link(model, link - job->critical * std_error));
    put(job->out.upper, row, inverse_link(model, link + job->critical * std_error));
    const double reach = job->critical * hypot(std_error, predictor->noise_sd);
    put(job->out.prediction_lower, row, link - reach);
    put(job->out.prediction_upper, row, link + reach);
}

static void touch_rows(const tw_forecast *job, int64_t first) {
    for (const tw_stretch *each = job->stretches; each < job->stretches + job->stretch_count; each++) {
        if (each->column && tw_pager_is_paging(each->column->pager)) {
            tw_column_touch(each->column, first);
        }
    }
}

static void run_task(void *context, int64_t task, int thread) {
    const team *all = context;
    tw_forecaster *block = &all->members[thread];
    const int64_t end = tw_min(all->job->inputs.rows, (task + 1) * all->rows_in_task);
    for (int64_t first = task * all->rows_in_task; first < end; first += all->job->block_rows) {
        block->rows = (tw_row_range){first, tw_min(all->job->block_rows, end - first)};
        touch_rows(all->job, first);
        tw_block_evaluate(block);
        for (int64_t i = 0; i < block->rows.count; i++) {
            report_mean(block, i);
        }
        if (all->job->std_errors) {
            tw_block_find_variance(block);
            for (int64_t i = 0; i < block->rows.count; i++) {
                report_spread(block, i);
            }
        }
    }
}

static tw_code open_member(const tw_forecast *job, int64_t staging_size, tw_forecaster *member,
                           tw_error *error) {
    const tw_predictor *predictor = job->inputs.predictor;
    const int64_t rows = job->block_rows;
    const int64_t size = job->std_errors ? predictor->size : 0;
    *member = (tw_forecaster){.job = job, .bad_row = INT64_MAX};
    const int64_t cells =
        (predictor->equations + 2 + 2 * size) * rows + staging_size + predictor->equations + 1;
    member->eta = tw_allocate(cells, sizeof(double));
    member->places = tw_allocate(size, sizeof *member->places);
    if (!member->eta || !member->places) {
        return tw_out_of_memory(error);
    }
    member->link = member->eta + predictor->equations * rows;
    member->variance = member->link + rows;
    member->gradients = member->variance + rows;
    member->products = member->gradients + size * rows;
    member->staging = member->products + size * rows;
    member->shares = member->staging + staging_size;
    const tw_network *network = predictor->summary.network;
    if (network) {
        member->signals = (tw_signals){network, tw_network_parameters(network),
                                       tw_layer_kernels_like(job->kernels), job->dense, .capacity = rows};
        TW_TRY(tw_signals_open(&member->signals, false) ? TW_OK : tw_out_of_memory(error));
    }
    if (job->inputs.formula) {
        TW_TRY(tw_row_machine_open(job->inputs.formula, &member->machine, error));
        tw_row_machine_set(&member->machine, predictor->estimates);
    }
    return TW_OK;
}

static tw_code run(tw_forecast *job, int threads, team *all, tw_error *error) {
    int64_t staging_size = 0;
    TW_TRY(tw_forecast_plan(job, &staging_size, error));
    const tw_predictor *predictor = job->inputs.predictor;
    const int64_t cells = CELLS_OF_ROW + predictor->equations * job->row_cells;
    const int64_t share = tw_divide_up(job->inputs.rows, (int64_t)threads * TASKS_FOR_THREAD);
    all->rows_in_task = tw_round_up(tw_max(tw_divide_up(LEAST_CELLS_IN_TASK, cells), share), job->block_rows);
    const int64_t tasks = tw_divide_up(job->inputs.rows, all->rows_in_task);
    threads = tasks > 1 ? threads : 1;
    all->members = tw_allocate(threads, sizeof *all->members);
    TW_TRY(all->members ? TW_OK : tw_out_of_memory(error));
    while (all->count < threads) {
        TW_TRY(open_member(job, staging_size, &all->members[all->count++], error));
    }
    tw_parallel(threads, tasks, run_task, all);
    int64_t bad_row = INT64_MAX;
    for (int k = 0; k < threads; k++) {
        bad_row = tw_min(bad_row, all->members[k].bad_row);
    }
    return bad_row < INT64_MAX ? tw_inputs_refuse_row(&job->inputs, bad_row, error) : TW_OK;
}

static tw_code prepare_spread(const tw_predictor *predictor, double level, tw_forecast *job,
                              tw_error *error) {
    const tw_predictions *out = &job->out;
    const tw_model model = predictor->summary.model;
    const bool wants_new = out->prediction_lower || out->prediction_upper;
    if (!wants_new && !out->std_error && !out->lower && !out->upper) {
        return TW_OK;
    }
    if (model == TW_MLP) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a network's predictions have no standard errors or intervals");
    }
    if (wants_new && model != TW_LINEAR && model != TW_CURVE) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "only a linear model or a curve has prediction intervals; use --interval confidence");
    }
    if (!predictor->covariance) {
        return TW_FAIL(
            error, TW_ERROR_INPUT,
            "the model has no covariance matrix, so its predictions have no standard errors or "
            "intervals; the fit's report says why it has none, and `fit --std-errors` asks for them");
    }
    job->critical = tw_student_critical(level > 0 ? 1 - level : 0.05, predictor->degrees);
    job->std_errors = tw_allocate(predictor->size, sizeof *job->std_errors);
    for (int64_t j = 0; job->std_errors && j < predictor->size; j++) {
        const double variance = predictor->covariance[j * predictor->size + j];
        job->has_gaps |= isnan(variance);
        job->std_errors[j] = variance > 0 ? sqrt(variance) : 0;
    }
    return job->std_errors ? TW_OK : tw_out_of_memory(error);
}

static tw_code settle_options(const tw_table *table, tw_predict_options *options, tw_error *error) {
    if (options->first_row < 0 || options->first_row > table->rows || options->row_count < 0 ||
        options->row_count > table->rows - options->first_row) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%" PRId64 " rows from index %" PRId64 " do not lie in a table of %" PRId64,
                       options->row_count, options->first_row, table->rows);
    }
    if (!(options->level >= 0 && options->level < 1)) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the level of an interval lies between 0 and 1, and is not %g",
                       options->level);
    }
    if (!tw_kernels_find(options->kernels)) {
        return tw_refuse_kernels(options->kernels, error);
    }
    options->row_count = options->row_count > 0 ? options->row_count : table->rows - options->first_row;
    options->threads = tw_thread_count(options->threads);
    return TW_OK;
}

tw_code tw_predict(const tw_predictor *predictor, const tw_table *table, const tw_predict_options *options,
                   const tw_predictions *predictions, tw_error *error) {
    tw_predict_options settled = options ? *options : (tw_predict_options){0};
    TW_TRY(settle_options(table, &settled, error));
    if ((predictions->likeliest || predictions->probabilities || predictions->logits) &&
        predictor->summary.class_count == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the model has no classes; its predictions are in `mean`");
    }
    tw_predictor borrowed = *predictor;
    borrowed.estimates = settled.estimates ? (double *)settled.estimates : predictor->estimates;
    tw_forecast job = {.kernels = tw_kernels_find(settled.kernels), .out = *predictions};
    team all = {.job = &job};
    tw_code code = prepare_spread(predictor, settled.level, &job, error);
    code = code == TW_OK ? tw_inputs_bind(&borrowed, table, &settled, &job.inputs, error) : code;
    code = code == TW_OK ? run(&job, settled.threads, &all, error) : code;
    for (int k = 0; k < all.count; k++) {
        tw_row_machine_close(&all.members[k].machine);
        tw_signals_close(&all.members[k].signals);
        free(all.members[k].eta);
        free(all.members[k].places);
    }
    free(all.members);
    free(job.stretches);
    free(job.std_errors);
    tw_inputs_free(&job.inputs);
    return code;
}
