/* Descending more than once, where one descent leaves doubt, and keeping the best answer. */
#include "base/integers.h"
#include "minimize/solver.h"

static const double NEAR = 1e-2; /* relative */

enum {
    MOST_FOR_RESTARTS = 2000, /* unknowns and constraints */
    RESTARTS = 6,
    FIRST_DESCENT = 1200 /* iterations */
};

static bool may_start_again(const tw_solver *solver) {
    return solver->persistent && !solver->seeks_feasibility && !solver->gate.watch->stopped &&
           solver->check.site.order <= MOST_FOR_RESTARTS && solver->run.iterations < solver->most_iterations;
}

/* Another start may find a feasible point, or a minimum below the valley that led off to infinity. */
static bool is_unsettled(const tw_answer *best) {
    return tw_answer_has_stalled(best) || best->ruling.adrift ||
           best->ruling.finding.kind == TW_FOUND_ASYMPTOTE ||
           (best->ruling.status == TW_INFEASIBLE && !best->conflict_is_global);
}

/* An endless valley does not unseat a sound minimum, and a point as low as such a valley is only a
 * place further along it. */
static bool is_better(const tw_solver *solver) {
    const tw_answer *answer = &solver->answer, *than = &solver->best;
    const bool sound = than->ruling.status == TW_CONVERGED && !than->ruling.adrift;
    if (answer->ruling.status != TW_CONVERGED && (answer->ruling.status != TW_NO_MINIMUM || sound)) {
        return answer->ruling.feasible && !than->ruling.feasible && than->ruling.status != TW_LIMIT;
    }
    const double margin = 1e-9 * (fabs(than->value) + fabs(solver->check.start_value - than->value));
    const bool wins_ties = than->ruling.status == TW_STALLED || than->ruling.status == TW_LIMIT ||

                           (than->ruling.adrift && !answer->ruling.adrift);
    return !than->ruling.feasible || answer->ruling.finding.kind == TW_FOUND_NO_FLOOR ||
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

static bool is_beside_best(const tw_solver *solver) {
    const tw_answer *best = &solver->best;
    const tw_point *point = &solver->run.point;
    const double rise = point->value - best->value;
    bool beside = best->ruling.status == TW_CONVERGED && best->ruling.kind == TW_POINT_MINIMUM &&
                  solver->gate.constraint_count == 0 && rise >= 0 &&
                  rise <= NEAR * NEAR * (solver->check.start_value - best->value);
    for (int64_t j = 0; beside && j < solver->gate.size; j++) {
        const double size = fabs(best->x[j]) + NEAR * NEAR * solver->check.site.typical[j];
        beside = fabs(point->x[j] - best->x[j]) <= NEAR * size;
    }
    return beside;
}

/* An observer, which ends a descent that is only closing in on the strict minimum that is known. */
static tw_reply spare_repetition(void *user, const tw_iterate *iterate) {
    tw_solver *solver = user;
    if (is_beside_best(solver)) {
        solver->most_iterations = solver->run.most_iterations = iterate->iteration;
    }
    return TW_GO_ON;
}

/* A descent that the caller's observer does not see. If it does better, the path jumps to its end. */
static void try_descent(tw_solver *solver, int64_t iterations) {
    tw_run *run = &solver->run;
    const int64_t earlier = run->iterations, most = solver->most_iterations;
    solver->most_iterations = tw_min(most, earlier + iterations);
    run->stepping.observe = spare_repetition;
    run->user = solver;
    descend(solver);
    run->stepping = solver->options.stepping;
    run->user = solver->options.user;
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
 * it runs again with bolder steps, before a long first descent uses up the iterations. */
static void descend_twice(tw_solver *solver) {
    const tw_answer *best = &solver->best;
    descend_for(solver, FIRST_DESCENT);
    const bool at_zero = !is_unsettled(best) && best->ruling.status == TW_CONVERGED &&
                         tw_check_is_at_zero(&solver->check, best->value);
    if (solver->gate.met_concavity && !at_zero && best->ruling.finding.kind != TW_FOUND_NO_FLOOR &&
        may_start_again(solver) && tw_solver_load_start(solver, NULL) == TW_OK &&
        tw_solver_evaluate(solver)) {
        solver->run.stepping.line_search = TW_LINE_SEARCH_WOLFE;
        try_descent(solver, is_unsettled(best) ? FIRST_DESCENT : solver->run.iterations + 50);
    }
    if (best->ruling.status == TW_LIMIT && may_start_again(solver)) {
        tw_solver_resume(solver, best);
        tw_solver_evaluate(solver);
        descend_for(solver, solver->most_iterations);
    }
}

void tw_solver_explore(tw_solver *solver) {
    if (solver->method == TW_METHOD_NEWTON && may_start_again(solver) && !solver->options.warm_start &&
        solver->options.stepping.line_search == TW_LINE_SEARCH_AUTO) {
        descend_twice(solver);
    } else {
        descend_for(solver, solver->most_iterations);
    }
    for (int number = 1; number <= RESTARTS && is_unsettled(&solver->best) && may_start_again(solver);
         number++) {
        if (tw_solver_draw_start(solver, number)) {
            try_descent(solver, FIRST_DESCENT);
        }
    }
}
