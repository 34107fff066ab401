/* The quadratic model: its Hessian, and the step that it proposes. */
#include "linalg/sparse.h"
#include "linalg/vectors.h"
#include "sqp/state.h"

static const double FIRST_SHARE = 0.7;  /* of an unknown's size, that the first step moves it */
static const double DAMPING = 0.1;      /* the least share of the model's curvature that one update leaves */
static const double MOST_STRETCH = 100; /* of inverse(B), by one update */

double tw_sqp_reach(const tw_sqp *sqp) {
    double reach = 0;
    for (int64_t j = 0; j < sqp->n; j++) {
        const double size = fmax(fabs(sqp->now.at.x[j]), tw_gate_typical(sqp->gate, j) / 10);
        reach = fmax(reach, fabs(sqp->direction[j]) / size);
    }
    return reach;
}

static double *factor_row(const tw_sqp *sqp, int64_t j) {
    return sqp->qp.normals + j * sqp->n;
}

/* F' v */
static void whiten(const tw_sqp *sqp, const double *vector, double *whitened) {
    tw_zero(sqp->n, whitened);
    for (int64_t j = 0; j < sqp->n; j++) {
        tw_add_multiple(sqp->n, vector[j], factor_row(sqp, j), whitened);
    }
}

/* An unknown of a size between 0.1 and 10 keeps the unit 1 that its author chose. */
void tw_sqp_reset_model(tw_sqp *sqp) {
    const int64_t n = sqp->n;
    double steepest = 0;
    tw_zero(n * n, sqp->qp.normals);
    for (int64_t j = 0; j < n; j++) {
        const double size = fmax(fabs(sqp->now.at.x[j]), tw_gate_typical(sqp->gate, j));
        const double unit = size / fmin(fmax(size, 0.1), 10);
        factor_row(sqp, j)[j] = unit;
        steepest = fmax(steepest, fabs(sqp->now.at.gradient[j]) * unit * unit / size);
    }
    tw_scale(n * n, isnormal(steepest) ? sqrt(FIRST_SHARE / steepest) : 1, sqp->qp.normals);
    sqp->informed = false;
}

/* Returns the Lagrangian's value there too. */
static double find_residual(const tw_sqp *sqp, const tw_sqp_point *point) {
    const double *multipliers = sqp->qp.multipliers + sqp->n;
    tw_copy(sqp->n, point->at.gradient, point->residual);
    tw_add_product(tw_transposed(sqp->gate->jacobian), point->jacobian, multipliers, point->residual);
    return point->at.value + tw_dot(sqp->m, multipliers, point->values);
}

/* The change in the slope gives the mean curvature along the step. Where the step is long enough for the
 * values to tell, it is scaled to that of their cubic at the step's end (Zhang, Deng and Chen, 1999). */
static void find_secant(tw_sqp *sqp) {
    const int64_t n = sqp->n;
    const double after = find_residual(sqp, &sqp->now), before = find_residual(sqp, &sqp->other);
    const double first = tw_dot(n, sqp->direction, sqp->other.residual);
    const double last = tw_dot(n, sqp->direction, sqp->now.residual);
    tw_subtract(n, sqp->now.residual, sqp->other.residual, sqp->scratch);
    whiten(sqp, sqp->scratch, sqp->secant);
    if (last - first > 1e-6 * fabs(after) && tw_sqp_reach(sqp) > 1e-3) {
        const double gain = (6 * (before - after) + 3 * (first + last)) / (last - first);
        tw_scale(n, fmin(fmax(1 + gain, 0.5), 2), sqp->secant);
    }
}

/* Multiplies inverse(B) by a factor, and carries the step and the secant into the new coordinates. */
static void rescale(tw_sqp *sqp, double factor) {
    tw_scale(sqp->n * sqp->n, sqrt(factor), sqp->qp.normals);
    tw_scale(sqp->n, 1 / sqrt(factor), sqp->qp.u);
    tw_scale(sqp->n, sqrt(factor), sqp->secant);
}

/* Powell's damping keeps the model convex where the Lagrangian is not. */
static void damp(tw_sqp *sqp) {
    const double *u = sqp->qp.u;
    const double expected = tw_dot(sqp->n, u, u), seen = tw_dot(sqp->n, u, sqp->secant);
    if (seen < DAMPING * expected) {
        const double trust = (1 - DAMPING) * expected / (expected - seen);
        tw_scale(sqp->n, trust, sqp->secant);
        tw_add_multiple(sqp->n, 1 - trust, u, sqp->secant);
    }
}

