#include "problem/gate.h"

#include "base/integers.h"
#include "linalg/sparse.h"
#include "linalg/vectors.h"
#include "problem/differences.h"
#include "problem/reply.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    BATCH_ROWS = 1024
};

static const double STEEPEST = 1e100; /* stands in for an infinite slope, and can still be squared */

/* NULL `columns` is a gradient's. */
static bool mend_slopes(const tw_gate *gate, const double *x, tw_pattern pattern, double *slopes) {
    if (tw_looks_finite(pattern.count, slopes)) {
        return true;
    }
    for (int64_t k = 0; k < pattern.count; k++) {
        const int64_t j = pattern.columns ? pattern.columns[k] : k;
        if (isfinite(slopes[k])) {
            continue;
        }
        if (!tw_touches_bound(gate, x, j) || (isnan(slopes[k]) && gate->lower[j] < gate->upper[j])) {
            return false;
        }
        slopes[k] = isnan(slopes[k]) ? 0 : copysign(STEEPEST, slopes[k]);
    }
    return true;
}

static bool settle_value(const tw_gate *gate, bool defined, double *value) {
    defined = defined && isfinite(*value);
    *value = defined ? (gate->problem->maximize ? -1 : 1) * *value : INFINITY;
    return defined;
}

static bool settle_gradient(const tw_gate *gate, const double *x, double *gradient) {
    if (gate->problem->maximize) {
        tw_scale(gate->size, -1, gradient);
    }
    return !gate->lower || mend_slopes(gate, x, (tw_pattern){.count = gate->size}, gradient);
}

/* Calls `gradient`, or `batch` on all the rows, a few at a time. */
static tw_reply call_gradient(const tw_gate *gate, const double *x, double *value, double *gradient) {
    const tw_problem *problem = gate->problem;
    if (problem->gradient) {
        return problem->gradient(problem->user, x, value, gradient);
    }
    const int64_t mark = gate->workspace->taken;
    double *part = tw_take(gate->workspace, gate->size);
    tw_reply reply = part ? TW_GO_ON : TW_UNDEFINED;
    *value = 0;
    tw_zero(gate->size, gradient);
    for (int64_t first = 0; reply == TW_GO_ON && first < problem->row_count; first += BATCH_ROWS) {
        const int64_t count = tw_min(BATCH_ROWS, problem->row_count - first);
        int64_t rows[BATCH_ROWS];
        for (int64_t i = 0; i < count; i++) {
            rows[i] = first + i;
        }
        double mean = 0;
        reply = problem->batch(problem->user, x, count, rows, &mean, part);
        *value += (double)count / (double)problem->row_count * mean;
        tw_add_multiple(gate->size, (double)count / (double)problem->row_count, part, gradient);
    }
    gate->workspace->taken = mark;
    return reply;
}

void tw_point_copy(int64_t size, const tw_point *from, tw_point *to) {
    tw_copy(size, from->x, to->x);
    tw_copy(size, from->gradient, to->gradient);
    to->value = from->value;
}

/* Hasty differences do not serve where central ones are asked for, nor those for meticulous ones. */
static int care_of(const tw_gate *gate, const tw_memo *memo) {
    const bool differenced = (memo == &gate->last_gradient && !tw_problem_has_gradient(gate->problem)) ||
                             (memo == &gate->last_jacobian && !gate->problem->jacobian);
    return differenced && !gate->hasty ? 2 + gate->meticulous : 1;
}

static bool recall(const tw_gate *gate, const tw_memo *memo, const double *x, double *values) {
    const bool known = memo->care >= care_of(gate, memo) && !gate->watch->stopped &&
                       memcmp(memo->x, x, (size_t)gate->size * sizeof *x) == 0;
    if (known) {
        tw_copy(memo->count, memo->x + gate->size, values);
    }
    return known;
}

/* Returns `defined`. */
static bool remember(const tw_gate *gate, tw_memo *memo, const double *x, const double *values,
                     bool defined) {
    if (memo->x && defined) {
        tw_copy(gate->size, x, memo->x);
        tw_copy(memo->count, values, memo->x + gate->size);
        memo->care = care_of(gate, memo);
    }
    return defined;
}

