/* Tables of many levels, whose Gram matrix is summed sparsely. QR expands the same rows in full, so it is an
 * independent reference. */
#include "fits.h"

enum {
    ROWS = 6001,
    NUMBERS = 2,
    FACTORS = 3,
    MOST_LEVELS = 60
};

typedef struct survey {
    double numbers[NUMBERS][ROWS], weights[ROWS], amounts[ROWS], classes[ROWS];
    const char *factors[FACTORS][ROWS];
    const char *regions[ROWS]; /* follows from the second factor */
    char names[MOST_LEVELS][4];
} survey;

static survey *draw_survey(void) {
    static const int level_counts[FACTORS] = {2, MOST_LEVELS, 17};
    survey *data = zeros(1, sizeof *data);
    dice from = {0};
    for (int level = 0; level < MOST_LEVELS; level++) {
        snprintf(data->names[level], sizeof data->names[level], "L%02d", level);
    }
    for (int i = 0; i < ROWS; i++) {
        data->numbers[0][i] = 1000 + roll(&from);
        data->numbers[1][i] = i % 1500 == 7 ? NAN : 1e-3 * roll(&from);
        data->weights[i] = 2 + roll(&from) / 4;
        data->amounts[i] = data->numbers[0][i] - 1000 + 3 * roll(&from);
        for (int k = 0; k < FACTORS; k++) {
            const int64_t level = roll_below(&from, level_counts[k]);
            data->factors[k][i] = data->names[level];
            data->regions[i] = k == 1 ? data->names[level / 20] : data->regions[i];
            data->amounts[i] += (double)(level % 3 - 1) / 4;
        }
        data->classes[i] = data->amounts[i] > 0;
    }
    return data;
}

/* Numbers come both before and after levels. */
static tw_fit_result fit_survey(const survey *data, tw_fit_options options) {
    const double *y = options.model == TW_LINEAR ? data->amounts : data->classes;
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(ROWS, &table, NULL), TW_OK);
    assert_int_equal(tw_table_add_text(table, "a", data->factors[0], NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(table, "u", data->numbers[0], NULL), TW_OK);
    assert_int_equal(tw_table_add_text(table, "b", data->factors[1], NULL), TW_OK);
    assert_int_equal(tw_table_add_text(table, "c", data->factors[2], NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(table, "v", data->numbers[1], NULL), TW_OK);
    assert_int_equal(tw_table_add_text(table, "region", data->regions, NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(table, "w", data->weights, NULL), TW_OK);
    assert_int_equal(tw_table_add_numbers(table, "y", y, NULL), TW_OK);
    options.weights = "w";
    return fit_table(table, options);
}

static void assert_alike(double got, double want, double error) {
    assert_true(!isnan(got) == !isnan(want));
    if (!isnan(want)) {
        assert_within(got, want, error);
    }
}

/* A wrong Gram matrix would show in the standard errors, and would take Newton's method more steps. */
static void compare_with_qr(const survey *data, tw_fit_options options) {
    options.method = TW_METHOD_QR;
    tw_fit_result reference = fit_survey(data, options);
    options.method = TW_METHOD_NORMAL;
    options.threads = 3;
    tw_fit_result threaded = fit_survey(data, options);
    options.threads = 1;
    tw_fit_result result = fit_survey(data, options);
    assert_status(&result, TW_CONVERGED);
    assert_same_bits(&result, &threaded);
    assert_in_range(result.iterations, 1, reference.iterations + 1);
    for (int64_t j = 0; j < reference.term_count; j++) {
        const tw_term *want = &reference.terms[j];
        assert_alike(result.terms[j].estimate, want->estimate, 1e-8 * (1 + fabs(want->estimate)));
        assert_alike(result.terms[j].std_error, want->std_error, 1e-7 * want->std_error);
    }
    tw_fit_result_free(&reference);
    tw_fit_result_free(&threaded);
    tw_fit_result_free(&result);
}

static void sparse_sums_agree_with_qr(void **state) {
    (void)state;
    const tw_fit_options cases[] = {
        {.model = TW_LINEAR},
        {.model = TW_LOGISTIC},
        {.model = TW_LINEAR, .no_intercept = true},
        {.prior = TW_PRIOR_NORMAL, .prior_scale = 1e-3, .noise_sd = 1}, /* which rescales the levels */
    };
    survey *data = draw_survey();
    for (int k = 0; k < COUNT_OF(cases); k++) {
        compare_with_qr(data, cases[k]);
    }
    free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sparse_sums_agree_with_qr)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
