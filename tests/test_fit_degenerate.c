/* Tables that settle no estimate: collinear columns and separated classes, small and large. */
#include "fits.h"

static const tw_fit_options LINEAR = {0};
static const tw_fit_options LOGISTIC = {.model = TW_LOGISTIC};
static const tw_fit_options QUICKLY = {.std_errors = TW_OFF};

/* One for each of QR, the Gram matrix and the sketch. */
static const sample SHAPES[] = {{.rows = 300, .columns = 12, .overlap = 0.5},
                                {.rows = 9000, .columns = 12, .overlap = 0.5, .order = TW_COLUMN_ORDER},
                                {.rows = 31500, .columns = 128, .overlap = 0.5, .type = TW_FLOAT32}};

static sample draw_shape(int index, tw_model model) {
    sample shape = SHAPES[index];
    shape.model = model;
    return draw(shape);
}

static void the_later_of_collinear_columns_has_no_estimate(void **state) {
    (void)state;
    for (int k = 0; k < 2 * COUNT_OF(SHAPES); k++) {
        const sample data = draw_shape(k / 2, k % 2 ? TW_LOGISTIC : TW_LINEAR);
        for (int64_t i = 0; i < data.rows; i++) {
            *cell(&data, i, 2) = 0;
            *cell(&data, i, 3) = 7;
            *cell(&data, i, 5) = *cell(&data, i, 1);
            *cell(&data, i, 11) = 3 + *cell(&data, i, 4) - 2 * *cell(&data, i, 9);
        }
        tw_fit_result result = fit_sample(&data, QUICKLY);
        for (int64_t j = 0; j <= data.columns; j++) {
            assert_int_equal(result.terms[j].collinear, j == 2 || j == 3 || j == 5 || j == 11);
            assert_int_equal(result.terms[j].collinear, isnan(result.terms[j].estimate) != 0);
        }
        assert_int_equal(result.residual_df, data.rows - (data.columns + 1 - 4));
        assert_optimal(&data, QUICKLY, &result, 1e-10);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

/* A difference of 1e-8 is rounding in float32, and information in float64. */
static void rounding_is_judged_by_the_storage(void **state) {
    (void)state;
    sample data = draw(SHAPES[0]);
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 2) = 1.8 * *cell(&data, i, 1) + 32 + 1e-8 * *cell(&data, i, 2);
    }
    for (data.type = TW_FLOAT64; data.type <= TW_FLOAT32; data.type++) {
        tw_fit_result result = fit_sample(&data, LINEAR);
        assert_status(&result, TW_CONVERGED);
        assert_int_equal(result.terms[2].collinear, data.type == TW_FLOAT32);
        tw_fit_result_free(&result);
    }
    free_sample(&data);
}

static void nested_categories_and_surplus_terms_are_collinear(void **state) {
    (void)state;
    tw_fit_result result = fit_text("town,land,y\nGent,be,1\nGent,be,3\nNice,fr,6\nNice,fr,8\n", LINEAR);
    assert_estimates(&result, 1e-14, 2, 5, NAN);
    tw_fit_result_free(&result);
    result = fit_text("a,b,c,y\n1,5,2,3\n2,1,9,5\n", LINEAR);
    assert_estimates(&result, 1e-14, 1, 2, NAN, NAN);
    assert_says(result.std_errors_note, "as many terms as rows");
    tw_fit_result_free(&result);
}

static void the_normal_equations_admit_their_limit(void **state) {
    (void)state;
    const sample data = draw(SHAPES[0]);
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 2) = *cell(&data, i, 1) + 1e-9 * *cell(&data, i, 2);
    }
    tw_fit_result result = fit_sample(&data, (tw_fit_options){.method = TW_METHOD_NORMAL});
    assert_status(&result, TW_STALLED);
    assert_says(result.reason, "too close to collinear");
    tw_fit_result_free(&result);
    free_sample(&data);
}

/* Terms `first` to `last` are named. So may others be, if `only` is false. Frees the sample. */
static void assert_separated(const sample *data, int64_t first, int64_t last, bool only) {
    tw_fit_result result = fit_sample(data, QUICKLY);
    assert_status(&result, TW_NO_MINIMUM);
    assert_says(result.reason, "--prior");
    assert_true(isnan(result.log_likelihood));
    for (int64_t j = 0; j <= data->columns; j++) {
        if (only || (j >= first && j <= last)) {
            assert_int_equal(result.terms[j].separates, j >= first && j <= last);
        }
    }
    tw_fit_result_free(&result);
    free_sample(data);
}

