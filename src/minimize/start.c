/* Where a descent begins: the problem's start, an earlier result, or a point drawn near the start. */
#include "base/error.h"
#include "base/random.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"

static const double FAR_START = 1e3;

enum {
    TRIAL_STARTS = 60
};

static void load_limit(tw_solver *solver, int64_t index, tw_limit limit) {
    const signed char side = limit.multiplier > 0 ? 1 : -1;
    const bool holds = limit.active && isnormal(limit.multiplier) &&
                       isfinite(tw_site_limit(&solver->check.site, index, side));
    solver->run.bound_multipliers[index] = holds ? limit.multiplier : 0;
    solver->run.sides[index] = (signed char)(holds ? side : 0);
}

tw_code tw_solver_load_start(tw_solver *solver, tw_error *error) {
    const tw_minimize_result *warm = solver->options.warm_start;
    const tw_gate *gate = &solver->gate;
    const double *start = warm ? warm->x : gate->problem->start;
    tw_run *run = &solver->run;
    for (int64_t j = 0; j < gate->size; j++) {
        run->point.x[j] = start ? start[j] : 0;
        if (!isfinite(run->point.x[j])) {
            return TW_FAIL(error, TW_ERROR_INPUT, "the start of %s is not a finite number",
                           tw_gate_name(gate, TW_UNKNOWN, j).text);
        }
    }
    tw_gate_project(gate, run->point.x);
    run->warm = warm && gate->lower;
    for (int64_t j = 0; run->warm && warm->bounds && j < gate->size; j++) {
        load_limit(solver, j, warm->bounds[j]);
    }
    for (int64_t i = 0; run->warm && warm->constraints && i < gate->constraint_count; i++) {
        load_limit(solver, gate->size + i, warm->constraints[i]);
    }
    return TW_OK;
}

/* Draws a start around the problem's own, further off for each number. Every third one moves all the
 * unknowns upwards, where logarithms and roots are defined. */
bool tw_solver_draw_start(tw_solver *solver, int number) {
    static const double spreads[] = {0.1, 0.5, 1, 2, 1, 4, 10, 0.01, 30, 100};
    const tw_gate *gate = &solver->gate;
    const uint64_t seed = tw_random_bits(solver->options.seed, (uint64_t)number);
    const double spread = spreads[number % 10];
    double *x = solver->run.point.x;
    for (int64_t j = 0; j < gate->size; j++) {
        x[j] = tw_site_start(&solver->check.site, j);
        const double random = tw_random_signed(seed, (uint64_t)j);
        const double goal =
            x[j] + spread * solver->check.site.typical[j] * (number % 3 ? random : 1 + random / 2);
        const double bound = tw_site_limit(&solver->check.site, j, goal > x[j] ? 1 : -1);
        x[j] = fabs(goal - x[j]) < fabs(bound - x[j]) ? goal : x[j] + (bound - x[j]) * fabs(random);
    }
    tw_gate_project(gate, x);
    solver->run.warm = false;
    return tw_solver_evaluate(solver);
}

/* Even a run that is stopped at once has a point to report. */
static bool evaluate_whatever_the_time(tw_solver *solver) {
    tw_watch *watch = solver->gate.watch;
    tw_watch unwatched = {0};
    solver->gate.watch = &unwatched;
    solver->gate.hasty = solver->method == TW_METHOD_SQP && solver->gate.differences == 2;
    const bool defined = tw_solver_evaluate(solver);
    solver->gate.hasty = false;
    solver->gate.watch = watch;
    watch->stopped = watch->stopped || unwatched.stopped;
    return defined;
}

static double worth_of(const tw_site *site, const tw_point *point) {
    double most = 0;
    for (int64_t j = 0; isfinite(point->value) && j < site->gate->size; j++) {
        const double worth = fabs(point->gradient[j]) * site->typical[j];
        most = worth > most && worth < 1e99 ? worth : most;
    }
    return most;
}

/* A start that is stationary shows nothing of the objective's units, but a point beside it may. */
static double find_start_slope(tw_solver *solver, bool stationary) {
    tw_site *site = &solver->check.site;
    double slope = stationary ? 0 : worth_of(site, &solver->run.point);
    for (uint64_t seed = 0; slope == 0 && seed < 3; seed++) {
        for (int64_t j = 0; j < solver->gate.size; j++) {
            site->point.x[j] =
                solver->run.point.x[j] + site->typical[j] * tw_random_signed(seed, (uint64_t)j) / 2;
        }
        tw_gate_project(&solver->gate, site->point.x);
        tw_gate_gradient(&solver->gate, &site->point);
        slope = worth_of(site, &site->point);
    }
    return slope > 0 ? slope : 1;
}

bool tw_solver_forget_far_start(tw_solver *solver) {
    tw_site *site = &solver->check.site;
    bool was_far = false;
    for (int64_t j = 0; j < solver->gate.size; j++) {
        const double size = fabs(solver->answer.x[j]) > 1 ? fabs(solver->answer.x[j]) : 1;
        was_far |= site->typical[j] > FAR_START * size;
        site->typical[j] = site->typical[j] > FAR_START * size ? size : site->typical[j];
    }
    if (!was_far) {
        return false;
    }
    tw_solver_resume(solver, &solver->answer);
    const bool defined = tw_solver_evaluate(solver);
    solver->check.start_value = solver->run.point.value;
    site->start_slope = fmin(site->start_slope, find_start_slope(solver, true));
    return defined;
}

static void note_start(tw_solver *solver) {
    tw_run *run = &solver->run;
    solver->check.start_value = run->point.value;
    solver->check.site.start_slope = find_start_slope(solver, false);
    for (int64_t i = 0; !solver->gate.watch->stopped && i < solver->gate.constraint_count; i++) {
        solver->check.start_constraint =
            fmax(solver->check.start_constraint, fabs(solver->check.site.values[i]));
    }
    if (run->stepping.observe && !solver->gate.watch->stopped) {
        run->iterations = -1;
        tw_run_record(run, 0, tw_norm(solver->gate.size, run->point.gradient),
                      tw_gate_violation(&solver->gate, solver->check.site.values));
    }
}

tw_code tw_solver_find_start(tw_solver *solver, tw_error *error) {
    solver->moved_start = false;
    TW_TRY(tw_solver_load_start(solver, error));
    bool found = evaluate_whatever_the_time(solver) || solver->gate.watch->stopped;
    if (!found) {
        tw_gate_explain(&solver->gate, solver->run.point.x, solver->check.undefined);
    }
    for (int number = 0; !found && solver->persistent && number < TRIAL_STARTS; number++) {
        solver->moved_start = tw_solver_draw_start(solver, number);
        found = solver->moved_start || solver->gate.watch->stopped;
    }
    if (found) {
        note_start(solver);
        return TW_OK;
    }
    return TW_FAIL(error, TW_ERROR_INPUT, "the problem is undefined at the start%s: %s; give another start",
                   solver->persistent ? ", and wherever else it was tried" : "", solver->check.undefined);
}
