/* Between the method and the check: the method proposes a point, and the check rules on it. */
#include "base/integers.h"
#include "interior/interior.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"
#include "solve/methods.h"
#include "sqp/sqp.h"

static void load_site(tw_solver *solver) {
    tw_site *site = &solver->check.site;
    const tw_run *run = &solver->run;
    const tw_gate *gate = &solver->gate;
    tw_copy(gate->size, run->point.x, site->point.x);
    tw_copy(gate->constraint_count, run->multipliers, site->multipliers);
    memcpy(site->sides, run->sides, (size_t)site->order);
    for (int64_t j = 0; !tw_method_takes_constraints(solver->method) && gate->lower && j < gate->size; j++) {
        site->sides[j] =
            (signed char)((run->point.x[j] == gate->upper[j]) - (run->point.x[j] == gate->lower[j]));
    }
    /* Conjugate gradients may spend about as much as the run did, or next to nothing. */
    site->curvature.most_products = solver->options.skip_curvature
                                        ? tw_clamp(gate->evaluations / 64, 1, 20)
                                        : tw_max(gate->differences ? 50 : 1000, gate->evaluations / 4);
}

/* A multiplier that pulls the wrong way by no more than rounding is zero. */
static void read_limits(const tw_site *site, double *multipliers, signed char *sides) {
    for (int64_t k = 0; site->gate->lower && k < site->order; k++) {
        const double multiplier = tw_site_multiplier(site, k);
        const bool holds = tw_site_is_equality(site, k) || site->sides[k] * multiplier > 0;
        multipliers[k] = holds ? multiplier + 0 : 0;
        sides[k] = site->sides[k];
    }
}

static double free_gradient_norm(const tw_site *site, double *work) {
    for (int64_t j = 0; j < site->gate->size; j++) {
        work[j] = site->sides[j] ? 0 : site->residual[j];
    }
    return tw_norm(site->gate->size, work);
}

/* Polishing counts as one iteration, so that a trace ends at the answer. */
static void adopt_site(tw_solver *solver) {
    const tw_site *site = &solver->check.site;
    tw_run *run = &solver->run;
    const bool moved = memcmp(site->point.x, run->point.x, (size_t)solver->gate.size * sizeof(double)) != 0;
    const double gradient_norm = free_gradient_norm(site, run->point.gradient);
    tw_copy(solver->gate.size, site->point.x, run->point.x);
    tw_copy(solver->gate.size, site->point.gradient, run->point.gradient);
    run->point.value = site->point.value;
    read_limits(site, run->bound_multipliers, run->sides);
    if (moved && run->iterations < solver->most_iterations) {
        tw_run_record(run, 1, gradient_norm, tw_gate_violation(&solver->gate, site->values));
    }
}

/* Newton's steps head for any critical point, even the saddle that the method has just left. The interior
 * point method's own point may be a little lower than the answer, by being a little infeasible. */
static bool has_climbed(const tw_solver *solver) {
    const tw_site *site = &solver->check.site;
    const double rise = site->point.value - solver->run.point.value;
    if (solver->method == TW_METHOD_INTERIOR || solver->gate.constraint_count > 0) {
        return solver->escaping && rise > 1e4 * tw_site_plain_change(site);
    }
    return rise > 100 * tw_site_value_noise(site);
}

static bool passes_polished(tw_solver *solver, bool last_chance) {
    tw_check *check = &solver->check;
    load_site(solver);
    const bool passed = tw_check_polish(check, last_chance && solver->method == TW_METHOD_INTERIOR) &&
                        tw_check_is_critical(check, !tw_site_has_loose_bound(&check->site)) &&
                        !has_climbed(solver);
    if (passed) {
        adopt_site(solver);
    }
    return passed;
}

static bool passes_plainly(tw_solver *solver) {
    load_site(solver);
    solver->confirmed = tw_check_confirm(&solver->check) && !has_climbed(solver);
    if (solver->confirmed) {
        adopt_site(solver);
    }
    return solver->confirmed;
}

static bool passes_as_it_is(tw_solver *solver, bool exhausted) {
    load_site(solver);
    return tw_check_measure(&solver->check) && tw_check_is_critical(&solver->check, exhausted);
}

/* Polishing by products would cost more than the method's own last iterations. */
static bool polishes(const tw_solver *solver) {
    return solver->persistent &&
           (solver->check.site.curvature.hessian || tw_method_takes_constraints(solver->method));
}

