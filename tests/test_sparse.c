/* Sparse rows give what the same cells give when they are stored densely. */
#include "sparse_samples.h"

#include <thalweg/predict.h>

static const char *const GROUP[] = {"g", NULL};

static void assert_same_predictions(const tw_fit_result *fit, const tw_table *one, const tw_table *other) {
    const tw_predict_options later = {.first_row = 7, .skip_unseen = true};
    const int64_t count = tw_table_rows(one) - later.first_row;
    double *means = zeros(4 * count, sizeof *means);
    for (int k = 0; k < 2; k++) {
        const tw_predictions out = {.mean = means + k * count,
                                    .std_error = fit->covariance ? means + (2 + k) * count : NULL};
        assert_int_equal(tw_predict(fit->predictor, k ? one : other, &later, &out, NULL), TW_OK);
    }
    for (int64_t i = 0; i < count; i++) {
        assert_close_or_absent(means[i], means[count + i], 1e-6);
        assert_close_or_absent(means[2 * count + i], means[3 * count + i], 1e-6);
    }
    free(means);
}

/* Returns the status. The sample's seed picks how the entries are stored. */
static tw_status compare_with_dense(const sparse_sample *data, tw_fit_options options, double error) {
    options.model = data->model;
    options.target = options.target ? options.target : "y";
    options.categorical = data->levels ? GROUP : options.categorical;
    tw_table *dense = dense_table(data, &options);
    tw_table *sparse = sparse_table(data, &options, data->seed & 1 ? TW_INT32 : TW_INT64,
                                    data->seed & 2 ? TW_FLOAT32 : TW_FLOAT64);
    tw_fit_result want, got, threaded;
    tw_error why;
    options.threads = 1;
    require_answer(tw_fit(dense, &options, &want, &why), &why);
    require_answer(tw_fit(sparse, &options, &got, &why), &why);
    options.threads = 3;
    require_answer(tw_fit(sparse, &options, &threaded, &why), &why);
    assert_same_answer(&got, &want, error);
    assert_same_bits(&got, &threaded);
    assert_same_predictions(&got, sparse, dense);
    const tw_status status = want.status;
    tw_fit_result_free(&want);
    tw_fit_result_free(&got);
    tw_fit_result_free(&threaded);
    tw_table_free(dense);
    tw_table_free(sparse);
    return status;
}

static void every_model_and_prior_agrees(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 48; seed++) {
        dice from = {.seed = seed};
        const int kind = (int)(seed / 4 % 4);
        sparse_sample data = draw_sparse((sparse_sample){.rows = 1500,
                                                         .columns = 3 + roll_below(&from, 40),
                                                         .row_length = 3,
                                                         .levels = roll_below(&from, 2) * 5,
                                                         .model = kind == 3 ? TW_LOGISTIC : (tw_model)kind,
                                                         .classes = kind == 3 ? 3 : 2,
                                                         .seed = seed});
        if (roll_below(&from, 2)) {
            take_cells(&data, dense_cells(&data));
        }
        const tw_prior prior = (tw_prior)(seed / 16);
        const tw_fit_options options = {.prior = prior,
                                        .prior_scale = prior ? 0.3 : 0,
                                        .weights = roll_below(&from, 2) ? "w" : NULL,
                                        .offset = kind < 3 && roll_below(&from, 2) ? "o" : NULL,
                                        .no_intercept = roll_below(&from, 4) == 0};
        assert_int_equal(compare_with_dense(&data, options, 1e-7), TW_CONVERGED);
        free_sparse(&data);
    }
}

static void every_option_agrees(void **state) {
    (void)state;
    const tw_fit_options options[] = {
        {.method = TW_METHOD_QR},
        {.method = TW_METHOD_NORMAL},
        {.method = TW_METHOD_LBFGS},
        {.method = TW_METHOD_CG},
        {.method = TW_METHOD_NEWTON},
        {.features = (const char *const[]){"x9", "x2", "g", "x5", "x1", "x3^2", "x1:x2", NULL}},
        {.exclude = (const char *const[]){"x1", "x17", NULL}},
        {.inference = {.robust = true}},
        {.inference = {.cluster = "g"}, .exclude = (const char *const[]){"x2", NULL}},
        {.inference = {.cross_validate = true, .test = (const char *const[]){"x1", NULL}}, .folds = 2},
        {.prior = TW_PRIOR_NORMAL, .scale_choice = TW_SCALE_BY_CROSS_VALIDATION, .folds = 2},
        {.prior = TW_PRIOR_NORMAL, .scale_choice = TW_SCALE_BY_EVIDENCE},
        {.prior = TW_PRIOR_LAPLACE, .scale_choice = TW_SCALE_BY_CROSS_VALIDATION, .folds = 2},
    };
    for (int k = 0; k < 2 * COUNT_OF(options); k++) {
        const sparse_sample data = draw_sparse((sparse_sample){
            .rows = 900, .columns = 30, .row_length = 4, .levels = 9, .model = k % 2, .seed = (uint64_t)k});
        assert_int_equal(compare_with_dense(&data, options[k / 2], 1e-4), TW_CONVERGED);
        free_sparse(&data);
    }
}

