/* The check behind a fit's status. The gap to the least objective is half the Newton decrement,
 * g' inverse(H) g, which does not depend on the columns' units. */
#include "base/error.h"
#include "fit/conjugate.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <float.h>
#include <math.h>

/* How far the metric may understate the gap. A sketch stretches no direction by much more than
 * 1 + sqrt(terms / buckets). A search that it has steered seeks out those directions; any other gradient
 * is independent of it, and its inverse then errs upwards. */
static double slack(const tw_fitter *fit) {
    if (tw_fit_has_exact_metric(fit)) {
        return 1;
    }
    const double stretch = 1 + sqrt(tw_summary_crowding(fit->metric.summary, &fit->design));
    return fmax(1.25, fit->metric_has_steered ? stretch * stretch : 1);
}

/* The objective cannot tell apart points that differ by a few roundings of each coefficient. */
static double rounding_gap(const tw_fitter *fit) {
    if (!tw_fit_is_quadratic(fit)) {
        return 0;
    }
    double squares = fit->design.response.sum_of_squares;
    for (int64_t j = 0; j < fit->design.size; j++) {
        const double length =
            fit->plan.matrix_free ? sqrt(fit->moments.squares[j]) : fit->metric.factor.norms[j];
        const double offset =
            fit->rows.frame.far_from_zero ? 0 : fit->rows.frame.centre[j] * fit->rows.frame.scale[j];
        squares += fit->point.x[j] * fit->point.x[j] * length * length * (1 + offset * offset);
    }
    return 8 * DBL_EPSILON * DBL_EPSILON * squares;
}

/* Conjugate gradients approach the decrement from below. A start that is not the minimum of a likelihood is
 * not worth their passes. */
static tw_code measure_by_products(tw_fitter *fit, double *decrement) {
    bool solved = false;
    if (fit->separation.kind == TW_NOT_SEEN && (tw_fit_is_quadratic(fit) || fit->iterations > 0)) {
        TW_TRY(tw_conjugate_solve(&(tw_hessian){&fit->moments, {.theta = fit->point.x}}, 1e-6, fit->step,
                                  &solved));
    }
    *decrement =
        solved ? slack(fit) * fabs(tw_dot(fit->objective.size, fit->point.gradient, fit->step)) : INFINITY;
    return TW_OK;
}

static tw_code measure_gap(tw_fitter *fit, double *gap) {
    double decrement = INFINITY;
    tw_copy(fit->objective.size, fit->point.gradient, fit->step);
    if (fit->plan.by_products) {
        TW_TRY(measure_by_products(fit, &decrement));
    } else if (fit->plan.matrix_free) {
        decrement = tw_moments_bound(&fit->moments, fit->step);
    } else if (fit->metric.safe && !fit->metric.rough) {
        tw_metric_solve(&fit->metric, fit->step);
        decrement = slack(fit) * fabs(tw_dot(fit->objective.size, fit->point.gradient, fit->step));
    }
    *gap = isnan(decrement) ? INFINITY : decrement / 2;
    return TW_OK;
}

static bool may_be_separated(const tw_fitter *fit) {
    return !tw_fit_is_quadratic(fit) && fit->objective.ridge == 0 && fit->separation.kind == TW_NOT_SEEN;
}

static tw_evidence evidence(tw_fitter *fit) {
    const double decrement = isfinite(fit->verdict.gap) ? 2 * fit->verdict.gap : 0;
    return (tw_evidence){&fit->objective, fit->collinear, fit->point.x, fit->eta, decrement};
}

tw_code tw_fit_glance(tw_fitter *fit) {
    const tw_evidence at = evidence(fit);
    return may_be_separated(fit) ? tw_separation_glance(&at, &fit->separation) : TW_OK;
}

tw_code tw_fit_check(tw_fitter *fit, bool last_chance) {
    tw_verdict *verdict = &fit->verdict;
    *verdict = (tw_verdict){.gap = INFINITY, .rounding = rounding_gap(fit)};
    TW_TRY(measure_gap(fit, &verdict->gap));
    verdict->close =
        isfinite(verdict->gap) && verdict->gap <= fit->tolerance * fit->point.value + verdict->rounding;
    const tw_evidence at = evidence(fit);
    if (fit->rows.loss == TW_LOSS_SQUARED ||
        (fit->plan.matrix_free && !fit->plan.dual && !fit->plan.by_products)) {
        verdict->converged = verdict->close;
    } else if (verdict->close) {
        TW_TRY(tw_separation_rule_out(&at, fit->step, &verdict->converged));
    }
    if (verdict->converged || !may_be_separated(fit)) {
        return TW_OK;
    }
    const bool settled = verdict->gap <= 1e-10 * fit->point.value || !fit->metric.safe || last_chance;
    if (settled || verdict->close || tw_separation_is_complete(&at)) {
        TW_TRY(tw_fit_glance(fit));
    }
    return settled && may_be_separated(fit) && !fit->plan.matrix_free
               ? tw_separation_search(&at, &fit->metric, &fit->separation)
               : TW_OK;
}
