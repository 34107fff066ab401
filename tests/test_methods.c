/* Every method at its defaults: on functions of any scale, with holes, kinks and no minimum. */
#include "runs.h"

static const tw_method SLOPED[] = {TW_METHOD_GD, TW_METHOD_MOMENTUM, TW_METHOD_CG, TW_METHOD_BFGS,
                                   TW_METHOD_LBFGS};
static const tw_method ALL[] = {TW_METHOD_GD,    TW_METHOD_MOMENTUM,    TW_METHOD_CG,    TW_METHOD_BFGS,
                                TW_METHOD_LBFGS, TW_METHOD_NELDER_MEAD, TW_METHOD_RANDOM};

static attempt in_valley(tw_method method) {
    return (attempt){.method = method, .f = valleys, .size = 2, .start = VALLEY_START, .minimum = ONES};
}

static void the_scale_shift_and_units_do_not_matter(void **state) {
    (void)state;
    const double forms[][3] = {{1, 0, 1},   {1e-12, 0, 1}, {1e40, 0, 1},      {1e-100, 0, 1},
                               {1, 2e8, 1}, {1, 0, 1e9},   {1e-5, -1e3, 1e-9}};
    for (int m = 0; m < COUNT_OF(SLOPED); m++) {
        for (int k = 0; k < COUNT_OF(forms); k++) {
            attempt a = in_valley(SLOPED[m]);
            a.scale = forms[k][0];
            a.shift = forms[k][1];
            a.unit = forms[k][2];
            a = make(a);
            assert_in_range(a.judgements, 1, 6);
            assert_solved(a);
        }
    }
}

static void every_line_search_serves_every_method(void **state) {
    (void)state;
    for (int m = 0; m < COUNT_OF(SLOPED); m++) {
        for (tw_line_search kind = TW_LINE_SEARCH_EXACT; kind <= TW_LINE_SEARCH_WOLFE; kind++) {
            attempt a = in_valley(SLOPED[m]);
            a.stepping.line_search = kind;
            a.shift = 1e6;
            a.most_iterations = 50000;
            assert_solved(make(a));
        }
    }
}

/* Its value has lost its last six digits, as one does that comes from a difference. */
static double rough(int64_t size, const double *x, double *gradient) {
    uint64_t bits = 0;
    memcpy(&bits, x, sizeof bits);
    return (1e3 + valleys(size, x, gradient)) * (1 + 1e-10 * tw_random_signed(bits, 0));
}

static void slopes_decide_where_the_values_prove_noisy(void **state) {
    (void)state;
    for (int m = 0; m < COUNT_OF(SLOPED); m++) {
        attempt a = in_valley(SLOPED[m]);
        a.f = rough;
        a = make(a);
        assert_in_range(a.evaluations, 1, 10 * a.iterations);
        assert_solved(a);
    }
}

static void values_alone_find_the_minimum(void **state) {
    (void)state;
    for (int k = 0; k < 4; k++) {
        attempt a = in_valley(TW_METHOD_NELDER_MEAD);
        a.scale = pow(1e-30, k);
        assert_solved(make(a));
        assert_solved(
            make((attempt){TW_METHOD_RANDOM, .f = bowl, .size = 2, .start = BOWL_START, .minimum = ORIGIN,
                           .scale = a.scale, .seed = k, .most_iterations = 500}));
    }
}

static void a_seed_fixes_a_random_search(void **state) {
    (void)state;
    attempt runs[3];
    for (int k = 0; k < 3; k++) {
        runs[k] =
            make((attempt){TW_METHOD_RANDOM, .f = valleys, .size = 2, .seed = k / 2, .most_iterations = 50});
        free(runs[k].x);
    }
    assert_true(runs[0].value == runs[1].value && runs[0].value != runs[2].value);
}

static double graded(int64_t size, const double *x, double *gradient) {
    double sum = 0;
    for (int64_t i = 0; i < size; i++) {
        gradient[i] = (double)(i + 1) * x[i];
        sum += gradient[i] * x[i] / 2;
    }
    return sum;
}

static void the_simplex_keeps_its_shape_in_many_dimensions(void **state) {
    (void)state;
    const double minimum[24] = {0};
    double *start = roll_many(&(dice){0}, 24);
    assert_solved(
        make((attempt){TW_METHOD_NELDER_MEAD, .f = graded, .size = 24, .start = start, .minimum = minimum}));
    free(start);
}

/* It is NaN on one side and overflows on the other, and is least at (1, 1). */
static double fenced(int64_t size, const double *x, double *gradient) {
    (void)size;
    gradient[0] = 1 - 1 / x[0];
    gradient[1] = exp(x[1] - 1) - 1;
    return x[0] - log(x[0]) + exp(x[1] - 1) - x[1];
}

static void steps_back_off_from_undefined_points(void **state) {
    (void)state;
    const double starts[][2] = {{300, -400}, {1e-4, 30}, {50, 200}};
    for (int m = 0; m < COUNT_OF(ALL); m++) {
        for (int k = 0; k < COUNT_OF(starts); k++) {
            assert_solved(
                make((attempt){ALL[m], .f = fenced, .size = 2, .start = starts[k], .minimum = ONES}));
        }
    }
}