static void a_rare_indicator_of_one_class_separates(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(SHAPES); k++) {
        const sample data = draw_shape(k, TW_LOGISTIC);
        for (int64_t i = 0; i < data.rows; i++) {
            *cell(&data, i, 4) = i >= 200 && i < 210 && data.y[i] == 1;
        }
        assert_separated(&data, 4, 4, true);
    }
}

static void a_combination_separates_completely(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(SHAPES); k++) {
        const sample data = draw_shape(k, TW_LOGISTIC);
        for (int64_t i = 0; i < data.rows; i++) {
            data.y[i] = *cell(&data, i, 4) - *cell(&data, i, 5) > 0.1;
        }
        assert_separated(&data, 4, 5, k < 2);
    }
}

static void a_difference_in_a_few_rows_separates_in_part(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(SHAPES); k++) {
        const sample data = draw_shape(k, TW_LOGISTIC);
        for (int64_t i = 0; i < data.rows; i++) {
            *cell(&data, i, 5) = *cell(&data, i, 4) + (i < 20 && data.y[i] == 0);
        }
        assert_separated(&data, 4, 5, true);
    }
}

static void one_row_on_the_wrong_side_gives_a_minimum(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(SHAPES); k++) {
        const sample data = draw_shape(k, TW_LOGISTIC);
        for (int64_t i = 0; i < data.rows; i++) {
            *cell(&data, i, 4) = i < 100 && (data.y[i] == 1 || i == 0);
        }
        data.y[0] = 0;
        tw_fit_result result = fit_sample(&data, QUICKLY);
        assert_optimal(&data, QUICKLY, &result, 1e-10);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

/* The row is predicted perfectly at the minimum of the others, which is therefore the minimum of all. */
static void a_wild_cell_on_the_right_side_changes_nothing(void **state) {
    (void)state;
    for (int k = 0; k < 2; k++) {
        sample data = draw_shape(k, TW_LOGISTIC);
        data.rows--;
        tw_fit_result others = fit_sample(&data, QUICKLY);
        *cell(&data, data.rows, 3) = copysign(1e25, others.terms[3].estimate);
        data.y[data.rows++] = 1;
        tw_fit_result all = fit_sample(&data, QUICKLY);
        assert_status(&all, TW_CONVERGED);
        for (int64_t j = 0; j <= data.columns; j++) {
            assert_within(all.terms[j].estimate, others.terms[j].estimate, 1e-10);
        }
        tw_fit_result_free(&others);
        tw_fit_result_free(&all);
        free_sample(&data);
    }
}

static void ties_and_baseline_levels_separate_too(void **state) {
    (void)state;
    static const char *const tables[] = {"x,y\n1,0\n2,0\n2,1\n3,1\n",
                                         "g,y\na,1\na,1\nb,0\nb,1\nc,0\nc,1\nc,1\n"};
    for (int k = 0; k < COUNT_OF(tables); k++) {
        tw_fit_result result = fit_text(tables[k], LOGISTIC);
        assert_status(&result, TW_NO_MINIMUM);
        assert_true(result.terms[1].separates);
        tw_fit_result_free(&result);
    }
    /* Without an intercept the threshold is zero, and this one is not. */
    tw_fit_result result = fit_text(tables[0], (tw_fit_options){.model = TW_LOGISTIC, .no_intercept = true});
    assert_status(&result, TW_CONVERGED);
    tw_fit_result_free(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_later_of_collinear_columns_has_no_estimate),
        cmocka_unit_test(rounding_is_judged_by_the_storage),
        cmocka_unit_test(nested_categories_and_surplus_terms_are_collinear),
        cmocka_unit_test(the_normal_equations_admit_their_limit),
        cmocka_unit_test(a_rare_indicator_of_one_class_separates),
        cmocka_unit_test(a_combination_separates_completely),
        cmocka_unit_test(a_difference_in_a_few_rows_separates_in_part),
        cmocka_unit_test(one_row_on_the_wrong_side_gives_a_minimum),
        cmocka_unit_test(a_wild_cell_on_the_right_side_changes_nothing),
        cmocka_unit_test(ties_and_baseline_levels_separate_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
