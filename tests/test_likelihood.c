/* Likelihoods and priors that are written as formulas, against closed forms and the built-in models. */
#include "base/sort.h"
#include "curves.h"

static void the_normal_distribution_has_its_closed_form(void **state) {
    const rows *data = *state;
    const double count = (double)data->count;
    double mean = 0, variance = 0;
    for (int64_t i = 0; i < data->count; i++) {
        mean += data->cells[T][i] / count;
    }
    for (int64_t i = 0; i < data->count; i++) {
        variance += pow(data->cells[T][i] - mean, 2) / count;
    }
    tw_fit_result result =
        fit_rows(data, (tw_fit_options){.curve = {.formula = "-(t - m)^2/(2*s^2) - log(s) - log(2*pi)/2"}});
    assert_int_equal(result.status, TW_CONVERGED);
    assert_relative(result.terms[0].estimate, mean, 1e-12);
    assert_relative(result.terms[1].estimate, sqrt(variance), 1e-12);
    assert_relative(result.terms[0].std_error, sqrt(variance / count), 1e-12);
    assert_relative(result.terms[1].std_error, sqrt(variance / count / 2), 1e-12);
    assert_relative(result.log_likelihood, -count * (log(2 * M_PI * variance) + 1) / 2, 1e-12);
    tw_fit_result_free(&result);
}

static void the_laplace_distribution_gives_the_median(void **state) {
    const rows *data = *state;
    double *sorted = zeros(data->count, sizeof *sorted);
    memcpy(sorted, data->cells[T], (size_t)data->count * sizeof *sorted);
    tw_sort(data->count, sorted);
    tw_fit_result result = fit_rows(data, (tw_fit_options){.curve = {.formula = "-abs(t - m)"}});
    assert_int_equal(result.status, TW_CONVERGED);
    assert_relative(result.terms[0].estimate, sorted[data->count / 2], 1e-8);
    assert_true(!result.covariance && !result.terms[0].collinear);
    tw_fit_result_free(&result);
    free(sorted);
}

static void written_models_are_the_built_in_ones(void **state) {
    const tw_fit_options variants[] = {{0}, {.weights = "t"}, {.inference.robust = true}};
    for (int k = 0; k < COUNT_OF(variants); k++) {
        tw_fit_options written = variants[k], model = variants[k];
        written.curve.formula = "coin*(a + b*x) - log(1 + exp(a + b*x))";
        model.model = TW_LOGISTIC;
        model.target = "coin";
        model.features = LIST("x");
        assert_same_fit(*state, written, model, 1e-9);
        written.curve.formula = "weight*(a + b*x) - exp(a + b*x) - lgamma(weight + 1)";
        model.model = TW_POISSON;
        model.target = "weight";
        assert_same_fit(*state, written, model, 1e-9);
    }
}

static void a_constraint_may_be_what_makes_the_maximum(void **state) {
    assert_same_fit(*state,
                    (tw_fit_options){.curve = {.formula = "coin*log(p) + (1 - coin)*log(q)",
                                               .subject_to = LIST("p + q == 1")}},
                    (tw_fit_options){.curve = {.formula = "coin*log(p) + (1 - coin)*log(1 - p)"}}, 1e-9);
}

static void a_maximum_at_infinity_is_not_claimed(void **state) {
    const char *const formulas[] = {"(x > 0)*(a + b*x) - softplus(a + b*x)", "(x > 0) ~ sigmoid(k*x)",
                                    "(x < 0)*(a + b*x + c*t) - log(1 + exp(a + b*x + c*t))", "(t - a)^2",
                                    "(x > 0)*weight*(a + b*(x > 0)) - exp(a + b*(x > 0))"};
    for (int k = 0; k < COUNT_OF(formulas); k++) {
        tw_fit_result result = fit_rows(*state, (tw_fit_options){.curve = {.formula = formulas[k]}});
        assert_int_equal(result.status, TW_NO_MINIMUM);
        assert_true(isnan(result.log_likelihood));
        tw_fit_result_free(&result);
    }
}

static void written_priors_are_the_built_in_ones(void **state) {
    const tw_fit_options models[] = {{.target = "line"},
                                     {.target = "line", .noise_sd = 2, .weights = "t", .no_intercept = true},
                                     {.target = "coin", .model = TW_LOGISTIC},
                                     {.target = "weight", .model = TW_POISSON, .offset = "t"}};
    for (int k = 0; k < 2 * COUNT_OF(models); k++) {
        tw_fit_options written = models[k / 2], model = models[k / 2];
        written.features = model.features = LIST("x", "z");
        written.prior = TW_PRIOR_FORMULA;
        written.log_prior = k % 2 ? "-(abs(x) + abs(z))/0.04" : "-(x^2 + z^2)/(2*0.04^2)";
        model.prior = k % 2 ? TW_PRIOR_LAPLACE : TW_PRIOR_NORMAL;
        model.prior_scale = 0.04;
        assert_same_fit(*state, written, model, 1e-6);
    }
}

static void a_written_prior_reaches_each_class(void **state) {
    const tw_fit_options model = {"weight", LIST("t"), .categorical = LIST("weight"), .model = TW_LOGISTIC};
    tw_fit_options written = model;
    written.prior = TW_PRIOR_FORMULA;
    written.log_prior = "-1e-12*(`1:t`^2 + `2:t`^2)";
    assert_same_fit(*state, written, model, 1e-7);
}

static void a_curve_takes_every_prior(void **state) {
    const tw_prior priors[] = {TW_PRIOR_NORMAL, TW_PRIOR_LAPLACE};
    for (int k = 0; k < COUNT_OF(priors); k++) {
        tw_fit_options curve = {.prior = priors[k], .prior_scale = 0.05}, model = curve;
        curve.curve.formula = "line ~ a*x + b*z";
        model.target = "line";
        model.features = LIST("x", "z");
        model.no_intercept = true;
        assert_same_fit(*state, curve, model, 1e-6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_normal_distribution_has_its_closed_form),
        cmocka_unit_test(the_laplace_distribution_gives_the_median),
        cmocka_unit_test(written_models_are_the_built_in_ones),
        cmocka_unit_test(a_constraint_may_be_what_makes_the_maximum),
        cmocka_unit_test(a_maximum_at_infinity_is_not_claimed),
        cmocka_unit_test(written_priors_are_the_built_in_ones),
        cmocka_unit_test(a_written_prior_reaches_each_class),
        cmocka_unit_test(a_curve_takes_every_prior),
    };
    return cmocka_run_group_tests(tests, open_rows, close_rows);
}
