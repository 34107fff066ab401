/* Curves, against the linear model and against other forms of the same curve. NIST's sets are in
 * tests/cli/test_curves.py. */
#include "curves.h"

#define DECAY_CURVE "decay ~ a*exp(-k*t) + c"

static void a_linear_curve_is_the_linear_model(void **state) {
    const tw_fit_options variants[] = {{0},
                                       {.weights = "weight"},
                                       {.inference.robust = true},
                                       {.weights = "weight", .inference.cluster = "coin"}};
    for (int k = 0; k < COUNT_OF(variants); k++) {
        tw_fit_options curve = variants[k], model = variants[k];
        curve.curve.formula = "line ~ a + b*x + c*z";
        model.target = "line";
        model.features = LIST("x", "z");
        assert_same_fit(*state, curve, model, 1e-10);
    }
}

static void missing_rows_are_dropped(void **state) {
    assert_same_fit(
        *state, (tw_fit_options){.curve = {.formula = "gappy ~ a*exp(-k*t) + c"}, .weights = "t"},
        (tw_fit_options){.curve = {.formula = "decay + 0*gappy ~ a*exp(-k*t) + c"}, .weights = "t"}, 1e-12);
    tw_fit_result result =
        fit_rows(*state, (tw_fit_options){.curve = {.formula = "gappy ~ a*exp(-k*t) + c"}});
    const rows *data = *state;
    int64_t missing = 0;
    for (int64_t i = 0; i < data->count; i++) {
        missing += data->cells[WEIGHT][i] == 0;
    }
    assert_int_equal(result.rows_dropped, missing);
    tw_fit_result_free(&result);
}

static void an_active_limit_is_a_substitution(void **state) {
    assert_same_fit(*state, (tw_fit_options){.curve = {.formula = DECAY_CURVE, .bounds = LIST("c=0.6:")}},
                    (tw_fit_options){.curve = {.formula = "decay ~ a*exp(-k*t) + 0.6"}}, 1e-9);
    assert_same_fit(*state,
                    (tw_fit_options){.curve = {.formula = DECAY_CURVE, .subject_to = LIST("a + c <= 3.3")}},
                    (tw_fit_options){.curve = {.formula = "decay ~ a*exp(-k*t) + 3.3 - a"}}, 1e-9);
    assert_same_fit(
        *state, (tw_fit_options){.curve = {.formula = "line ~ a + b*x + c*x", .subject_to = LIST("b == c")}},
        (tw_fit_options){.curve = {.formula = "line ~ a + 2*b*x"}}, 1e-9);
    tw_fit_result result =
        fit_rows(*state, (tw_fit_options){.curve = {.formula = DECAY_CURVE, .bounds = LIST("k=0:0.4")}});
    assert_true(result.terms[1].estimate == 0.4 && isnan(result.terms[1].std_error));
    tw_fit_result_free(&result);
}

static void parameters_that_trade_off_are_named(void **state) {
    tw_fit_result twin =
        fit_rows(*state, (tw_fit_options){.curve = {.formula = "decay ~ a*exp(b - k*t) + c"}});
    tw_fit_result plain = fit_rows(*state, (tw_fit_options){.curve = {.formula = DECAY_CURVE}});
    assert_int_equal(twin.status, TW_CONVERGED);
    for (int j = 0; j < 2; j++) {
        assert_true(twin.terms[j].collinear && isnan(twin.terms[j].std_error));
        assert_relative(twin.terms[2 + j].std_error, plain.terms[1 + j].std_error, 1e-7);
    }
    assert_non_null(strstr(twin.reason, "do not determine a, b"));
    assert_int_equal(twin.residual_df, plain.residual_df);
    tw_fit_result_free(&twin);
    tw_fit_result_free(&plain);
}

static void the_search_finds_exact_curves(void **state) {
    const struct {
        const char *formula;
        double last; /* parameter */
    } cases[] = {{"2*sin(23*t) + 1 ~ c + a*sin(w*t)", 23},
                 {"1 + 2*max(0, t - 4) ~ a + b*max(0, t - c)", 4},
                 {"5*exp(-(t - 6)^2/0.08) ~ a*exp(-(t - m)^2/(2*s^2))", 0.2},
                 {"7e9*t/(t + 2) ~ v*t*1e-6/(t*1e-6 + k)", 2e-6}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_fit_result result = fit_rows(*state, (tw_fit_options){.curve = {.formula = cases[k].formula}});
        assert_int_equal(result.status, TW_CONVERGED);
        assert_relative(result.terms[result.term_count - 1].estimate, cases[k].last, 1e-7);
        tw_fit_result_free(&result);
    }
}

typedef struct path {
    int64_t seen, stop_at;
    double objective;
} path;

static tw_reply follow(void *user, const tw_iterate *iterate) {
    path *so_far = user;
    assert_int_equal(iterate->iteration, so_far->seen++);
    so_far->objective = iterate->objective;
    return so_far->seen == so_far->stop_at ? TW_STOP : TW_GO_ON;
}

