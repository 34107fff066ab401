/* Sets the rows up, finds the prior's strength, and fits at it. A tw_fitter holds the rows and the answer, so
 * that the result is filled in as any other is. */
#include "prior/prior.h"

#include "base/error.h"
#include "base/threads.h"
#include "fit/fit.h"
#include "fit/training.h"
#include "kernels/refusal.h"
#include "linalg/vectors.h"
#include "prior/run.h"
#include "solve/methods.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* Under a normal prior a path keeps a Hessian of up to so many coefficients, or rows if those are fewer.
     */
    MOST_UNDER_NORMAL = 8192,
    MOST_IF_SPARSE = 1024, /* unless it weighs the evidence, which needs one */
    MOST_ROTATED_CELLS = 1 << 28,

    /* Up to these, every term is in the working set from the start, unless the rows are fewer. */
    ALL_FOR_ONE_SCALE = 1025,
    ALL_FOR_A_PATH = 2049
};

static bool is_moderate(double scale) {
    return scale >= 1e-70 && scale <= 1e70;
}

static const char *fault_in(const tw_fit_options *options) {
    const bool given = options->scale_choice == TW_SCALE_GIVEN;
    const tw_stepping *stepping = &options->stepping;
    if ((unsigned)options->model > TW_POISSON || (unsigned)options->scale_choice > TW_SCALE_BY_EVIDENCE ||
        (options->prior != TW_PRIOR_NORMAL && options->prior != TW_PRIOR_LAPLACE)) {
        return "a scale can be chosen only for a normal or a Laplace prior on a built-in model";
    }
    if (given ? !is_moderate(options->prior_scale) : options->prior_scale != 0) {
        return "a prior needs either a scale between 1e-70 and 1e70, or a way to choose one";
    }
    if (options->noise_sd != 0 && (options->model != TW_LINEAR || !is_moderate(options->noise_sd))) {
        return "--noise-sd is for a linear model, and must be between 1e-70 and 1e70";
    }
    if (options->trials && options->model != TW_LOGISTIC) {
        return "--trials needs --model logistic";
    }
    if (options->prior == TW_PRIOR_LAPLACE && !tw_asks_for_training(options->method, stepping) &&
        (options->method != TW_METHOD_AUTO || stepping->learning_rate > 0 || stepping->momentum > 0 ||
         stepping->line_search != TW_LINE_SEARCH_AUTO)) {
        return "a Laplace prior has kinks, which only its own method, sgd and adam can land on; leave out "
               "--method and its "
               "settings";
    }
    const bool sound = options->tolerance >= 0 && options->tolerance < 1 && options->max_iterations >= 0 &&
                       options->max_seconds >= 0 && options->threads >= 0;
    return sound ? NULL : "the tolerance must be between 0 and 1, and no limit can be negative";
}

static tw_code open_rows(tw_prior_run *run, const tw_table *table, tw_error *error) {
    tw_fitter *fit = &run->fit;
    const int threads = tw_thread_count(fit->options->threads);
    TW_TRY(tw_design_create(table, fit->options, threads, &fit->design, error));
    fit->rows = (tw_rows){.design = &fit->design,
                          .kernels = tw_kernels_find(fit->options->kernels),
                          .loss = tw_rows_loss(&fit->design),
                          .threads = threads,
                          .watch = &fit->watch,
                          .error = error,
                          .frame.largest_scale = INFINITY};
    if (!fit->rows.kernels) {
        return tw_refuse_kernels(fit->options->kernels, error);
    }
    TW_TRY(tw_rows_open(&fit->rows));
    const int64_t size = tw_rows_unknowns(&fit->rows);
    fit->point = (tw_point){.x = tw_take(fit->workspace, size), .gradient = tw_take(fit->workspace, size)};
    fit->shown = tw_take(fit->workspace, size);
    fit->collinear = tw_take_items(fit->workspace, size, sizeof *fit->collinear);
    if (fit->workspace->failed) {
        return tw_out_of_memory(error);
    }

    fit->objective = (tw_objective){.rows = &fit->rows, .size = size};
    tw_fit_admit_all_terms(fit);
    tw_objective_find_null(&fit->objective);
    tw_objective_null_point(&fit->objective, &fit->point);
    fit->objective.loss = fit->objective.null_loss;
    return TW_OK;
}

