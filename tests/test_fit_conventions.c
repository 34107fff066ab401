/* The options that follow other libraries' conventions, against closed forms and symmetries. The tests of the
 * Python package compare them with those libraries. */
#include "fits.h"

static void the_shortest_solution_shares_a_slope_by_the_columns_sizes(void **state) {
    (void)state;
    /* y = 1 + 5 a, and b = 2 a + 1. The least a^2 + b^2 with a + 2 b = 5 is at (1, 2). */
    tw_fit_result tall =
        fit_text("a,b,y\n0,1,1\n1,3,6\n2,5,11\n4,9,21\n", (tw_fit_options){.shortest = true});
    assert_true(tall.terms[2].collinear);
    for (int k = 0; k < 3; k++) {
        assert_relative(tall.terms[k].estimate, k > 0 ? k : -1, 1e-13);
    }
    tw_fit_result_free(&tall);

    /* The slopes are along the difference of the two rows. */
    tw_fit_result wide = fit_text("a,b,c,y\n0,0,0,3\n1,2,2,12\n", (tw_fit_options){.shortest = true});
    assert_status(&wide, TW_CONVERGED);
    check_estimates(&wide, 1e-13, (const double[]){3, 1, 2, 2}, 4);
    tw_fit_result_free(&wide);
}

static void a_symmetric_prior_does_not_care_which_class_is_first(void **state) {
    (void)state;
    for (tw_prior prior = TW_PRIOR_NORMAL; prior <= TW_PRIOR_LAPLACE; prior++) {
        const tw_fit_options options = {
            .model = TW_LOGISTIC, .prior = prior, .prior_scale = 2, .symmetric_prior = true};
        tw_fit_result one = fit_text("x,y\n0,a\n1,a\n1,b\n2,b\n3,a\n3,c\n4,b\n5,c\n", options);
        tw_fit_result other = fit_text("x,y\n0,z\n1,z\n1,b\n2,b\n3,z\n3,c\n4,b\n5,c\n", options);
        assert_status(&one, TW_CONVERGED);
        assert_relative(one.objective, other.objective, 1e-12);
        assert_relative(one.terms[3].estimate - one.terms[1].estimate, other.terms[1].estimate, 1e-9);
        tw_fit_result_free(&one);
        tw_fit_result_free(&other);
    }
}

static void orthogonal_columns_are_shrunk_one_by_one(void **state) {
    (void)state;
    /* Each column has squares of 4, and products with y of 12 and -8. */
    static const char table[] = "a,b,y\n1,1,1\n1,-1,5\n-1,1,-5\n-1,-1,-1\n";
    tw_fit_options options = {
        .prior = TW_PRIOR_LAPLACE, .prior_scale = 0.5, .noise_sd = 1, .no_intercept = true, .normal_sd = 1};
    tw_fit_result net = fit_text(table, options);
    check_estimates(&net, 1e-13, (const double[]){(12.0 - 2) / (4 + 1), (-8.0 + 2) / (4 + 1)}, 2);
    assert_relative(net.deviance, 4 * (1 + 0.8 * 0.8), 1e-13);
    tw_fit_result_free(&net);

    options.nonnegative = true;
    tw_fit_result positive = fit_text(table, options);
    assert_relative(positive.terms[0].estimate, 2, 1e-13);
    assert_true(positive.terms[1].estimate == 0);
    tw_fit_result_free(&positive);
}

static void fractional_counts_have_the_log_of_their_mean(void **state) {
    (void)state;
    static const char table[] = "x,y\n0,0.5\n0,1\n1,2.25\n1,3.75\n";
    tw_fit_result result = fit_text(table, (tw_fit_options){.model = TW_POISSON, .fractional_counts = true});
    check_estimates(&result, 1e-13, (const double[]){log(0.75), log(4)}, 2);
    tw_fit_result_free(&result);
    assert_fit_refused(table, (tw_fit_options){.model = TW_POISSON}, "not a count");
}

