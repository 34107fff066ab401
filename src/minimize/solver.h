/* The state of a minimisation, and the steps that it is made of, from the outermost inwards. */
#ifndef TW_MINIMIZE_SOLVER_H
#define TW_MINIMIZE_SOLVER_H

#include "check/check.h"
#include "solve/run.h"
#include "stochastic/train.h"

/* A point, and what the check made of it. The arrays of `order` entries have the unknowns first. */
typedef struct tw_answer {
    double *x;
    double *multipliers; /* order */
    signed char *sides;  /* order */
    double value;
    double gradient_norm;

    tw_proposal proposal;
    tw_ruling ruling; /* with TW_INFEASIBLE, the multipliers are not zero for the limits in conflict */
    bool conflict_is_global;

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
    tw_training training; /* of a stochastic method */
    tw_journal_memo memo; /* for that training */
    tw_check check;
    bool accepted;    /* the judge has passed run.point, and the check's site is there */
    bool confirmed;   /* as a plain minimum, so that no test is left */
    bool escaping;    /* from the critical point in `earlier` */
    bool moved_start; /* the problem is undefined at its own */
    tw_answer answer, earlier, best;

    double *x; /* the result's arrays, which outlast the workspace */
    tw_limit *limits;
};

static inline bool tw_method_takes_constraints(tw_method method) {
    return method == TW_METHOD_INTERIOR || method == TW_METHOD_SQP;
}

/* SQP gets one round. If it is the method, this puts a sturdier one in its place. */
void tw_solver_leave_sqp(tw_solver *solver);

/* Solves, on a gate whose problem, watch and workspace are filled in. Leaves solver->best. */
tw_code tw_solver_search(tw_solver *solver, const tw_minimize_options *options, tw_error *error);

/* Each leaves run.point at a start. Finding one also evaluates it, or a point nearby if it is undefined. */
tw_code tw_solver_load_start(tw_solver *solver, tw_error *error);
tw_code tw_solver_find_start(tw_solver *solver, tw_error *error);
bool tw_solver_draw_start(tw_solver *solver, int number);

/* A start far above the answer makes everything there look like rounding. If it was, this takes the scales
 * from the answer, makes that the place to go on from, and returns true. */
bool tw_solver_forget_far_start(tw_solver *solver);

/* All the descents from run.point and from other starts. */
void tw_solver_explore(tw_solver *solver);

/* In its place, for a stochastic method: the one run, and its words. */
tw_code tw_solver_train(tw_solver *solver, tw_error *error);
/* tw_minimize, within a fit whose checkpoint is to keep the state of a stochastic method. */
tw_code tw_minimize_with_memo(const tw_problem *problem, const tw_minimize_options *options,
                              const tw_journal_memo *memo, tw_minimize_result *result, tw_error *error);

void tw_solver_explain_training(const tw_solver *solver, tw_minimize_result *result);

/* One descent from run.point, which leaves solver->answer; and the same for a problem with kinks. */
void tw_solver_descend(tw_solver *solver);
void tw_solver_descend_kinks(tw_solver *solver);

/* The parts of the first: as far as the check shows a way on; and again, where differences may have misled.
 */
void tw_solver_descend_in_rounds(tw_solver *solver);
void tw_solver_seek_second_opinion(tw_solver *solver);

/* Runs the method for at most these iterations. With `may_be_there`, polishing alone is tried first. */
tw_proposal tw_solver_propose(tw_solver *solver, int64_t iterations, bool may_be_there);

/* A tw_run's judge, whose context is the solver. */
bool tw_solver_judge(void *context, tw_run *run);

/* Has the check rule on the proposal, in solver->answer. */
void tw_solver_examine(tw_solver *solver, tw_proposal proposal);

/* Evaluates run.point. False if something is undefined there. */
bool tw_solver_evaluate(tw_solver *solver);

/* Minimises the violation from run.point. If that leaves some, it fills in solver->answer and returns true.
 * If not, it moves run.point to where the constraints are met. */
bool tw_solver_find_conflict(tw_solver *solver);

bool tw_answer_open(tw_answer *answer, tw_gate *gate);
void tw_answer_copy(const tw_gate *gate, const tw_answer *from, tw_answer *to);

/* Not counting a run that ended at the caller's goal for the gradient, or at a wrong derivative. */
bool tw_answer_has_stalled(const tw_answer *answer);

/* Makes the answer the place to go on from. */
void tw_solver_resume(tw_solver *solver, const tw_answer *answer);

tw_code tw_solver_fill_result(tw_solver *solver, tw_minimize_result *result, tw_error *error);
void tw_solver_explain(const tw_solver *solver, tw_minimize_result *result);

#endif
