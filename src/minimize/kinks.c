/* Problems with kinks. The kinks are rounded off, and the minimum is followed as they sharpen. The slope of
 * a rounded kink is a subgradient of the sharp one nearby, so the check of the last rounded problem is the
 * test by subgradients, and its curvature shows a kink that points upwards. */
#include "base/random.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"

#include <math.h>

static const double FIRST_SHARE = 1e-2; /* of the unknowns' sizes, over which a kink is rounded */
static const double SHARPENING = 10;

enum {
    ITERATIONS_AT_EACH = 100,
    MOST_ESCAPES = 4
};

typedef struct trail {
    double *lengths;
    double *last; /* the minimum for the share before */
    bool has_last;
    bool relaxed; /* the constraints' limits give way by what rounding adds to them */
} trail;

static void set_limits(tw_gate *gate, int64_t i, double slack) {
    const tw_problem *problem = gate->problem;
    gate->constraint_lower[i] =
        (problem->constraint_lower ? problem->constraint_lower[i] : -INFINITY) - slack;
    gate->constraint_upper[i] = (problem->constraint_upper ? problem->constraint_upper[i] : INFINITY) + slack;
}

/* Only the tip of its kink meets abs(u) <= 0, and rounding cuts that off. */
static void relax_limits(tw_solver *solver, const trail *at) {
    tw_gate *gate = &solver->gate;
    const double *x = solver->run.point.x;
    double *rounded = solver->check.site.values, *sharp = solver->check.site.step;
    bool defined = tw_gate_constraints(gate, x, rounded);
    gate->problem->round_kinks(gate->problem->user, x, NULL);
    defined = defined && tw_gate_constraints(gate, x, sharp);
    gate->problem->round_kinks(gate->problem->user, x, at->lengths);
    for (int64_t i = 0; defined && i < gate->constraint_count; i++) {
        set_limits(gate, i, 3 * fabs(rounded[i] - sharp[i]));
    }
}

static void round_kinks(tw_solver *solver, const trail *at, double share) {
    const tw_problem *problem = solver->gate.problem;
    const double *x = solver->run.point.x;
    for (int64_t j = 0; j < solver->gate.size; j++) {
        at->lengths[j] = share * fmax(fabs(x[j]), solver->check.site.typical[j]);
    }
    problem->round_kinks(problem->user, x, at->lengths);
    if (at->relaxed) {
        relax_limits(solver, at);
    }
}

/* The minimum moves in proportion to the share. This goes on along its last move, if that is no worse. */
static void extrapolate(tw_solver *solver, trail *at, double onwards) {
    tw_gate *gate = &solver->gate;
    double *x = solver->run.point.x;
    double *values = solver->check.site.values;
    double here = INFINITY, there = INFINITY;
    tw_gate_value(gate, x, &here);
    const double violation =
        tw_gate_constraints(gate, x, values) ? tw_gate_violation(gate, values) : INFINITY;
    double *ahead = at->lengths;
    for (int64_t j = 0; j < gate->size; j++) {
        const double move = at->has_last ? onwards * (x[j] - at->last[j]) : 0;
        ahead[j] = fabs(x[j] + move) <= 1e-6 * fabs(move) ? 0 : x[j] + move;
    }
    tw_copy(gate->size, x, at->last);
    tw_gate_project(gate, ahead);
    const bool feasible =
        tw_gate_constraints(gate, ahead, values) &&
        (onwards < 1 / (SHARPENING - 1) || tw_gate_violation(gate, values) <= 2 * violation + 1e-13);
    if (feasible && tw_gate_value(gate, ahead, &there) && there <= here) {
        tw_copy(gate->size, ahead, x);
    }
}

static void follow(tw_solver *solver, trail *at, double first_share) {
    const tw_problem *problem = solver->gate.problem;
    tw_run *run = &solver->run;
    at->has_last = false;
    const int stages = (int)lround(log(first_share / (solver->check.site.tolerance / 100)) / log(SHARPENING));
    for (int stage = 0; stage <= stages || stage == 0; stage++) {
        round_kinks(solver, at, first_share / pow(SHARPENING, stage));
        if (stage > 0) {
            extrapolate(solver, at, 1 / SHARPENING);
            at->has_last = true;
        }
        if (!tw_solver_evaluate(solver) || stage >= stages) {
            break;
        }
        run->warm = tw_solver_propose(solver, ITERATIONS_AT_EACH, run->warm) == TW_PROPOSAL_CLOSE;
    }
    tw_solver_descend(solver);

    tw_answer *answer = &solver->answer;
    const double rounded_value = answer->value;
    problem->round_kinks(problem->user, answer->x, NULL);
    if (answer->ruling.status == TW_CONVERGED) {
        tw_copy(solver->gate.size, answer->x, run->point.x);
        extrapolate(solver, at, 1 / (SHARPENING - 1));
        tw_copy(solver->gate.size, run->point.x, answer->x);
    }
    if (!tw_gate_value(&solver->gate, answer->x, &answer->value)) {
        answer->value = rounded_value;
    }
    answer->ruling.at_kink = fabs(answer->value - rounded_value) > 1e-12 * fabs(rounded_value);
}

