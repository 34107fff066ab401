/* Every figure of a small fit, against closed forms and statsmodels 0.15. */
#include "fits.h"

static const tw_fit_options LINEAR = {0};

/* Sxx = 5, Sxy = 7 and Syy = 14, so RSS = 14 - 49 / 5. Two degrees of freedom give t a closed form. */
static void a_line_through_four_points(void **state) {
    (void)state;
    tw_fit_result result = fit_text("x,y\n0,10\n1,12\n2,11\nNA,0\n3,15\n", LINEAR);
    assert_estimates(&result, 1e-14, 9.9, 1.4);
    const tw_term *slope = &result.terms[1];
    const double t = 1.4 / sqrt(2.1 / 5);
    assert_relative(result.terms[0].std_error, sqrt(2.1 * (0.25 + 1.5 * 1.5 / 5)), 1e-14);
    assert_relative(slope->statistic, t, 1e-14);
    assert_relative(slope->p_value, 1 - t / sqrt(2 + t * t), 1e-13);
    assert_relative(slope->lower, 1.4 - sqrt(2.1 / 5) * 0.95 * sqrt(2 / (1 - 0.95 * 0.95)), 1e-13);
    assert_relative(result.objective, 2.1, 1e-14);
    assert_relative(result.r_squared, 0.7, 1e-14);
    assert_relative(result.adjusted_r_squared, 0.55, 1e-14);
    assert_relative(result.log_likelihood, -2 * (log(2 * M_PI * 4.2 / 4) + 1), 1e-14);
    assert_int_equal(result.rows_used, 4);
    assert_int_equal(result.rows_dropped, 1);
    tw_fit_result_free(&result);
}

static void categories_give_differences_of_means(void **state) {
    (void)state;
    const char *text = "g,y\nb,5\na,1\nc,NA\nd,-2\na,3\nb,9\nd,0\n";
    tw_fit_result result = fit_text(text, LINEAR);
    assert_estimates(&result, 1e-14, 2, 5, -3);
    assert_string_equal(result.terms[2].name, "g[d]");
    tw_fit_result_free(&result);
    result = fit_text(text, (tw_fit_options){.no_intercept = true});
    assert_estimates(&result, 1e-14, 2, 7, -1);
    assert_string_equal(result.terms[0].name, "g[a]");
    tw_fit_result_free(&result);
}

/* Woolf's formula: the variance of a log odds ratio is the sum of the inverse counts. */
static void a_two_by_two_table_gives_the_odds_ratio(void **state) {
    (void)state;
    tw_fit_result result = fit_text("x,y,n\n0,no,30\n0,yes,10\n1,no,5\n1,yes,20\n",
                                    (tw_fit_options){.model = TW_LOGISTIC, .weights = "n"});
    assert_estimates(&result, 1e-14, log(1.0 / 3), log(12));
    assert_string_equal(result.positive_class, "yes");
    assert_relative(result.terms[1].std_error, sqrt(1.0 / 30 + 0.1 + 0.2 + 0.05), 1e-13);
    assert_relative(result.log_likelihood, 30 * log(0.75) + 10 * log(0.25) + 5 * log(0.2) + 20 * log(0.8),
                    1e-14);
    assert_relative(result.null_deviance, -2 * (35 * log(35.0 / 65) + 30 * log(30.0 / 65)), 1e-14);
    tw_fit_result_free(&result);
}

static void an_exact_fit_has_no_noise(void **state) {
    (void)state;
    tw_fit_result result = fit_text("x,y\n1,5\n2,8\n4,14\n7,23\n", LINEAR);
    assert_estimates(&result, 0, 2, 3);
    assert_true(result.deviance == 0 && result.terms[1].std_error == 0 && result.r_squared == 1);
    assert_true(isnan(result.log_likelihood) && isnan(result.terms[1].p_value));
    tw_fit_result_free(&result);
}

/* In the first table y = x / 10, which binary fractions only approach. The second is symmetric. */
static void rounding_is_not_reported_as_an_estimate(void **state) {
    (void)state;
    tw_fit_result result = fit_text("x,z,y\n1,3,0.1\n2,1,0.2\n3,4,0.3\n7,1,0.7\n9,5,0.9\n11,9,1.1\n", LINEAR);
    assert_estimates(&result, 1e-16, 0, 0.1, 0);
    assert_true(result.terms[0].estimate == 0 && result.terms[2].estimate == 0);
    tw_fit_result_free(&result);
    result = fit_text("x,y\n1,0.3\n2,0.1\n3,0.7\n4,0.7\n5,0.1\n6,0.3\n", LINEAR);
    assert_within(result.terms[1].estimate, 0, 0);
    tw_fit_result_free(&result);
    result = fit_text("x,y\n-1,-1\n0,1e-12\n1,1\n", LINEAR);
    assert_relative(result.terms[0].estimate, 1e-12 / 3, 1e-3); /* small, and real */
    tw_fit_result_free(&result);
}

/* A term's params, bse, pvalues and conf_int()[1]. */
typedef struct reference {
    const char *name;
    double estimate, std_error, p_value, upper;
} reference;

/* The list ends with a NULL name. A p-value far in the tail magnifies the error of t by about t^2. */
static void assert_terms(const tw_fit_result *result, const reference *terms) {
    assert_status(result, TW_CONVERGED);
    int k = 0;
    for (; terms[k].name; k++) {
        assert_string_equal(result->terms[k].name, terms[k].name);
        assert_relative(result->terms[k].estimate, terms[k].estimate, 1e-11);
        assert_relative(result->terms[k].std_error, terms[k].std_error, 1e-11);
        assert_relative(result->terms[k].p_value, terms[k].p_value, 1e-9);
        assert_relative(result->terms[k].upper, terms[k].upper, 1e-11);
    }
    assert_int_equal(result->term_count, k);
}

