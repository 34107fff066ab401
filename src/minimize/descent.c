/* One descent: wherever the check finds a way further down, the method goes on from there. */
#include "base/integers.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"

enum {
    FIRST_LEG = 400,   /* iterations before a first look at where a long run is heading */
    LEG_FOR_EACH = 10, /* unknown, where that look takes Hessians from differences */
    MOST_ROUNDS = 24,
    MOST_RECOVERIES = 2
};

static bool follow_scout(tw_solver *solver) {
    tw_solver_resume(solver, &solver->answer);
    tw_copy(solver->gate.size, solver->check.scout.point.x, solver->run.point.x);
    solver->run.warm = !solver->answer.ruling.lacks_multipliers;
    return tw_solver_evaluate(solver);
}

/* A probe may be misled by rounding, and under constraints it only estimates the objective. So the descent
 * from it must gain something, unless a large constant hides all gains. */
static bool came_to_nothing(const tw_solver *solver) {
    const tw_ruling *ruling = &solver->answer.ruling;
    const tw_site *site = &solver->check.site;
    const bool stalled = ruling->status == TW_STALLED;
    const bool hidden = 1e-14 * fabs(solver->answer.value) > 1e-6 * site->start_slope;
    if (solver->answer.proposal == TW_PROPOSAL_UNFINISHED || ruling->status == TW_NO_MINIMUM ||
        solver->gate.watch->stopped || (solver->gate.constraint_count == 0 && (!stalled || hidden))) {
        return false;
    }
    const double noise = tw_site_value_noise(site) + (stalled ? 1e-15 * site->start_slope : 0);
    return !ruling->feasible || !(solver->earlier.value - solver->answer.value > noise);
}

static void let_earlier_stand(tw_solver *solver) {
    tw_ruling *ruling = &solver->earlier.ruling;
    ruling->finding.kind = TW_FOUND_NOTHING;
    const bool disproved = ruling->surely_not_minimum || solver->answer.ruling.kind == TW_POINT_UNCHECKED;
    ruling->status = ruling->kind == TW_POINT_DEGENERATE && !disproved ? TW_CONVERGED : TW_STALLED;
    tw_answer_copy(&solver->gate, &solver->earlier, &solver->answer);
}

/* Where a quasi-Newton method has failed, a Hessian from differences is worth its cost. */
static bool turn_to_newton(tw_solver *solver) {
    const bool turns = solver->method != TW_METHOD_NEWTON && !solver->gate.lower &&
                       solver->check.site.curvature.hessian &&
                       solver->answer.ruling.kind == TW_POINT_NOT_CRITICAL;
    solver->method = turns ? TW_METHOD_NEWTON : solver->method;
    return turns;
}

/* Sets up the next round after one that stalled. False if there is no way on. */
static bool find_way_on(tw_solver *solver, int *recoveries) {
    const tw_ruling *ruling = &solver->answer.ruling;
    const bool unfinished = solver->answer.proposal == TW_PROPOSAL_UNFINISHED;
    solver->escaping = ruling->critical || (solver->escaping && unfinished);
    if (ruling->critical) {
        tw_answer_copy(&solver->gate, &solver->answer, &solver->earlier);
    }
    tw_solver_leave_sqp(solver);
    const bool can_go_on = turn_to_newton(solver) || unfinished;
    if (ruling->finding.kind == TW_FOUND_LOWER) {
        return follow_scout(solver);
    }
    const bool blocked = !ruling->feasible && (!can_go_on || solver->check.site.violation > 1e-3);
    if (blocked && !solver->seeks_feasibility && (*recoveries)++ < MOST_RECOVERIES) {
        return !tw_solver_find_conflict(solver) && tw_solver_evaluate(solver);
    }
    return can_go_on;
}

void tw_solver_descend_in_rounds(tw_solver *solver) {
    const int64_t first_leg =
        tw_max(FIRST_LEG, solver->gate.differences > 0 ? LEG_FOR_EACH * solver->gate.size : 0);
    int64_t leg = solver->persistent ? first_leg : solver->most_iterations;
    for (int round = 0, recoveries = 0; round < MOST_ROUNDS; round++) {
        const tw_proposal proposal = tw_solver_propose(solver, leg, round == 0 && solver->run.warm);
        tw_solver_examine(solver, proposal);
        if (solver->escaping && came_to_nothing(solver)) {
            let_earlier_stand(solver);
            break;
        }
        if (!tw_answer_has_stalled(&solver->answer) || !solver->persistent ||
            !find_way_on(solver, &recoveries)) {
            break;
        }
        leg *= proposal == TW_PROPOSAL_UNFINISHED ? 2 : 1;
    }
    solver->escaping = false;
}

void tw_solver_descend(tw_solver *solver) {
    const tw_ruling *ruling = &solver->answer.ruling;
    do {
        tw_solver_descend_in_rounds(solver);
    } while (ruling->critical && ruling->status != TW_NO_MINIMUM && !solver->gate.watch->stopped &&
             tw_solver_forget_far_start(solver));
    tw_solver_seek_second_opinion(solver);
}