bool tw_solver_judge(void *context, tw_run *run) {
    (void)run;
    tw_solver *solver = context;
    solver->accepted = polishes(solver) ? passes_plainly(solver) || passes_polished(solver, false)
                                        : passes_as_it_is(solver, false);
    return solver->accepted;
}

static tw_proposal run_method(tw_solver *solver) {
    return solver->method == TW_METHOD_INTERIOR ? tw_interior_run(&solver->run)
                                                : tw_method_run(solver->method, &solver->run);
}

/* Where SQP gives up, a sturdier method takes over: from its point if that is sound, else from its start. */
static tw_proposal run_sqp(tw_solver *solver) {
    tw_copy(solver->gate.size, solver->run.point.x, solver->answer.x); /* which is free until the ruling */
    const tw_proposal proposal = tw_sqp_run(&solver->run);
    if (proposal == TW_PROPOSAL_CLOSE || proposal == TW_PROPOSAL_STOPPED) {
        return proposal;
    }
    if (solver->run.iterations >= solver->most_iterations) {
        return TW_PROPOSAL_UNFINISHED;
    }
    tw_solver_leave_sqp(solver);
    if (proposal == TW_PROPOSAL_INFEASIBLE || proposal == TW_PROPOSAL_RUNAWAY) {
        tw_copy(solver->gate.size, solver->answer.x, solver->run.point.x);
    }
    solver->run.warm = false;
    return tw_solver_evaluate(solver) ? run_method(solver) : TW_PROPOSAL_STUCK;
}

tw_proposal tw_solver_propose(tw_solver *solver, int64_t iterations, bool may_be_there) {
    tw_run *run = &solver->run;
    run->judge = tw_solver_judge;
    run->context = solver;
    run->most_iterations = tw_min(solver->most_iterations, run->iterations + iterations);
    solver->accepted = solver->confirmed = false;
    if (solver->gate.watch->stopped) {
        return TW_PROPOSAL_STOPPED;
    }
    if (may_be_there && polishes(solver) && tw_solver_judge(solver, run)) {
        return TW_PROPOSAL_CLOSE;
    }
    return solver->method == TW_METHOD_SQP ? run_sqp(solver) : run_method(solver);
}

static void keep_point(tw_solver *solver) {
    const tw_site *site = &solver->check.site;
    tw_answer *answer = &solver->answer;
    const bool measured = isfinite(site->violation);
    *answer = (tw_answer){answer->x, answer->multipliers, answer->sides, .value = solver->run.point.value};
    answer->gradient_norm = measured ? free_gradient_norm(site, answer->x) : NAN;
    tw_copy(solver->gate.size, solver->run.point.x, answer->x);
    if (measured) {
        read_limits(site, answer->multipliers, answer->sides);
    } else if (solver->gate.lower) {
        tw_zero(site->order, answer->multipliers);
        memset(answer->sides, 0, (size_t)site->order);
    }
}

/* A run that was cut short has not stalled. */
static tw_status status_of(const tw_solver *solver, const tw_ruling *ruling) {
    const tw_gate *gate = &solver->gate;
    if (gate->watch->stopped) {
        return tw_watch_status(gate->watch, gate->halted);
    }
    const bool would_go_on = ruling->status == TW_STALLED && (!ruling->critical || solver->persistent);
    return would_go_on && solver->run.iterations >= solver->most_iterations ? TW_LIMIT : ruling->status;
}

void tw_solver_examine(tw_solver *solver, tw_proposal proposal) {
    tw_answer *answer = &solver->answer;
    const bool exhausted = proposal != TW_PROPOSAL_UNFINISHED;
    const bool critical =
        solver->accepted ||
        (exhausted && polishes(solver) && passes_polished(solver, proposal == TW_PROPOSAL_STUCK)) ||
        passes_as_it_is(solver, exhausted);
    const bool as_asked =
        exhausted ? proposal == TW_PROPOSAL_CLOSE : solver->run.iterations >= solver->most_iterations;
    keep_point(solver);
    answer->proposal = proposal;
    answer->ruling =
        tw_check_rule(&solver->check, (tw_hearing){.proposal = proposal,
                                                   .critical = critical,
                                                   .confirmed = solver->confirmed,
                                                   .asks_why = !as_asked && proposal != TW_PROPOSAL_UNSTABLE,
                                                   .unpolished = !solver->persistent});
    if (critical && !answer->ruling.critical) {
        answer->proposal = TW_PROPOSAL_STUCK; /* it was not the caller's goal that ended the run */
    }
    answer->ruling.status = status_of(solver, &answer->ruling);
}
