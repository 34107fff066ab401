/* Fits under a Laplace prior of a given scale. */
#include "priors.h"

/* The columns are orthogonal, with squared lengths of 4, so each least-squares estimate (3, -1 and 0.25)
 * moves towards zero by S^2 / (4 scale), and stops there. */
static void an_orthogonal_design_is_soft_thresholded(void **state) {
    (void)state;
    const char *text = "a,b,c,y\n1,1,1,12.25\n1,-1,-1,13.75\n-1,1,-1,5.75\n-1,-1,1,8.25\n";
    tw_fit_result result = fit_text(text, laplace(2, 2));
    assert_estimates(&result, 1e-14, 10, 2.5, -0.5, 0);
    assert_true(result.terms[3].estimate == 0);
    assert_int_equal(result.residual_df, 1);
    tw_fit_result_free(&result);
    result = fit_text(text, laplace(0.25, 2));
    assert_estimates(&result, 0, 10, 0, 0, 0);
    tw_fit_result_free(&result);
}

static void each_model_agrees_with_its_peer(void **state) {
    (void)state;
    /* scikit-learn: Lasso(alpha=2**2 / t.sum() / 0.1, tol=1e-15).fit(X, y, sample_weight=t) */
    tw_fit_options options = laplace(0.1, 2);
    options.features = ABC;
    options.weights = "t";
    tw_fit_result result = fit_text(COUNTS, options);
    assert_estimates(&result, 1e-10, 1.132042449732, 0.243613166072, -0.362852394648, 0);
    tw_fit_result_free(&result);

    /* glum: GeneralizedLinearRegressor(family="poisson", alpha=1 / 16 / 0.2, l1_ratio=1, gradient_tol=1e-12)
     * .fit(X, y, offset=t) */
    options = laplace(0.2, 0);
    options.features = ABC;
    options.model = TW_POISSON;
    options.offset = "t";
    result = fit_text(COUNTS, options);
    assert_estimates(&result, 1e-9, -6.548264270376, 0.291399860425, -0.193030221869, 0);
    tw_fit_result_free(&result);

    /* The same with family="binomial", alpha=1 / t.sum() / 0.2, and .fit(X, y / t, sample_weight=t) */
    options.model = TW_LOGISTIC;
    options.offset = NULL;
    options.trials = "t";
    result = fit_text(COUNTS, options);
    assert_estimates(&result, 1e-9, -1.799354617881, 0.330438556424, -0.328421775597, 0);
    tw_fit_result_free(&result);
}

