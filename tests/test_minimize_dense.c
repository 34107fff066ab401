/* A long sum inside a function makes the Hessian dense. `auto` then tries L-BFGS before it factors that. */
#include "formulas.h"

#include <stdio.h>
#include <thalweg/minimize.h>

enum {
    SIZE = 720
};

static tw_reply count_iterates(void *user, const tw_iterate *iterate) {
    int64_t *count = user;
    assert_int_equal(iterate->iteration, (*count)++);
    return TW_GO_ON;
}

static double weight_of(int i, double orders) {
    return pow(10, orders * i / SIZE);
}

/* At the minimum of s^2 + sum of w (x - sin i)^2, where s is the sum of the x, each x is sin i - s / w. */
static void solve_with(double orders, tw_method expected) {
    char text[200];
    snprintf(text, sizeof text,
             "param n = %d; var x[1..n] = 1\n"
             "minimize sum(i in 1..n, x[i])^2 + sum(i in 1..n, 10^(%g*i/n)*(x[i] - sin(i))^2)",
             SIZE, orders);
    tw_formula *formula = parse(text);
    double sines = 0, yield = 1;
    for (int i = 1; i <= SIZE; i++) {
        sines += sin(i);
        yield += 1 / weight_of(i, orders);
    }
    int64_t iterates = 0;
    const tw_minimize_options watched = {.stepping.observe = count_iterates, .user = &iterates};
    tw_minimize_result result, seen;
    assert_int_equal(tw_minimize(tw_formula_problem(formula), NULL, &result, NULL), TW_OK);
    assert_int_equal(tw_minimize(tw_formula_problem(formula), &watched, &seen, NULL), TW_OK);
    assert_int_equal(result.status, TW_CONVERGED);
    assert_int_equal(result.method, expected);
    for (int i = 1; i <= SIZE; i++) {
        assert_close("x", result.x[i - 1], sin(i) - sines / yield / weight_of(i, orders), 1e-8);
    }
    assert_memory_equal(result.x, seen.x, SIZE * sizeof *result.x);
    assert_int_equal(iterates, result.iterations + 1);
    tw_minimize_result_free(&result);
    tw_minimize_result_free(&seen);
    tw_formula_free(formula);
}

static void a_round_bowl_is_not_factored(void **state) {
    (void)state;
    solve_with(1, TW_METHOD_LBFGS);
}

static void a_narrow_valley_is_left_to_newton(void **state) {
    (void)state;
    solve_with(8, TW_METHOD_NEWTON);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_bowl_is_not_factored),
        cmocka_unit_test(a_narrow_valley_is_left_to_newton),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
