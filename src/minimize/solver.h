/* The state of a minimisation, shared by its search (search.c, descent.c, kinks.c, conflict.c) and its result
 * (result.c, explain.c). */
#ifndef TW_MINIMIZE_SOLVER_H
#define TW_MINIMIZE_SOLVER_H

#include "check/check.h"
#include "solve/run.h"

/* A point, and what the check made of it. The arrays of `order` entries have the unknowns first. */
typedef struct tw_answer {
    double *x;
    double *multipliers; /* order */
    signed char *sides;  /* order */
    double value;
    bool feasible;

    tw_status status;
    tw_point_kind kind;
    tw_proposal proposal;
    tw_finding finding;
    double distance, gradient_norm;
    bool at_kink, lacks_multipliers;
    bool has_lower_neighbour; /* one that is plainly lower, and feasible */
    bool adrift;              /* it converged on a flat, far from the start */
    bool conflict_is_global;  /* with TW_INFEASIBLE, whose multipliers are not zero for the limits in conflict
                               */
} tw_answer;

struct tw_solver {
    tw_gate gate;
    tw_watch own_watch;
    tw_workspace own_workspace;

    tw_minimize_options options;
    tw_method method; /* never TW_METHOD_AUTO */
    bool persistent; /* it may polish, leave saddles and start again, which a method chosen by name may not */
    bool seeks_feasibility;
    int64_t most_iterations;

    tw_run run;
    tw_check check;
    bool accepted;    /* the judge has passed run.point, and the check's site is there */
    bool moved_start; /* the problem is undefined at its own */
    tw_answer answer, earlier, best;
    char undefined[TW_MESSAGE_SIZE / 2]; /* why, at the start or at the edge that was found */

    double *x; /* the result's arrays, which outlast the workspace */
    tw_limit *limits;
};

/* Solves, on a gate whose problem, watch and workspace are filled in. Leaves solver->best. */
tw_code tw_solver_search(tw_solver *solver, const tw_minimize_options *options, tw_error *error);

/* Evaluates run.point. False if something is undefined there. */
bool tw_solver_evaluate(tw_solver *solver);

/* Runs the method from run.point, and judges where it ends, in solver->answer. */
void tw_solver_descend(tw_solver *solver);

/* Runs the method alone, for a few iterations. Returns whether it came to a critical point. */
bool tw_solver_approach(tw_solver *solver, int64_t iterations);

/* The same as tw_solver_descend, for a problem with kinks. */
void tw_solver_descend_kinks(tw_solver *solver);

/* Minimises the violation from run.point. If that leaves some, it fills in solver->answer and returns true.
 * If not, it moves run.point to where the constraints are met. */
bool tw_solver_find_conflict(tw_solver *solver);

bool tw_answer_open(tw_answer *answer, tw_gate *gate);
void tw_answer_copy(const tw_gate *gate, const tw_answer *from, tw_answer *to);

/* Makes the answer the place to go on from. */
void tw_solver_resume(tw_solver *solver, const tw_answer *answer);

tw_code tw_solver_fill_result(tw_solver *solver, tw_minimize_result *result, tw_error *error);
void tw_solver_explain(const tw_solver *solver, tw_minimize_result *result);

/* The problem's own words on why it is undefined at x, in solver->undefined. */
void tw_solver_ask_why(tw_solver *solver, const double *x);

#endif
