/* Fits that do not reach an answer: bad options, bad tables, limits and the cancel flag. */
#include "fits.h"

static void bad_options_are_refused(void **state) {
    (void)state;
    const struct {
        tw_fit_options options;
        const char *part;
    } cases[] = {
        {{.target = "z"}, "no column 'z'"},
        {{.features = (const char *[]){"y", NULL}}, "'y' is the target"},
        {{.exclude = (const char *[]){"x", "g", NULL}, .no_intercept = true}, "no terms"},
        {{.weights = "g"}, "weights must be numbers"},
        {{.weights = "x"}, "data row 2, column 'x': the weight -2 is negative"},
        {{.model = TW_LOGISTIC}, "more than two values"},
        {{.model = (tw_model)99}, "enum"},
        {{.prior = TW_PRIOR_NORMAL}, "standard deviation"},
        {{.prior_scale = 1}, "a prior needs"},
        {{.noise_sd = 1}, "--noise-sd"},
        {{.tolerance = NAN}, "tolerance"},
        {{.max_iterations = -1}, "negative"},
        {{.kernels = "mmx"}, "'mmx'"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        assert_fit_refused("x,g,y\n1,a,3\n-2,b,5\n4,a,6\n3,b,1\n", cases[k].options, cases[k].part);
    }
}

static void bad_tables_are_refused(void **state) {
    (void)state;
    assert_fit_refused("x,y\n1,1\n2,1\n", (tw_fit_options){.model = TW_LOGISTIC}, "needs two classes");
    assert_fit_refused("x,y\n1,a\n2,b\n3,c\n", (tw_fit_options){0}, "text with more than two values");
    assert_fit_refused("name,y\nAnn,1\nBo,2\nCy,4\n", (tw_fit_options){0}, "'name' has 3 different values");
    assert_fit_refused("x,y\n1,NA\nNA,2\nNA,3\n", (tw_fit_options){0}, "'x' is missing in 2 of 3 rows");
    assert_fit_refused("w,y\n0,1\n0,2\n", (tw_fit_options){.weights = "w"}, "every weight is zero");
}

static void a_cell_that_is_not_finite_is_named(void **state) {
    (void)state;
    for (int k = 0; k < 4; k++) {
        const sample data = draw((sample){.rows = k & 1 ? 30000 : 50,
                                          .columns = 5,
                                          .type = k & 2 ? TW_FLOAT32 : TW_FLOAT64,
                                          .order = k & 2 ? TW_COLUMN_ORDER : TW_ROW_ORDER});
        *cell(&data, 41, 3) = k & 2 ? INFINITY : NAN;
        tw_fit_result result;
        tw_error error;
        assert_int_equal(try_sample(&data, (tw_fit_options){0}, &result, &error), TW_ERROR_INPUT);
        assert_says(error.message, "row 42 (index 41), column 'x3'");
        free_sample(&data);
    }
}

static void too_many_terms_are_refused(void **state) {
    (void)state;
    for (int k = 0; k < 2; k++) {
        const sample data = draw((sample){.rows = 3, .columns = k ? 50000 : 2500});
        tw_fit_result result;
        tw_error error;
        const tw_fit_options by_qr = {.method = TW_METHOD_QR, .prior = TW_PRIOR_NORMAL, .prior_scale = 1};
        assert_int_equal(try_sample(&data, k ? by_qr : (tw_fit_options){0}, &result, &error),
                         k ? TW_ERROR_MEMORY : TW_ERROR_INPUT);
        assert_says(error.message, k ? "use --method auto" : "add a prior");
        free_sample(&data);
    }
}

static const sample SLOW = {.rows = 9000, .columns = 12, .overlap = 0.9, .model = TW_LOGISTIC};

/* The figures are those of the estimates, but for a last small step that no pass has seen. */
static void assert_best_so_far(const sample *data, const tw_fit_result *result, tw_status status) {
    assert_status(result, status);
    assert_relative(result->objective, objective_of(data, (tw_fit_options){0}, result), 1e-5);
    assert_relative(result->deviance, 2 * result->objective, 1e-11);
    assert_at_most(result->deviance, result->null_deviance * (1 + 1e-11));
    assert_true(isnan(result->terms[1].std_error));
}

static void limits_give_the_best_point_so_far(void **state) {
    (void)state;
    const sample data = draw(SLOW);
    tw_fit_result result = fit_sample(&data, (tw_fit_options){.max_iterations = 2});
    assert_best_so_far(&data, &result, TW_LIMIT);
    assert_int_equal(result.iterations, 2);
    assert_says(result.reason, "iterations");
    tw_fit_result_free(&result);
    result = fit_sample(&data, (tw_fit_options){.max_seconds = 1e-9});
    assert_best_so_far(&data, &result, TW_LIMIT);
    assert_says(result.reason, "time");
    tw_fit_result_free(&result);
    free_sample(&data);
}

typedef struct fuse {
    int reports_left;
    volatile sig_atomic_t cancel;
} fuse;

static void burn(void *user, const char *stage, double fraction) {
    fuse *own = user;
    assert_true(stage[0] && fraction >= 0 && fraction <= 1);
    own->cancel = --own->reports_left < 0;
}

static void cancel_at_every_stage(sample shape) {
    const sample data = draw(shape);
    tw_status status = TW_INTERRUPTED;
    for (int reports = 0; status != TW_CONVERGED; reports += 1 + reports / 4) {
        fuse own = {.reports_left = reports};
        tw_fit_result result = fit_sample(
            &data, (tw_fit_options){.threads = 1, .cancel = &own.cancel, .progress = burn, .user = &own});
        status = result.status;
        if (reports == 0 || status != TW_CONVERGED) {
            assert_best_so_far(&data, &result, TW_INTERRUPTED);
        }
        tw_fit_result_free(&result);
    }
    free_sample(&data);
}

static void cancelling_at_any_moment_leaves_a_sound_result(void **state) {
    (void)state;
    sample shape = SLOW;
    for (shape.model = TW_LINEAR; shape.model <= TW_LOGISTIC; shape.model++) {
        cancel_at_every_stage(shape);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(bad_tables_are_refused),
        cmocka_unit_test(a_cell_that_is_not_finite_is_named),
        cmocka_unit_test(too_many_terms_are_refused),
        cmocka_unit_test(limits_give_the_best_point_so_far),
        cmocka_unit_test(cancelling_at_any_moment_leaves_a_sound_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
