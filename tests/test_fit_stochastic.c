/* The built-in models by stochastic descent: against the same models written as formulas, whose steps share
 * no code with theirs but the rule, and against the fits that converge. */
#include "base/sort.h"
#include "sparse_samples.h"

static const char *const GROUP[] = {"g", NULL};

static double excess(const tw_fit_result *got, const tw_fit_result *best) {
    assert_status(got, TW_TRAINED);
    assert_status(best, TW_CONVERGED);
    return got->objective / best->objective - 1;
}

static void assert_same_estimates(const tw_fit_result *got, const tw_fit_result *want, double error) {
    assert_status(got, TW_TRAINED);
    assert_status(want, TW_TRAINED);
    assert_int_equal(got->term_count, want->term_count);
    for (int64_t k = 0; k < want->term_count; k++) {
        assert_close_or_absent(got->terms[k].estimate, want->terms[k].estimate, error);
    }
}

static void with_a_learning_rate_a_model_steps_as_its_formula_does(void **state) {
    (void)state;
    static const char *const formulas[] = {
        [TW_LINEAR] = "y ~ a + b*x1 + c*x2 + o",
        [TW_LOGISTIC] = "-log(1 + exp(a + b*x1 + c*x2 + o)) + y*(a + b*x1 + c*x2 + o)",
        [TW_POISSON] = "-exp(a + b*x1 + c*x2 + o) + y*(a + b*x1 + c*x2 + o) - 2"};
    dice from = {0};
    for (int trial = 0; trial < 54; trial++) {
        const tw_model model = (tw_model)(trial % 3);
        const sparse_sample data =
            draw_sparse((sparse_sample){300, 2, 4, .model = model, .seed = (uint64_t)trial});
        tw_fit_options options = {.model = model,
                                  .weights = "w",
                                  .offset = "o",
                                  .method = trial / 3 % 3 ? TW_METHOD_SGD : TW_METHOD_ADAM,
                                  .stepping = {.learning_rate = 0.002,
                                               .momentum = trial / 3 % 3 == 1 ? 0.5 : 0,
                                               .batch_size = trial / 9 % 2 ? 1 : 2 + roll_below(&from, 300),
                                               .epochs = 3,
                                               .average = trial / 18 == 1 ? TW_ON : TW_AUTO},
                                  .seed = (uint64_t)trial};
        tw_fit_result built_in = fit_table(dense_table(&data, &options), options), written;
        tw_table *table = dense_table(&data, &options);
        options.offset = NULL;
        options.model = model == TW_LINEAR ? TW_CURVE : TW_LIKELIHOOD;
        options.curve = (tw_curve_options){formulas[model], .start = (const char *[]){"a=0,b=0,c=0", NULL}};
        tw_error error;
        require_answer(tw_fit(table, &options, &written, &error), &error);
        assert_same_estimates(&built_in, &written, 1e-11);
        tw_fit_result_free(&built_in);
        tw_fit_result_free(&written);
        tw_table_free(table);
        free_sparse(&data);
    }
}

/* The batch spans several pools, and most terms are not expanded. */
static void a_batch_of_all_the_rows_is_gradient_descent(void **state) {
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        const sparse_sample data =
            draw_sparse((sparse_sample){6000, 70, 4, 80, .model = (tw_model)(trial % 4 == 3 ? 1 : trial % 4),
                                        .classes = trial % 4 == 3 ? 3 : 2});
        tw_fit_options options = {.model = data.model,
                                  .categorical = GROUP,
                                  .prior = TW_PRIOR_NORMAL,
                                  .prior_scale = 0.05,
                                  .noise_sd = data.model == TW_LINEAR,
                                  .method = trial < 4 ? TW_METHOD_GD : TW_METHOD_MOMENTUM,
                                  .stepping = {.learning_rate = 0.05, .momentum = trial < 4 ? 0 : 0.5},
                                  .max_iterations = 4};
        tw_fit_result descent = fit_table(dense_table(&data, &options), options);
        options.method = TW_METHOD_SGD;
        options.stepping.batch_size = data.rows;
        options.stepping.epochs = 4;
        tw_fit_result stochastic = fit_table(sparse_table(&data, &options, TW_INT32, TW_FLOAT32), options);
        descent.status = TW_TRAINED;
        assert_same_estimates(&stochastic, &descent, 1e-12);
        tw_fit_result_free(&descent);
        tw_fit_result_free(&stochastic);
        free_sparse(&data);
    }
}