static bool outgrows_hessian(const tw_fitter *fit) {
    const tw_design *design = &fit->design;
    const bool sparse = tw_rows_are_sparse(design);
    const int64_t most =
        sparse && fit->options->scale_choice != TW_SCALE_BY_EVIDENCE ? MOST_IF_SPARSE : MOST_UNDER_NORMAL;
    const bool too_many_zeros =
        sparse && design->size > design->all_rows && design->all_rows * design->size > MOST_ROTATED_CELLS;
    return fit->options->prior == TW_PRIOR_NORMAL && fit->objective.size > most &&
           (fit->rows.outputs * design->all_rows > most || too_many_zeros);
}

static tw_code check_shape(const tw_fitter *fit) {
    if (fit->options->scale_choice == TW_SCALE_BY_EVIDENCE && outgrows_hessian(fit)) {
        return TW_FAIL(
            fit->rows.error, TW_ERROR_INPUT,
            "the evidence under a normal prior needs a determinant, which is out of reach for %" PRId64
            " coefficients and %" PRId64 " rows; give the scale, or use normal:cv",
            fit->objective.size, fit->design.all_rows);
    }
    if (fit->options->prior == TW_PRIOR_LAPLACE && fit->options->scale_choice == TW_SCALE_BY_EVIDENCE &&
        2 * fit->design.size > fit->design.all_rows) {
        return TW_FAIL(fit->rows.error, TW_ERROR_INPUT,
                       "the evidence under a Laplace prior is Schwarz's approximation, which needs at least "
                       "two rows for each term; use laplace:cv");
    }
    return TW_OK;
}

/* A few rows chose the standard units. If a column then overflows, all the rows choose again, which also
 * finds any cell that is not finite. */
static tw_code ensure_finite(tw_descent *descent) {
    if (!isfinite(tw_sum(descent->size, descent->lengths) + tw_sum(descent->size, descent->gradient))) {
        TW_TRY(tw_rows_survey(descent->rows));
        tw_rows_reframe(descent->rows);
        TW_TRY(tw_descent_evaluate(descent));
    }
    if (!isfinite(tw_sum(descent->size, descent->lengths))) {
        return TW_FAIL(descent->rows->error, TW_ERROR_INPUT,
                       "a feature has values beyond 1e150, whose squares overflow; change its unit");
    }
    return TW_OK;
}

static tw_code open_descent(tw_prior_run *run, tw_rows *rows) {
    const tw_fitter *fit = &run->fit;
    const tw_scale_choice choice = fit->options->scale_choice;
    const int64_t size = tw_rows_unknowns(rows);
    const bool few = size <= (choice == TW_SCALE_GIVEN ? ALL_FOR_ONE_SCALE : ALL_FOR_A_PATH) &&
                     rows->design->size <= rows->design->all_rows;
    double *start = tw_take(fit->workspace, size);
    if (!start) {
        return tw_out_of_memory(rows->error);
    }
    for (int64_t k = 0; k < size; k++) {
        start[k] = k % rows->design->size == 0 ? fit->point.x[k / rows->design->size * fit->design.size] : 0;
    }
    run->walk.start = start;
    const bool symmetric = fit->options->symmetric_prior && rows->outputs > 1;
    const double normal_sd = fit->options->normal_sd * fit->design.response.scale;
    tw_descent_close(&run->walk.descent);
    run->walk.descent = (tw_descent){
        .rows = rows,
        .prior = fit->options->prior,
        .most_iterations = fit->most_iterations,
        .complete = few || fit->options->prior == TW_PRIOR_NORMAL,
        .iterative = outgrows_hessian(fit),
        .exact = symmetric || (choice == TW_SCALE_BY_CROSS_VALIDATION && tw_fit_is_quadratic(fit)),
        .nonnegative = fit->options->nonnegative,
        .symmetric = symmetric,
        .ridge = normal_sd > 0 ? run->walk.dispersion / normal_sd / normal_sd : 0};
    TW_TRY(tw_descent_open(&run->walk.descent, start));
    TW_TRY(ensure_finite(&run->walk.descent));
    return fit->options->prior == TW_PRIOR_NORMAL ? tw_walk_measure_spreads(&run->walk) : TW_OK;
}

