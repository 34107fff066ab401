/* The library's predictions, by identities. tests/cli/test_predict.py holds them to statsmodels. */
#include "fits.h"

#include <thalweg/predict.h>

static void predict(const tw_predictor *predictor, const tw_table *table, tw_predict_options options,
                    tw_predictions out) {
    tw_error error;
    require_answer(tw_predict(predictor, table, &options, &out, &error), &error);
}

static tw_predictor *saved_and_loaded(const tw_predictor *predictor) {
    const scratch_file file = write_scratch("", 0);
    tw_predictor *loaded = NULL;
    tw_error error;
    require_answer(tw_predictor_save(predictor, file.path, &error), &error);
    require_answer(tw_predictor_load(file.path, true, &loaded, &error), &error);
    unlink(file.path);
    return loaded;
}

/* The leverages, which are the squared standard errors over the noise's variance, add up to the terms. */
static void check_sample(const sample *data) {
    const int64_t rows = data->rows;
    const size_t bytes = (size_t)rows * sizeof(double);
    tw_fit_result result = fit_sample(data, (tw_fit_options){0});
    void *cells = stored_cells(data);
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(rows, &table, NULL), TW_OK);
    assert_int_equal(tw_table_add_matrix(table, cells, data->type, data->order, data->columns, NULL, NULL),
                     TW_OK);
    double *mean = zeros(3 * rows, sizeof *mean), *std_error = mean + rows, *again = std_error + rows;
    predict(result.predictor, table, (tw_predict_options){.threads = 1},
            (tw_predictions){.mean = mean, .std_error = std_error});
    double squares = 0, leverages = 0;
    for (int64_t i = 0; i < rows; i++) {
        squares += (data->y[i] - mean[i]) * (data->y[i] - mean[i]);
        leverages += pow(std_error[i] / result.noise_sd, 2);
    }
    assert_relative(squares, result.deviance, 1e-10);
    assert_relative(leverages, (double)result.term_count, 1e-10);

    tw_predictor *loaded = saved_and_loaded(result.predictor);
    predict(loaded, table, (tw_predict_options){.threads = 3}, (tw_predictions){.std_error = again});
    assert_memory_equal(again, std_error, bytes);
    for (int64_t first = 0, count = 1; first < rows; first += count, count *= 3) {
        const tw_predict_options range = {.first_row = first, .row_count = first + count < rows ? count : 0};
        predict(loaded, table, range, (tw_predictions){.mean = again + first});
    }
    for (int64_t i = 0; i < rows; i++) { /* the kernels round a narrow row in two ways, by its place */
        assert_within(again[i], mean[i], data->order == TW_ROW_ORDER ? 1e-14 : 0);
    }
    assert_int_equal(tw_predict(loaded, table, &(tw_predict_options){.first_row = 1, .row_count = rows},
                                &(tw_predictions){0}, NULL),
                     TW_ERROR_INPUT);
    tw_predictor_free(loaded);
    free(mean);
    tw_table_free(table);
    free(cells);
    tw_fit_result_free(&result);
}

static void every_layout_gives_the_fitted_values(void **state) {
    (void)state;
    for (int k = 0; k < 8; k++) {
        const sample data = draw((sample){.rows = k & 4 ? 30011 : 77,
                                          .columns = k & 4 ? 19 : 3,
                                          .type = k & 1 ? TW_FLOAT32 : TW_FLOAT64,
                                          .order = k & 2 ? TW_ROW_ORDER : TW_COLUMN_ORDER,
                                          .seed = (uint64_t)k});
        check_sample(&data);
        free_sample(&data);
    }
}

