/* The iterates that the textbooks print, and what is said of a learning rate that fails. */
#include "runs.h"

static attempt in_bowl(tw_method method, tw_stepping stepping, int64_t iterations) {
    return make(
        (attempt){method, stepping, bowl, 2, BOWL_START, .minimum = ORIGIN, .most_iterations = iterations});
}

static void assert_at(attempt a, double x, double y, double error) {
    assert_within(a.x[0], x, error);
    assert_within(a.x[1], y, error);
    free(a.x);
}

static const tw_stepping EXACT = {.line_search = TW_LINE_SEARCH_EXACT};

static void exact_descent_zigzags_by_two_thirds(void **state) {
    (void)state;
    for (int k = 1; k <= 9; k++) {
        const attempt a = in_bowl(TW_METHOD_GD, EXACT, k);
        assert_in_range(a.evaluations, 1, 1 + 4 * k);
        assert_at(a, 5 * pow(2.0 / 3, k), pow(-2.0 / 3, k), 1e-14);
    }
}

static void exact_searches_finish_a_quadratic_in_as_many_steps_as_unknowns(void **state) {
    (void)state;
    assert_at(in_bowl(TW_METHOD_CG, EXACT, 2), 0, 0, 1e-14);
    assert_at(in_bowl(TW_METHOD_BFGS, EXACT, 2), 0, 0, 1e-14);
    assert_at(in_bowl(TW_METHOD_LBFGS, EXACT, 2), 0, 0, 1e-14);
}

static double sag(int64_t size, const double *x, double *gradient) {
    (void)size;
    gradient[0] = exp(x[0]) - 3;
    return exp(x[0]) - 3 * x[0];
}

static void an_exact_search_is_exact_to_rounding(void **state) {
    (void)state;
    for (int k = -8; k <= 8; k++) {
        const double start = 1.5 * k;
        const attempt a = make(
            (attempt){TW_METHOD_GD, EXACT, sag, 1, &start, .shift = 1e9 * (k % 2), .most_iterations = 1});
        assert_within(a.x[0], log(3), 2e-14);
        assert_in_range(a.evaluations, 2, 25);
        free(a.x);
    }
}

static void a_fixed_rate_shrinks_each_axis_by_its_own_factor(void **state) {
    (void)state;
    const attempt a = in_bowl(TW_METHOD_GD, (tw_stepping){.learning_rate = 0.1}, 10);
    assert_string_equal(a.advice, "");
    assert_at(a, 5 * pow(0.9, 10), pow(0.5, 10), 1e-14);
}

static void momentum_is_the_heavy_ball(void **state) {
    (void)state;
    double x[2] = {5, 1};
    double velocity[2] = {0};
    for (int k = 0; k < 6; k++) {
        for (int i = 0; i < 2; i++) {
            velocity[i] = 0.5 * velocity[i] - 0.1 * (i ? 5 : 1) * x[i];
            x[i] += velocity[i];
        }
    }
    assert_at(in_bowl(TW_METHOD_MOMENTUM, (tw_stepping){.learning_rate = 0.1, .momentum = 0.5}, 6), x[0],
              x[1], 1e-14);
    assert_solved(in_bowl(TW_METHOD_MOMENTUM, (tw_stepping){.learning_rate = 0.1}, 0));
    assert_solved(in_bowl(TW_METHOD_MOMENTUM, (tw_stepping){.learning_rate = 0.001, .momentum = 0.995}, 0));
}

/* At 0.9 an error would need 260 steps to fall a millionfold, however round the bowl. */
static void momentum_that_is_not_given_suits_the_bowl(void **state) {
    (void)state;
    const attempt a = in_bowl(TW_METHOD_MOMENTUM, (tw_stepping){0}, 40);
    assert_at(a, 0, 0, 1e-5);
}

/* From the identity the first step goes to (0, -4), and the update sends the second to (-20/9, 4/9). */
static void bfgs_without_a_search_starts_from_the_identity(void **state) {
    (void)state;
    assert_at(in_bowl(TW_METHOD_BFGS, (tw_stepping){.line_search = TW_LINE_SEARCH_NONE}, 2), -20.0 / 9,
              4.0 / 9, 1e-14);
}

static void backtracking_halves_the_rate_until_it_gains(void **state) {
    (void)state;
    const tw_stepping from_four = {.line_search = TW_LINE_SEARCH_BACKTRACKING, .learning_rate = 4};
    assert_at(in_bowl(TW_METHOD_GD, from_four, 1), 2.5, -1.5, 0);
}

static double quartic(int64_t size, const double *x, double *gradient) {
    (void)size;
    gradient[0] = 4 * x[0] * x[0] * x[0] + x[0];
    return x[0] * x[0] * x[0] * x[0] + x[0] * x[0] / 2;
}

static void a_bad_rate_is_named_with_one_that_works(void **state) {
    (void)state;
    const struct {
        tw_method method;
        function f;
        double rate;
        const char *says;
    } cases[] = {{TW_METHOD_GD, bowl, 0.5, "diverge"},       {TW_METHOD_GD, bowl, 0.4, "oscillate"},
                 {TW_METHOD_GD, bowl, 1e30, "overflows"},    {TW_METHOD_GD, bowl, 1e-5, "too low"},
                 {TW_METHOD_GD, bowl, 1e-30, "too low"},     {TW_METHOD_GD, bowl, 0.39999, "oscillate"},
                 {TW_METHOD_MOMENTUM, bowl, 0.8, "diverge"}, {TW_METHOD_GD, quartic, 0.1, "overflows"}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const attempt plan = {cases[k].method, {.learning_rate = cases[k].rate},
                              cases[k].f,      cases[k].f == bowl ? 2 : 1,
                              BOWL_START,      .minimum = ORIGIN};
        const attempt a = make(plan);
        assert_non_null(strstr(a.advice, cases[k].says));
        assert_true(a.value == a.least_seen);
        assert_true(a.proposal != TW_PROPOSAL_UNSTABLE || a.iterations < 200);
        attempt advised = plan;
        advised.stepping.learning_rate = strtod(strstr(a.advice, "Try ") + 4, NULL);
        assert_solved(make(advised));
        free(a.x);
    }
}

static void a_narrow_valley_is_not_blamed_on_the_rate(void **state) {
    (void)state;
    const attempt a =
        make((attempt){TW_METHOD_GD, {.learning_rate = 1e-3}, valleys, 2, VALLEY_START, .minimum = ONES});
    assert_int_equal(a.proposal, TW_PROPOSAL_UNFINISHED);
    assert_non_null(strstr(a.advice, "narrow valley"));
    free(a.x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_descent_zigzags_by_two_thirds),
        cmocka_unit_test(exact_searches_finish_a_quadratic_in_as_many_steps_as_unknowns),
        cmocka_unit_test(an_exact_search_is_exact_to_rounding),
        cmocka_unit_test(a_fixed_rate_shrinks_each_axis_by_its_own_factor),
        cmocka_unit_test(momentum_is_the_heavy_ball),
        cmocka_unit_test(momentum_that_is_not_given_suits_the_bowl),
        cmocka_unit_test(bfgs_without_a_search_starts_from_the_identity),
        cmocka_unit_test(backtracking_halves_the_rate_until_it_gains),
        cmocka_unit_test(a_bad_rate_is_named_with_one_that_works),
        cmocka_unit_test(a_narrow_valley_is_not_blamed_on_the_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
