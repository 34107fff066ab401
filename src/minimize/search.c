/* Setting a search up: checking its options, choosing a method, and taking its memory. */
#include "base/error.h"
#include "base/integers.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"
#include "solve/methods.h"
#include "sqp/sqp.h"

enum {
    DEFAULT_ITERATIONS = 10000,
    MOST_FOR_BFGS = 100,
    MOST_IN_A_BOX = 30,      /* unknowns, for SQP under bounds alone, with a gradient */
    COSTLY_HESSIAN = 250000, /* entries, if they are also this many for each unknown: */
    CROWDED_ROW = 100,
    COSTLY_SIDE = 128, /* of a full Hessian */
    TRIAL_MEMORY = 6,  /* steps; only a fairly round bowl can pass anyway */
    TRIAL_ITERATIONS = 300
};

/* Newton's method ends far inside the tolerance, and what stands in for it must too. */
static const double TRIAL_STRICTNESS = 1e-3;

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
static tw_method method_implied_by(const tw_stepping *stepping) {
    if (tw_asks_for_training(TW_METHOD_AUTO, stepping)) {
        return TW_METHOD_SGD;
    }
    if (stepping->memory > 0) {
        return TW_METHOD_LBFGS;
    }
    if (stepping->momentum > 0) {
        return TW_METHOD_MOMENTUM;
    }
    return stepping->learning_rate > 0 ? TW_METHOD_GD : TW_METHOD_AUTO;
}

static tw_method sturdy_method(const tw_gate *gate) {
    const bool exact_hessian = gate->differences == 0 && gate->has_hessian;
    if (gate->constraint_count > 0 || (gate->bounded && exact_hessian)) {
        return TW_METHOD_INTERIOR;
    }
    if (exact_hessian) {
        return TW_METHOD_NEWTON;
    }
    return gate->bounded || gate->size > MOST_FOR_BFGS ? TW_METHOD_LBFGS : TW_METHOD_BFGS;
}

void tw_solver_leave_sqp(tw_solver *solver) {
    solver->method = solver->method == TW_METHOD_SQP ? sturdy_method(&solver->gate) : solver->method;
}

/* Its matrices are dense, and each active limit costs it as much as a whole step of BFGS. It leaves the last
 * digits to polishing, which takes curvature. */
static bool suits_sqp(const tw_solver *solver) {
    const tw_gate *gate = &solver->gate;
    const int64_t most = gate->bounded && gate->constraint_count == 0 && gate->differences == 1
                             ? MOST_IN_A_BOX
                             : MOST_FOR_BFGS;
    const bool polished = !solver->options.skip_curvature || gate->constraint_count > 0;
    return polished && gate->differences > 0 && !gate->problem->hessian && !gate->problem->round_kinks &&
           gate->size <= most && gate->size + gate->constraint_count <= TW_MOST_FOR_SQP &&
           solver->options.gradient_goal == 0 && solver->options.stepping.line_search == TW_LINE_SEARCH_AUTO;
}

static tw_code check_method(const tw_solver *solver, tw_error *error) {
    const tw_method_traits *traits = tw_method_find(solver->method);
    const char *name = tw_method_name(solver->method);
    const bool stochastic = tw_method_is_stochastic(solver->method);
    if (stochastic && !solver->gate.problem->batch) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the method '%s' needs a sum over rows: a fit, or from C the callback `batch`", name);
    }
    if (stochastic && solver->options.gradient_goal > 0) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the method '%s' takes no goal for the gradient; give a tolerance", name);
    }
    if (!traits && !stochastic && !tw_method_takes_constraints(solver->method)) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the method '%s' is for fits alone", name);
    }
    if (!tw_method_takes_constraints(solver->method) && solver->gate.constraint_count > 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the method '%s' cannot take constraints; use auto or interior",
                       name);
    }
    if (solver->method == TW_METHOD_SQP &&
        solver->gate.size + solver->gate.constraint_count > TW_MOST_FOR_SQP) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the method 'sqp' takes at most %d unknowns and constraints; use auto or interior",
                       TW_MOST_FOR_SQP);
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
    const int64_t limits = gate->lower || tw_method_takes_constraints(solver->method) ? order : 0;
    double *memory = tw_take(gate->workspace, 3 * size + limits);
    signed char *sides = tw_take_items(gate->workspace, order, sizeof *sides);
    const bool entries = !options->skip_curvature || gate->problem->hessian || gate->constraint_count > 0 ||
                         solver->method == TW_METHOD_SQP;
    solver->check = (tw_check){.seed = options->seed, .skips_curvature = options->skip_curvature};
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

