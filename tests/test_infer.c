/* What only the library shows of inference: the tails, the folds, and the test between two results.
 * tests/cli/test_inference.py holds the other figures to R's. */
#include "fits.h"

#include "fit/folds.h"
#include "infer/tails.h"

/* From R 4.5.3: pf(squares / df, df, residual_df, lower.tail = FALSE). */
static void tails_keep_their_digits(void **state) {
    (void)state;
    static const struct {
        double squares;
        int64_t df;
        double residual_df, tail;
    } cases[] = {
        {3.5, 1, 7, 0.1035517102715},
        {9, 2, 1, 0.3162277660168},
        {900, 5, 30, 2.004867495794e-21},
        {1200, 1001, 1e+06, 1.36330221007e-05},
        {0.5, 40, 12, 1},
        {1000, 4, INFINITY, 3.569412779777e-215},
        {2100, 2001, INFINITY, 0.0605295312025},
        {0, 3, INFINITY, 1},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        assert_relative(tw_test_of(cases[k].squares, cases[k].df, cases[k].residual_df).p_value,
                        cases[k].tail, 1e-8); /* the logarithms of the gamma function are up to 1e7 */
    }
}

enum {
    ROWS = 203,
    FOLDS = 7
};

static tw_partition deal_folds(const double *labels, tw_fit_options options) {
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(ROWS, &table, NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(table, "label", labels, NULL), TW_OK);
    tw_partition folds;
    tw_error error;
    options.folds = FOLDS;
    require_answer(tw_folds_deal(table, &options, (tw_used_rows){ROWS, NULL}, &folds, &error), &error);
    tw_table_free(table);
    return folds;
}

static void folds_share_out_each_class_evenly(void **state) {
    (void)state;
    dice from = {.seed = 1};
    double classes[ROWS];
    double counts[3][FOLDS] = {{0}}, totals[3] = {0}, sizes[FOLDS] = {0};
    for (int i = 0; i < ROWS; i++) {
        classes[i] = i < 9 ? 2 : (double)roll_below(&from, 2);
    }
    const tw_partition folds = deal_folds(classes, (tw_fit_options){.model = TW_LOGISTIC, .target = "label"});
    for (int i = 0; i < ROWS; i++) {
        counts[(int)classes[i]][folds.of_row[i]]++;
        totals[(int)classes[i]]++;
        sizes[folds.of_row[i]]++;
    }
    for (int fold = 0; fold < FOLDS; fold++) {
        assert_within(sizes[fold], (double)ROWS / FOLDS, 0);
        for (int k = 0; k < 3; k++) {
            assert_within(counts[k][fold], totals[k] / FOLDS, 0.99);
        }
    }
    free(folds.of_row);
}

/* Cluster k has the 2k + 1 rows from k^2 on, so no fold is off by more than the largest, 27. */
static void folds_keep_clusters_whole(void **state) {
    (void)state;
    double clusters[ROWS], sizes[FOLDS] = {0};
    for (int i = 0; i < ROWS; i++) {
        clusters[i] = floor(sqrt(i));
    }
    const tw_partition folds = deal_folds(clusters, (tw_fit_options){.inference.cluster = "label"});
    for (int i = 0; i < ROWS; i++) {
        assert_int_equal(folds.of_row[i], folds.of_row[(int)(clusters[i] * clusters[i])]);
        sizes[folds.of_row[i]]++;
    }
    for (int fold = 0; fold < FOLDS; fold++) {
        assert_within(sizes[fold], (double)ROWS / FOLDS, 27.0 / 2);
    }
    free(folds.of_row);
}

static tw_fit_result fit_trial(tw_model model, const char *target, const char *const *features) {
    return fit_table(read_data("inference/trial.csv"),
                     (tw_fit_options){.model = model, .target = target, .features = features});
}

/* Frees both. Returns the error's message, which is empty if there is a test. */
static tw_error compare(tw_fit_result smaller, tw_fit_result larger, tw_test *test) {
    tw_error error = {0};
    tw_fit_compare(&smaller, &larger, test, &error);
    tw_fit_result_free(&smaller);
    tw_fit_result_free(&larger);
    return error;
}

static const char *const X[] = {"x", NULL};
static const char *const X_AND_G[] = {"x", "g", NULL};

