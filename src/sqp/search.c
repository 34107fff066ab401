/* Backtracking on the merit function f + the sum of weights[i] * |violation of constraint i|. */
#include "linalg/vectors.h"
#include "sqp/state.h"

static const double DECREASE = 1e-4; /* Armijo's constant */
static const double ROUNDING = 1e-14;
static const double FARTHEST = 10; /* times an unknown's size */

enum {
    MOST_TRIALS = 10
};

/* Whether the gradient is a call of its own, which a point that is turned down can be spared. */
static bool comes_apart(const tw_problem *problem) {
    return !tw_problem_has_gradient(problem) || (problem->value && problem->gradient_alone);
}

static bool evaluate(tw_sqp *sqp, tw_sqp_point *point) {
    tw_gate *gate = sqp->gate;
    return (comes_apart(gate->problem) ? tw_gate_value(gate, point->at.x, &point->at.value)
                                       : tw_gate_gradient(gate, &point->at)) &&
           tw_gate_constraints(gate, point->at.x, point->values);
}

bool tw_sqp_differentiate(tw_sqp *sqp, tw_sqp_point *point) {
    return tw_gate_gradient(sqp->gate, &point->at) && isfinite(tw_sum(sqp->n, point->at.gradient)) &&
           tw_gate_jacobian(sqp->gate, point->at.x, point->jacobian);
}

static double penalty(const tw_sqp *sqp, const double *values) {
    double sum = 0;
    for (int64_t i = 0; i < sqp->m; i++) {
        sum += sqp->weights[i] * fabs(tw_gate_excess(sqp->gate, values, i));
    }
    return sum;
}

/* Powell's rule: a weight stays above its multiplier, and sinks towards it. */
static void revise_weights(tw_sqp *sqp) {
    for (int64_t i = 0; i < sqp->m; i++) {
        const double least = 1.1 * fabs(sqp->qp.multipliers[sqp->n + i]);
        sqp->weights[i] = fmax(least, (sqp->weights[i] + least) / 2);
    }
}

/* A whole step lands exactly on the bounds that hold it. */
static void place_trial(tw_sqp *sqp) {
    const tw_gate *gate = sqp->gate;
    double *x = sqp->other.at.x;
    for (int64_t j = 0; j < sqp->n; j++) {
        x[j] = sqp->now.at.x[j] + sqp->step * sqp->direction[j];
        if (sqp->step == 1 && sqp->qp.sides[j]) {
            x[j] = sqp->qp.sides[j] < 0 ? gate->lower[j] : gate->upper[j];
        }
    }
    tw_gate_project(gate, x);
}

/* How much higher the trial's merit is; infinite if it has none. */
static double find_rise(tw_sqp *sqp, double merit) {
    place_trial(sqp);
    return evaluate(sqp, &sqp->other) ? sqp->other.at.value + penalty(sqp, sqp->other.values) - merit
                                      : INFINITY;
}

bool tw_sqp_search(tw_sqp *sqp) {
    revise_weights(sqp);
    const double owed = penalty(sqp, sqp->now.values), merit = sqp->now.at.value + owed;
    const double slope = tw_dot(sqp->n, sqp->now.at.gradient, sqp->direction) - sqp->mending * owed;
    sqp->step = fmin(1, FARTHEST / tw_sqp_reach(sqp));
    for (int trial = 0; slope < 0 && trial < MOST_TRIALS; trial++) {
        const double rise = find_rise(sqp, merit);
        if (rise <= DECREASE * sqp->step * slope + ROUNDING * fabs(merit) &&
            tw_sqp_differentiate(sqp, &sqp->other)) {
            const tw_sqp_point before = sqp->now;
            sqp->now = sqp->other;
            sqp->other = before;
            return true;
        }
        const double lowest = 0.5 / (1 - rise / (sqp->step * slope)); /* of the parabola */
        sqp->step *= fmin(fmax(lowest, 0.2), 0.5);
    }
    return false;
}
