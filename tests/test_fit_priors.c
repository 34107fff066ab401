/* Fits under a normal prior: in the terms, in the rows (the dual form), with neither matrix, and with the
 * noise estimated. */
#include "fits.h"

static tw_fit_options normal_prior(double scale, double noise_sd) {
    return (tw_fit_options){.prior = TW_PRIOR_NORMAL, .prior_scale = scale, .noise_sd = noise_sd};
}

/* The slope is Sxy / (Sxx + (noise / scale)^2) = 7 / (5 + 9), and the line goes through the means. */
static void a_line_shrinks_about_its_means(void **state) {
    (void)state;
    tw_fit_result result = fit_text("x,y\n0,10\n1,12\n2,11\n3,15\n", normal_prior(2, 6));
    assert_estimates(&result, 1e-14, 11.25, 0.5);
    assert_relative(result.deviance, 8.25, 1e-14);
    assert_relative(result.objective, 8.25 / 72 + 0.25 / 8, 1e-14);
    assert_true(isnan(result.log_likelihood) && isnan(result.terms[1].p_value));
    assert_true(result.posterior && !result.std_errors_note);
    tw_fit_result_free(&result);
}

static void equal_columns_share_their_coefficient(void **state) {
    (void)state;
    tw_fit_result result = fit_text("a,b,y\n0,0,10\n1,1,12\n2,2,11\n3,3,15\n", normal_prior(1, 2));
    assert_estimates(&result, 1e-14, 10.5, 0.5, 0.5);
    tw_fit_result_free(&result);
}

/* The slope solves w / scale^2 = 2 / (1 + exp(w)), which is log 3 for this scale. */
static void a_prior_gives_separated_classes_a_minimum(void **state) {
    (void)state;
    tw_fit_options options = normal_prior(sqrt(2 * log(3)), 0);
    options.model = TW_LOGISTIC;
    tw_fit_result result = fit_text("x,y\n-1,0\n1,1\n", options);
    assert_estimates(&result, 1e-14, 0, log(3));
    tw_fit_result_free(&result);
}

static void every_form_reaches_the_minimum(void **state) {
    (void)state;
    static const struct {
        sample shape;
        const char *solver;
    } forms[] = {
        {{.rows = 20, .columns = 50, .weighted = true}, "QR"},
        {{.rows = 9000, .columns = 12, .overlap = 0.9}, "normal equations"},
        {{.rows = 31500, .columns = 128, .overlap = 0.9, .type = TW_FLOAT32}, "sketch"},
        {{.rows = 170, .columns = 610, .overlap = 0.9, .weighted = true}, "dual"},
        {{.rows = 93, .columns = 1103, .overlap = 0.9, .type = TW_FLOAT32}, "dual"},
        {{.rows = 530, .columns = 613, .overlap = 0.9, .order = TW_COLUMN_ORDER}, "dual"}, /* three strips */
    };
    for (int k = 0; k < 2 * COUNT_OF(forms); k++) {
        sample shape = forms[k / 2].shape;
        shape.model = k % 2 ? TW_LOGISTIC : TW_LINEAR;
        const sample data = draw(shape);
        tw_fit_options options = normal_prior(0.3, shape.model == TW_LINEAR ? 0.7 : 0);
        options.no_intercept = k % 3 == 0;
        options.std_errors = shape.type == TW_FLOAT32 ? TW_OFF : TW_AUTO;
        tw_fit_result result = fit_on_any_threads(&data, options);
        assert_optimal(&data, options, &result, 1e-10);
        assert_says(result.solver, forms[k / 2].solver);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

/* Without an intercept, each level's estimate is its sum over its count plus (noise / scale)^2. */
static void thousands_of_levels_need_no_matrix(void **state) {
    (void)state;
    enum {
        LEVELS = 8200,
        ROWS = 20000
    };
    static char names[LEVELS][8];
    static const char *groups[ROWS];
    static double sums[LEVELS], counts[LEVELS];
    dice from = {0};
    double *y = roll_many(&from, ROWS);
    for (int i = 0; i < ROWS; i++) {
        const int level = i < LEVELS ? i : (int)roll_below(&from, LEVELS);
        snprintf(names[level], sizeof names[level], "g%04hu", (unsigned short)level);
        groups[i] = names[level];
        sums[level] += y[i];
        counts[level]++;
    }
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(ROWS, &table, NULL), TW_OK);
    assert_int_equal(tw_table_add_text(table, "g", groups, NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(table, "y", y, NULL), TW_OK);
    tw_fit_options options = normal_prior(1, 2);
    options.no_intercept = true;
    tw_fit_result result = fit_table(table, options);
    assert_status(&result, TW_CONVERGED);
    assert_says(result.solver, "diagonal");
    double gap = 0;
    for (int level = 0; level < LEVELS; level++) {
        gap += (counts[level] + 4) / 8 *
               pow(result.terms[level].estimate - sums[level] / (counts[level] + 4), 2);
    }
    assert_at_most(gap, 1e-10 * result.objective);
    tw_fit_result_free(&result);
    free(y);
}

/* At the level that maximises the evidence, RSS / noise^2 is the rows less the effective terms. */
static void the_estimated_noise_maximises_the_evidence(void **state) {
    (void)state;
    static const sample shapes[] = {{.rows = 60, .columns = 20, .weighted = true},
                                    {.rows = 9000, .columns = 12},
                                    {.rows = 200, .columns = 610, .overlap = 0.9}};
    for (int k = 0; k < COUNT_OF(shapes); k++) {
        const sample data = draw(shapes[k]);
        const tw_fit_options options = normal_prior(k < 2 ? 0.3 : 0.02, 0);
        tw_fit_result result = fit_sample(&data, options);
        assert_optimal(&data, options, &result, 1e-10);
        const audit own = start_audit(&data, &options, &result);
        double *inverse = inverse_hessian(&own);
        double effective_terms = 1;
        for (int64_t j = 1; j <= data.columns; j++) {
            effective_terms += 1 - own.precision * inverse[j * (data.columns + 2)];
        }
        assert_relative(2 * own.loss, (double)data.rows - effective_terms, 1e-9);
        free(inverse);
        end_audit(&own);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

static void noise_that_the_terms_can_absorb_must_be_given(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 20, .columns = 200});
    tw_fit_result result;
    tw_error error;
    assert_int_equal(try_sample(&data, normal_prior(10, 0), &result, &error), TW_ERROR_INPUT);
    assert_says(error.message, "--noise-sd");
    free_sample(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_shrinks_about_its_means),
        cmocka_unit_test(equal_columns_share_their_coefficient),
        cmocka_unit_test(a_prior_gives_separated_classes_a_minimum),
        cmocka_unit_test(every_form_reaches_the_minimum),
        cmocka_unit_test(thousands_of_levels_need_no_matrix),
        cmocka_unit_test(the_estimated_noise_maximises_the_evidence),
        cmocka_unit_test(noise_that_the_terms_can_absorb_must_be_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
