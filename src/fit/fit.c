/* Checks the options, sets the fit up, and runs it. */
#include "fit/fit.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "fit/training.h"
#include "kernels/refusal.h"
#include "solve/methods.h"

#include <math.h>
#include <stdlib.h>

enum {
    TERM_VECTORS = 10
};

static bool is_moderate(double scale) {
    return scale >= 1e-70 && scale <= 1e70;
}

const char *tw_fit_fault_in(const tw_fit_options *options) {
    const bool prior = options->prior != TW_PRIOR_NONE;
    if ((unsigned)options->model > TW_POISSON || !tw_method_name(options->method) ||
        (unsigned)options->prior > TW_PRIOR_NORMAL || (unsigned)options->std_errors > TW_OFF) {
        return "the model, the method, the prior or std_errors is not one of its enum's values";
    }
    if (options->method == TW_METHOD_INTERIOR || options->method == TW_METHOD_SQP) {
        return "the interior point method and SQP are for constraints, which a fit does not have";
    }
    if (options->trials && options->model != TW_LOGISTIC) {
        return "--trials is for counts of successes, which need --model logistic";
    }
    if (prior ? !is_moderate(options->prior_scale) : options->prior_scale != 0) {
        return "a prior needs both its kind and a standard deviation between 1e-70 and 1e70";
    }
    if (options->noise_sd != 0 && !is_moderate(options->noise_sd)) {
        return "the noise's standard deviation must be between 1e-70 and 1e70";
    }
    if (options->noise_sd != 0 && (!prior || options->model != TW_LINEAR)) {
        return "--noise-sd weighs a linear model's rows against its prior, and has no meaning without both";
    }
    if (!(options->tolerance >= 0 && options->tolerance < 1)) {
        return "the tolerance must be between 0 and 1";
    }
    if (options->max_iterations < 0 || !(options->max_seconds >= 0) || options->threads < 0) {
        return "the limits on iterations, time and threads cannot be negative";
    }
    return NULL;
}

/* A setting that belongs to a method chooses it. L-BFGS, left to itself, is part of the fit's own search. */
static tw_method textbook_method(const tw_fit_options *options) {
    const bool steps =
        options->stepping.learning_rate > 0 || options->stepping.line_search != TW_LINE_SEARCH_AUTO;
    if (tw_asks_for_training(options->method, &options->stepping)) {
        return tw_stochastic_method(options->method);
    }
    if (options->method == TW_METHOD_AUTO && options->stepping.momentum > 0) {
        return TW_METHOD_MOMENTUM;
    }
    if (options->method == TW_METHOD_AUTO) {
        return steps ? TW_METHOD_GD : TW_METHOD_AUTO;
    }
    const bool own = !tw_method_find(options->method) || (options->method == TW_METHOD_LBFGS && !steps);
    return own ? TW_METHOD_AUTO : options->method;
}

static int lbfgs_memory(const tw_fitter *fit) {
    if (fit->stepping.memory > 0) {
        return fit->stepping.memory;
    }
    const bool long_search =
        (fit->plan.matrix_free && !fit->plan.dual) || fit->plan.method == TW_METHOD_LBFGS || fit->plan.shared;
    /* A long history would take longer than a pass over sparse rows. A linear model needs none, but for
     * rounding. */
    if (fit->plan.matrix_free && !fit->plan.dual && tw_rows_are_sparse(&fit->design)) {
        return tw_fit_is_quadratic(fit) ? 2 : 10;
    }
    return long_search ? (int)tw_clamp((1 << 23) / tw_rows_unknowns(&fit->rows), 10, 200) : 20;
}

static bool estimates_noise(const tw_fit_options *options) {
    return options->model == TW_LINEAR && options->prior != TW_PRIOR_NONE && options->noise_sd == 0;
}

static tw_code open_rows(tw_fitter *fit, int threads, tw_error *error) {
    const tw_fit_options *options = fit->options;
    const tw_response *response = &fit->design.response;
    fit->noise_sd = options->noise_sd > 0 ? options->noise_sd : 1;
    if (estimates_noise(options)) {
        tw_fit_guess_noise(fit);
    }
    const double ridge = tw_fit_ridge(fit);
    if (options->prior != TW_PRIOR_NONE && !isnormal(ridge)) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the prior is out of all proportion to the noise and the weights");
    }
    fit->rows = (tw_rows){.design = &fit->design,
                          .kernels = tw_kernels_find(options->kernels),
                          .loss = tw_rows_loss(&fit->design),
                          .threads = threads,
                          .watch = &fit->watch,
                          .error = error};
    if (!fit->rows.kernels) {
        return tw_refuse_kernels(options->kernels, error);
    }
    /* Where the prior outweighs a column's rows, the prior sets the column's scale. */
    fit->rows.frame.largest_scale =
        ridge > 0 ? tw_unit_scale(sqrt(ridge) / sqrt(response->total_weight)) : INFINITY;
    return tw_rows_open(&fit->rows);
}