/* The shapes cover sums in twice the precision, a working set, and a Hessian from float32 products. */
static void every_shape_meets_the_conditions(void **state) {
    (void)state;
    const struct {
        sample data;
        double scale, error;
    } cases[] = {
        {{.rows = 60, .columns = 12, .overlap = 0.99}, 0.5, 1e-10},
        {{.rows = 40, .columns = 900, .overlap = 0.5, .weighted = true}, 1, 1e-10},
        {{.rows = 200, .columns = 700, .type = TW_FLOAT32, .order = TW_COLUMN_ORDER}, 0.1, 1e-10},
        {{.rows = 14000, .columns = 400, .type = TW_FLOAT32, .overlap = 0.8}, 0.01, 1e-3},
    };
    for (int k = 0; k < 2 * COUNT_OF(cases); k++) {
        sample data = cases[k / 2].data;
        data.model = k % 2 ? TW_LOGISTIC : TW_LINEAR;
        data.seed = (uint64_t)k;
        data = draw(data);
        tw_fit_options options = laplace(cases[k / 2].scale, k % 2 ? 0 : 1);
        options.no_intercept = k % 3 == 2;
        tw_fit_result result = fit_on_any_threads(&data, options);
        assert_subgradient(&data, options.no_intercept, &result, cases[k / 2].error);
        assert_in_range(count_nonzeros(&result), 1, data.columns - 1);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

enum {
    CLASSES = 4
};

/* For each class but the first, the sum over the rows of (probability - outcome) times each term. */
static double *softmax_gradient(const sample *data, const tw_fit_result *result) {
    const int64_t terms = data->columns + 1;
    double *gradient = zeros(result->term_count, sizeof *gradient);
    for (int64_t i = 0; i < data->rows; i++) {
        double logits[CLASSES - 1] = {0};
        double total = 1;
        for (int64_t k = 0; k < result->term_count; k++) {
            logits[k / terms] += result->terms[k].estimate * (k % terms ? *cell(data, i, k % terms) : 1);
        }
        for (int k = 0; k < CLASSES - 1; k++) {
            total += exp(logits[k]);
        }
        for (int64_t k = 0; k < result->term_count; k++) {
            const double residual = exp(logits[k / terms]) / total - ((int64_t)data->y[i] == k / terms + 1);
            gradient[k] += residual * (k % terms ? *cell(data, i, k % terms) : 1);
        }
    }
    return gradient;
}

static void softmax_meets_the_conditions(void **state) {
    (void)state;
    for (int64_t columns = 6; columns <= 600; columns *= 100) {
        sample data = draw((sample){.rows = 90, .columns = columns, .overlap = 0.5, .seed = 2});
        data.model = TW_LOGISTIC;
        for (int64_t i = 0; i < data.rows; i++) {
            data.y[i] = fmax(0, fmin(floor(data.y[i] + 1.5), CLASSES - 1));
        }
        tw_fit_result result = fit_on_any_threads(&data, laplace(0.25, 0));
        assert_status(&result, TW_CONVERGED);
        assert_int_equal(result.class_count, CLASSES);
        double *gradient = softmax_gradient(&data, &result);
        for (int64_t k = 0; k < result.term_count; k++) {
            const double estimate = result.terms[k].estimate;
            const double weight = k % (columns + 1) ? 4 : 0;
            assert_within(gradient[k], estimate == 0 ? 0 : -copysign(weight, estimate),
                          1e-10 + (estimate == 0 ? weight : 0));
        }
        free(gradient);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

/* Of equal columns the earlier takes it all. Of proportional ones the larger does, since it costs less. */
static void a_repeated_column_stays_at_zero(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 50, .columns = 6, .seed = 4});
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 4) = *cell(&data, i, 1);
        *cell(&data, i, 5) = 3 * *cell(&data, i, 2);
        *cell(&data, i, 6) = 7;
    }
    tw_fit_result result = fit_sample(&data, laplace(10, 1));
    assert_subgradient(&data, false, &result, 1e-10);
    for (int64_t j = 1; j <= data.columns; j++) {
        assert_int_equal(result.terms[j].estimate != 0, j % 2);
    }
    tw_fit_result_free(&result);
    free_sample(&data);
}

/* A unit so small that the prior shuts the column out, and a timestamp on which it has no hold. */
static void raw_units_decide_what_the_prior_holds(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 80, .columns = 2, .seed = 5});
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 1) *= 1e-9;
        *cell(&data, i, 2) = 1.7e18 + 0x1p50 * *cell(&data, i, 2);
    }
    tw_fit_result result = fit_sample(&data, laplace(1, 1));
    tw_fit_result plain = fit_sample(&data, (tw_fit_options){.features = (const char *[]){"x2", NULL}});
    assert_status(&result, TW_CONVERGED);
    assert_true(result.terms[1].estimate == 0);
    assert_relative(result.terms[2].estimate, plain.terms[1].estimate, 1e-12);
    tw_fit_result_free(&result);
    tw_fit_result_free(&plain);
    free_sample(&data);
}

/* The target follows the difference of two columns, which their Gram matrix resolves only in the first case.
 */
static void columns_too_close_to_tell_apart_are_no_success(void **state) {
    (void)state;
    const double gaps[] = {1e-5, 1e-8, 1e-11};
    for (int k = 0; k < COUNT_OF(gaps); k++) {
        const sample data = draw((sample){.rows = 100, .columns = 2, .seed = 9});
        for (int64_t i = 0; i < data.rows; i++) {
            *cell(&data, i, 2) = *cell(&data, i, 1) + gaps[k] * *cell(&data, i, 2);
        }
        tw_fit_result result = fit_sample(&data, laplace(1e30, 1));
        tw_fit_result plain = fit_sample(&data, (tw_fit_options){0});
        assert_status(&result, k == 0 ? TW_CONVERGED : TW_STALLED);
        assert_true(k > 0 || fabs(result.deviance / plain.deviance - 1) < 1e-14);
        tw_fit_result_free(&result);
        tw_fit_result_free(&plain);
        free_sample(&data);
    }
}