static void integers_may_be_numbers_or_levels(void **state) {
    (void)state;
    static const int16_t cells[] = {3, 5, 7, 1, 1, 9, 0, 0, 8};
    tw_fit_result result = fit_text("x1,x2,x3,y\n0,0,7,1\n1,0,7,3\n0,1,7,0\n0,0,9,11\n1,1,9,12\n",
                                    (tw_fit_options){.categorical = (const char *const[]){"x3", NULL}});
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(3, &table, NULL), TW_OK);
    assert_int_equal(tw_table_add_matrix(table, cells, TW_INT16, TW_ROW_ORDER, 3, NULL, NULL), TW_OK);
    double mean[3];
    predict(result.predictor, table, (tw_predict_options){.skip_unseen = true},
            (tw_predictions){.mean = mean});
    assert_within(mean[0], 2, 1e-12);
    assert_within(mean[1], 12, 1e-12);
    assert_true(isnan(mean[2]));
    tw_table_free(table);
    tw_fit_result_free(&result);
}

static void check_classes(tw_fit_options options, const char *first, int64_t count) {
    options.model = TW_LOGISTIC;
    options.features = (const char *const[]){"z", NULL};
    tw_fit_result result = fit_table(read_data("predict/train.csv"), options);
    const tw_predictor_summary *summary = tw_predictor_describe(result.predictor);
    assert_int_equal(summary->class_count, count);
    assert_string_equal(summary->classes[0], first);
    const char *text = "z\n0.3\n1e4\n-1e4\n";
    tw_table *table = read_bytes(text, strlen(text), NULL);
    double chances[9];
    int32_t likeliest[3];
    predict(result.predictor, table, (tw_predict_options){0},
            (tw_predictions){.likeliest = likeliest, .probabilities = chances});
    for (int64_t i = 0; i < 3; i++) {
        double sum = 0;
        for (int64_t k = 0; k < count; k++) {
            sum += chances[i * count + k];
            assert_at_most(chances[i * count + k], chances[i * count + likeliest[i]]);
        }
        assert_within(sum, 1, 1e-15);
    }
    tw_table_free(table);
    tw_fit_result_free(&result);
}

static void probabilities_add_up_even_far_out(void **state) {
    (void)state;
    check_classes((tw_fit_options){.target = "kind"}, "hi", 3);
    check_classes((tw_fit_options){.target = "kind", .baselines = (const char *const[]){"kind=mid", NULL}},
                  "mid", 3);
    check_classes((tw_fit_options){.target = "kind", .positive_class = "lo"}, "not lo", 2);
    check_classes((tw_fit_options){.target = "won", .positive_class = "no"}, "yes", 2);
    check_classes((tw_fit_options){.target = "y > 4"}, "0", 2);
}

static void a_swamped_standard_error_is_withheld(void **state) {
    (void)state;
    const char *text = "x,y\n1000000001,1\n1000000002,3\n1000000003,2\n1000000004,5\n";
    tw_fit_result result = fit_text(text, (tw_fit_options){0});
    tw_table *table = read_bytes(text, strlen(text), NULL);
    double mean[4], std_error[4];
    predict(result.predictor, table, (tw_predict_options){0},
            (tw_predictions){.mean = mean, .std_error = std_error});
    assert_within(mean[0], 1.1, 1e-6);
    assert_true(isnan(std_error[0]));
    tw_table_free(table);
    tw_fit_result_free(&result);
}

static void a_saved_model_keeps_its_status(void **state) {
    (void)state;
    tw_fit_result result = fit_table(read_data("predict/train.csv"),
                                     (tw_fit_options){.features = (const char *const[]){"x", NULL},
                                                      .method = TW_METHOD_GD,
                                                      .max_iterations = 1});
    tw_predictor *loaded = saved_and_loaded(result.predictor);
    assert_int_equal(tw_predictor_describe(loaded)->status, TW_LIMIT);
    assert_string_equal(tw_predictor_describe(loaded)->reason, result.reason);
    assert_int_equal(tw_predictor_save(loaded, TW_TEST_DATA "/no/such/folder.json", NULL), TW_ERROR_FILE);
    tw_predictor_free(loaded);
    tw_fit_result_free(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_fitted_values),
        cmocka_unit_test(integers_may_be_numbers_or_levels),
        cmocka_unit_test(probabilities_add_up_even_far_out),
        cmocka_unit_test(a_swamped_standard_error_is_withheld),
        cmocka_unit_test(a_saved_model_keeps_its_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