static tw_code allocate(tw_fitter *fit) {
    const int64_t size = tw_rows_unknowns(&fit->rows);
    const bool curved = !tw_fit_is_quadratic(fit);
    double *vectors = tw_allocate_zeros(TERM_VECTORS * size, sizeof *vectors);
    fit->point.x = vectors;
    fit->collinear = tw_allocate_zeros(size, sizeof *fit->collinear);
    fit->eta = curved ? tw_pager_allocate(fit->design.pager, fit->design.rows * tw_rows_logits(&fit->rows),
                                          sizeof *fit->eta)
                      : NULL;
    fit->lbfgs = tw_lbfgs_create(fit->workspace,
                                 (tw_lbfgs_shape){size, lbfgs_memory(fit), .kernels = fit->options->kernels});
    if (!vectors || !fit->collinear || (curved && !fit->eta) || !fit->lbfgs) {
        return tw_out_of_memory(fit->rows.error);
    }
    fit->point.gradient = vectors + size;
    fit->step = vectors + 2 * size;
    const tw_dual dual = fit->moments.dual;
    fit->moments = (tw_moments){.objective = &fit->objective,
                                .collinear = fit->collinear,
                                .sums = vectors + 3 * size,
                                .squares = vectors + 4 * size};
    /* With more dense terms than rows, the prior is the Hessian in most directions. */
    fit->moments.prior_only =
        fit->plan.matrix_free && fit->design.size > fit->design.all_rows && !tw_rows_are_sparse(&fit->design);
    fit->first_moments = fit->moments;
    fit->moments.dual = dual;
    fit->first_moments.sums = vectors + 8 * size;
    fit->first_moments.squares = vectors + 9 * size;
    fit->separation.shares = vectors + 5 * size;
    fit->shown = vectors + 7 * size;
    fit->objective = (tw_objective){.rows = &fit->rows,
                                    .size = size,
                                    .precisions = vectors + 6 * size,
                                    .symmetric = fit->options->symmetric_prior && fit->rows.outputs > 1,
                                    .precise = fit->plan.precise};
    fit->metric = (tw_metric){.objective = &fit->objective,
                              .method = fit->plan.method,
                              .seed = fit->options->seed,
                              .collinear = fit->collinear};
    tw_fit_admit_all_terms(fit);
    tw_objective_set_ridge(&fit->objective, tw_fit_ridge(fit));
    tw_objective_find_null(&fit->objective);
    tw_objective_null_point(&fit->objective, &fit->point);
    return TW_OK;
}

/* A method of the user's choice needs a plan only for its check. On a likelihood it stops at the tolerance,
 * far short of the digits that QR and sums in twice the precision would add. */
static tw_code choose_plan(tw_fitter *fit) {
    if (fit->options->shortest && tw_fit_is_quadratic(fit)) {
        return tw_fit_plan_shortest(fit);
    }
    const bool trains = tw_method_is_stochastic(fit->textbook);
    tw_fit_options options = *fit->options;
    options.std_errors = trains ? TW_OFF : options.std_errors;
    TW_TRY(!trains || tw_fit_checks_training(fit) ? tw_plan_choose(&fit->rows, &options, &fit->plan) : TW_OK);
    if (fit->plan.precise && fit->textbook != TW_METHOD_AUTO && !tw_fit_is_quadratic(fit)) {
        fit->plan.precise = false;
        fit->plan.summary.reduction = TW_GRAM64;
    }
    return TW_OK;
}

static tw_code judge(void *context) {
    return tw_fit_judge(context, false);
}

static tw_code search(tw_fitter *fit) {
    if (fit->plan.shortest) {
        return tw_fit_search_shortest(fit);
    }
    if (!tw_method_is_stochastic(fit->textbook)) {
        return estimates_noise(fit->options) ? tw_fit_search_with_noise(fit) : tw_fit_search(fit, true);
    }
    if (tw_fit_checks_training(fit)) {
        fit->warm_start = NULL; /* training tries that itself */
        TW_TRY(tw_fit_start(fit, true));
    }
    return tw_fit_train(fit, (tw_lesson){.judge = judge, .context = fit});
}