static void a_sparse_column_can_be_the_target(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){.rows = 300, .columns = 9, .row_length = 4});
    assert_int_equal(compare_with_dense(&data, (tw_fit_options){.target = "x2"}, 1e-9), TW_CONVERGED);
    free_sparse(&data);
}

/* x1 is far from zero, x2 is constant, x3 is empty, x5 repeats x4, and x6 is tiny. */
static void awkward_columns_agree(void **state) {
    (void)state;
    for (tw_model model = TW_LINEAR; model <= TW_POISSON; model++) {
        sparse_sample data = draw_sparse(
            (sparse_sample){.rows = 4000, .columns = 40, .row_length = 4, .model = model, .seed = model % 2});
        double *cells = dense_cells(&data);
        for (double *row = cells; row < cells + data.rows * data.columns; row += data.columns) {
            row[0] += 1.7e9;
            row[1] = 3;
            row[2] = 0;
            row[4] = row[3];
            row[5] *= 0x1p-200;
        }
        take_cells(&data, cells);
        assert_int_equal(compare_with_dense(&data, (tw_fit_options){0}, 1e-6), TW_CONVERGED);
        free_sparse(&data);
    }
}

static void a_rare_column_separates(void **state) {
    (void)state;
    sparse_sample data =
        draw_sparse((sparse_sample){.rows = 4000, .columns = 40, .row_length = 4, .model = TW_LOGISTIC});
    double *cells = dense_cells(&data);
    for (int64_t i = 0; i < data.rows; i++) {
        cells[i * data.columns + 20] = i % 1000 == 0 ? data.y[i] = 1 : 0;
    }
    take_cells(&data, cells);
    assert_int_equal(compare_with_dense(&data, (tw_fit_options){0}, 0), TW_NO_MINIMUM);
    free_sparse(&data);
}

static void assert_matrix_refused(const int32_t *starts, const int32_t *indices, const char *part) {
    const tw_sparse_matrix matrix = {3, 3, starts, indices, (const double[]){1, 2, 3}, TW_INT32, TW_FLOAT64};
    tw_table *table = NULL;
    tw_error error;
    assert_int_equal(tw_table_create(2, &table, NULL), TW_OK);
    assert_int_equal(tw_table_add_sparse(table, &matrix, NULL, &error), TW_ERROR_INPUT);
    assert_says(error.message, part);
    assert_int_equal(tw_table_columns(table), 0);
    tw_table_free(table);
}

static void bad_arrays_are_refused(void **state) {
    (void)state;
    const int32_t starts[] = {0, 0, 3}, indices[] = {0, 1, 2};
    assert_matrix_refused((const int32_t[]){0, 2, 1}, indices, "starts[2]");
    assert_matrix_refused((const int32_t[]){-1, 2, 3}, indices, "starts[0]");
    assert_matrix_refused((const int32_t[]){0, 2, 4}, indices, "its 3 entries");
    assert_matrix_refused(starts, (const int32_t[]){0, 1, 3}, "row 2 (index 1)");
    assert_matrix_refused(starts, (const int32_t[]){-1, 1, 2}, "column index -1");
    assert_matrix_refused(starts, (const int32_t[]){0, 7, 2}, "column index 7");
    assert_matrix_refused(starts, NULL, "NULL");
}

static void integers_are_converted_and_repeats_add_up(void **state) {
    (void)state;
    const tw_sparse_matrix matrix = {2,
                                     4,
                                     (const int64_t[]){0, 3, 4},
                                     (const int64_t[]){1, 0, 1, 1},
                                     (const uint8_t[]){200, 5, 100, 7},
                                     TW_INT64,
                                     TW_UINT8};
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(2, &table, NULL), TW_OK);
    assert_int_equal(tw_table_add_sparse(table, &matrix, (const char *const[]){"a", "b"}, NULL), TW_OK);
    double cells[4];
    tw_column_read(&table->columns[0], NULL, 0, 2, cells);
    tw_column_read(&table->columns[1], NULL, 0, 2, cells + 2);
    assert_memory_equal(cells, ((const double[]){5, 0, 300, 7}), sizeof cells);
    tw_table_free(table);
}

static void a_cell_that_is_not_finite_is_named(void **state) {
    (void)state;
    sparse_sample data = draw_sparse((sparse_sample){.rows = 500, .columns = 60, .row_length = 3});
    double *cells = dense_cells(&data);
    cells[321 * data.columns + 44] = NAN;
    take_cells(&data, cells);
    const tw_fit_options options = {.target = "y"};
    tw_table *table = sparse_table(&data, &options, TW_INT32, TW_FLOAT64);
    tw_fit_result result;
    tw_error error;
    assert_int_equal(tw_fit(table, &options, &result, &error), TW_ERROR_INPUT);
    assert_says(error.message, "row 322 (index 321), column 'x45' is NaN");
    tw_table_free(table);
    free_sparse(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_model_and_prior_agrees),
        cmocka_unit_test(every_option_agrees),
        cmocka_unit_test(a_sparse_column_can_be_the_target),
        cmocka_unit_test(awkward_columns_agree),
        cmocka_unit_test(a_rare_column_separates),
        cmocka_unit_test(bad_arrays_are_refused),
        cmocka_unit_test(integers_are_converted_and_repeats_add_up),
        cmocka_unit_test(a_cell_that_is_not_finite_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
