/* The whole search: choosing a method, finding a start, and starting again if a descent ends badly. */
#include "base/error.h"
#include "base/integers.h"
#include "base/random.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"
#include "solve/methods.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    DEFAULT_ITERATIONS = 10000,
    MOST_FOR_BFGS = 100,
    MOST_FOR_RESTARTS = 2000, /* unknowns and constraints */
    RESTARTS = 6,
    FIRST_DESCENT = 1200, /* iterations */
    TRIAL_STARTS = 60
};

static const char *fault_in(const tw_minimize_options *options) {
    if (!tw_method_name(options->method)) {
        return "the method is not one of its enum's values";
    }
    if (!(options->tolerance >= 0 && options->tolerance < 1)) {
        return "the tolerance must be between 0 and 1";
    }
    if (options->max_iterations < 0 || !(options->max_seconds >= 0) || options->threads < 0 ||
        !(options->gradient_goal >= 0)) {
        return "the limits on iterations, time, threads and the gradient cannot be negative";
    }
    return NULL;
}

/* A setting that belongs to one method chooses it. */
static tw_method choose_method(const tw_solver *solver) {
    const tw_gate *gate = &solver->gate;
    const bool exact_hessian = gate->differences == 0 && gate->has_hessian;
    const tw_stepping *stepping = &solver->options.stepping;
    if (stepping->memory > 0) {
        return TW_METHOD_LBFGS;
    }
    if (stepping->momentum > 0) {
        return TW_METHOD_MOMENTUM;
    }
    if (stepping->learning_rate > 0) {
        return TW_METHOD_GD;
    }
    if (gate->constraint_count > 0 || (gate->bounded && exact_hessian)) {
        return TW_METHOD_INTERIOR;
    }
    if (exact_hessian) {
        return TW_METHOD_NEWTON;
    }
    return gate->bounded || gate->size > MOST_FOR_BFGS ? TW_METHOD_LBFGS : TW_METHOD_BFGS;
}

static tw_code check_method(const tw_solver *solver, tw_error *error) {
    const tw_method_traits *traits = tw_method_find(solver->method);
    const char *name = tw_method_name(solver->method);
    if (!traits && solver->method != TW_METHOD_INTERIOR) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the method '%s' is for fits alone", name);
    }
    if (traits && solver->gate.constraint_count > 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the method '%s' cannot take constraints; use auto or interior",
                       name);
    }
    if (traits && solver->gate.bounded && !traits->takes_bounds) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the method '%s' cannot take bounds; use auto, interior, lbfgs, nelder-mead or random",
                       name);
    }
    return tw_method_check(solver->method, &solver->options.stepping, solver->gate.size, error);
}

static tw_code allocate(tw_solver *solver, tw_error *error) {
    tw_gate *gate = &solver->gate;
    const tw_minimize_options *options = &solver->options;
    const int64_t size = gate->size, order = size + gate->constraint_count;
    const int64_t limits = gate->lower || solver->method == TW_METHOD_INTERIOR ? order : 0;
    double *memory = tw_take(gate->workspace, 3 * size + limits);
    signed char *sides = tw_take_items(gate->workspace, order, sizeof *sides);
    const bool entries = !options->skip_curvature || gate->problem->hessian || gate->constraint_count > 0;
    solver->check = (tw_check){.seed = options->seed};
    if (!tw_site_open(&solver->check.site, gate, memory, entries) || !memory || !sides ||
        !tw_answer_open(&solver->answer, gate) || !tw_answer_open(&solver->earlier, gate) ||
        !tw_answer_open(&solver->best, gate)) {
        return tw_out_of_memory(error);
    }
    for (int64_t j = 0; j < size; j++) {
        memory[j] = tw_gate_typical(gate, j);
    }
    memset(sides, 0, (size_t)order);
    tw_zero(limits, memory + 3 * size);
    solver->check.site.tolerance = options->tolerance > 0 ? options->tolerance : 1e-6;
    solver->run = (tw_run){.gate = gate,
                           .stepping = options->stepping,
                           .user = options->user,
                           .seed = options->seed,
                           .gradient_goal = options->gradient_goal,
                           .point = {.x = memory + size, .gradient = memory + 2 * size},
                           .bound_multipliers = memory + 3 * size,
                           .multipliers = memory + 3 * size + (limits ? size : 0),
                           .sides = sides};
    return TW_OK;
}

static void load_limit(tw_run *run, int64_t index, tw_limit limit) {
    run->bound_multipliers[index] = limit.active && isfinite(limit.multiplier) ? limit.multiplier : 0;
    const signed char side = limit.multiplier > 0 ? 1 : -1;
    const bool holds = run->bound_multipliers[index] != 0;
    const tw_gate *gate = run->gate;
    const double *limits = index < gate->size ? (side > 0 ? gate->upper : gate->lower) + index
                                              : (side > 0 ? gate->constraint_upper : gate->constraint_lower) +
                                                    index - gate->size;
    run->sides[index] = (signed char)(holds && isfinite(*limits) ? side : 0);
}