/* llf, ssr or deviance, the total sum of squares or null_deviance, and rsquared_adj. */
static void assert_figures(const tw_fit_result *result, double log_likelihood, double deviance,
                           double null_deviance, double adjusted_r_squared) {
    assert_relative(result->log_likelihood, log_likelihood, 1e-12);
    assert_relative(result->deviance, deviance, 1e-12);
    assert_relative(result->null_deviance, null_deviance, 1e-12);
    if (!isnan(adjusted_r_squared)) {
        assert_relative(result->adjusted_r_squared, adjusted_r_squared, 1e-12);
    }
}

static tw_fit_result fit_flats(tw_fit_options options) {
    options.target = "price";
    return fit_table(read_data("worked/files/flats-clean.csv"), options);
}

/* ols("price ~ area + age + town", flats).fit() */
static void least_squares_matches_statsmodels(void **state) {
    (void)state;
    static const reference terms[] = {
        {"intercept", 840.480432928012, 32.1763005991852, 1.52533807257425e-24, 905.801795876184},
        {"area", 31.4307417932161, 0.177048249925404, 2.60365018723417e-53, 31.7901688490725},
        {"age", -6.89449644788536, 0.359032223926086, 3.62667755008923e-20, -6.16562228359566},
        {"town[Nice]", 17.7256523505516, 21.843866222799, 0.422579981036015, 62.0710583530957},
        {"town[Paris]", 398.412785901596, 21.2118220180256, 7.36254792634244e-20, 441.475073953025},
        {0}};
    tw_fit_result result = fit_flats(LINEAR);
    assert_terms(&result, terms);
    assert_figures(&result, -209.217881859531, 81788.8725287038, 76184734.5534975, 0.9988037475909);
    tw_fit_result_free(&result);
}

/* wls("price ~ age + town", flats, weights=flats.area).fit() */
static void weighted_least_squares_matches_statsmodels(void **state) {
    (void)state;
    static const reference terms[] = {
        {"intercept", 4978.82572963927, 692.346121091364, 1.84534865218775e-08, 6382.96874442675},
        {"age", 1.43471307912303, 10.2324476258154, 0.889273971144776, 22.187078724386},
        {"town[Nice]", -266.087491227677, 575.396245298747, 0.646547243860765, 900.870182049386},
        {"town[Paris]", -461.691437817759, 560.351076433871, 0.415403430633771, 674.753218740712},
        {0}};
    tw_fit_result result = fit_flats((tw_fit_options){.weights = "area"});
    assert_terms(&result, terms);
    assert_figures(&result, -344.876951707404, 7198436171.10737, 7351728191.22429, -0.0607445826604105);
    assert_relative(result.noise_sd, 14140.5997153069, 1e-12);
    tw_fit_result_free(&result);
}

/* ols("price ~ area + age - 1", flats).fit() */
static void no_intercept_matches_statsmodels(void **state) {
    (void)state;
    static const reference terms[] = {
        {"area", 35.8313500277157, 1.06571979880344, 7.03892353963114e-30, 37.9887869687788},
        {"age", 2.96392560228212, 2.59445547892789, 0.260431856811276, 8.21612613235317},
        {0}};
    tw_fit_result result =
        fit_flats((tw_fit_options){.exclude = (const char *[]){"town", NULL}, .no_intercept = true});
    assert_terms(&result, terms);
    assert_figures(&result, -297.964824802741, 6915277.32998091, 780679643.5833, 0.990675766488152);
    tw_fit_result_free(&result);
}

/* glm("v ~ a + b + c", unscaled, family=Binomial()).fit(method="newton", tol=1e-14) */
static void logistic_regression_matches_statsmodels(void **state) {
    (void)state;
    static const reference terms[] = {
        {"intercept", -0.176818726527954, 0.103458831343119, 0.0874373722173326, 0.0259568567871631},
        {"a", 10763.2499921296, 1215.80477864871, 8.53672373779666e-19, 13146.1835705128},
        {"b", 1.0819656240009, 0.121732821765225, 6.21988903886433e-19, 1.32055757039717},
        {"c", 1.02204288145898e-06, 1.27109738327967e-07, 8.93748483252148e-16, 1.2711733906661e-06},
        {0}};
    tw_fit_result result = fit_table(read_data("worked/files/unscaled.csv"),
                                     (tw_fit_options){.target = "v", .model = TW_LOGISTIC});
    assert_terms(&result, terms);
    assert_figures(&result, -286.373062794975, 572.746125589949, 830.649597135217, NAN);
    tw_fit_result_free(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_through_four_points),
        cmocka_unit_test(categories_give_differences_of_means),
        cmocka_unit_test(a_two_by_two_table_gives_the_odds_ratio),
        cmocka_unit_test(an_exact_fit_has_no_noise),
        cmocka_unit_test(rounding_is_not_reported_as_an_estimate),
        cmocka_unit_test(least_squares_matches_statsmodels),
        cmocka_unit_test(weighted_least_squares_matches_statsmodels),
        cmocka_unit_test(no_intercept_matches_statsmodels),
        cmocka_unit_test(logistic_regression_matches_statsmodels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