bool tw_gate_value(tw_gate *gate, const double *x, double *value) {
    const tw_problem *problem = gate->problem;
    if (recall(gate, &gate->last_value, x, value)) {
        return true;
    }
    bool defined = tw_may_call(gate);
    gate->evaluations += defined;
    if (problem->value) {
        defined = defined && tw_heed(gate, problem->value(problem->user, x, value));
    } else if (tw_problem_has_gradient(problem)) {
        const int64_t mark = gate->workspace->taken;
        double *unused = tw_take(gate->workspace, gate->size);
        defined = defined && unused && tw_heed(gate, call_gradient(gate, x, value, unused));
        gate->workspace->taken = mark;
    }
    return remember(gate, &gate->last_value, x, value, settle_value(gate, defined, value));
}

static bool map_value(tw_gate *gate, const void *context, const double *x, double *value) {
    (void)context;
    return tw_gate_value(gate, x, value);
}

static bool call_gradient_alone(tw_gate *gate, const double *x, double *gradient) {
    const tw_problem *problem = gate->problem;
    return tw_may_call(gate) && tw_heed(gate, problem->gradient_alone(problem->user, x, gradient)) &&
           settle_gradient(gate, x, gradient);
}

static bool find_gradient(tw_gate *gate, const double *x, double *value, double *gradient) {
    const tw_problem *problem = gate->problem;
    if (!tw_problem_has_gradient(problem)) {
        const tw_mapping objective = {map_value, NULL, 1, TW_SLOPE_STEP};
        return tw_gate_value(gate, x, value) &&
               tw_difference_matrix(gate, objective, x, (tw_pattern){0}, gradient);
    }
    if (problem->gradient_alone && recall(gate, &gate->last_value, x, value)) {
        return call_gradient_alone(gate, x, gradient);
    }
    if (!tw_may_call(gate)) {
        return false;
    }
    gate->evaluations++;
    return settle_value(gate, tw_heed(gate, call_gradient(gate, x, value, gradient)), value) &&
           settle_gradient(gate, x, gradient);
}

bool tw_gate_gradient(tw_gate *gate, tw_point *point) {
    if (recall(gate, &gate->last_gradient, point->x, point->gradient)) {
        point->value = gate->value_with_gradient;
        return true;
    }
    if (!find_gradient(gate, point->x, &point->value, point->gradient)) {
        point->value = INFINITY;
        return false;
    }
    gate->value_with_gradient = point->value;
    return remember(gate, &gate->last_gradient, point->x, point->gradient, true);
}

bool tw_gate_batch(tw_gate *gate, tw_row_list rows, tw_point *point) {
    const tw_problem *problem = gate->problem;
    if (gate->watch->stopped) {
        return false;
    }
    gate->evaluations++;
    const tw_reply reply =
        problem->batch(problem->user, point->x, rows.count, rows.rows, &point->value, point->gradient);
    return settle_value(gate, tw_heed(gate, reply), &point->value) &&
           settle_gradient(gate, point->x, point->gradient) && tw_looks_finite(gate->size, point->gradient);
}

bool tw_gate_constraints(tw_gate *gate, const double *x, double *values) {
    const tw_problem *problem = gate->problem;
    if (gate->constraint_count == 0 || recall(gate, &gate->last_constraints, x, values)) {
        return true;
    }
    const bool defined = tw_may_call(gate) && tw_heed(gate, problem->constraints(problem->user, x, values)) &&
                         tw_looks_finite(gate->constraint_count, values);
    return remember(gate, &gate->last_constraints, x, values, defined);
}

static bool map_constraints(tw_gate *gate, const void *context, const double *x, double *values) {
    (void)context;
    return tw_gate_constraints(gate, x, values);
}

static bool find_jacobian(tw_gate *gate, const double *x, double *entries) {
    const tw_problem *problem = gate->problem;
    if (!problem->jacobian) {
        const tw_mapping constraints = {map_constraints, NULL, gate->constraint_count, TW_SLOPE_STEP};
        return tw_difference_matrix(gate, constraints, x, gate->jacobian, entries);
    }
    return tw_may_call(gate) && tw_heed(gate, problem->jacobian(problem->user, x, entries)) &&
           mend_slopes(gate, x, gate->jacobian, entries);
}

