/* Counts, trials, offsets and classes, against statsmodels 0.15 and against closed forms. */
#include "fits.h"

static const char *const FEATURES[] = {"x", "g", NULL};
static const double EXACT = 2e-8; /* statsmodels takes standard errors from before its last step */

typedef struct reference {
    tw_fit_options options;
    int terms;
    double estimates[8], std_errors[8];
    struct {
        double corner; /* the covariance of the first term and the last */
        double deviance, null_deviance, log_likelihood;
    } figures;
} reference;

/* With d = read_csv("counts.csv") and X = c_[ones(36), d.x, d.g == "b", d.g == "c"]; each is then
 * .fit(tol=1e-14). */
static const reference REFERENCES[] = {
    /* GLM(d["count"], X, Poisson()) */
    {{.target = "count", .model = TW_POISSON},
     4,
     {1.28905482807, 0.556833405496, -0.113785915225, 0.491917645607},
     {0.132151150275, 0.11073366775, 0.230102759086, 0.20650289639},
     {-0.0193322965757, 68.9421994655, 94.5340311361, -85.3861868718}},
    /* GLM(d["count"], X, Poisson(), offset=d.o, freq_weights=d.w) */
    {{.target = "count", .model = TW_POISSON, .offset = "o", .weights = "w"},
     4,
     {0.367378529606, 0.428898695432, -0.320815370332, -0.075998019458},
     {0.0877631610907, 0.0759615092449, 0.154354678003, 0.133606313055},
     {-0.00827502171607, 91.0742183685, 129.811112963, -153.037689101}},
    /* GLM(c_[d.hits, d.trials - d.hits], X, Binomial()) */
    {{.target = "hits", .model = TW_LOGISTIC, .trials = "trials"},
     4,
     {-0.247759575226, 0.652766258549, -0.0904404149511, -0.241438686224},
     {0.130390163076, 0.136190644763, 0.242296917431, 0.23125484811},
     {-0.0152379803156, 54.8512176697, 91.733028308, -72.7960278226}},
    /* GLM(c_[d.hits, d.trials - d.hits], X, Binomial(), offset=d.o, freq_weights=d.w) */
    {{.target = "hits", .model = TW_LOGISTIC, .trials = "trials", .offset = "o", .weights = "w"},
     4,
     {-1.14737120347, 0.501851738301, -0.0183730176943, -0.640114084054},
     {0.0940838483636, 0.103352048508, 0.182294261398, 0.170851049286},
     {-0.00825169634549, 170.869943327, 249.910045457, -176.537650937}},
    /* GLM(1.0 * (d.kind == "elm"), X, Binomial(), offset=d.o) */
    {{.target = "kind", .model = TW_LOGISTIC, .positive_class = "elm", .offset = "o"},
     4,
     {-2.90963212661, 2.01802111421, 0.124375656127, 0.637677676627},
     {0.844463395784, 0.824070067798, 1.33579407887, 1.28498789805},
     {-0.77526222496, 27.477132824, 37.2795947801, -13.738566412}},
    /* OLS(d.amount - d.o, X) */
    {{.target = "amount", .offset = "o"},
     4,
     {1.23172314748, 0.850036081906, -0.35308786754, -0.142390308862},
     {0.237634641107, 0.210917632622, 0.433905119574, 0.373106846761},
     {-0.0526916719855, 28.5744360846, 46.1890305556, -46.9236708516}},
    /* MNLogit(d.kind.factorize(sort=True)[0], X) */
    {{.target = "kind", .model = TW_LOGISTIC},
     8,
     {-1.48635510876, 1.74795651505, 0.0717163797864, 1.4300835754, -0.547089523814, -1.13016883389,
      -1.02028333752, 0.23296390701},
     {0.892883145903, 0.843051028693, 1.29464787719, 1.36274360008, 0.647829566282, 0.702436031017,
      1.28748729869, 0.92832780536},
     {-0.0888953935123, 59.9106424186, 75.6355102293, -29.9553212093}},
};

static const tw_fit_options POISSON = {.model = TW_POISSON};
static const tw_fit_options CLASSES = {.model = TW_LOGISTIC};
static const tw_fit_options BINOMIAL = {.model = TW_LOGISTIC, .trials = "n"};

static tw_fit_result fit_counts(tw_fit_options options) {
    options.features = FEATURES;
    return fit_table(read_data("counts.csv"), options);
}