static void every_model_nears_its_optimum_and_measures_the_gap(void **state) {
    (void)state;
    for (int trial = 0; trial < 24; trial++) {
        const int family = trial % 4, prior = trial / 4 % 3;
        const bool wide = trial >= 12;
        const sparse_sample data = draw_sparse((sparse_sample){
            wide ? 3000 : 500, wide ? 80 : 5, 4, wide ? 30 : 3, .model = (tw_model)(family == 3 ? 1 : family),
            .classes = family == 3 ? 3 : 2, .seed = (uint64_t)trial});
        tw_fit_options options = {.model = data.model,
                                  .categorical = GROUP,
                                  .weights = "w",
                                  .offset = family == 3 ? NULL : "o",
                                  .no_intercept = trial % 5 == 0,
                                  .prior = (tw_prior)prior,
                                  .prior_scale = prior ? 0.2 : 0};
        tw_fit_result best = fit_table(sparse_table(&data, &options, TW_INT64, TW_FLOAT64), options);
        options.method = (family + prior + wide) % 2 ? TW_METHOD_ADAM : TW_METHOD_SGD;
        options.stepping.epochs = wide ? 40 : 200;
        tw_fit_result trained = fit_table(sparse_table(&data, &options, TW_INT64, TW_FLOAT64), options);
        const double gap = excess(&trained, &best);
        assert_at_most(gap, wide ? 1e-2 : 2e-4);
        assert_true(trained.gap > 0.8 * gap && trained.gap < 10 * gap);
        tw_fit_result_free(&best);
        tw_fit_result_free(&trained);
        free_sparse(&data);
    }
}

/* Statistical efficiency is a gap of about terms / rows. One epoch in the table's own order is far off. */
static void one_epoch_suffices_on_a_badly_scaled_table_sorted_by_its_target(void **state) {
    (void)state;
    sample data = draw((sample){40000, 4, TW_LOGISTIC, TW_FLOAT64, .overlap = 0.5});
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 1) = data.y[i];
        *cell(&data, i, 2) = 1.7e18 + 1e9 * *cell(&data, i, 2);
        *cell(&data, i, 3) *= 1e-12;
    }
    qsort(data.x, (size_t)data.rows, 4 * sizeof(double), tw_by_value);
    for (int64_t i = 0; i < data.rows; i++) {
        data.y[i] = *cell(&data, i, 1);
        *cell(&data, i, 1) = (double)(i % 3);
    }
    tw_fit_result best = fit_sample(&data, (tw_fit_options){0});
    tw_fit_result shuffled = fit_sample(&data, (tw_fit_options){.stepping.epochs = 1});
    tw_fit_result in_order =
        fit_sample(&data, (tw_fit_options){.stepping = {.epochs = 1, .no_shuffle = true}});
    assert_at_most(excess(&shuffled, &best), 1e-3);
    assert_true(in_order.objective > 1.5 * best.objective);
    tw_fit_result_free(&best);
    tw_fit_result_free(&shuffled);
    tw_fit_result_free(&in_order);
    free_sample(&data);
}

static void threads_change_no_bit_and_storage_only_the_rounding(void **state) {
    (void)state;
    sample data = draw((sample){1000, 21, TW_LOGISTIC, TW_FLOAT64, .weighted = true});
    tw_fit_options options = {.stepping.epochs = 4};
    tw_fit_result first = fit_on_any_threads(&data, options);
    const char *const kernels[] = {"baseline", "avx2", "avx512"};
    for (int k = 0; k < 6; k++) {
        data.type = k % 2 ? TW_FLOAT32 : TW_FLOAT64;
        data.order = k < 3 ? TW_COLUMN_ORDER : TW_ROW_ORDER;
        options.kernels = kernels[k % 3];
        tw_fit_result other;
        if (try_sample(&data, options, &other, NULL) == TW_OK) {
            assert_same_estimates(&other, &first, 1e-10);
        } else {
            assert_true(k % 3 > 0); /* this processor lacks them */
        }
        tw_fit_result_free(&other);
    }
    tw_fit_result_free(&first);
    free_sample(&data);
}

/* The objective at the minimum differs from the null model's by far more than the allowance. */
static void many_columns_are_trained_without_a_matrix(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){20000, 30000, 8, 3000, .model = TW_LINEAR});
    tw_fit_options options = {
        .categorical = GROUP, .prior = TW_PRIOR_NORMAL, .prior_scale = 1, .noise_sd = 1};
    tw_fit_result best = fit_table(sparse_table(&data, &options, TW_INT32, TW_FLOAT64), options);
    options.stepping = (tw_stepping){.epochs = 30};
    tw_fit_result trained = fit_table(sparse_table(&data, &options, TW_INT32, TW_FLOAT64), options);
    assert_true(best.null_deviance / 2 > 1.5 * best.objective);
    assert_at_most(excess(&trained, &best), 0.02);
    assert_true(isnan(trained.gap) && trained.gradient_norm > 0 && trained.gradient_norm < 0.1);
    tw_fit_result_free(&best);
    tw_fit_result_free(&trained);
    free_sparse(&data);
}