/* Factoring a dense Hessian costs as much as thousands of gradients. */
static bool is_worth_a_trial(const tw_solver *solver) {
    const tw_problem *problem = solver->gate.problem;
    const tw_pattern pattern = problem->hessian_pattern;
    const bool costly = pattern.rows ? pattern.count > tw_max(COSTLY_HESSIAN, CROWDED_ROW * problem->size)
                                     : problem->size >= COSTLY_SIDE;
    return costly && problem->hessian && problem->hessian_product && tw_problem_has_gradient(problem) &&
           problem->constraint_count == 0 && !problem->round_kinks && solver->method == TW_METHOD_AUTO &&
           solver->options.stepping.line_search != TW_LINE_SEARCH_NONE && solver->options.gradient_goal == 0;
}

/* Returns whether its answer stands. */
static bool run_trial(tw_solver *solver, bool shown) {
    if (allocate(solver, NULL) != TW_OK) {
        return false;
    }
    solver->check.site.tolerance *= TRIAL_STRICTNESS;
    solver->run.first_mark = solver->check.site.tolerance;
    solver->run.stepping.memory = TRIAL_MEMORY;
    solver->run.stepping.observe = shown ? solver->run.stepping.observe : NULL;
    if (tw_solver_find_start(solver, NULL) != TW_OK) {
        return false;
    }
    tw_solver_descend(solver);
    tw_answer_copy(&solver->gate, &solver->answer, &solver->best);
    const tw_ruling *ruling = &solver->best.ruling;
    return solver->gate.watch->stopped ||
           (ruling->status == TW_CONVERGED && ruling->kind == TW_POINT_MINIMUM && !ruling->adrift);
}

/* A short descent by L-BFGS, checked by the Hessian's products alone. It is forgotten unless it ends at a
 * strict minimum, so an observer sees only a second run of it. */
static bool settle_without_entries(tw_solver *solver) {
    tw_gate *gate = &solver->gate;
    const int64_t taken = gate->workspace->taken, most = solver->most_iterations;
    solver->method = TW_METHOD_LBFGS;
    solver->persistent = true;
    solver->most_iterations = tw_min(most, tw_min(gate->size, TRIAL_ITERATIONS));
    bool stands = run_trial(solver, false);
    if (stands && solver->options.stepping.observe && !gate->watch->stopped) {
        gate->workspace->taken = taken;
        stands = run_trial(solver, true);
    }
    solver->most_iterations = most;
    return stands;
}

/* Opens the gate and chooses the method, unless a trial has `settled` the problem by then. */
static tw_code begin(tw_solver *solver, bool *settled, tw_error *error) {
    tw_gate *gate = &solver->gate;
    const int64_t taken = gate->workspace->taken;
    const tw_method asked = solver->options.method;
    solver->method = asked == TW_METHOD_AUTO ? method_implied_by(&solver->options.stepping) : asked;
    gate->by_products = is_worth_a_trial(solver);
    TW_TRY(tw_gate_open(gate, error));
    if (gate->by_products) {
        TW_TRY(tw_method_check(TW_METHOD_LBFGS, &solver->options.stepping, gate->size, error));
        *settled = settle_without_entries(solver);
        if (*settled) {
            return TW_OK;
        }
        const int64_t evaluations = gate->evaluations;
        gate->workspace->taken = taken;
        gate->by_products = false;
        solver->method = TW_METHOD_AUTO;
        TW_TRY(tw_gate_open(gate, error));
        gate->evaluations = evaluations;
    }
    if (solver->method == TW_METHOD_AUTO) {
        solver->method = suits_sqp(solver) ? TW_METHOD_SQP : sturdy_method(gate);
    }
    return TW_OK;
}

tw_code tw_solver_search(tw_solver *solver, const tw_minimize_options *options, tw_error *error) {
    const char *fault = fault_in(options);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s", fault);
    }
    solver->options = *options;
    solver->most_iterations = options->max_iterations > 0 ? options->max_iterations : DEFAULT_ITERATIONS;
    bool settled = false;
    TW_TRY(begin(solver, &settled, error));
    if (settled) {
        return solver->gate.workspace->failed ? tw_out_of_memory(error) : TW_OK;
    }
    const bool trains = tw_method_is_stochastic(solver->method);
    solver->options.skip_curvature |= trains && options->tolerance == 0; /* no minimum will be claimed */
    solver->persistent =
        tw_method_takes_constraints(solver->method) ||
        (options->method == TW_METHOD_AUTO && !trains && options->stepping.learning_rate == 0 &&
         options->stepping.line_search != TW_LINE_SEARCH_NONE);
    TW_TRY(check_method(solver, error));
    TW_TRY(allocate(solver, error));
    TW_TRY(tw_solver_find_start(solver, error));
    if (trains) {
        TW_TRY(tw_solver_train(solver, error));
    } else {
        tw_solver_explore(solver);
    }
    return solver->gate.workspace->failed ? tw_out_of_memory(error) : TW_OK;
}