/* Without an intercept each level has its own rows, so its estimate is its mean, soft thresholded. */
static void thousands_of_levels_need_only_a_working_set(void **state) {
    (void)state;
    enum {
        LEVELS = 3000,
        ROWS = 2 * LEVELS
    };
    char(*names)[8] = zeros(LEVELS, sizeof *names);
    const char **cells = (const char **)zeros(ROWS, sizeof *cells);
    double *y = zeros(ROWS, sizeof *y);
    for (int i = 0; i < ROWS; i++) {
        const int level = i % LEVELS;
        snprintf(names[level], sizeof *names, "%04d", level);
        cells[i] = names[level];
        y[i] = (level % 20 == 7 ? 5 : 0.5) + (i < LEVELS ? 1 : -1);
    }
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(ROWS, &table, NULL), TW_OK);
    assert_int_equal(tw_table_add_text(table, "g", cells, NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(table, "y", y, NULL), TW_OK);
    tw_fit_options options = laplace(0.5, 1);
    options.no_intercept = true;
    tw_fit_result result = fit_table(table, options);
    assert_status(&result, TW_CONVERGED);
    for (int level = 0; level < LEVELS; level++) {
        assert_relative(result.terms[level].estimate, level % 20 == 7 ? 4 : 0, 1e-13);
    }
    tw_fit_result_free(&result);
    free(names);
    free((void *)cells);
    free(y);
}

/* Where a coefficient is about to leave zero, the noise may lie between its values without and with it. */
static void the_noise_follows_from_the_residuals(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        const sample data = draw((sample){.rows = 30, .columns = 15, .weighted = seed % 2, .seed = seed});
        tw_fit_result result = fit_sample(&data, laplace(0.3, 0));
        assert_subgradient(&data, false, &result, 1e-10);
        const double freedom = result.deviance / pow(result.noise_sd, 2);
        assert_within(freedom, (double)(data.rows - 1 - count_nonzeros(&result)) - 0.5, 0.5 + 1e-7);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

static void bad_requests_are_refused(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 10, .columns = 30, .seed = 6});
    const struct {
        tw_fit_options options;
        const char *part;
    } cases[] = {
        {laplace(1000, 0), "--noise-sd"},
        {laplace(0, 1), "a scale between"},
        {{.prior = TW_PRIOR_LAPLACE, .prior_scale = 1, .method = TW_METHOD_GD}, "--method"},
        {{.prior = TW_PRIOR_LAPLACE, .scale_choice = TW_SCALE_BY_EVIDENCE}, "laplace:cv"},
        {{.scale_choice = TW_SCALE_BY_EVIDENCE}, "a normal or a Laplace prior"},
    };
    tw_fit_result result;
    tw_error error;
    for (int k = 0; k < COUNT_OF(cases); k++) {
        assert_int_equal(try_sample(&data, cases[k].options, &result, &error), TW_ERROR_INPUT);
        assert_says(error.message, cases[k].part);
    }
    *cell(&data, 3, 2) = INFINITY;
    assert_int_equal(try_sample(&data, laplace(1, 1), &result, &error), TW_ERROR_INPUT);
    assert_says(error.message, "row 4");
    free_sample(&data);
}

static void limits_give_the_best_point_so_far(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 200, .columns = 8, .model = TW_LOGISTIC, .seed = 7});
    tw_fit_options options = laplace(1, 0);
    options.max_iterations = 1;
    tw_fit_result result = fit_sample(&data, options);
    assert_status(&result, TW_LIMIT);
    assert_int_equal(result.iterations, 1);
    assert_true(2 * result.objective < result.null_deviance);
    tw_fit_result_free(&result);

    const sig_atomic_t cancel = 1;
    options = laplace(1, 0);
    options.cancel = &cancel;
    result = fit_sample(&data, options);
    assert_status(&result, TW_INTERRUPTED);
    assert_int_equal(count_nonzeros(&result), 0);
    tw_fit_result_free(&result);
    free_sample(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_orthogonal_design_is_soft_thresholded),
        cmocka_unit_test(each_model_agrees_with_its_peer),
        cmocka_unit_test(every_shape_meets_the_conditions),
        cmocka_unit_test(softmax_meets_the_conditions),
        cmocka_unit_test(a_repeated_column_stays_at_zero),
        cmocka_unit_test(raw_units_decide_what_the_prior_holds),
        cmocka_unit_test(columns_too_close_to_tell_apart_are_no_success),
        cmocka_unit_test(thousands_of_levels_need_only_a_working_set),
        cmocka_unit_test(the_noise_follows_from_the_residuals),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(limits_give_the_best_point_so_far),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