/* The rate times the prior's curvature is tiny in the mean, but 5 in the one row that has a rare term. */
static void a_strong_prior_on_rare_terms_is_as_stable_as_on_dense_ones(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){2000, 3000, 4, .model = TW_LOGISTIC});
    tw_fit_options options = {.model = TW_LOGISTIC, .prior = TW_PRIOR_NORMAL, .prior_scale = 0.05};
    tw_fit_result best = fit_table(sparse_table(&data, &options, TW_INT32, TW_FLOAT64), options);
    options.stepping = (tw_stepping){.learning_rate = 0.0125, .epochs = 20};
    tw_fit_result trained = fit_table(sparse_table(&data, &options, TW_INT32, TW_FLOAT64), options);
    assert_at_most(excess(&trained, &best), 0.03);
    tw_fit_result_free(&best);
    tw_fit_result_free(&trained);
    free_sparse(&data);
}

static void a_laplace_prior_gives_the_same_exact_zeros(void **state) {
    (void)state;
    const sample data = draw((sample){400, 12, TW_LINEAR, TW_FLOAT64, .overlap = 0.3});
    tw_fit_options options = {.prior = TW_PRIOR_LAPLACE, .prior_scale = 0.02, .noise_sd = 1};
    tw_fit_result best = fit_sample(&data, options);
    for (options.method = TW_METHOD_SGD; options.method <= TW_METHOD_ADAM; options.method++) {
        options.stepping.epochs = 300;
        tw_fit_result trained = fit_sample(&data, options);
        int64_t zero_count = 0;
        for (int64_t k = 0; k < best.term_count; k++) {
            assert_int_equal(trained.terms[k].estimate == 0, best.terms[k].estimate == 0);
            zero_count += best.terms[k].estimate == 0;
        }
        assert_true(zero_count >= 3);
        tw_fit_result_free(&trained);
    }
    tw_fit_result_free(&best);
    free_sample(&data);
}

static void a_tolerance_stops_the_run_once_the_check_passes(void **state) {
    (void)state;
    const sample data = draw((sample){2000, 5, TW_LOGISTIC, .type = TW_FLOAT64});
    const tw_fit_options options = {.stepping = {.epochs = 50, .batch_size = 100}, .tolerance = 1e-3};
    tw_fit_result best = fit_sample(&data, (tw_fit_options){0}), result = fit_sample(&data, options);
    assert_status(&result, TW_CONVERGED);
    assert_true(result.iterations < 50 * data.rows / 100);
    assert_at_most(result.objective / best.objective - 1, 1e-3);
    tw_fit_result_free(&result);
    tw_fit_result_free(&best);
    free_sample(&data);
}

static void a_warm_start_is_where_the_steps_begin(void **state) {
    (void)state;
    const sample data = draw((sample){500, 3, TW_LINEAR, TW_FLOAT64, .overlap = 0.5});
    tw_fit_result best = fit_sample(&data, (tw_fit_options){0});
    double start[4];
    for (int k = 0; k < 4; k++) {
        start[k] = best.terms[k].estimate;
    }
    for (int k = 0; k < 2; k++) {
        const tw_stepping stepping = {.learning_rate = 0.1 * k, .epochs = 1, .batch_size = data.rows};
        tw_fit_result result = fit_sample(&data, (tw_fit_options){.warm_start = start, .stepping = stepping});
        assert_at_most(excess(&result, &best), 1e-13);
        tw_fit_result_free(&result);
    }
    tw_fit_result_free(&best);
    free_sample(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_a_learning_rate_a_model_steps_as_its_formula_does),
        cmocka_unit_test(a_batch_of_all_the_rows_is_gradient_descent),
        cmocka_unit_test(every_model_nears_its_optimum_and_measures_the_gap),
        cmocka_unit_test(one_epoch_suffices_on_a_badly_scaled_table_sorted_by_its_target),
        cmocka_unit_test(threads_change_no_bit_and_storage_only_the_rounding),
        cmocka_unit_test(many_columns_are_trained_without_a_matrix),
        cmocka_unit_test(a_strong_prior_on_rare_terms_is_as_stable_as_on_dense_ones),
        cmocka_unit_test(a_laplace_prior_gives_the_same_exact_zeros),
        cmocka_unit_test(a_tolerance_stops_the_run_once_the_check_passes),
        cmocka_unit_test(a_warm_start_is_where_the_steps_begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