static void every_method_arrives_and_is_observed(void **state) {
    tw_fit_options options = {.curve = {.formula = DECAY_CURVE, .start = LIST("a=1,k=1,c=0")}};
    tw_fit_result want = fit_rows(*state, options);
    options.stepping.observe = follow;
    for (options.method = TW_METHOD_AUTO; options.method <= TW_METHOD_INTERIOR; options.method++) {
        if (options.method == TW_METHOD_NORMAL || options.method == TW_METHOD_QR) {
            continue;
        }
        path whole = {0}, cut = {.stop_at = 2};
        options.user = &whole;
        tw_fit_result got = fit_rows(*state, options);
        assert_int_equal(got.status, TW_CONVERGED);
        assert_relative(got.terms[1].estimate, want.terms[1].estimate, 1e-5);
        assert_int_equal(whole.seen, got.iterations + 1);
        assert_relative(whole.objective, want.deviance / (double)want.rows_used, 1e-8);
        tw_fit_result_free(&got);
        options.user = &cut;
        got = fit_rows(*state, options);
        assert_int_equal(got.status, TW_INTERRUPTED);
        tw_fit_result_free(&got);
    }
    tw_fit_result_free(&want);
}

static void limits_end_a_run_without_a_claim(void **state) {
    const volatile sig_atomic_t cancel = 1;
    const tw_fit_options cases[] = {{.max_iterations = 2}, {.max_seconds = 1e-9}, {.cancel = &cancel}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_fit_options options = cases[k];
        options.curve = (tw_curve_options){.formula = DECAY_CURVE, .start = LIST("k=5")};
        tw_fit_result result = fit_rows(*state, options);
        assert_int_equal(result.status, options.cancel ? TW_INTERRUPTED : TW_LIMIT);
        assert_true(isfinite(result.objective) && !result.covariance);
        tw_fit_result_free(&result);
    }
}

static void a_large_table_takes_few_passes_and_the_same_bits(void **state) {
    (void)state;
    const rows data = make_rows(210001);
    tw_fit_options options = {.curve = {.formula = "gappy ~ a*exp(-k*t) + c"}, .threads = 1};
    tw_fit_result one = fit_rows(&data, options);
    assert_int_equal(one.status, TW_CONVERGED);
    assert_within(one.terms[1].estimate, 0.5, 4 * one.terms[1].std_error);
    assert_true(one.passes <= 6 && one.gap < 1e-10);
    options.threads = 3;
    tw_fit_result three = fit_rows(&data, options);
    assert_memory_equal(one.covariance, three.covariance, 9 * sizeof(double));
    tw_fit_result_free(&three);
    options.warm_start = (double[]){one.terms[0].estimate, one.terms[1].estimate, one.terms[2].estimate};
    tw_fit_result warm = fit_rows(&data, options);
    assert_true(warm.status == TW_CONVERGED && warm.iterations == 0);
    tw_fit_result_free(&warm);
    tw_fit_result_free(&one);

    /* A sample misses the least t, below which c must lie. */
    one = fit_rows(&data, (tw_fit_options){.curve = {.formula = "2*log(t + 0.001) ~ a*log(t - c)"}});
    assert_int_equal(one.status, TW_CONVERGED);
    assert_relative(one.terms[1].estimate, -0.001, 1e-6);
    tw_fit_result_free(&one);
    free_rows(&data);
}

static void faults_are_named(void **state) {
    const struct {
        tw_fit_options options;
        const char *cause;
    } cases[] = {
        {{.curve = {.formula = "decay ~ a*log(x - 2)"}}, "in data row 1, log(x - 2) is not a number at x = "},
        {{.curve = {.formula = "sqrt(-t) ~ a*x"}}, "in data row 1, sqrt(-t) is not a number"},
        {{.curve = {.formula = "decay ~ x*t"}}, "no parameter to fit"},
        {{.curve = {.formula = "-a^2"}}, "uses no column"},
        {{.curve = {.formula = "decay ~ rate*t", .start = LIST("rat=1")}},
         "no parameter rat; did you mean rate?"},
        {{.curve = {.formula = DECAY_CURVE, .subject_to = LIST("a <= t")}}, "no parameter t"},
        {{.curve = {.formula = DECAY_CURVE}, .weights = "x"}, "is negative"},
        {{.curve = {.formula = DECAY_CURVE}, .method = TW_METHOD_QR}, "do not take a formula"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_fit_result result;
        tw_error error;
        assert_int_equal(try_rows(*state, cases[k].options, &result, &error), TW_ERROR_INPUT);
        assert_non_null(strstr(error.message, cases[k].cause));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_linear_curve_is_the_linear_model),
        cmocka_unit_test(missing_rows_are_dropped),
        cmocka_unit_test(an_active_limit_is_a_substitution),
        cmocka_unit_test(parameters_that_trade_off_are_named),
        cmocka_unit_test(the_search_finds_exact_curves),
        cmocka_unit_test(every_method_arrives_and_is_observed),
        cmocka_unit_test(limits_end_a_run_without_a_claim),
        cmocka_unit_test(a_large_table_takes_few_passes_and_the_same_bits),
        cmocka_unit_test(faults_are_named),
    };
    return cmocka_run_group_tests(tests, open_rows, close_rows);
}
