/* For the tests of formulas: all their derivatives at a point, as dense arrays. */
#ifndef TW_TESTS_FORMULAS_H
#define TW_TESTS_FORMULAS_H

#include "files.h"
#include "numerics.h"

#include <math.h>
#include <thalweg/formula.h>

enum {
    MOST = 24 /* unknowns, and constraints */
};

typedef struct snapshot {
    int64_t size, constraint_count;
    double value, gradient[MOST], constraints[MOST], jacobian[MOST][MOST];
    double lagrangian_gradient[MOST], hessian[MOST][MOST];
    double products[MOST][MOST]; /* with each unit vector */
} snapshot;

static inline tw_formula *parse_with(const char *text, tw_formula_options options) {
    tw_formula *formula = NULL;
    tw_error error;
    if (tw_formula_parse(text, &options, &formula, &error) != TW_OK) {
        fail_msg("%s", error.message);
    }
    return formula;
}

static inline tw_formula *parse(const char *text) {
    return parse_with(text, (tw_formula_options){0});
}

static inline void assert_close(const char *what, double found, double expected, double tolerance) {
    if (found != expected && !(fabs(found - expected) <= tolerance && isfinite(expected))) {
        fail_msg("%s: %.17g, not %.17g", what, found, expected);
    }
}

static inline void add_entries(tw_pattern pattern, const double *entries, double dense[MOST][MOST]) {
    for (int64_t k = 0; k < pattern.count; k++) {
        dense[pattern.rows[k]][pattern.columns[k]] += entries[k];
    }
}

/* The objective has the weight 1, and constraint i the multiplier cos(i). */
static inline snapshot snapshot_at(const tw_formula *formula, const double *x) {
    const tw_problem *problem = tw_formula_problem(formula);
    snapshot at = {.size = problem->size, .constraint_count = problem->constraint_count};
    assert_true(at.size <= MOST && at.constraint_count <= MOST);
    double entries[MOST * MOST], multipliers[MOST], value = 0;
    problem->value(problem->user, x, &value);
    problem->gradient(problem->user, x, &at.value, at.gradient);
    assert_memory_equal(&value, &at.value, sizeof value);
    if (at.constraint_count > 0) {
        problem->constraints(problem->user, x, at.constraints);
        problem->jacobian(problem->user, x, entries);
        add_entries(problem->jacobian_pattern, entries, at.jacobian);
    }
    memcpy(at.lagrangian_gradient, at.gradient, sizeof at.gradient);
    for (int64_t i = 0; i < at.constraint_count; i++) {
        multipliers[i] = cos((double)i);
        for (int64_t j = 0; j < at.size; j++) {
            at.lagrangian_gradient[j] += multipliers[i] * at.jacobian[i][j];
        }
    }
    problem->hessian(problem->user, x, 1, multipliers, entries);
    add_entries(problem->hessian_pattern, entries, at.hessian);
    for (int64_t j = 0; j < at.size; j++) {
        double unit[MOST] = {0};
        unit[j] = 1;
        problem->hessian_product(problem->user, x, 1, multipliers, unit, at.products[j]);
        for (int64_t k = 0; k < j; k++) {
            assert_true(at.hessian[k][j] == 0);
            at.hessian[k][j] = at.hessian[j][k];
        }
    }
    return at;
}

static inline snapshot snapshot_of(const char *text, const double *x) {
    tw_formula *formula = parse(text);
    const snapshot at = snapshot_at(formula, x ? x : tw_formula_problem(formula)->start);
    tw_formula_free(formula);
    return at;
}

/* The names of the unknowns or the constraints, with a space after each. */
static inline void assert_names(const tw_formula *formula, tw_item item, const char *expected) {
    const tw_problem *problem = tw_formula_problem(formula);
    char all[1024] = "", name[TW_NAME_SIZE];
    for (int64_t k = 0; k < (item == TW_UNKNOWN ? problem->size : problem->constraint_count); k++) {
        problem->name(problem->user, item, k, name);
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s ", name);
    }
    assert_string_equal(all, expected);
}

/* Compares arrays, to within a share of the largest number that is expected. */
static inline void assert_alike(const char *what, const double *found, const double *expected, int64_t count,
                                double share) {
    double largest = 1;
    for (int64_t k = 0; k < count; k++) {
        largest = fmax(largest, fabs(expected[k]));
    }
    for (int64_t k = 0; k < count; k++) {
        assert_close(what, found[k], expected[k], share * largest);
    }
}

/* Two ways to the same numbers differ only by rounding. */
static inline void assert_same(const char *what, const snapshot *a, const snapshot *b) {
    const double share = 1e-11;
    assert_int_equal(a->size, b->size);
    assert_int_equal(a->constraint_count, b->constraint_count);
    assert_alike(what, &a->value, &b->value, 1, share);
    assert_alike(what, a->gradient, b->gradient, MOST, share);
    assert_alike(what, a->constraints, b->constraints, MOST, share);
    for (int i = 0; i < MOST; i++) {
        assert_alike(what, a->jacobian[i], b->jacobian[i], MOST, share);
        assert_alike(what, a->hessian[i], b->hessian[i], MOST, share);
        assert_alike(what, a->products[i], b->hessian[i], MOST, share);
    }
}

/* Central differences with this step are good to about 1e-8 on formulas of modest size. */
static inline void assert_matches_differences(const char *what, const tw_formula *formula, const double *x) {
    const double step = 2e-6, share = 2e-6;
    const snapshot at = snapshot_at(formula, x);
    for (int64_t j = 0; j < at.size; j++) {
        double moved[MOST], row[MOST] = {0};
        memcpy(moved, x, (size_t)at.size * sizeof *x);
        moved[j] = x[j] + step;
        const snapshot up = snapshot_at(formula, moved);
        moved[j] = x[j] - step;
        const snapshot down = snapshot_at(formula, moved);
        assert_alike(what, &at.gradient[j], &(double){(up.value - down.value) / (2 * step)}, 1, share);
        for (int64_t i = 0; i < at.constraint_count; i++) {
            assert_alike(what, &at.jacobian[i][j],
                         &(double){(up.constraints[i] - down.constraints[i]) / (2 * step)}, 1, share);
        }
        for (int64_t k = 0; k < at.size; k++) {
            row[k] = (up.lagrangian_gradient[k] - down.lagrangian_gradient[k]) / (2 * step);
        }
        assert_alike(what, at.hessian[j], row, at.size, share);
        assert_alike(what, at.products[j], at.hessian[j], at.size, 1e-11);
    }
}

#endif
