/* Keeping a point with its ruling, and going on from one. */
#include "linalg/vectors.h"
#include "minimize/solver.h"

bool tw_answer_open(tw_answer *answer, tw_gate *gate) {
    const int64_t limits = gate->lower ? gate->size + gate->constraint_count : 0;
    answer->x = tw_take(gate->workspace, gate->size + limits);
    answer->multipliers = answer->x ? answer->x + gate->size : NULL;
    answer->sides = tw_take_items(gate->workspace, limits, sizeof *answer->sides);
    return answer->x && answer->sides;
}

void tw_answer_copy(const tw_gate *gate, const tw_answer *from, tw_answer *to) {
    const int64_t limits = gate->lower ? gate->size + gate->constraint_count : 0;
    const tw_answer arrays = *to;
    *to = *from;
    to->x = memcpy(arrays.x, from->x, (size_t)(gate->size + limits) * sizeof *to->x);
    to->multipliers = arrays.multipliers;
    to->sides = memcpy(arrays.sides, from->sides, (size_t)limits);
}

bool tw_answer_has_stalled(const tw_answer *answer) {
    const tw_ruling *ruling = &answer->ruling;
    return ruling->status == TW_STALLED && ruling->finding.kind != TW_FOUND_WRONG_SLOPE &&
           !(answer->proposal == TW_PROPOSAL_CLOSE && !ruling->critical && ruling->feasible);
}

void tw_solver_resume(tw_solver *solver, const tw_answer *answer) {
    tw_run *run = &solver->run;
    const int64_t limits = solver->gate.lower ? solver->check.site.order : 0;
    tw_copy(solver->gate.size, answer->x, run->point.x);
    tw_copy(limits, answer->multipliers, run->bound_multipliers);
    memcpy(run->sides, answer->sides, (size_t)limits);
    run->warm = true;
}

bool tw_solver_evaluate(tw_solver *solver) {
    tw_gate *gate = &solver->gate;
    tw_point *point = &solver->run.point;
    return tw_gate_gradient(gate, point) && isfinite(tw_sum(gate->size, point->gradient)) &&
           tw_gate_constraints(gate, point->x, solver->check.site.values) &&
           tw_gate_jacobian(gate, point->x, solver->check.site.jacobian);
}