static void assert_matches(const reference *want, tw_fit_options options, double error) {
    tw_fit_result result = fit_counts(options);
    check_estimates(&result, error, want->estimates, want->terms);
    for (int k = 0; k < want->terms; k++) {
        assert_relative(result.terms[k].std_error, want->std_errors[k], error);
        assert_relative(result.covariance[k * want->terms + k], pow(want->std_errors[k], 2), 2 * error);
    }
    assert_relative(result.covariance[want->terms - 1], want->figures.corner, 10 * error);
    assert_relative(result.deviance, want->figures.deviance, 1e-8);
    assert_relative(result.null_deviance, want->figures.null_deviance, 1e-8);
    assert_relative(result.log_likelihood, want->figures.log_likelihood, 1e-8);
    tw_fit_result_free(&result);
}

static void every_model_matches_statsmodels(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(REFERENCES); k++) {
        assert_matches(&REFERENCES[k], REFERENCES[k].options, EXACT);
    }
}

/* A gap of 1e-10 leaves the estimates about five digits. */
static void every_method_fits_every_model(void **state) {
    (void)state;
    static const tw_method methods[] = {
        TW_METHOD_NORMAL, TW_METHOD_QR,           TW_METHOD_GD,   TW_METHOD_MOMENTUM, TW_METHOD_CG,
        TW_METHOD_NEWTON, TW_METHOD_TRUST_REGION, TW_METHOD_BFGS, TW_METHOD_LBFGS,    TW_METHOD_NELDER_MEAD};
    for (int k = 0; k < COUNT_OF(REFERENCES); k++) {
        for (int m = 0; m < COUNT_OF(methods); m++) {
            tw_fit_options options = REFERENCES[k].options;
            options.method = methods[m];
            assert_matches(&REFERENCES[k], options, 2e-4);
        }
    }
}

static void a_warm_start_saves_steps_and_a_bad_one_does_no_harm(void **state) {
    (void)state;
    static const double wild[8] = {800, 1e300, NAN, -1e4};
    for (int k = 0; k < COUNT_OF(REFERENCES); k++) {
        tw_fit_options options = REFERENCES[k].options;
        options.warm_start = wild;
        assert_matches(&REFERENCES[k], options, EXACT);
        options.warm_start = REFERENCES[k].estimates;
        options.max_iterations = 1;
        assert_matches(&REFERENCES[k], options, EXACT);
    }
}

/* With one level each, a rate is the level's count over its exposure, and its log has variance 1 / count. */
static void huge_counts_and_offsets_keep_their_digits(void **state) {
    (void)state;
    tw_fit_options options = {.model = TW_POISSON, .offset = "o", .no_intercept = true};
    tw_fit_result result =
        fit_text("g,o,y\na,40,1000000000000\na,40,1000002000000\nb,-30,3\nb,-30,0\n", options);
    assert_estimates(&result, 1e-12, log(1000001e6) - 40, log(1.5) + 30);
    assert_relative(result.terms[1].std_error, sqrt(1.0 / 3), 1e-9);
    assert_relative(result.deviance, 2e12 / 1000001e6 + 6 * log(2), 1e-8);
    tw_fit_result_free(&result);
}

static void classes_are_named_and_numbers_sort_by_size(void **state) {
    (void)state;
    tw_fit_result result = fit_text("y\n10\n9\n9\n10\n-1\n10\n", CLASSES);
    assert_estimates(&result, 1e-14, log(2), log(3));
    assert_int_equal(result.class_count, 3);
    assert_string_equal(result.classes[0], "-1");
    assert_string_equal(result.terms[1].name, "10:intercept");
    tw_fit_result_free(&result);
    result =
        fit_text("y\n10\n9\n9\n10\n10\n", (tw_fit_options){.model = TW_LOGISTIC, .positive_class = "9.0"});
    assert_estimates(&result, 1e-14, log(2.0 / 3));
    assert_string_equal(result.positive_class, "9");
    tw_fit_result_free(&result);
}

static void a_collinear_term_has_no_covariance(void **state) {
    (void)state;
    tw_fit_result result = fit_text("a,b,y\n0,0,p\n0,0,q\n0,0,r\n1,2,p\n1,2,q\n1,2,r\n1,2,r\n", CLASSES);
    assert_estimates(&result, 1e-14, 0, 0, NAN, 0, log(2), NAN);
    for (int k = 0; k < 36; k++) {
        assert_true(!isnan(result.covariance[k]) == (k % 3 != 2 && k / 6 % 3 != 2));
    }
    assert_relative(result.covariance[3], 1, 1e-14); /* both log odds share the first class's one row */
    tw_fit_result_free(&result);
}

