/* The check behind "infeasible". The violation is minimised as a problem of its own, which always has a
 * solution, and which gets the same check as any other, so that a saddle of the violation is left too:
 *
 *     minimise |r|^2 / 2  subject to  c(x) - scale r  within the constraints' limits
 */
#include "linalg/vectors.h"
#include "minimize/solver.h"

#include <math.h>

static const double PLAIN = 3; /* times the violation that would still pass as feasible */

typedef struct elastic {
    tw_gate *gate;
    double *scales;
} elastic;

static tw_reply reply(const elastic *inner, bool defined) {
    if (inner->gate->watch->stopped) {
        return TW_STOP;
    }
    return defined ? TW_GO_ON : TW_UNDEFINED;
}

static tw_reply gradient(void *user, const double *x, double *value, double *slopes) {
    const tw_gate *gate = ((const elastic *)user)->gate;
    tw_zero(gate->size, slopes);
    tw_copy(gate->constraint_count, x + gate->size, slopes + gate->size);
    *value = tw_dot(gate->constraint_count, x + gate->size, x + gate->size) / 2;
    return TW_GO_ON;
}

static tw_reply constraints(void *user, const double *x, double *values) {
    const elastic *inner = user;
    const bool defined = tw_gate_constraints(inner->gate, x, values);
    for (int64_t i = 0; defined && i < inner->gate->constraint_count; i++) {
        values[i] -= inner->scales[i] * x[inner->gate->size + i];
    }
    return reply(inner, defined);
}

static tw_reply jacobian(void *user, const double *x, double *entries) {
    const elastic *inner = user;
    for (int64_t i = 0; i < inner->gate->constraint_count; i++) {
        entries[inner->gate->jacobian.count + i] = -inner->scales[i];
    }
    return reply(inner, tw_gate_jacobian(inner->gate, x, entries));
}

static tw_reply hessian(void *user, const double *x, double weight, const double *multipliers,
                        double *entries) {
    const elastic *inner = user;
    for (int64_t i = 0; i < inner->gate->constraint_count; i++) {
        entries[inner->gate->hessian.count + i] = weight;
    }
    return reply(inner, tw_gate_hessian(inner->gate, (tw_lagrangian){x, 0, multipliers}, entries));
}

/* The pattern, and then entry (first_row + i, size + i) for each constraint i. */
static tw_pattern extend(tw_gate *gate, tw_pattern pattern, int64_t first_row) {
    const int64_t count = pattern.count + gate->constraint_count;
    int64_t *rows = tw_take_items(gate->workspace, 2 * count, sizeof *rows);
    for (int64_t k = 0; rows && k < count; k++) {
        rows[k] = k < pattern.count ? pattern.rows[k] : first_row + k - pattern.count;
        rows[count + k] = k < pattern.count ? pattern.columns[k] : gate->size + k - pattern.count;
    }
    return (tw_pattern){count, rows, rows ? rows + count : NULL};
}

/* Each r starts where its constraint is met. `arrays` holds the start and the two bounds. */
static tw_problem pose(const tw_site *site, elastic *inner, double *arrays) {
    tw_gate *gate = site->gate;
    double *start = arrays, *lower = arrays + site->order, *upper = arrays + 2 * site->order;
    for (int64_t k = 0; k < site->order; k++) {
        const int64_t i = k - gate->size;
        lower[k] = i < 0 ? gate->lower[k] : -INFINITY;
        upper[k] = i < 0 ? gate->upper[k] : INFINITY;
        start[k] = i < 0 ? site->point.x[k] : 0;
    }
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        const double value = site->values[i];
        const double excess = value - fmin(fmax(value, gate->constraint_lower[i]), gate->constraint_upper[i]);
        const double scale = site->terms[gate->size + i] + fabs(excess);
        inner->scales[i] = scale > 0 ? scale : 1;
        start[gate->size + i] = excess / inner->scales[i];
    }
    return (tw_problem){.size = site->order,
                        .start = start,
                        .lower = lower,
                        .upper = upper,
                        .user = inner,
                        .gradient = gradient,
                        .constraint_count = gate->constraint_count,
                        .constraint_lower = gate->constraint_lower,
                        .constraint_upper = gate->constraint_upper,
                        .constraints = constraints,
                        .jacobian = jacobian,
                        .jacobian_pattern = extend(gate, gate->jacobian, 0),
                        .hessian = gate->has_hessian ? hessian : NULL,
                        .hessian_pattern = extend(gate, gate->hessian, gate->size),
                        .quadratic = true,
                        .linear_constraints = gate->problem->linear_constraints};
}

/* The limits in conflict are those that bear a share of the pull. If they are all linear, no other point
 * can do better. */
static void name_conflict(tw_solver *solver, const tw_solver *nested) {
    const tw_site *site = &solver->check.site;
    const tw_answer *least = &nested->best;
    const bool *linear = solver->gate.problem->linear_constraints;
    const int64_t size = solver->gate.size;
    tw_answer *answer = &solver->answer;
    answer->conflict_is_global = true;
    for (int64_t k = 0; k < site->order; k++) {
        const int64_t own = k < size ? k : k + solver->gate.constraint_count;
        const double share = k < size ? least->multipliers[k] * site->sizes[k] : least->x[k];
        const bool bears = fabs(share) > 1e-8 * sqrt(least->value);
        answer->multipliers[k] = bears ? least->multipliers[own] : 0;
        answer->sides[k] = least->sides[own];
        answer->conflict_is_global &= k < size || !bears || (linear && linear[k - size]);
    }
    tw_copy(size, least->x, answer->x);
    answer->value = site->point.value;
    answer->ruling.status = TW_INFEASIBLE;
    answer->ruling.kind = TW_POINT_NOT_CRITICAL;
    answer->ruling.finding.kind = TW_FOUND_NOTHING;
    answer->ruling.distance = answer->gradient_norm = NAN;
}

bool tw_solver_find_conflict(tw_solver *solver) {
    tw_gate *gate = &solver->gate;
    tw_site *site = &solver->check.site;
    const int64_t mark = gate->workspace->taken;
    elastic inner = {gate, tw_take(gate->workspace, gate->constraint_count)};
    double *arrays = tw_take(gate->workspace, 3 * site->order);
    if (!inner.scales || !arrays || !isfinite(site->violation)) {
        return true;
    }
    const tw_problem problem = pose(site, &inner, arrays);
    const tw_minimize_options options = {.seed = solver->options.seed, .max_iterations = 1000};
    tw_solver nested = {.gate = {.problem = &problem,
                                 .watch = gate->watch,
                                 .workspace = gate->workspace,
                                 .threads = gate->threads,
                                 .kernels = gate->kernels},
                        .seeks_feasibility = true};
    bool ended = gate->workspace->failed || tw_solver_search(&nested, &options, NULL) != TW_OK;
    if (!ended) {
        tw_copy(gate->size, nested.best.x, site->point.x);
        tw_copy(gate->size, nested.best.x, solver->run.point.x);
        solver->run.warm = false;
        ended = tw_site_evaluate(site, false) && site->shortfall > PLAIN * site->tolerance / 100 &&
                (nested.best.ruling.status == TW_CONVERGED ||
                 nested.best.ruling.finding.kind == TW_FOUND_ASYMPTOTE);
        if (ended) {
            name_conflict(solver, &nested);
        }
    }
    tw_gate_close(&nested.gate);
    gate->workspace->taken = mark;
    return ended;
}
