/* The search for the minimum, in rounds: the solver proposes a point, a pass evaluates it, and the check
 * judges it. Most large fits take one round. When rounds stop gaining, the summary gets stronger. */
#include "base/error.h"
#include "base/integers.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>

static const double LAST_DIGITS = 1e-26; /* a relative gap, as are the next two */
static const double LAST_HESSIAN = 1e-21, LAST_STEERING = 1e-10;

enum {
    DIAGONAL_PATIENCE = 12, /* iterations before the sketch is built after all */
    MATRIX_FREE_PATIENCE = 400,
    DUAL_PATIENCE = 8,
    SHARED_PATIENCE = 100,
    MOST_IDLE_ROUNDS = 2,
    MOST_CRAWLING_ROUNDS = 200
};

/* How the search is getting on. */
typedef struct history {
    int rounds, idle_rounds, crawling_rounds;
    double least_gap, least_value, last_gap;
    double aim; /* the relative gap that the solver is asked for */
} history;

static tw_request request_for_check(tw_fitter *fit) {
    const bool moments = fit->plan.diagonal;
    const bool flat = tw_fit_is_flat(fit);
    return (tw_request){.eta = fit->eta,
                        .rough = fit->starting_roughly && !flat,
                        .flat = flat,
                        .sketched_gradient = fit->sketching_target ? fit->step : NULL,
                        .sums = moments ? fit->moments.sums : NULL,
                        .squares = moments ? fit->moments.squares : NULL,
                        .total = &fit->moments.total};
}

tw_code tw_fit_summarise(tw_fitter *fit, tw_summary summary) {
    tw_fit_name_stage(fit, "measuring curvature");
    if (!fit->plan.shared) {
        tw_lbfgs_forget(fit->lbfgs);
    }
    fit->metric_has_steered = false;
    if (fit->plan.matrix_free) {
        TW_TRY(tw_objective_evaluate(&fit->objective, &fit->point, request_for_check(fit)));
        return fit->plan.dual ? tw_moments_build_dual(&fit->moments, fit->point.x) : TW_OK;
    }
    fit->metric.shared = fit->plan.shared || (fit->rows.outputs > 1 && fit->metric.finding_rank);
    return tw_metric_build(&fit->metric, &fit->point, request_for_check(fit), summary);
}

/* Moves from softmax's shared form to its whole Hessian, if there is room. */
static bool leave_shared(tw_fitter *fit) {
    if (!fit->plan.shared || !tw_plan_has_room(&fit->design, fit->objective.size)) {
        return false;
    }
    fit->plan.shared = fit->metric.shared = false;
    tw_lbfgs_forget(fit->lbfgs);
    return true;
}

tw_code tw_fit_make_safe(tw_fitter *fit) {
    if (fit->plan.matrix_free || fit->metric.safe) {
        return TW_OK;
    }
    if (!fit->metric.finding_rank) {
        TW_TRY(tw_fit_glance(fit)); /* separation flattens the Hessian too, and is far cheaper to see */
    }
    if (fit->separation.kind != TW_NOT_SEEN) {
        return TW_OK;
    }
    if (fit->iterations > 0 && leave_shared(fit)) {
        TW_TRY(tw_fit_summarise(fit, fit->plan.summary));
    }
    fit->plan.diagonal = fit->plan.method == TW_METHOD_LBFGS;
    if (!tw_summary_is_exact(fit->metric.summary)) {
        fit->metric.summary = fit->plan.summary;
    }
    TW_TRY(tw_metric_make_safe(&fit->metric, &fit->point, request_for_check(fit)));
    fit->plan.summary = fit->metric.summary;
    return TW_OK;
}

tw_code tw_fit_measure_afresh(tw_fitter *fit) {
    TW_TRY(tw_fit_summarise(fit, fit->plan.summary));
    return tw_fit_make_safe(fit);
}

/* Iterations before it pays to look at the Hessian again. */
static int64_t patience(const tw_fitter *fit) {
    if (fit->plan.matrix_free) {
        return fit->plan.dual ? DUAL_PATIENCE : MATRIX_FREE_PATIENCE;
    }
    if (fit->plan.diagonal) {
        return fit->plan.method == TW_METHOD_LBFGS ? MATRIX_FREE_PATIENCE : DIAGONAL_PATIENCE;
    }
    if (fit->plan.newton) {
        return 1;
    }
    if (fit->plan.shared) {
        return SHARED_PATIENCE;
    }
    const double crowding = fmax(tw_summary_crowding(fit->metric.summary, &fit->design), 1e-3);
    return (tw_fit_is_quadratic(fit) ? 20 : 8) + (int64_t)(log(1e-10) / log(fmin(crowding, 0.3)));
}

/* Whether the check has left Newton's step itself. */
static bool has_newton_step(const tw_fitter *fit) {
    if (fit->plan.dual) {
        return fit->moments.dual.sharp;
    }
    return fit->plan.by_products ? isfinite(fit->verdict.gap)
                                 : tw_fit_has_exact_metric(fit) && !fit->plan.diagonal;
}

