/* Every path of a large fit, at about the least size that reaches it. Each must end within 1e-10 of the
 * least objective, with the same bits on any number of threads. */
#include "fits.h"

static const sample TALL = {.rows = 125000, .columns = 32, .overlap = 0.9};
static const sample WIDE = {.rows = 15700, .columns = 256, .overlap = 0.9, .type = TW_FLOAT32};
static const tw_fit_options QUICKLY = {.std_errors = TW_OFF};

/* A path that has lost its way can still converge, so the passes are limited too. */
static void check_path(sample shape, tw_fit_options options, const char *solver, int64_t most_passes) {
    const sample data = draw(shape);
    tw_fit_result result = fit_on_any_threads(&data, options);
    assert_optimal(&data, options, &result, 1e-10);
    assert_says(result.solver, solver);
    assert_at_most((double)result.passes, (double)most_passes);
    assert_int_equal(result.std_errors_note == NULL, options.std_errors != TW_OFF);
    tw_fit_result_free(&result);
    free_sample(&data);
}

static void middling_tables_go_to_the_last_digits(void **state) {
    (void)state;
    for (int form = 0; form < 4; form++) {
        const sample data = draw((sample){.rows = 6001,
                                          .columns = 19,
                                          .overlap = 0.9,
                                          .model = form & 1 ? TW_LOGISTIC : TW_LINEAR,
                                          .order = form & 2 ? TW_COLUMN_ORDER : TW_ROW_ORDER,
                                          .weighted = form & 2});
        tw_fit_result result = fit_on_any_threads(&data, (tw_fit_options){0});
        assert_optimal(&data, (tw_fit_options){0}, &result, 1e-24);
        assert_says(result.solver, "normal equations");
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

static void tall_linear_tables_take_the_normal_equations(void **state) {
    (void)state;
    check_path(TALL, (tw_fit_options){0}, "Cholesky of the normal equations", 3);
}

static void tall_logistic_tables_get_exact_standard_errors(void **state) {
    (void)state;
    sample shape = TALL;
    shape.model = TW_LOGISTIC;
    shape.order = TW_COLUMN_ORDER;
    shape.weighted = true;
    check_path(shape, (tw_fit_options){0}, "L-BFGS", 20);
}

static void wide_tables_take_a_sketch(void **state) {
    (void)state;
    sample shape = WIDE;
    check_path(shape, QUICKLY, "Cholesky of a sketch", 20);
    shape.model = TW_LOGISTIC;
    shape.order = TW_COLUMN_ORDER;
    check_path(shape, QUICKLY, "Cholesky of a sketch", 30);
}

static void independent_columns_need_only_the_diagonal(void **state) {
    (void)state;
    sample shape = WIDE;
    shape.overlap = 0;
    check_path(shape, QUICKLY, "diagonal", 12);
    shape.model = TW_LOGISTIC;
    check_path(shape, QUICKLY, "diagonal", 15);
}

static void tables_too_short_to_sketch_take_a_float32_gram_matrix(void **state) {
    (void)state;
    check_path((sample){.rows = 4090, .columns = 700, .overlap = 0.5, .type = TW_FLOAT32}, QUICKLY,
               "L-BFGS, preconditioned by Cholesky of the normal equations", 8);
}

/* The last column becomes the one before it plus a small multiple of itself. That keeps the span, and so the
 * least objective, and calls for a stronger summary the smaller the multiple is. */
static void check_rungs(sample shape, tw_fit_options options, const int *powers, const char *const *solvers) {
    const sample data = draw(shape);
    tw_fit_result plain = fit_sample(&data, options);
    assert_optimal(&data, options, &plain, 1e-10);
    for (int k = 0, before = 0; solvers[k]; before = powers[k++]) {
        for (int64_t i = 0; i < data.rows; i++) {
            double *last = cell(&data, i, data.columns);
            *last = last[-1] + ldexp(k == 0 ? *last : *last - last[-1], powers[k] - before);
        }
        tw_fit_result result = fit_on_any_threads(&data, options);
        assert_status(&result, TW_CONVERGED);
        assert_says(result.solver, solvers[k]);
        assert_int_equal(result.residual_df, plain.residual_df);
        assert_relative(objective_of(&data, options, &result), plain.objective, 1e-10);
        if (!result.std_errors_note) {
            assert_relative(ldexp(result.terms[data.columns].std_error, powers[k]),
                            plain.terms[data.columns].std_error, 1e-6);
        }
        tw_fit_result_free(&result);
    }
    tw_fit_result_free(&plain);
    free_sample(&data);
}

static void close_columns_climb_to_stronger_sketches(void **state) {
    (void)state;
    check_rungs((sample){.rows = 31500, .columns = 128, .overlap = 0.5, .model = TW_LOGISTIC}, QUICKLY,
                (const int[]){-12, -24}, (const char *[]){"Cholesky of a sketch", "QR of a sketch", NULL});
}

static void close_columns_climb_from_cholesky_to_qr(void **state) {
    (void)state;
    check_rungs((sample){.rows = 12000, .columns = 9}, (tw_fit_options){0}, (const int[]){-8, -24},
                (const char *[]){"Cholesky of the normal equations", "Householder QR", NULL});
}

/* The correlation lies in a few huge rows, which a glance misses. The diagonal is tried, and given up. */
static void hidden_correlation_ends_the_diagonal(void **state) {
    (void)state;
    sample shape = WIDE;
    shape.overlap = 0;
    const sample data = draw(shape);
    for (int64_t i = 0; i < 40; i++) {
        for (int64_t j = 1; j <= data.columns; j++) {
            *cell(&data, i, j) = (float)(*cell(&data, i, j) * (double)(8 * i + 1));
        }
    }
    tw_fit_result result = fit_sample(&data, QUICKLY);
    assert_optimal(&data, QUICKLY, &result, 1e-10);
    assert_says(result.solver, "sketch");
    tw_fit_result_free(&result);
    free_sample(&data);
}

/* A sample of the rows would miss a column that one row carries. */
static void rare_indicators_survive_the_sketch(void **state) {
    (void)state;
    const sample data = draw(WIDE);
    for (int64_t i = 0; i < data.rows; i++) {
        for (int64_t j = 1; j <= 128; j++) {
            *cell(&data, i, j) = i == 100 * j;
        }
    }
    tw_fit_result result = fit_sample(&data, QUICKLY);
    assert_optimal(&data, QUICKLY, &result, 1e-10);
    assert_int_equal(result.residual_df, data.rows - data.columns - 1);
    tw_fit_result_free(&result);
    free_sample(&data);
}

static void named_methods_do_what_they_say(void **state) {
    (void)state;
    static const struct {
        tw_method method;
        const char *solver;
    } methods[] = {{TW_METHOD_NORMAL, "Cholesky of the normal equations"},
                   {TW_METHOD_QR, "Householder QR"},
                   {TW_METHOD_LBFGS, "L-BFGS"}};
    for (int k = 0; k < 4 * COUNT_OF(methods); k++) {
        const sample shape = {.rows = k & 1 ? 12000 : 200,
                              .columns = 9,
                              .overlap = 0.5,
                              .model = k & 2 ? TW_LOGISTIC : TW_LINEAR};
        check_path(shape, (tw_fit_options){.method = methods[k / 4].method}, methods[k / 4].solver, 60);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(middling_tables_go_to_the_last_digits),
        cmocka_unit_test(tall_linear_tables_take_the_normal_equations),
        cmocka_unit_test(tall_logistic_tables_get_exact_standard_errors),
        cmocka_unit_test(wide_tables_take_a_sketch),
        cmocka_unit_test(independent_columns_need_only_the_diagonal),
        cmocka_unit_test(tables_too_short_to_sketch_take_a_float32_gram_matrix),
        cmocka_unit_test(close_columns_climb_to_stronger_sketches),
        cmocka_unit_test(close_columns_climb_from_cholesky_to_qr),
        cmocka_unit_test(hidden_correlation_ends_the_diagonal),
        cmocka_unit_test(rare_indicators_survive_the_sketch),
        cmocka_unit_test(named_methods_do_what_they_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
