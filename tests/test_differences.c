/* Derivatives that a problem leaves out, against a formula's exact ones, and what they cost. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <thalweg/thalweg.h>

#include <cmocka.h>

#include "problem/gate.h"

enum {
    SIZE = 4,
    ENTRIES = SIZE * (SIZE + 1) / 2,
};

static const char CURVED[] = "var a = 0.7 in [0.5, 2]; var b = -1.3; var c = 0.4 in [0, 1]; var d = 2\n"
                             "maximize exp(a*b) - sin(c + d)*a + d^3*b\n"
                             "subject to a*c^2 + log(d)*b <= 1; subject to a + b + c == 1";

static tw_formula *parsed(const char *text) {
    tw_formula *formula = NULL;
    assert_int_equal(tw_formula_parse(text, NULL, &formula, NULL), TW_OK);
    return formula;
}

static tw_problem with_only(const tw_formula *formula, bool gradient, bool jacobian) {
    tw_problem problem = *tw_formula_problem(formula);
    problem.gradient = gradient ? problem.gradient : NULL;
    problem.jacobian = jacobian ? problem.jacobian : NULL;
    problem.hessian = NULL;
    problem.hessian_product = NULL;
    return problem;
}

/* Returns the evaluations of the objective. */
static int64_t find_hessian(const tw_problem *problem, const double *x, double *triangle) {
    tw_watch watch = {0};
    tw_workspace workspace = {0};
    tw_gate gate = {.problem = problem, .watch = &watch, .workspace = &workspace, .threads = 1};
    double entries[4 * ENTRIES];
    assert_int_equal(tw_gate_open(&gate, NULL), TW_OK);
    assert_true(tw_gate_hessian(&gate, (tw_lagrangian){x, 0.5, (const double[]){3, -2}}, entries));
    for (int64_t k = 0; k < gate.hessian.count; k++) {
        triangle[gate.hessian.rows[k] * (gate.hessian.rows[k] + 1) / 2 + gate.hessian.columns[k]] +=
            entries[k];
    }
    tw_gate_close(&gate);
    tw_workspace_free(&workspace);
    return gate.evaluations;
}

/* The error is of the order of the step's square, or in the row of an unknown on a bound of the step. */
static void hessians_match_whichever_slopes_are_given(void **state) {
    (void)state;
    const double points[][SIZE] = {{0.7, -1.3, 0.4, 2}, {0.5, -1.3, 1, 2}};
    tw_formula *formula = parsed(CURVED);
    for (int variant = 0; variant < 8; variant++) {
        const bool has_gradient = variant & 1, has_jacobian = variant & 2, on_bounds = variant & 4;
        const tw_problem problem = with_only(formula, has_gradient, has_jacobian);
        double exact[ENTRIES] = {0}, estimated[ENTRIES] = {0};
        find_hessian(tw_formula_problem(formula), points[on_bounds], exact);
        assert_in_range(find_hessian(&problem, points[on_bounds], estimated), 1,
                        1 + (has_gradient ? 2 * SIZE : SIZE * (SIZE + 1)));
        for (int k = 0; k < ENTRIES; k++) {
            const bool free_pair = k == 2 || k == 7 || k == 9; /* of b and d */
            assert_true(fabs(estimated[k] - exact[k]) <= (on_bounds && !free_pair ? 2e-3 : 1e-5));
        }
    }
    tw_formula_free(formula);
}

static tw_minimize_result minimum_by_values(const char *text) {
    tw_formula *formula = parsed(text);
    const tw_problem problem = with_only(formula, false, false);
    tw_minimize_result result;
    assert_int_equal(tw_minimize(&problem, NULL, &result, NULL), TW_OK);
    assert_int_equal(result.status, TW_CONVERGED);
    tw_formula_free(formula);
    return result;
}

/* Forward differences miss these minima: by their bias, under an offset, or from a start of no size. */
static void haste_costs_no_accuracy(void **state) {
    (void)state;
    const char *const texts[] = {
        "var x = -1.2; var y = 1; minimize 1e3*(y - x^2)^2 + (1 - x)^2",
        "var x = 3; var y = 5; minimize 1e6 + (x - 1)^2 + (y - x)^2",
        "var x = 1e-17; var y = 5; minimize 1 + (x - 1)^2 + (y - x)^2",
        "var x = 1e-17 in [0, 9]; var y = 5 in [1, 9]; minimize (x - 1)^2 + y",
        "var x = 3; var y = 0; minimize -x - y; subject to 1e6 + x^2 + y^2 <= 1e6 + 2",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        tw_minimize_result result = minimum_by_values(texts[i]);
        assert_true(fabs(result.x[0] - 1) < 1e-6 && fabs(result.x[1] - 1) < 1e-6);
        tw_minimize_result_free(&result);
    }
}

/* Central differences alone would take more than two calls for each unknown and iteration. */
static void a_long_descent_takes_forward_differences(void **state) {
    (void)state;
    tw_minimize_result result = minimum_by_values(
        "var x[1..10] = -1; minimize sum(i in 1..9, 100*(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)");
    assert_true(result.evaluations < 2 * 10 * result.iterations);
    tw_minimize_result_free(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hessians_match_whichever_slopes_are_given),
        cmocka_unit_test(haste_costs_no_accuracy),
        cmocka_unit_test(a_long_descent_takes_forward_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