/* With more terms than rows, a normal prior's path needs only as many dimensions as there are rows. A linear
 * model's comes from the rows' products, unless their rounding would show. */
static tw_code walk_wide(tw_prior_run *run) {
    tw_fitter *fit = &run->fit;
    tw_walk *walk = &run->walk;
    if (tw_fit_is_quadratic(fit)) {
        walk->space = (tw_row_space){.rows = &fit->rows, .folds = walk->folds};
        TW_TRY(tw_row_space_open(&walk->space, fit->design.intercept ? walk->descent.scratch : NULL));
        const tw_code code = tw_walk_along(walk);
        if (!walk->blurred) {
            return code;
        }
        tw_walk_restart(walk);
    }
    TW_TRY(tw_subset_by_rotation(&fit->rows, fit->workspace, &run->rotated));
    TW_TRY(open_descent(run, &run->rotated.rows));
    return tw_walk_along(walk);
}

/* Leaves the descent at the chosen strength. */
static tw_code choose_scale(tw_prior_run *run, const tw_table *table) {
    tw_fitter *fit = &run->fit;
    tw_walk *walk = &run->walk;
    if (!walk->by_evidence) {
        const tw_used_rows used = {fit->design.rows, fit->design.picks};
        TW_TRY(tw_folds_deal(table, fit->options, used, &run->folds, fit->rows.error));
        walk->folds = &run->folds;
        walk->splits_rows = tw_weights_are_counts(&fit->design, fit->options);
    }
    const bool wide = fit->options->prior == TW_PRIOR_NORMAL && !walk->descent.iterative &&
                      fit->design.size > fit->design.all_rows + 1;
    TW_TRY(wide ? walk_wide(run) : tw_walk_along(walk));
    if (!walk->by_evidence) {
        TW_TRY(tw_walk_validate(walk));
    }
    run->has_chosen = true;
    const tw_station *chosen = &walk->stations[walk->chosen];
    tw_descent_set_strength(&walk->descent, chosen->strength);
    if (chosen->x) {
        return tw_descent_jump(&walk->descent, chosen->x, chosen->loss);
    }
    return walk->dispersion > 0 || walk->space.rows
               ? TW_OK
               : tw_descent_solve(&walk->descent, tw_walk_aim(walk), false);
}

static tw_code take_scale(tw_prior_run *run) {
    const double scale = run->fit.options->prior_scale * run->fit.design.response.scale;
    if (run->walk.dispersion == 0) {
        TW_TRY(tw_walk_settle_noise(&run->walk, scale));
    }
    tw_descent_set_strength(&run->walk.descent, run->walk.dispersion / scale);
    return TW_OK;
}

static tw_code judge(void *context) {
    tw_prior_run *run = context;
    tw_fitter *fit = &run->fit;
    TW_TRY(tw_descent_judge(&run->walk.descent, fit->point.x, fit->tolerance, &fit->verdict.converged));
    fit->verdict.gap = run->walk.descent.gap;
    return TW_OK;
}

/* Stochastic descent under a Laplace prior, whose strength is known by now. */
static tw_code train(tw_prior_run *run) {
    tw_fitter *fit = &run->fit;
    if (run->walk.dispersion == 0) {
        TW_TRY(tw_walk_estimate_noise(&run->walk));
    }
    fit->objective.precisions = tw_take(fit->workspace, fit->objective.size);
    if (!fit->objective.precisions) {
        return tw_out_of_memory(fit->rows.error);
    }
    tw_objective_set_ridge(&fit->objective, 0);
    return tw_fit_train(fit, (tw_lesson){run->walk.descent.strength, judge, run});
}

