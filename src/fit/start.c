/* Where a search starts: the first summary, which settles the scales and the collinear terms, and the first
 * move away from the null point. */
#include "base/error.h"
#include "fit/conjugate.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>

static const double LEAST_EXPLAINED =
    0.3; /* of the variance; with less, the search's own first step is as good */

enum {
    MOST_TERMS_IN_GUIDE = 1024 /* unless the search relies on it */
};

static bool is_finite(const tw_fitter *fit) {
    const int64_t size = fit->objective.size;
    const bool moments = !fit->plan.diagonal || isfinite(tw_sum(size, fit->moments.squares));
    return isfinite(tw_sum(size, fit->point.gradient)) && moments &&
           (fit->plan.matrix_free || fit->metric.finite);
}

/* With many rare terms, one of them nearly always separates, and that is far cheaper to see than the rank. */
static tw_code find_rank_by_products(tw_fitter *fit) {
    const tw_hessian hessian = {&fit->moments, {.theta = fit->point.x, .flat = tw_fit_is_flat(fit)}};
    tw_fit_name_stage(fit, "looking for collinear terms");
    TW_TRY(tw_rank_find_repeats(&hessian, fit->options->seed, fit->collinear));
    TW_TRY(tw_fit_glance(fit));
    return fit->separation.kind == TW_NOT_SEEN
               ? tw_rank_find_combinations(&hessian, fit->options->seed, fit->collinear)
               : TW_OK;
}

/* The shared form away from the start is only a bound, so the first moments are kept to steer by. */
static void keep_first_moments(tw_fitter *fit) {
    tw_copy(fit->design.size, fit->moments.sums, fit->first_moments.sums);
    tw_copy(fit->design.size, fit->moments.squares, fit->first_moments.squares);
}

/* A few rows chose the scales. If a column overflows or vanishes, all the rows choose again. */
static tw_code begin(tw_fitter *fit, bool first) {
    const tw_summary summary =
        fit->plan.diagonal ? tw_summary_for_checking(fit->plan.summary, &fit->design) : fit->plan.summary;
    fit->metric.finding_rank = first && fit->objective.ridge == 0;
    TW_TRY(tw_fit_summarise(fit, summary));
    if (first && !is_finite(fit)) {
        TW_TRY(tw_rows_survey(&fit->rows));
    }
    if (first && fit->rows.survey.least && tw_rows_reframe(&fit->rows)) {
        tw_objective_set_ridge(&fit->objective, fit->objective.ridge);
        tw_fit_admit_all_terms(fit);
        fit->moments.dual.products.unit = 0;
        TW_TRY(tw_fit_summarise(fit, summary));
    }
    if (!is_finite(fit)) {
        return tw_rows_refuse_overflow(&fit->rows);
    }
    TW_TRY(tw_fit_make_safe(fit));
    if (fit->metric.finding_rank) {
        TW_TRY(fit->plan.by_products ? find_rank_by_products(fit) : TW_OK);
        TW_TRY(tw_fit_refuse_fillers(fit));
    }
    if (first && fit->plan.matrix_free && fit->rows.outputs > 1) {
        keep_first_moments(fit);
    }
    const bool may_flatten = !tw_fit_is_quadratic(fit) && !fit->plan.matrix_free;
    if (fit->plan.shared || (may_flatten && fit->objective.size <= MOST_TERMS_IN_GUIDE)) {
        TW_TRY(tw_metric_copy(&fit->metric, &fit->guide));
    }
    const bool flat = tw_fit_is_flat(fit);
    fit->metric.finding_rank = false;
    if (flat && (fit->metric.safe || fit->plan.matrix_free)) {
        TW_TRY(tw_fit_summarise(fit, summary));
        TW_TRY(tw_fit_make_safe(fit));
    }
    return TW_OK;
}

/* Moves to the theta in fit->step, if it is lower than the null point. */
static tw_code try_start(tw_fitter *fit, bool *taken) {
    const double loss = fit->objective.loss;
    tw_point guess = {.x = fit->step, .gradient = fit->shown};
    TW_TRY(tw_objective_evaluate(&fit->objective, &guess, (tw_request){0}));
    *taken = guess.value < fit->point.value;
    if (*taken) {
        tw_copy(fit->objective.size, guess.x, fit->point.x);
        tw_copy(fit->objective.size, guess.gradient, fit->point.gradient);
        fit->point.value = guess.value;
    } else {
        fit->objective.loss = loss;
    }
    return TW_OK;
}

static tw_code start_warm(tw_fitter *fit) {
    bool taken = false;
    tw_fit_from_raw(fit, fit->warm_start, fit->step);
    TW_TRY(try_start(fit, &taken));
    fit->warm_start = taken ? fit->warm_start : NULL;
    return taken && !tw_fit_is_quadratic(fit) ? tw_fit_measure_afresh(fit) : TW_OK;
}

/* The Hessian of counts at the minimum is near the sum of y z z', and far from the null model's. So the first
 * summary is of a weighted least squares problem, whose answer is the start. */
static tw_code start_from_counts(tw_fitter *fit) {
    fit->starting_roughly = true;
    tw_code code = begin(fit, true);
    fit->starting_roughly = false;
    tw_objective_null_point(&fit->objective, &fit->point);
    bool taken = false;
    if (code == TW_OK && fit->metric.safe) {
        tw_metric_solve(&fit->metric, fit->point.gradient);
        tw_subtract(fit->objective.size, fit->point.x, fit->point.gradient, fit->step);
        code = try_start(fit, &taken);
    }
    return code != TW_OK || taken ? code : tw_fit_measure_afresh(fit);
}

/* Newton's step by a sketch errs in proportion to what the terms explain, and the step that solves the
 * sketched problem errs in proportion to what they leave. The errors are independent, so the two are mixed in
 * the opposite proportions. The second gradient is in fit->step. */
static tw_code start_from_sketch(tw_fitter *fit) {
    const int64_t size = fit->objective.size;
    double *newton = fit->shown;
    tw_copy(size, fit->point.gradient, newton);
    tw_metric_solve(&fit->metric, newton);
    tw_metric_solve(&fit->metric, fit->step);
    const double explained = tw_dot(size, fit->point.gradient, fit->step) / (2 * fit->point.value);
    if (!(explained > LEAST_EXPLAINED)) {
        return TW_OK;
    }
    const double share = explained > 0.95 ? 1 : explained; /* it is too rough to tell 0.99 from 1 */
    for (int64_t j = 0; j < size; j++) {
        fit->step[j] = fit->point.x[j] - share * fit->step[j] - (1 - share) * newton[j];
    }
    return try_start(fit, &fit->metric_has_steered);
}

tw_code tw_fit_start(tw_fitter *fit, bool first) {
    const bool own_way = first && fit->textbook == TW_METHOD_AUTO && !fit->warm_start && !fit->plan.diagonal;
    if (own_way && fit->rows.loss == TW_LOSS_POISSON) {
        return start_from_counts(fit);
    }
    fit->sketching_target = own_way && tw_fit_is_quadratic(fit);
    TW_TRY(begin(fit, first));
    const bool sketched = fit->sketching_target && tw_summary_sketches_target(fit->metric.summary);
    fit->sketching_target = false;
    if (sketched && fit->metric.safe) {
        return start_from_sketch(fit);
    }
    return first && fit->warm_start && !tw_fit_is_hopeless(fit) ? start_warm(fit) : TW_OK;
}