static double slide(int64_t size, const double *x, double *gradient) {
    (void)size;
    gradient[0] = -1e-3;
    return -1e-3 * x[0];
}

static double cliff(int64_t size, const double *x, double *gradient) {
    (void)size;
    return gradient[0] = -exp(x[0]);
}

static double ramp(int64_t size, const double *x, double *gradient) {
    (void)size;
    gradient[0] = -1 / x[0];
    return -log(x[0]);
}

static void an_endless_descent_is_a_runaway(void **state) {
    (void)state;
    const function endless[] = {slide, cliff, ramp};
    for (int m = 0; m < COUNT_OF(ALL); m++) {
        for (int k = 0; k < COUNT_OF(endless); k++) {
            const attempt a = make((attempt){ALL[m], .f = endless[k], .size = 1, .start = ONES});
            assert_int_equal(a.proposal, TW_PROPOSAL_RUNAWAY);
            assert_in_range(a.evaluations, 1, 2000);
            assert_in_range(a.judgements, 0, 20);
            free(a.x);
        }
    }
}

static double creased(int64_t size, const double *x, double *gradient) {
    (void)size;
    const double across = x[1] - x[0] * x[0];
    gradient[1] = copysign(8, across);
    gradient[0] = -2 * x[0] * gradient[1] - 2 * (1 - x[0]);
    return 8 * fabs(across) + (1 - x[0]) * (1 - x[0]);
}

static void bfgs_follows_a_kink_and_the_others_stop_at_it(void **state) {
    (void)state;
    for (int m = 0; m < COUNT_OF(SLOPED); m++) {
        const attempt a =
            make((attempt){SLOPED[m], .f = creased, .size = 2, .start = VALLEY_START, .minimum = ONES});
        assert_at_most(a.value, SLOPED[m] == TW_METHOD_BFGS ? 1e-7 : 4.84);
        assert_true(a.value <= a.least_seen * (1 + 1e-9));
        free(a.x);
    }
}

static void a_run_that_is_never_accepted_ends_by_itself(void **state) {
    (void)state;
    for (int m = 0; m < COUNT_OF(ALL); m++) {
        const attempt a = make((attempt){ALL[m], .f = fenced, .size = 2, .start = BOWL_START});
        assert_int_equal(a.proposal, TW_PROPOSAL_STUCK);
        assert_in_range(a.judgements, 1, 8);
        assert_within(a.value, 1, 1e-14);
        free(a.x);
    }
}

static void a_limit_or_a_stop_returns_the_best_point(void **state) {
    (void)state;
    for (int m = 0; m < COUNT_OF(ALL); m++) {
        for (int count = 2; count < 20; count++) {
            attempt a = in_valley(ALL[m]);
            *(count % 2 ? &a.stop_at : &a.most_iterations) = count;
            a = make(a);
            assert_int_equal(a.proposal, count % 2 ? TW_PROPOSAL_STOPPED : TW_PROPOSAL_UNFINISHED);
            assert_int_equal(count % 2 ? a.evaluations : a.iterations, count);
            assert_true(a.value == a.least_seen && a.value == valleys(2, a.x, (double[2]){0}));
            free(a.x);
        }
    }
}

static void settings_are_checked(void **state) {
    (void)state;
    const struct {
        tw_method method;
        tw_stepping stepping;
        const char *says;
    } cases[] = {{TW_METHOD_GD, {.learning_rate = NAN}, "learning rate"},
                 {TW_METHOD_MOMENTUM, {.momentum = 1}, "between 0 and 1"},
                 {TW_METHOD_LBFGS, {.memory = 1001}, "1000"},
                 {TW_METHOD_RANDOM, {.line_search = TW_LINE_SEARCH_EXACT}, "takes no line search"},
                 {TW_METHOD_QR, {.learning_rate = 1}, "takes no learning rate"},
                 {TW_METHOD_BFGS, {0}, "at most 10000"}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_error error;
        assert_int_equal(tw_method_check(cases[k].method, &cases[k].stepping, 20000, &error), TW_ERROR_INPUT);
        assert_non_null(strstr(error.message, cases[k].says));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scale_shift_and_units_do_not_matter),
        cmocka_unit_test(every_line_search_serves_every_method),
        cmocka_unit_test(slopes_decide_where_the_values_prove_noisy),
        cmocka_unit_test(values_alone_find_the_minimum),
        cmocka_unit_test(a_seed_fixes_a_random_search),
        cmocka_unit_test(the_simplex_keeps_its_shape_in_many_dimensions),
        cmocka_unit_test(steps_back_off_from_undefined_points),
        cmocka_unit_test(an_endless_descent_is_a_runaway),
        cmocka_unit_test(bfgs_follows_a_kink_and_the_others_stop_at_it),
        cmocka_unit_test(a_run_that_is_never_accepted_ends_by_itself),
        cmocka_unit_test(a_limit_or_a_stop_returns_the_best_point),
        cmocka_unit_test(settings_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