static void conventions_that_do_not_apply_are_refused(void **state) {
    (void)state;
    static const char table[] = "x,y\n0,0\n1,1\n2,0\n";
    assert_fit_refused(table, (tw_fit_options){.shortest = true, .inference.robust = true}, "shortest");
    assert_fit_refused(table, (tw_fit_options){.fractional_counts = true}, "Poisson");
    assert_fit_refused(table, (tw_fit_options){.model = TW_LOGISTIC, .symmetric_prior = true}, "symmetric");
    assert_fit_refused(table, (tw_fit_options){.nonnegative = true}, "Laplace");
    assert_fit_refused(table, (tw_fit_options){.curve.known_noise = true}, "curve");
}

static tw_reply constant_square(void *user, const double *parameters, double *values) {
    values[0] = values[1] = parameters[0] * parameters[0];
    return --*(int *)user > 0 ? TW_GO_ON : TW_STOP;
}

static void a_function_with_known_noise(void **state) {
    (void)state;
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(2, &table, NULL), TW_OK);
    const double y[] = {3, 5};
    assert_int_equal(tw_table_add_numbers(table, "y", y, NULL), TW_OK);
    int calls_left = 1000;
    const tw_curve_function function = {(const char *const[]){"a", NULL}, constant_square, &calls_left};
    const tw_fit_options options = {
        .target = "y", .curve = {.start = (const char *const[]){"a=1", NULL}, .known_noise = true}};
    tw_fit_result result;
    assert_int_equal(tw_fit_function(table, &function, &options, &result, NULL), TW_OK);
    assert_status(&result, TW_CONVERGED);
    assert_relative(result.terms[0].estimate, 2, 1e-9);
    assert_relative(result.terms[0].std_error, 1 / sqrt(32), 1e-8); /* two rows with a slope of 4 */
    tw_fit_result_free(&result);

    calls_left = 8;
    const tw_code code = tw_fit_function(table, &function, &options, &result, NULL);
    assert_int_equal(calls_left, 0);
    assert_int_equal(code, TW_OK);
    assert_status(&result, TW_INTERRUPTED);
    tw_fit_result_free(&result);
    tw_table_free(table);
}

static void a_frames_columns(void **state) {
    (void)state;
    const float cells[] = {1, 9, 3, 2, 9, 5, NAN, 9, 0, 3, 9, 17, 4, 9, 0}; /* x, unused, y */
    const char *const levels[] = {"q", "p"};
    tw_table *table = NULL;
    assert_int_equal(tw_table_create(5, &table, NULL), TW_OK);
    const tw_strided view = {cells, TW_FLOAT32, .columns = 2, .row_stride = 3, .column_stride = 2};
    assert_int_equal(tw_table_add_strided(table, &view, (const char *const[]){"x", "y"}, NULL), TW_OK);
    assert_int_equal(tw_table_add_codes(table, "g", (const int32_t[]){1, 1, 0, 2, 0}, levels, 2, NULL),
                     TW_ERROR_INPUT);
    assert_int_equal(tw_table_add_codes(table, "g", (const int32_t[]){1, 1, 0, 0, -1}, levels, 2, NULL),
                     TW_OK);
    tw_table_find_missing(table, 1);
    tw_fit_result result = fit_table(table, (tw_fit_options){.target = "y"});
    assert_int_equal(result.rows_dropped, 2);
    assert_string_equal(result.terms[2].name, "g[q]");
    check_estimates(&result, 1e-13, (const double[]){1, 2, 10}, 3);
    tw_fit_result_free(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shortest_solution_shares_a_slope_by_the_columns_sizes),
        cmocka_unit_test(a_symmetric_prior_does_not_care_which_class_is_first),
        cmocka_unit_test(orthogonal_columns_are_shrunk_one_by_one),
        cmocka_unit_test(fractional_counts_have_the_log_of_their_mean),
        cmocka_unit_test(conventions_that_do_not_apply_are_refused),
        cmocka_unit_test(a_function_with_known_noise),
        cmocka_unit_test(a_frames_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
