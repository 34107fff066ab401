/* The gate's second derivatives: from a callback, or else from the nearest thing that is exact. */
#include "linalg/vectors.h"
#include "problem/differences.h"
#include "problem/reply.h"

static bool is_curved(const tw_gate *gate, const double *multipliers, int64_t i) {
    const bool *linear = gate->problem->linear_constraints;
    return multipliers && multipliers[i] != 0 && !(linear && linear[i]);
}

/* Leaves out the constraints if none of them can bend the Lagrangian. */
static tw_lagrangian curved_part(const tw_gate *gate, tw_lagrangian at) {
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        if (is_curved(gate, at.multipliers, i)) {
            return at;
        }
    }
    return (tw_lagrangian){at.x, at.weight, NULL};
}

static bool map_value(tw_gate *gate, const void *context, const double *x, double *value) {
    tw_lagrangian at = *(const tw_lagrangian *)context;
    at.x = x;
    return tw_gate_lagrangian_value(gate, at, value);
}

static bool map_gradient(tw_gate *gate, const void *context, const double *x, double *gradient) {
    tw_lagrangian at = *(const tw_lagrangian *)context;
    at.x = x;
    return tw_gate_lagrangian_gradient(gate, at, gradient);
}

tw_lagrangian tw_gate_part(const tw_gate *gate, tw_lagrangian at, bool exact) {
    return (tw_lagrangian){at.x, tw_problem_has_gradient(gate->problem) == exact ? at.weight : 0,
                           (gate->problem->jacobian != NULL) == exact ? at.multipliers : NULL};
}

static tw_mapping gradient_of(const tw_gate *gate, const tw_lagrangian *at) {
    const bool exact = tw_lagrangian_is_empty(tw_gate_part(gate, *at, false));
    return (tw_mapping){map_gradient, at, gate->size, exact ? TW_SLOPE_STEP : TW_BEND_STEP};
}

/* A corner of a second difference may be undefined where differences of gradients still find a way round. */
static bool hessian_from_differences(tw_gate *gate, tw_lagrangian at, double *entries) {
    const tw_lagrangian exact = tw_gate_part(gate, at, true), rest = tw_gate_part(gate, at, false);
    tw_zero(gate->hessian.count, entries);
    if (!tw_lagrangian_is_empty(exact) &&
        !tw_difference_matrix(gate, gradient_of(gate, &exact), at.x, gate->hessian, entries)) {
        return false;
    }
    return tw_lagrangian_is_empty(rest) ||
           tw_add_second_differences(gate, (tw_mapping){map_value, &rest, 1, TW_BEND_STEP}, at.x, entries) ||
           tw_difference_matrix(gate, gradient_of(gate, &at), at.x, gate->hessian, entries);
}

static double weight_as_written(const tw_gate *gate, tw_lagrangian at) {
    return gate->problem->maximize ? -at.weight : at.weight;
}

bool tw_gate_hessian_product(tw_gate *gate, tw_lagrangian at, const double *vector, double *product) {
    const tw_problem *problem = gate->problem;
    if (!problem->hessian_product) {
        at = curved_part(gate, at);
        return tw_difference_along(gate, gradient_of(gate, &at), at.x, vector, product);
    }
    if (!tw_may_call(gate) ||
        !tw_heed(gate, problem->hessian_product(problem->user, at.x, weight_as_written(gate, at),
                                                at.multipliers, vector, product))) {
        return false;
    }
    for (int64_t j = 0; gate->lower && j < gate->size; j++) {
        product[j] = !isfinite(product[j]) && tw_touches_bound(gate, at.x, j) ? 0 : product[j];
    }
    return tw_looks_finite(gate->size, product);
}

static bool hessian_from_products(tw_gate *gate, tw_lagrangian at, double *entries) {
    const int64_t mark = gate->workspace->taken;
    double *unit = tw_take(gate->workspace, 2 * gate->size);
    bool defined = unit != NULL;
    for (int64_t row = 0; defined && row < gate->size; row++) {
        tw_zero(gate->size, unit);
        unit[row] = 1;
        defined = tw_gate_hessian_product(gate, at, unit, unit + gate->size);
        tw_copy(row + 1, unit + gate->size, entries + row * (row + 1) / 2);
    }
    gate->workspace->taken = mark;
    return defined;
}

bool tw_gate_hessian(tw_gate *gate, tw_lagrangian at, double *entries) {
    const tw_problem *problem = gate->problem;
    const tw_pattern pattern = gate->hessian;
    if (!problem->hessian) {
        return problem->hessian_product ? hessian_from_products(gate, at, entries)
                                        : hessian_from_differences(gate, curved_part(gate, at), entries);
    }
    if (!tw_may_call(gate) ||
        !tw_heed(gate, problem->hessian(problem->user, at.x, weight_as_written(gate, at), at.multipliers,
                                        entries))) {
        return false;
    }
    if (tw_looks_finite(pattern.count, entries)) {
        return true;
    }
    for (int64_t k = 0; k < pattern.count; k++) {
        const bool on_bound =
            tw_touches_bound(gate, at.x, pattern.rows[k]) || tw_touches_bound(gate, at.x, pattern.columns[k]);
        entries[k] = !isfinite(entries[k]) && on_bound ? 0 : entries[k];
    }
    return tw_looks_finite(pattern.count, entries);
}
