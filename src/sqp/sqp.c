#include "sqp/sqp.h"

#include "linalg/vectors.h"
#include "sqp/state.h"

static const double FIRST_MARK = 1e-4; /* the relative step at which the judge is asked */
static const double LAST_MARK = 1e-10;
static const double FEASIBLE = 1e-8;
static const double RUNAWAY = 1e10; /* times an unknown's typical size */

enum {
    PATIENCE = 150, /* iterations, and these for each unknown: */
    PATIENCE_EACH = 10,
    MOST_RESETS = 2
};

static double infeasibility(const tw_sqp *sqp) {
    const double violation = tw_gate_violation(sqp->gate, sqp->now.values);
    return violation > FEASIBLE ? violation : 0;
}

static void propose(tw_sqp *sqp) {
    tw_run *run = sqp->run;
    tw_point_copy(sqp->n, &sqp->now.at, &run->point);
    tw_copy(sqp->n + sqp->m, sqp->qp.multipliers, run->bound_multipliers);
    memcpy(run->sides, sqp->qp.sides, (size_t)(sqp->n + sqp->m));
    sqp->infeasibility = infeasibility(sqp);
}

static void open_point(tw_sqp_point *point, tw_gate *gate) {
    point->at.x = tw_take(gate->workspace, gate->size);
    point->at.gradient = tw_take(gate->workspace, gate->size);
    point->residual = tw_take(gate->workspace, gate->size);
    point->values = tw_take(gate->workspace, gate->constraint_count);
    point->jacobian = tw_take(gate->workspace, gate->jacobian.count);
}

static bool begin(tw_sqp *sqp) {
    tw_gate *gate = sqp->gate;
    open_point(&sqp->now, gate);
    open_point(&sqp->other, gate);
    sqp->direction = tw_take(gate->workspace, sqp->n);
    sqp->secant = tw_take(gate->workspace, sqp->n);
    sqp->scratch = tw_take(gate->workspace, sqp->n);
    sqp->weights = tw_take(gate->workspace, sqp->m);
    if (!tw_qp_open(&sqp->qp, sqp->n, sqp->n + sqp->m, gate->workspace)) {
        return false;
    }
    tw_zero(sqp->m, sqp->weights);
    tw_point_copy(sqp->n, &sqp->run->point, &sqp->now.at);
    tw_sqp_reset_model(sqp);
    const bool defined = tw_gate_constraints(gate, sqp->now.at.x, sqp->now.values) &&
                         tw_gate_jacobian(gate, sqp->now.at.x, sqp->now.jacobian);
    if (defined) {
        propose(sqp);
    }
    return defined;
}

/* Counts the step that led to the present point. Returns false if the run must stop. */
static bool record(tw_sqp *sqp) {
    tw_run *run = sqp->run;
    for (int64_t j = 0; j < sqp->n; j++) {
        sqp->scratch[j] = sqp->qp.sides[j] ? 0 : sqp->now.residual[j];
    }
    const tw_point best = run->point;
    run->point = sqp->now.at;
    const bool goes_on = tw_run_record(run, sqp->step, tw_norm(sqp->n, sqp->scratch),
                                       tw_gate_violation(sqp->gate, sqp->now.values));
    run->point = best;
    return goes_on;
}

static bool has_run_away(const tw_sqp *sqp) {
    for (int64_t j = 0; j < sqp->n; j++) {
        if (fabs(sqp->now.at.x[j]) > RUNAWAY * tw_gate_typical(sqp->gate, j)) {
            return true;
        }
    }
    return false;
}

/* A step may fail for the roughness of forward differences, or else for the model's. */
static bool recover(tw_sqp *sqp) {
    if (sqp->gate->hasty) {
        sqp->gate->hasty = false;
        return tw_sqp_differentiate(sqp, &sqp->now);
    }
    if (!sqp->informed || sqp->resets++ == MOST_RESETS) {
        return false;
    }
    tw_sqp_reset_model(sqp);
    return true;
}

/* Each refusal lowers the mark. */
static bool passes(tw_sqp *sqp) {
    tw_run *run = sqp->run;
    sqp->gate->hasty = false;
    sqp->mark = tw_sqp_reach(sqp) / 100;
    propose(sqp);
    return !run->judge || run->judge(run->context, run);
}

static bool advance(tw_sqp *sqp) {
    tw_sqp_update_model(sqp);
    const double now = infeasibility(sqp);
    if (now == sqp->infeasibility ? sqp->now.at.value <= sqp->run->point.value : now < sqp->infeasibility) {
        propose(sqp);
    }
    return record(sqp) && !has_run_away(sqp);
}

static tw_proposal iterate(tw_sqp *sqp) {
    const tw_run *run = sqp->run;
    const int64_t last = run->iterations + PATIENCE + PATIENCE_EACH * sqp->n;
    bool going_on = true;
    while (going_on && run->iterations < last && sqp->mark > LAST_MARK) {
        const bool aimed = tw_sqp_aim(sqp), close = aimed && tw_sqp_reach(sqp) <= sqp->mark;
        if (close && sqp->mending < 1) {
            break;
        }
        if (close && passes(sqp)) {
            return TW_PROPOSAL_CLOSE;
        }
        if (run->iterations >= run->most_iterations) {
            return TW_PROPOSAL_UNFINISHED;
        }
        going_on = aimed && tw_sqp_search(sqp) ? advance(sqp) : recover(sqp);
    }
    if (has_run_away(sqp)) {
        return TW_PROPOSAL_RUNAWAY;
    }
    return sqp->infeasibility > 0 ? TW_PROPOSAL_INFEASIBLE : TW_PROPOSAL_STUCK;
}

tw_proposal tw_sqp_run(tw_run *run) {
    tw_gate *gate = run->gate;
    const int64_t taken = gate->workspace->taken;
    tw_sqp sqp = {.run = run, .gate = gate, .n = gate->size, .m = gate->constraint_count, .mark = FIRST_MARK};
    gate->hasty = gate->differences == 2;
    const tw_proposal outcome = begin(&sqp) ? iterate(&sqp) : TW_PROPOSAL_STUCK;
    gate->hasty = false;
    gate->workspace->taken = taken;
    const bool stopped = gate->watch->stopped || gate->workspace->failed;
    return stopped && outcome != TW_PROPOSAL_CLOSE ? TW_PROPOSAL_STOPPED : outcome;
}