static tw_code load_start(tw_solver *solver, tw_error *error) {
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
        load_limit(run, j, warm->bounds[j]);
    }
    for (int64_t i = 0; run->warm && warm->constraints && i < gate->constraint_count; i++) {
        load_limit(run, gate->size + i, warm->constraints[i]);
    }
    return TW_OK;
}

/* Draws a start around the problem's own, further off for each number. Every third one moves all the
 * unknowns upwards, where logarithms and roots are defined. */
static bool draw_start(tw_solver *solver, int number) {
    static const double spreads[] = {0.1, 0.5, 1, 2, 1, 4, 10, 0.01, 30, 100};
    const tw_gate *gate = &solver->gate;
    const uint64_t seed = tw_random_bits(solver->options.seed, (uint64_t)number);
    const double spread = spreads[number % 10];
    double *x = solver->run.point.x;
    for (int64_t j = 0; j < gate->size; j++) {
        x[j] = gate->problem->start ? gate->problem->start[j] : 0;
    }
    tw_gate_project(gate, x);
    for (int64_t j = 0; j < gate->size; j++) {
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

void tw_solver_ask_why(tw_solver *solver, const double *x) {
    const tw_problem *problem = solver->gate.problem;
    char text[TW_MESSAGE_SIZE] = "a value or a derivative is not a finite number";
    if (problem->explain) {
        problem->explain(problem->user, x, text);
    }
    snprintf(solver->undefined, sizeof solver->undefined, "%.*s", (int)sizeof solver->undefined - 1, text);
}

/* Even a run that is stopped at once has a point to report. */
static bool evaluate_whatever_the_time(tw_solver *solver) {
    tw_watch *watch = solver->gate.watch;
    tw_watch unwatched = {0};
    solver->gate.watch = &unwatched;
    const bool defined = tw_solver_evaluate(solver);
    solver->gate.watch = watch;
    watch->stopped = watch->stopped || unwatched.stopped;
    return defined;
}

static tw_code find_start(tw_solver *solver, tw_error *error) {
    solver->moved_start = false;
    TW_TRY(load_start(solver, error));
    if (evaluate_whatever_the_time(solver) || solver->gate.watch->stopped) {
        return TW_OK;
    }
    tw_solver_ask_why(solver, solver->run.point.x);
    for (int number = 0; solver->persistent && number < TRIAL_STARTS; number++) {
        solver->moved_start = draw_start(solver, number);
        if (solver->moved_start || solver->gate.watch->stopped) {
            return TW_OK;
        }
    }
    return TW_FAIL(error, TW_ERROR_INPUT, "the problem is undefined at the start%s: %s; give another start",
                   solver->persistent ? ", and wherever else it was tried" : "", solver->undefined);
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
static double find_start_slope(tw_solver *solver) {
    tw_site *site = &solver->check.site;
    double slope = worth_of(site, &solver->run.point);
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

static void note_start(tw_solver *solver) {
    tw_run *run = &solver->run;
    solver->check.start_value = run->point.value;
    solver->check.site.start_slope = find_start_slope(solver);
    if (run->stepping.observe && !solver->gate.watch->stopped) {
        run->iterations = -1;
        tw_run_record(run, 0, tw_norm(solver->gate.size, run->point.gradient),
                      tw_gate_violation(&solver->gate, solver->check.site.values));
    }
}

static bool may_start_again(const tw_solver *solver) {
    return solver->persistent && !solver->seeks_feasibility && !solver->gate.watch->stopped &&
           solver->check.site.order <= MOST_FOR_RESTARTS && solver->run.iterations < solver->most_iterations;
}

/* Another start may find a feasible point, or a minimum below the valley that led off to infinity. */
static bool is_unsettled(const tw_answer *best) {
    const bool at_goal =
        best->proposal == TW_PROPOSAL_CLOSE && best->kind == TW_POINT_NOT_CRITICAL && best->feasible;
    return (best->status == TW_STALLED && !at_goal) || best->adrift ||
           best->finding.kind == TW_FOUND_ASYMPTOTE ||
           (best->status == TW_INFEASIBLE && !best->conflict_is_global);
}

/* An endless valley does not unseat a sound minimum, and a flat point as low as such a valley is only a
 * place further along it. */
static bool is_better(const tw_solver *solver) {
    const tw_answer *answer = &solver->answer, *than = &solver->best;
    const bool sound = than->status == TW_CONVERGED && !than->adrift;
    if (answer->status != TW_CONVERGED && (answer->status != TW_NO_MINIMUM || sound)) {
        return answer->feasible && !than->feasible && than->status != TW_LIMIT;
    }
    const double margin = 1e-9 * (fabs(than->value) + fabs(solver->check.start_value - than->value));
    const bool wins_ties = than->status == TW_STALLED || than->status == TW_LIMIT ||
                           (!sound && answer->kind == TW_POINT_MINIMUM) || (than->adrift && !answer->adrift);
    return !than->feasible || answer->finding.kind == TW_FOUND_NO_FLOOR ||
           (wins_ties ? answer->value <= than->value + 1e-9 * fabs(than->value)
                      : answer->value < than->value - margin);
}

static void descend(tw_solver *solver) {
    if (solver->gate.problem->round_kinks) {
        tw_solver_descend_kinks(solver);
    } else {
        tw_solver_descend(solver);
    }
}

/* A descent that the observer does not see. If it does better, the path jumps to its end. */
static void try_descent(tw_solver *solver, int64_t iterations) {
    tw_run *run = &solver->run;
    const int64_t earlier = run->iterations, most = solver->most_iterations;
    solver->most_iterations = tw_min(most, earlier + iterations);
    run->stepping.observe = NULL;
    descend(solver);
    run->stepping = solver->options.stepping;
    solver->most_iterations = most;
    if (!is_better(solver)) {
        run->iterations = earlier;
        return;
    }
    tw_answer_copy(&solver->gate, &solver->answer, &solver->best);
    tw_solver_resume(solver, &solver->best);
    run->point.value = solver->best.value;
    run->iterations = tw_max(run->iterations - 1, earlier);
    tw_run_record(run, 1, solver->best.gradient_norm, solver->gate.constraint_count > 0 ? NAN : 0);
}

static void descend_for(tw_solver *solver, int64_t iterations) {
    const int64_t most = solver->most_iterations;
    solver->most_iterations = tw_min(most, iterations);
    descend(solver);
    solver->most_iterations = most;
    tw_answer_copy(&solver->gate, &solver->answer, &solver->best);
}

/* Past negative curvature, the valley that Newton's method ends in depends on how far it dares to step. So
 * it runs again with bolder steps, before a long first descent uses up the iterations. An objective that has
 * fallen to exactly 0 is most likely a sum of squares, and can do no better. */
static void descend_twice(tw_solver *solver) {
    const tw_answer *best = &solver->best;
    descend_for(solver, FIRST_DESCENT);
    const bool at_zero = !is_unsettled(best) && best->status == TW_CONVERGED &&
                         fabs(best->value) < 1e-14 * solver->check.start_value;
    if (solver->gate.met_concavity && !at_zero && best->finding.kind != TW_FOUND_NO_FLOOR &&
        may_start_again(solver) && load_start(solver, NULL) == TW_OK && tw_solver_evaluate(solver)) {
        solver->run.stepping.line_search = TW_LINE_SEARCH_WOLFE;
        try_descent(solver, is_unsettled(best) ? FIRST_DESCENT : solver->run.iterations + 50);
    }
    if (best->status == TW_LIMIT && may_start_again(solver)) {
        tw_solver_resume(solver, best);
        tw_solver_evaluate(solver);
        descend_for(solver, solver->most_iterations);
    }
}

static void explore(tw_solver *solver) {
    if (solver->method == TW_METHOD_NEWTON && may_start_again(solver) && !solver->options.warm_start &&
        solver->options.stepping.line_search == TW_LINE_SEARCH_AUTO) {
        descend_twice(solver);
    } else {
        descend_for(solver, solver->most_iterations);
    }
    for (int number = 1; number <= RESTARTS && is_unsettled(&solver->best) && may_start_again(solver);
         number++) {
        if (draw_start(solver, number)) {
            try_descent(solver, FIRST_DESCENT);
        }
    }
}

tw_code tw_solver_search(tw_solver *solver, const tw_minimize_options *options, tw_error *error) {
    const char *fault = fault_in(options);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s", fault);
    }
    solver->options = *options;
    solver->most_iterations = options->max_iterations > 0 ? options->max_iterations : DEFAULT_ITERATIONS;
    TW_TRY(tw_gate_open(&solver->gate, error));
    solver->method = options->method == TW_METHOD_AUTO ? choose_method(solver) : options->method;
    solver->persistent = solver->method == TW_METHOD_INTERIOR ||
                         (options->method == TW_METHOD_AUTO && options->stepping.learning_rate == 0 &&
                          options->stepping.line_search != TW_LINE_SEARCH_NONE);
    TW_TRY(check_method(solver, error));
    TW_TRY(allocate(solver, error));
    TW_TRY(find_start(solver, error));
    note_start(solver);
    explore(solver);
    return solver->gate.workspace->failed ? tw_out_of_memory(error) : TW_OK;
}