bool tw_gate_jacobian(tw_gate *gate, const double *x, double *entries) {
    return gate->constraint_count == 0 || recall(gate, &gate->last_jacobian, x, entries) ||
           remember(gate, &gate->last_jacobian, x, entries, find_jacobian(gate, x, entries));
}

bool tw_gate_lagrangian_value(tw_gate *gate, tw_lagrangian at, double *value) {
    const int64_t mark = gate->workspace->taken;
    double *values = tw_take(gate->workspace, gate->constraint_count);
    *value = 0;
    const bool defined = values && (at.weight == 0 || tw_gate_value(gate, at.x, value)) &&
                         (!at.multipliers || tw_gate_constraints(gate, at.x, values));
    *value *= at.weight;
    *value += defined && at.multipliers ? tw_dot(gate->constraint_count, at.multipliers, values) : 0;
    gate->workspace->taken = mark;
    return defined;
}

static bool find_gradient_alone(tw_gate *gate, const double *x, double *gradient) {
    double value = 0;
    if (!gate->problem->gradient_alone) {
        return find_gradient(gate, x, &value, gradient);
    }
    gate->evaluations += tw_may_call(gate);
    return call_gradient_alone(gate, x, gradient);
}

bool tw_gate_lagrangian_gradient(tw_gate *gate, tw_lagrangian at, double *gradient) {
    const int64_t mark = gate->workspace->taken;
    double *jacobian = tw_take(gate->workspace, gate->jacobian.count);
    tw_zero(gate->size, gradient);
    const bool defined = jacobian && (at.weight == 0 || find_gradient_alone(gate, at.x, gradient)) &&
                         (!at.multipliers || tw_gate_jacobian(gate, at.x, jacobian));
    tw_scale(gate->size, at.weight, gradient);
    if (defined && at.multipliers) {
        tw_add_product(tw_transposed(gate->jacobian), jacobian, at.multipliers, gradient);
    }
    gate->workspace->taken = mark;
    return defined && tw_looks_finite(gate->size, gradient);
}

void tw_gate_project(const tw_gate *gate, double *x) {
    for (int64_t j = 0; gate->lower && j < gate->size; j++) {
        x[j] = x[j] < gate->lower[j] ? gate->lower[j] : x[j];
        x[j] = x[j] > gate->upper[j] ? gate->upper[j] : x[j];
    }
}

double tw_gate_violation(const tw_gate *gate, const double *values) {
    double worst = 0;
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        worst = fmax(worst, fabs(tw_gate_excess(gate, values, i)));
    }
    return worst;
}

double tw_gate_typical(const tw_gate *gate, int64_t unknown) {
    if (gate->typical) {
        return gate->typical[unknown];
    }
    const double start = gate->problem->start ? gate->problem->start[unknown] : 0;
    const double lower = gate->lower ? gate->lower[unknown] : -INFINITY;
    const double upper = gate->lower ? gate->upper[unknown] : INFINITY;
    const double size = fabs(fmin(fmax(start, lower), upper));
    if (size > 0) {
        return size;
    }
    return upper > lower ? fmin(upper - lower, 1) : 1;
}

void tw_gate_explain(const tw_gate *gate, const double *x, char text[TW_MESSAGE_SIZE]) {
    snprintf(text, TW_MESSAGE_SIZE, "a value or a derivative is not a finite number");
    if (gate->problem->explain) {
        gate->problem->explain(gate->problem->user, x, text);
    }
}

tw_name tw_gate_name(const tw_gate *gate, tw_item item, int64_t index) {
    tw_name name;
    if (gate->problem->name) {
        gate->problem->name(gate->problem->user, item, index, name.text);
    } else {
        snprintf(name.text, sizeof name.text, "%c[%" PRId64 "]", item == TW_UNKNOWN ? 'x' : 'c', index);
    }
    return name;
}