static tw_code search(tw_prior_run *run, const tw_table *table) {
    tw_fitter *fit = &run->fit;
    tw_walk *walk = &run->walk;
    const tw_response *response = &fit->design.response;
    const double noise = tw_fit_is_quadratic(fit) ? fit->options->noise_sd * response->scale : 1;
    walk->dispersion = noise * noise * response->weight_scale;
    walk->by_evidence = fit->options->scale_choice == TW_SCALE_BY_EVIDENCE;
    TW_TRY(open_descent(run, &fit->rows));
    const bool laplace = fit->options->prior == TW_PRIOR_LAPLACE,
               trains = tw_method_is_stochastic(fit->textbook);
    walk->descent.observed = laplace && !trains && !walk->descent.symmetric ? fit : NULL;
    TW_TRY(fit->options->scale_choice == TW_SCALE_GIVEN ? take_scale(run) : choose_scale(run, table));
    if (laplace && trains) {
        return train(run);
    }
    if (laplace) {
        bool converged = false;
        snprintf(fit->watch.stage, sizeof fit->watch.stage, "fitting");
        TW_TRY(tw_descent_finish(&walk->descent, fit->tolerance, &converged));
        fit->status = converged ? TW_CONVERGED : TW_STALLED;
    }
    return walk->dispersion > 0 ? TW_OK : tw_walk_estimate_noise(walk);
}

/* Under a normal prior of a known scale, the fit is like any other. */
static tw_code fit_normal(tw_prior_run *run, const tw_table *table, tw_fit_result *result) {
    const tw_fitter *fit = &run->fit;
    tw_fit_options options = *fit->options;
    options.scale_choice = TW_SCALE_GIVEN;
    options.prior_scale = tw_prior_scale_of(run, run->walk.descent.strength);
    options.noise_sd = options.model == TW_LINEAR ? tw_prior_noise_sd(run) : 0;
    options.max_seconds = tw_watch_seconds_left(&fit->watch);
    TW_TRY(tw_fit_design_with(table, &options, &run->walk.space.products, result, fit->rows.error));
    result->passes += fit->rows.passes + run->rotated.rows.passes;
    return TW_OK;
}

static tw_code solve(tw_prior_run *run, const tw_table *table, tw_fit_result *result, tw_error *error) {
    tw_fitter *fit = &run->fit;
    if (tw_asks_for_training(fit->options->method, &fit->stepping)) {
        fit->textbook = tw_stochastic_method(fit->options->method);
        fit->most_iterations = TW_FIT_ITERATIONS; /* the options' limit is on the steps */
        TW_TRY(tw_method_check(fit->textbook, &fit->stepping, 0, error));
    }
    TW_TRY(open_rows(run, table, error));
    TW_TRY(check_shape(fit));
    const tw_code code = search(run, table);
    if (code == TW_STOPPED) {
        fit->status = tw_watch_status(&fit->watch, fit->halted);
    } else if (code != TW_OK) {
        return code;
    }
    result->rows_dropped = tw_table_all_rows(table) - fit->design.all_rows;
    TW_TRY(code == TW_OK && fit->options->prior == TW_PRIOR_NORMAL ? fit_normal(run, table, result)
                                                                   : tw_prior_fill_result(run, result));
    return fit->options->scale_choice == TW_SCALE_GIVEN ? TW_OK : tw_prior_fill_path(run, result);
}

tw_code tw_fit_path(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                    tw_error *error) {
    const double began = tw_seconds();
    *result = (tw_fit_result){0};
    const char *fault = fault_in(options);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s", fault);
    }
    tw_workspace workspace = {0};
    tw_prior_run run = {.fit = tw_fitter_start(options, &workspace, began)};
    snprintf(run.fit.watch.stage, sizeof run.fit.watch.stage, "fitting");
    const tw_code code = solve(&run, table, result, error);
    tw_walk_free(&run.walk);
    tw_partition_free(&run.folds);
    tw_rows_close(&run.rotated.rows);
    return tw_fitter_finish(&run.fit, began, code, result);
}