static tw_code solve(tw_fitter *fit) {
    tw_code code = search(fit);
    if (code == TW_OK && fit->status == TW_NO_MINIMUM && fit->separation.kind == TW_COMPLETELY &&
        fit->plan.polish) {
        tw_fitter unwatched = *fit; /* the trial fits are no part of the user's run */
        unwatched.textbook = TW_METHOD_AUTO;
        unwatched.warm_start = NULL;
        unwatched.stepping.observe = NULL;
        code = tw_fit_narrow_separation(&unwatched);
    }
    if (code != TW_STOPPED) {
        return code;
    }
    fit->status = tw_watch_status(&fit->watch, fit->halted);
    fit->verdict = (tw_verdict){.gap = INFINITY};
    fit->objective.loss = fit->point.value - fit->design.response.saturated -
                          tw_objective_penalise(&fit->objective, fit->point.x, NULL);
    return TW_OK;
}

static tw_code run(tw_fitter *fit, const tw_table *table, tw_fit_result *result, tw_error *error) {
    const int threads = tw_thread_count(fit->options->threads);
    TW_TRY(tw_design_create(table, fit->options, threads, &fit->design, error));
    const tw_method method = fit->textbook != TW_METHOD_AUTO ? fit->textbook : fit->options->method;
    TW_TRY(open_rows(fit, threads, error));
    TW_TRY(tw_method_check(method, &fit->stepping, tw_rows_unknowns(&fit->rows) - !fit->design.intercept,
                           error));
    TW_TRY(choose_plan(fit));
    TW_TRY(allocate(fit));
    TW_TRY(solve(fit));
    result->rows_dropped = tw_table_all_rows(table) - fit->design.all_rows;
    TW_TRY(tw_fit_fill_result(fit, result));
    if (tw_method_is_stochastic(fit->textbook)) {
        tw_fit_explain_training(fit, result);
    } else if (fit->textbook != TW_METHOD_AUTO) {
        tw_fit_explain_textbook(fit, result);
    } else if (fit->plan.shortest) {
        tw_fit_explain_shortest_search(result);
    } else if (fit->options->shortest) {
        return tw_fit_shorten(fit, result);
    }
    return TW_OK;
}

tw_fitter tw_fitter_start(const tw_fit_options *options, tw_workspace *workspace, double began) {
    return (tw_fitter){.options = options,
                       .stepping = options->stepping,
                       .workspace = workspace,
                       .tolerance = options->tolerance > 0 ? options->tolerance : 1e-10,
                       .most_iterations =
                           options->max_iterations > 0 ? options->max_iterations : TW_FIT_ITERATIONS,
                       .watch = {.cancel = options->cancel,
                                 .deadline = tw_deadline(began, options->max_seconds),
                                 .progress = options->progress,
                                 .user = options->user}};
}

tw_code tw_fitter_finish(tw_fitter *fit, double began, tw_code code, tw_fit_result *result) {
    tw_rows_close(&fit->rows);
    tw_design_free(&fit->design);
    tw_workspace_free(fit->workspace);
    result->seconds = tw_seconds() - began;
    if (code != TW_OK) {
        tw_fit_release(result);
    }
    return code;
}

tw_code tw_fit_design(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                      tw_error *error) {
    return tw_fit_design_with(table, options, &(tw_row_products){0}, result, error);
}

tw_code tw_fit_design_with(const tw_table *table, const tw_fit_options *options, tw_row_products *products,
                           tw_fit_result *result, tw_error *error) {
    const double began = tw_seconds();
    *result = (tw_fit_result){0};
    const char *fault = tw_fit_fault_in(options);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s", fault);
    }
    tw_workspace workspace = {0};
    tw_fitter fit = tw_fitter_start(options, &workspace, began);
    fit.textbook = textbook_method(options);
    fit.warm_start = options->warm_start;
    fit.moments.dual.products = *products;
    *products = (tw_row_products){0};
    const tw_code code = run(&fit, table, result, error);
    tw_metric_free(&fit.metric);
    tw_metric_free(&fit.guide);
    tw_moments_free(&fit.moments);
    free(fit.point.x);
    free(fit.collinear);
    tw_pager_free(table->pager, fit.eta);
    return tw_fitter_finish(&fit, began, code, result);
}