static tw_code propose(tw_fitter *fit, const history *past, tw_proposal *proposal) {
    const bool is_sure = tw_fit_is_quadratic(fit) || fit->verdict.close;
    if (has_newton_step(fit) &&
        (is_sure || (fit->plan.unsearched && fit->point.value <= past->least_value))) {
        tw_add_multiple(fit->objective.size, -1, fit->step, fit->point.x);
        fit->point.value = fmax(0, fit->point.value - fit->verdict.gap); /* in case no pass gets to see it */
        fit->iterations++;
        *proposal = is_sure ? TW_PROPOSAL_CLOSE : TW_PROPOSAL_UNFINISHED;
        return TW_OK;
    }
    fit->metric_has_steered |= !fit->plan.diagonal && !fit->plan.shared;
    return tw_fit_steer(fit, past->aim, tw_min(patience(fit), fit->most_iterations - fit->iterations),
                        proposal);
}

/* Gives up steering by the diagonal, where the plan only hoped that it would do. */
static bool leave_diagonal(tw_fitter *fit) {
    if (!fit->plan.diagonal || fit->plan.method == TW_METHOD_LBFGS || !fit->plan.can_factor) {
        return false;
    }
    fit->plan.diagonal = fit->plan.matrix_free = false;
    return true;
}

/* A search without a matrix goes on until it has cost as much as one, or has used half of its iterations. */
static bool has_waited_enough(const tw_fitter *fit) {
    const double worth = fmin(tw_plan_passes_for_factor(&fit->rows), (double)fit->most_iterations / 2);
    return !fit->plan.matrix_free || (double)fit->iterations >= worth;
}

/* Newton's step from a minimum that is already checked moves the Hessian by about the root of the gap. That
 * is too little to matter to the next step, and in the end to the standard errors. */
static bool hessian_stands(const tw_fitter *fit) {
    const double most_gap = fit->plan.std_errors ? LAST_HESSIAN : LAST_STEERING;
    return fit->verdict.converged && tw_fit_has_exact_metric(fit) && !fit->plan.diagonal &&
           !fit->plan.newton && fit->verdict.gap <= most_gap * fit->point.value;
}

/* Evaluates the proposal. Unless the model is linear, the Hessian has moved with it. */
static tw_code examine(tw_fitter *fit, const history *past, tw_proposal proposal) {
    const bool changed = proposal == TW_PROPOSAL_UNFINISHED && has_waited_enough(fit) && leave_diagonal(fit);
    if (tw_fit_is_quadratic(fit) && !changed) {
        tw_fit_name_stage(fit, "checking");
        return tw_objective_evaluate(&fit->objective, &fit->point, (tw_request){0});
    }
    if (past->rounds > 0 && hessian_stands(fit)) {
        tw_fit_name_stage(fit, "checking");
        return tw_objective_evaluate(&fit->objective, &fit->point, request_for_check(fit));
    }
    tw_summary summary = fit->plan.summary;
    if (proposal != TW_PROPOSAL_CLOSE || fit->plan.std_errors) {
        leave_shared(fit);
    }
    if (proposal == TW_PROPOSAL_CLOSE && fit->plan.std_errors && !tw_summary_is_exact(summary)) {
        summary = (tw_summary){TW_GRAM64, 0, 1};
    } else if (proposal == TW_PROPOSAL_CLOSE && (past->rounds == 0 || fit->plan.shared)) {
        summary = tw_summary_for_checking(summary, &fit->design);
    }
    fit->plan.diagonal &= fit->plan.matrix_free || fit->plan.method == TW_METHOD_LBFGS || summary.buckets > 0;
    TW_TRY(tw_fit_summarise(fit, summary));
    return tw_fit_make_safe(fit);
}

tw_code tw_fit_judge(tw_fitter *fit, bool last_chance) {
    TW_TRY(examine(fit, &(history){0}, TW_PROPOSAL_CLOSE));
    return tw_fit_check(fit, last_chance);
}

static bool is_finished(const tw_fitter *fit, const history *past) {
    const tw_verdict *verdict = &fit->verdict;
    if (!verdict->converged || fit->iterations >= fit->most_iterations) {
        return verdict->converged;
    }
    if (fit->plan.std_errors && !tw_fit_has_exact_metric(fit)) {
        return false;
    }
    const bool at_last_digits = verdict->gap <= LAST_DIGITS * fit->point.value + verdict->rounding;
    return !fit->plan.polish || at_last_digits || verdict->gap > past->last_gap / 4;
}

/* Notes how the last round went, and returns whether rounds have stopped gaining. */
static bool is_idle(const tw_fitter *fit, history *past) {
    const double gap = fit->verdict.gap;
    /* A row far out in a tail can pin a coefficient, and gives way by only 1 in eta for each Newton step. */
    const bool crawling = fit->verdict.close && !fit->verdict.converged && tw_fit_has_exact_metric(fit) &&
                          past->crawling_rounds++ < MOST_CRAWLING_ROUNDS;
    const bool gained =
        crawling || gap < 0.7 * past->least_gap || fit->point.value < past->least_value * (1 - 1e-11);
    past->idle_rounds = gained ? 0 : past->idle_rounds + 1;
    past->least_gap = crawling ? INFINITY : fmin(past->least_gap, gap);
    past->least_value = fmin(past->least_value, fit->point.value);
    past->last_gap = gap;
    return past->idle_rounds >= MOST_IDLE_ROUNDS;
}