/* BFGS is slow to mend a curvature that is too high. The symmetric update of rank one does it at once, and in
 * that case keeps the model convex: it stretches inverse(B) along u - v, for the secant v. */
static bool update_by_rank_one(tw_sqp *sqp) {
    const int64_t n = sqp->n;
    double *miss = sqp->scratch;
    tw_subtract(n, sqp->qp.u, sqp->secant, miss);
    const double squares = tw_dot(n, miss, miss), stretch = 1 + squares / tw_dot(n, miss, sqp->secant);
    if (!(stretch > 1 && stretch < MOST_STRETCH)) {
        return false;
    }
    for (int64_t j = 0; j < n; j++) {
        double *row = factor_row(sqp, j);
        tw_add_multiple(n, tw_dot(n, row, miss) / squares * (sqrt(stretch) - 1), miss, row);
    }
    return true;
}

/* F gains s (u / sqrt(u.u u.v) - v / u.v)', for the step s = F u. */
static void update_by_bfgs(tw_sqp *sqp) {
    const int64_t n = sqp->n;
    const double *u = sqp->qp.u;
    const double seen = tw_dot(n, u, sqp->secant);
    tw_scale(n, -1 / seen, sqp->secant);
    tw_add_multiple(n, 1 / tw_norm(n, u) / sqrt(seen), u, sqp->secant);
    for (int64_t j = 0; j < n; j++) {
        tw_add_multiple(n, sqp->direction[j], sqp->secant, factor_row(sqp, j));
    }
}

void tw_sqp_update_model(tw_sqp *sqp) {
    const int64_t n = sqp->n;
    double *u = sqp->qp.u;
    tw_scale(n, sqp->step, u);
    tw_scale(n, sqp->step, sqp->direction);
    find_secant(sqp);
    const double expected = tw_dot(n, u, u), seen = tw_dot(n, u, sqp->secant);
    if (!isnormal(expected) || !isfinite(tw_dot(n, sqp->secant, sqp->secant))) {
        return;
    }
    if (!sqp->informed && seen > 0) {
        rescale(sqp, fmin(expected / seen, MOST_STRETCH));
    }
    sqp->informed = true;
    damp(sqp);
    if (!update_by_rank_one(sqp)) {
        update_by_bfgs(sqp);
    }
}

/* A violated constraint need only make up a share of its violation. */
static void pose_limits(tw_sqp *sqp) {
    const tw_gate *gate = sqp->gate;
    tw_qp *qp = &sqp->qp;
    for (int64_t j = 0; j < sqp->n; j++) {
        qp->lower[j] = gate->lower ? gate->lower[j] - sqp->now.at.x[j] : -INFINITY;
        qp->upper[j] = gate->lower ? gate->upper[j] - sqp->now.at.x[j] : INFINITY;
    }
    for (int64_t i = 0; i < sqp->m; i++) {
        const double value =
            sqp->now.values[i] - (1 - sqp->mending) * tw_gate_excess(gate, sqp->now.values, i);
        qp->lower[sqp->n + i] = gate->constraint_lower[i] - value;
        qp->upper[sqp->n + i] = gate->constraint_upper[i] - value;
    }
}

bool tw_sqp_aim(tw_sqp *sqp) {
    static const double mendings[] = {1, 0.25, 0.01, 0};
    const int64_t n = sqp->n;
    const tw_pattern pattern = sqp->gate->jacobian;
    tw_qp *qp = &sqp->qp;
    whiten(sqp, sqp->now.at.gradient, qp->slope);
    tw_zero(sqp->m * n, qp->normals + n * n);
    for (int64_t k = 0; k < pattern.count; k++) {
        if (sqp->now.jacobian[k] != 0) {
            tw_add_multiple(n, sqp->now.jacobian[k], factor_row(sqp, pattern.columns[k]),
                            qp->normals + (n + pattern.rows[k]) * n);
        }
    }
    bool solved = false;
    for (size_t k = 0; !solved && k < sizeof mendings / sizeof *mendings; k++) {
        sqp->mending = mendings[k];
        pose_limits(sqp);
        solved = tw_qp_solve(qp);
    }
    for (int64_t j = 0; j < n; j++) {
        const double room = qp->sides[j] < 0 ? qp->lower[j] : qp->upper[j];
        sqp->direction[j] = qp->sides[j] ? room : tw_dot(n, factor_row(sqp, j), qp->u);
    }
    return solved && isfinite(tw_sum(n, sqp->direction) + tw_sum(qp->count, qp->multipliers));
}
