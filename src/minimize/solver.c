/* The public calls. */
#include "minimize/solver.h"

#include "base/error.h"
#include "base/threads.h"
#include "kernels/refusal.h"

#include <stdlib.h>

tw_code tw_solver_create(const tw_problem *problem, tw_solver **solver, tw_error *error) {
    *solver = calloc(1, sizeof **solver);
    if (!*solver) {
        return tw_out_of_memory(error);
    }
    (*solver)->gate =
        (tw_gate){.problem = problem, .watch = &(*solver)->own_watch, .workspace = &(*solver)->own_workspace};
    return TW_OK;
}

void tw_solver_free(tw_solver *solver) {
    if (solver) {
        tw_gate_close(&solver->gate);
        tw_workspace_free(&solver->own_workspace);
        free(solver->limits);
        free(solver->x);
        free(solver);
    }
}

tw_code tw_solve(tw_solver *solver, const tw_minimize_options *options, tw_minimize_result *result,
                 tw_error *error) {
    const double began = tw_seconds();
    const tw_minimize_options defaults = {0};
    options = options ? options : &defaults;
    solver->own_watch =
        (tw_watch){.cancel = options->cancel, .deadline = tw_deadline(began, options->max_seconds)};
    solver->own_workspace.taken = 0;
    solver->own_workspace.failed = false;
    solver->gate.threads = tw_thread_count(options->threads);
    solver->gate.kernels = options->kernels;
    solver->gate.thrifty = options->method == TW_METHOD_AUTO || tw_method_takes_constraints(options->method);
    tw_code code = tw_kernels_find(options->kernels) ? tw_solver_search(solver, options, error)
                                                     : tw_refuse_kernels(options->kernels, error);
    *result = (tw_minimize_result){0};
    code = code == TW_OK ? tw_solver_fill_result(solver, result, error) : code;
    result->seconds = tw_seconds() - began;
    return code;
}

tw_code tw_minimize_with_memo(const tw_problem *problem, const tw_minimize_options *options,
                              const tw_journal_memo *memo, tw_minimize_result *result, tw_error *error) {
    tw_solver *solver = NULL;
    tw_code code = tw_solver_create(problem, &solver, error);
    if (code == TW_OK) {
        solver->memo = *memo;
        code = tw_solve(solver, options, result, error);
    }
    if (code != TW_OK) {
        tw_solver_free(solver);
        *result = (tw_minimize_result){0};
        return code;
    }
    tw_gate_close(&solver->gate);
    tw_workspace_free(&solver->own_workspace);
    result->owner = solver;
    return TW_OK;
}

tw_code tw_minimize(const tw_problem *problem, const tw_minimize_options *options, tw_minimize_result *result,
                    tw_error *error) {
    return tw_minimize_with_memo(problem, options, &(tw_journal_memo){0}, result, error);
}

void tw_minimize_result_free(tw_minimize_result *result) {
    tw_solver_free(result->owner);
    *result = (tw_minimize_result){0};
}