/* Moves to slower means that can get further. False if there are none. */
static bool strengthen(tw_fitter *fit) {
    if (tw_plan_leave_dual(&fit->plan, &fit->design) || leave_diagonal(fit) || leave_shared(fit) ||
        (!fit->plan.diagonal && tw_summary_strengthen(&fit->plan.summary, fit->plan.method, &fit->design))) {
        return true;
    }
    const bool was_precise = fit->objective.precise;
    fit->objective.precise = (!fit->plan.matrix_free || fit->plan.dual) && fit->rows.outputs == 1;
    return fit->objective.precise && !was_precise;
}

/* The solver thought that it was close, and the check disagrees. */
static tw_code aim_again(tw_fitter *fit, history *past) {
    const double excess = fit->verdict.gap / (fit->tolerance * fit->point.value + fit->verdict.rounding);
    past->aim = fmax(past->aim / (fit->verdict.close ? 100 : 4 * fmin(excess, 1e6)), 1e-30);
    if (excess < 1e3 || fit->plan.matrix_free || (fit->plan.shared && excess < 1e6)) {
        return TW_OK;
    }
    TW_TRY(tw_fit_glance(fit));
    if (fit->separation.kind == TW_NOT_SEEN && fit->plan.method != TW_METHOD_LBFGS) {
        past->aim = fit->tolerance / 100; /* the fault lay with the steering, which now changes */
        if (leave_shared(fit)) {
            TW_TRY(tw_fit_measure_afresh(fit));
            return tw_fit_check(fit, false);
        }
        if (leave_diagonal(fit)) {
            tw_lbfgs_forget(fit->lbfgs);
        }
    }
    return TW_OK;
}

static tw_code run_round(tw_fitter *fit, history *past) {
    tw_proposal proposal = TW_PROPOSAL_CLOSE;
    TW_TRY(propose(fit, past, &proposal));
    TW_TRY(examine(fit, past, proposal));
    if (!tw_fit_show(fit, &fit->point, 1)) {
        return TW_STOPPED;
    }
    past->rounds++;
    TW_TRY(tw_fit_check(fit, false));
    if (proposal == TW_PROPOSAL_UNFINISHED && !fit->plan.newton && !fit->verdict.converged) {
        TW_TRY(tw_fit_glance(fit)); /* slow progress is the usual sign of separation */
    }
    const bool misled = proposal == TW_PROPOSAL_CLOSE && !fit->verdict.converged;
    return misled ? aim_again(fit, past) : TW_OK;
}

static tw_status status_of(const tw_fitter *fit) {
    if (fit->separation.kind != TW_NOT_SEEN) {
        return TW_NO_MINIMUM;
    }
    if (fit->verdict.converged) {
        return TW_CONVERGED;
    }
    return fit->iterations >= fit->most_iterations ? TW_LIMIT : TW_STALLED;
}

static tw_code run_rounds(tw_fitter *fit) {
    /* The solver's own estimate of the gap is less careful than the check's, so it aims lower. */
    history past = {.least_gap = INFINITY, .least_value = INFINITY, .last_gap = INFINITY};
    past.aim = fit->tolerance / (tw_fit_is_quadratic(fit) && !fit->plan.diagonal ? 2 : 6);
    if (!tw_fit_show(fit, &fit->point, NAN)) {
        return TW_STOPPED;
    }
    TW_TRY(tw_fit_check(fit, false));
    const bool hopeless = tw_fit_is_hopeless(fit);
    while (!hopeless && !is_finished(fit, &past) && fit->separation.kind == TW_NOT_SEEN &&
           fit->iterations < fit->most_iterations) {
        if (!is_idle(fit, &past)) {
            TW_TRY(run_round(fit, &past));
            continue;
        }
        if (fit->verdict.converged || !strengthen(fit)) {
            TW_TRY(tw_fit_check(fit, true));
            break;
        }
        past.idle_rounds = -1;
        TW_TRY(tw_fit_measure_afresh(fit));
        TW_TRY(tw_fit_check(fit, false));
    }
    return TW_OK;
}

tw_code tw_fit_search(tw_fitter *fit, bool first) {
    TW_TRY(tw_fit_start(fit, first));
    const bool by_textbook = fit->textbook != TW_METHOD_AUTO && !tw_fit_is_hopeless(fit);
    if (by_textbook) {
        TW_TRY(tw_fit_by_textbook(fit, first));
    }
    if (!by_textbook || (!fit->verdict.converged && tw_fit_is_nearly_exact(fit))) {
        TW_TRY(run_rounds(fit));
    }
    fit->status = status_of(fit);
    return TW_OK;
}