static void assert_no_minimum(const char *text, tw_fit_options options, const char *part) {
    tw_fit_result result = fit_text(text, options);
    assert_status(&result, TW_NO_MINIMUM);
    assert_says(result.reason, part);
    tw_fit_result_free(&result);
    options.prior = TW_PRIOR_NORMAL;
    options.prior_scale = 3;
    result = fit_text(text, options);
    assert_status(&result, TW_CONVERGED);
    tw_fit_result_free(&result);
}

static void a_likelihood_without_a_maximum_names_the_columns(void **state) {
    (void)state;
    assert_no_minimum("x,g,y\n1,a,2\n2,a,5\n4,a,3\n1,b,0\n3,b,0\n", POISSON,
                      "zero counts are singled out by 'g[b]'.");
    assert_no_minimum("g,y\na,0\na,0\nb,1\nb,3\nc,2\nc,0\n", POISSON, "combination of 'g[");
    assert_no_minimum("x,n,y\n1,5,0\n2,5,2\n3,5,5\n", BINOMIAL, "separated by 'x'.");
    assert_no_minimum("z,x,y\n3,1,a\n1,2,a\n1,3,b\n2,4,c\n3,5,b\n2,6,b\n0,4,c\n", CLASSES,
                      "separated by 'x'.");
    assert_no_minimum("g,y\nu,a\nu,b\nv,a\nv,b\nv,c\nw,a\nw,b\nw,c\n", CLASSES,
                      "rules out a class in 2 of 8 rows");
    assert_no_minimum(
        "u,v,y\n3,1,a\n1,-3,a\n-2,3,b\n2,4,b\n-4,-3,c\n-4,1,c\n3,-4,a\n-3,5,b\n-5,4,c\n1,2,a\n0,-5,c\n",
        CLASSES, "combination of");
}

static void bad_targets_are_refused(void **state) {
    (void)state;
    assert_fit_refused("x,y\n1,2\n2,-1\n", POISSON, "data row 2, column 'y': -1 is not a count");
    assert_fit_refused("x,y\n1,2.5\n2,1\n", POISSON, "2.5 is not a count");
    assert_fit_refused("x,y\n1,0\n2,0\n", POISSON, "is 0 in every row");
    assert_fit_refused("x,y\n1,a\n2,b\n", POISSON, "holds text");
    assert_fit_refused("n,y\n3,1\n0,0\n4,5\n", BINOMIAL,
                       "data row 3 has 5 successes in 'y' but only 4 trials");
    assert_fit_refused("n,y\n3,1\n0,2\n", BINOMIAL, "only 0 trials");
    assert_fit_refused("n,y\n3,0.5\n4,1\n", BINOMIAL, "not their share");
    assert_fit_refused("n,y\n3,1\n-4,1\n", BINOMIAL, "column 'n': -4 is not a count");
    assert_fit_refused("n,y\n3,3\n4,4\n", BINOMIAL, "every trial");
    assert_fit_refused("n,y\n3,1\n4,2\n", (tw_fit_options){.trials = "n"}, "--model logistic");
    assert_fit_refused("x,y\n1,0.5\n2,0.25\n3,0.5\n4,1\n", CLASSES, "look like measurements");
    assert_fit_refused("o,y\n1,a\n2,b\n3,c\n4,a\n", (tw_fit_options){.model = TW_LOGISTIC, .offset = "o"},
                       "offset has no meaning");
    assert_fit_refused("x,y\n1,a\n2,b\n", (tw_fit_options){.model = TW_LOGISTIC, .positive_class = "c"},
                       "which has 'a', 'b'");
}

static void a_filler_is_not_taken_for_collinearity(void **state) {
    (void)state;
    assert_fit_refused("a,b,y\n1,5,2\n2,3,1\n1e15,1e15,4\n4,4,3\n3,9,7\n7,1,2\n", (tw_fit_options){0},
                       "data row 3, column 'b': 1e+15");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_model_matches_statsmodels),
        cmocka_unit_test(every_method_fits_every_model),
        cmocka_unit_test(a_warm_start_saves_steps_and_a_bad_one_does_no_harm),
        cmocka_unit_test(huge_counts_and_offsets_keep_their_digits),
        cmocka_unit_test(classes_are_named_and_numbers_sort_by_size),
        cmocka_unit_test(a_collinear_term_has_no_covariance),
        cmocka_unit_test(a_likelihood_without_a_maximum_names_the_columns),
        cmocka_unit_test(bad_targets_are_refused),
        cmocka_unit_test(a_filler_is_not_taken_for_collinearity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