static void two_results_are_tested_as_in_r(void **state) {
    (void)state;
    tw_test test = {0};
    /* anova(lm(y ~ x, whole), lm(y ~ x + g, whole)) */
    compare(fit_trial(TW_LINEAR, "y", X), fit_trial(TW_LINEAR, "y", X_AND_G), &test);
    assert_relative(test.statistic, 1.093289751295, 1e-10);
    assert_relative(test.p_value, 0.3421571136288, 1e-10);
    /* anova(glm(claims ~ x, poisson, whole), glm(claims ~ x + g, poisson, whole), test = "LRT") */
    compare(fit_trial(TW_POISSON, "claims", X), fit_trial(TW_POISSON, "claims", X_AND_G), &test);
    assert_relative(test.statistic, 1.004752751922, 1e-8);
    assert_relative(test.p_value, 0.6050910260661, 1e-8);
}

static void fits_that_are_not_nested_on_one_sample_are_refused(void **state) {
    (void)state;
    const struct {
        tw_model model;
        const char *target;
        const char *const *features;
        const char *says;
    } larger[] = {
        {TW_LINEAR, "claims", (const char *[]){"x", "z", NULL}, "differ"}, /* z has missing cells */
        {TW_LINEAR, "hits", X_AND_G, "differ"},
        {TW_POISSON, "claims", X_AND_G, "differ"},
        {TW_LINEAR, "claims", X, "fewer parameters"},
        {TW_LINEAR, "claims", (const char *[]){"t", "w", NULL}, "no special case"},
    };
    for (int k = 0; k < COUNT_OF(larger); k++) {
        tw_test test;
        const tw_error error =
            compare(fit_trial(TW_LINEAR, "claims", X),
                    fit_trial(larger[k].model, larger[k].target, larger[k].features), &test);
        assert_non_null(strstr(error.message, larger[k].says));
    }
}

static void equal_counts_of_other_rows_are_refused(void **state) {
    (void)state;
    const char *text = "a,b,c,y\n,1,2,1\n1,,3,1\n2,5,1,4\n3,3,7,2\n4,1,1,8\n5,9,2,5\n";
    tw_test test;
    const tw_error error =
        compare(fit_text(text, (tw_fit_options){.features = (const char *[]){"a", NULL}}),
                fit_text(text, (tw_fit_options){.features = (const char *[]){"b", "c", NULL}}), &test);
    assert_non_null(strstr(error.message, "differ in their rows"));
}

static void cancel_on_profiling(void *user, const char *stage, double fraction) {
    (void)fraction;
    *(volatile sig_atomic_t *)user |= strcmp(stage, "profiling") == 0;
}

static void a_cancelled_profile_leaves_no_interval(void **state) {
    (void)state;
    sig_atomic_t cancel = 0;
    const sample data = draw((sample){.rows = 300, .columns = 3, .model = TW_LOGISTIC});
    tw_fit_result result = fit_sample(&data, (tw_fit_options){.inference.profile = true,
                                                              .cancel = &cancel,
                                                              .progress = cancel_on_profiling,
                                                              .user = &cancel});
    assert_status(&result, TW_INTERRUPTED);
    assert_true(isfinite(result.terms[1].estimate) && isnan(result.terms[1].lower));
    tw_fit_result_free(&result);
    free_sample(&data);
}

/* Wide enough for several strips of the products, and for threads. */
static void the_sandwich_has_the_same_bits_on_any_threads(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 900, .columns = 170, .weighted = true, .type = TW_FLOAT32});
    const tw_inference_options kinds[] = {{.robust = true}, {.cluster = "w"}};
    for (int k = 0; k < COUNT_OF(kinds); k++) {
        tw_fit_result one = fit_sample(&data, (tw_fit_options){.inference = kinds[k], .threads = 1});
        tw_fit_result three = fit_sample(&data, (tw_fit_options){.inference = kinds[k], .threads = 3});
        assert_memory_equal(one.covariance, three.covariance,
                            (size_t)(one.term_count * one.term_count) * sizeof(double));
        tw_fit_result_free(&one);
        tw_fit_result_free(&three);
    }
    free_sample(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tails_keep_their_digits),
        cmocka_unit_test(folds_share_out_each_class_evenly),
        cmocka_unit_test(folds_keep_clusters_whole),
        cmocka_unit_test(two_results_are_tested_as_in_r),
        cmocka_unit_test(fits_that_are_not_nested_on_one_sample_are_refused),
        cmocka_unit_test(equal_counts_of_other_rows_are_refused),
        cmocka_unit_test(a_cancelled_profile_leaves_no_interval),
        cmocka_unit_test(the_sandwich_has_the_same_bits_on_any_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
