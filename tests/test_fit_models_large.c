/* The fast paths of Poisson regression and softmax, against Newton's method on the exact Hessian. */
#include "fits.h"

enum {
    CLASSES = 4
};

/* Turns the targets of a linear sample into counts or classes that depend on the first columns. */
static sample draw_for(tw_model model, sample shape) {
    sample data = draw(shape);
    dice from = {.seed = 7};
    data.model = model;
    for (int64_t i = 0; i < data.rows; i++) {
        if (model == TW_POISSON) {
            data.y[i] = floor(exp(data.y[i] / 2));
            continue;
        }
        double greatest = -INFINITY;
        for (int k = 0; k < CLASSES; k++) {
            const double value = *cell(&data, i, k + 1) + k / 3.0 - log(-log((roll(&from) + 1) / 2));
            data.y[i] = value > greatest ? k : data.y[i];
            greatest = fmax(greatest, value);
        }
    }
    return data;
}

/* The reported gap must cover the true one, to within the objective's rounding. */
static void assert_reaches_minimum(const sample *data, tw_fit_options options, const char *solver) {
    options.std_errors = TW_OFF;
    tw_fit_result fast = fit_on_any_threads(data, options);
    options.method = TW_METHOD_NORMAL;
    options.tolerance = 1e-14;
    options.threads = 1;
    tw_fit_result exact = fit_sample(data, options);
    assert_status(&fast, TW_CONVERGED);
    assert_status(&exact, TW_CONVERGED);
    assert_says(fast.solver, solver);
    assert_at_most(fast.gap, 1e-10);
    assert_relative(fast.objective, exact.objective, fast.gap + 1e-13);
    for (int64_t k = 0; k < fast.term_count; k++) {
        assert_int_equal(fast.terms[k].collinear, exact.terms[k].collinear);
    }
    tw_fit_result_free(&fast);
    tw_fit_result_free(&exact);
}

static void a_sketch_steers_poisson(void **state) {
    (void)state;
    const sample data =
        draw_for(TW_POISSON, (sample){.rows = 31500, .columns = 128, .overlap = 0.9, .type = TW_FLOAT32});
    assert_reaches_minimum(&data, (tw_fit_options){0}, "sketch");
    free_sample(&data);
}

static void the_shared_form_bounds_the_gap_in_every_layout(void **state) {
    (void)state;
    for (int k = 0; k < 4; k++) {
        const sample data = draw_for(TW_LOGISTIC, (sample){.rows = 17001,
                                                           .columns = 43,
                                                           .overlap = 0.8,
                                                           .weighted = k == 1,
                                                           .type = k & 1 ? TW_FLOAT32 : TW_FLOAT64,
                                                           .order = k & 2 ? TW_COLUMN_ORDER : TW_ROW_ORDER});
        for (int64_t i = 0; k == 0 && i < data.rows; i++) {
            *cell(&data, i, 7) += 1e6;
            *cell(&data, i, 9) = *cell(&data, i, 2) - *cell(&data, i, 5);
        }
        const tw_fit_options prior = {.prior = TW_PRIOR_NORMAL, .prior_scale = 0.02};
        assert_reaches_minimum(&data, k == 2 ? prior : (tw_fit_options){.no_intercept = k == 3},
                               "classes share");
        free_sample(&data);
    }
}

static void a_large_softmax_finds_a_class_that_a_combination_rules_out(void **state) {
    (void)state;
    const sample data = draw_for(TW_LOGISTIC, (sample){.rows = 6000, .columns = 12});
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 8) = *cell(&data, i, 6) + (i % 100 == 0 && data.y[i] != 2);
    }
    tw_fit_result result = fit_sample(&data, (tw_fit_options){.threads = 1, .std_errors = TW_OFF});
    assert_status(&result, TW_NO_MINIMUM);
    for (int64_t j = 0; j <= data.columns; j++) {
        assert_int_equal(result.terms[j].separates, j == 6 || j == 8);
    }
    tw_fit_result_free(&result);
    free_sample(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sketch_steers_poisson),
        cmocka_unit_test(the_shared_form_bounds_the_gap_in_every_layout),
        cmocka_unit_test(a_large_softmax_finds_a_class_that_a_combination_rules_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
