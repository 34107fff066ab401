/* A run of stochastic descent, and the check's measure of where it ends. */
#include "base/error.h"
#include "base/sentence.h"
#include "minimize/solver.h"
#include "stochastic/problem.h"

#include <math.h>

tw_code tw_solver_train(tw_solver *solver, tw_error *error) {
    tw_run *run = &solver->run;
    tw_training *training = &solver->training;
    const bool aims = solver->options.tolerance > 0;
    *training = (tw_training){
        .method = solver->method, .most_steps = solver->options.max_iterations, .memo = solver->memo};
    run->judge = aims ? tw_solver_judge : NULL;
    run->context = solver;
    TW_TRY(tw_train_problem(run, training, error));
    solver->accepted = false;
    solver->most_iterations = run->iterations;
    tw_solver_examine(solver, TW_PROPOSAL_UNFINISHED);
    tw_answer_copy(&solver->gate, &solver->answer, &solver->best);
    tw_status *status = &solver->best.ruling.status;
    if (!(aims && *status == TW_CONVERGED) &&
        !(solver->gate.watch->stopped && training->status == TW_TRAINED)) {
        *status = training->status;
    }
    return TW_OK;
}

void tw_solver_explain_training(const tw_solver *solver, tw_minimize_result *result) {
    TW_SAY(result, "%s", solver->training.reason);
    if (result->status == TW_TRAINED && isfinite(result->distance) && !solver->gate.problem->round_kinks) {
        TW_SAY(result, ", and a critical point is a relative %.1e away, by Newton's step", result->distance);
    } else if (result->status == TW_TRAINED) {
        TW_SAY(result, ", and the gradient has a norm of %.1e", result->gradient_norm);
    }
}