/* A method that was chosen by name runs on the sharp problem, whose gradient never vanishes at a kink. Its
 * point passes if the rounded problem's minimum, found from there, is within the tolerance. */
static void vouch(tw_solver *solver, trail *at) {
    const tw_solver before = *solver;
    const int64_t size = solver->gate.size;
    const tw_site *site = &solver->check.site;
    tw_answer_copy(&solver->gate, &solver->answer, &solver->best);
    solver->method = solver->gate.bounded ? TW_METHOD_INTERIOR : TW_METHOD_NEWTON;
    solver->persistent = true;
    solver->run.stepping = (tw_stepping){0};
    solver->most_iterations = solver->run.iterations + 5 * ITERATIONS_AT_EACH;
    follow(solver, at, site->tolerance);
    double distance = 0;
    for (int64_t j = 0; j < size; j++) {
        distance = fmax(distance, fabs(solver->answer.x[j] - solver->best.x[j]) / site->sizes[j]);
    }
    if (solver->answer.ruling.status == TW_CONVERGED && distance <= site->tolerance) {
        tw_copy(size, solver->best.x, solver->answer.x);
        solver->answer.value = solver->best.value;
        solver->answer.ruling.distance = distance;
    } else {
        tw_answer_copy(&solver->gate, &solver->best, &solver->answer);
    }
    solver->method = before.method;
    solver->persistent = false;
    solver->run.iterations = before.run.iterations;
    solver->most_iterations = before.most_iterations;
}

/* A start exactly on a kink that points upwards has no slope across it, and would stay there. */
static void leave_ridges(tw_solver *solver) {
    double *x = solver->run.point.x;
    for (int64_t j = 0; j < solver->gate.size; j++) {
        x[j] += FIRST_SHARE / 100 * solver->check.site.typical[j] *
                tw_random_signed(solver->options.seed, (uint64_t)j);
    }
    tw_gate_project(&solver->gate, x);
}

/* Rounding mixes in the slope of a kink's far side, even where that side is out of bounds. So the sharp
 * problem is probed too, and the run moves to any lower point. */
static bool falls_when_sharp(tw_solver *solver) {
    tw_check *check = &solver->check;
    if (solver->answer.ruling.status != TW_CONVERGED || !solver->answer.ruling.at_kink ||
        !tw_check_scout(check)) {
        return false;
    }
    tw_copy(solver->gate.size, solver->answer.x, check->site.point.x);
    check->site.point.value = solver->answer.value;
    if (!tw_check_falls_by_values(check) ||
        check->scout.point.value > solver->answer.value - 100 * tw_site_plain_change(&check->site)) {
        return false;
    }
    tw_copy(solver->gate.size, check->scout.point.x, solver->run.point.x);
    solver->run.warm = false;
    return true;
}

static bool is_feasible_when_sharp(tw_solver *solver) {
    tw_site *site = &solver->check.site;
    tw_copy(solver->gate.size, solver->answer.x, site->point.x);
    return tw_site_evaluate(site, false) && site->violation <= site->tolerance;
}

static void follow_relaxed(tw_solver *solver, trail *at) {
    tw_copy(solver->gate.size, solver->answer.x, solver->run.point.x);
    solver->run.warm = false;
    at->relaxed = true;
    follow(solver, at, FIRST_SHARE);
    at->relaxed = false;
    for (int64_t i = 0; i < solver->gate.constraint_count; i++) {
        set_limits(&solver->gate, i, 0);
    }
    if (solver->answer.ruling.status == TW_INFEASIBLE) {
        solver->answer.ruling.status = TW_STALLED;
    }
}

void tw_solver_descend_kinks(tw_solver *solver) {
    trail at = {.lengths = tw_take(solver->gate.workspace, solver->gate.size)};
    at.last = tw_take(solver->gate.workspace, solver->gate.size);
    if (!at.lengths || !at.last) {
        return;
    }
    if (solver->persistent) {
        leave_ridges(solver);
        follow(solver, &at, FIRST_SHARE);
        if (!solver->answer.ruling.feasible && is_feasible_when_sharp(solver)) {
            follow_relaxed(solver, &at);
        }
        for (int count = 0; count < MOST_ESCAPES && falls_when_sharp(solver); count++) {
            follow(solver, &at, FIRST_SHARE / 1e3);
        }
        if (falls_when_sharp(solver)) {
            solver->answer.ruling.status = TW_STALLED;
            solver->answer.ruling.kind = TW_POINT_DEGENERATE;
        }
        return;
    }
    tw_solver_descend(solver);
    if (solver->answer.ruling.status == TW_STALLED && solver->answer.ruling.kind == TW_POINT_NOT_CRITICAL) {
        vouch(solver, &at);
    }
}
