/* Fits by each method of minimisation, and the iterates that a fit shows. */
#include "fits.h"

static const tw_method METHODS[] = {TW_METHOD_GD,     TW_METHOD_MOMENTUM,     TW_METHOD_CG,
                                    TW_METHOD_NEWTON, TW_METHOD_TRUST_REGION, TW_METHOD_BFGS,
                                    TW_METHOD_LBFGS,  TW_METHOD_NELDER_MEAD,  TW_METHOD_RANDOM};

/* Columns in units of their own, and far from zero. */
static sample draw_raw(tw_model model) {
    const sample data =
        draw((sample){.rows = 120, .columns = 4, .model = model, .overlap = 0.5, .weighted = true});
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 1) = 1e3 * *cell(&data, i, 1) + 4e3;
        *cell(&data, i, 2) *= 1e-3;
    }
    return data;
}

static void every_method_reaches_the_minimum(void **state) {
    (void)state;
    const tw_fit_options variants[] = {
        {0}, {.no_intercept = true}, {.prior = TW_PRIOR_NORMAL, .prior_scale = 2}};
    for (tw_model model = TW_LINEAR; model <= TW_LOGISTIC; model++) {
        const sample data = draw_raw(model);
        for (int k = 0; k < COUNT_OF(METHODS) * COUNT_OF(variants); k++) {
            tw_fit_options options = variants[k % COUNT_OF(variants)];
            options.method = METHODS[k / COUNT_OF(variants)];
            tw_fit_result result = fit_sample(&data, options);
            assert_optimal(&data, options, &result, 1e-10);
            assert_true(options.prior || !result.std_errors_note);
            tw_fit_result_free(&result);
        }
        free_sample(&data);
    }
}

static void every_method_copes_with_collinear_exact_and_separated_tables(void **state) {
    (void)state;
    for (int m = 0; m < COUNT_OF(METHODS); m++) {
        tw_fit_result result = fit_text("a,b,c,y\n1,2,0,3\n2,4,1,4\n3,6,0,7\n5,10,3,8\n8,16,1,16\n",
                                        (tw_fit_options){.method = METHODS[m]});
        assert_estimates(&result, 1e-12, 1, 2, NAN, -1);
        tw_fit_result_free(&result);
        result = fit_text("a,b,y\n1,0,0\n2,3,1\n3,1,0\n4,6,1\n6,5,0\n0,1,1\n",
                          (tw_fit_options){.method = METHODS[m], .model = TW_LOGISTIC});
        assert_status(&result, TW_NO_MINIMUM);
        tw_fit_result_free(&result);
    }
}

typedef struct path {
    int64_t count, stop_at;
    tw_iterate iterates[16];
    double x[16][8];
} path;

static tw_reply note(void *user, const tw_iterate *iterate) {
    path *seen = user;
    assert_int_equal(iterate->iteration, seen->count);
    assert_in_range(seen->count, 0, 15);
    seen->iterates[seen->count] = *iterate;
    memcpy(seen->x[seen->count], iterate->x, (size_t)iterate->size * sizeof(double));
    return ++seen->count == seen->stop_at ? TW_STOP : TW_GO_ON;
}

/* The mean cost of a sample without weights, and its gradient. */
static double mean_cost(const sample *data, const double *w, double *gradient) {
    const bool linear = data->model == TW_LINEAR;
    double cost = 0;
    memset(gradient, 0, (size_t)(data->columns + 1) * sizeof *gradient);
    for (int64_t i = 0; i < data->rows; i++) {
        const double y = data->y[i];
        const double eta = w[0] + cblas_ddot((int)data->columns, w + 1, 1, cell(data, i, 1), 1);
        const double slope = (linear ? 2 * (eta - y) : 1 / (1 + exp(-eta)) - y) / (double)data->rows;
        cost += (linear ? (eta - y) * (eta - y) : log1p(exp(eta)) - y * eta) / (double)data->rows;
        gradient[0] += slope;
        cblas_daxpy((int)data->columns, slope, cell(data, i, 1), 1, gradient + 1, 1);
    }
    return cost;
}

static void a_learning_rate_gives_the_textbook_update(void **state) {
    (void)state;
    for (tw_model model = TW_LINEAR; model <= TW_LOGISTIC; model++) {
        const sample data = draw((sample){.rows = 50, .columns = 2, .model = model, .overlap = 2});
        path seen = {0};
        tw_fit_result result =
            fit_sample(&data, (tw_fit_options){.stepping = {.learning_rate = 0.1, .observe = note},
                                               .max_iterations = 5,
                                               .user = &seen});
        assert_status(&result, TW_LIMIT);
        assert_int_equal(seen.count, 6);
        double w[3] = {0};
        for (int k = 0; k <= 5; k++) {
            double gradient[3];
            assert_relative(seen.iterates[k].objective, mean_cost(&data, w, gradient), 1e-13);
            assert_relative(seen.iterates[k].gradient_norm, cblas_dnrm2(3, gradient, 1), 1e-13);
            for (int j = 0; j < 3; j++) {
                assert_within(seen.x[k][j], w[j], 1e-14);
                assert_within(result.terms[j].estimate, seen.x[5][j], 1e-14);
                w[j] -= 0.1 * gradient[j];
            }
        }
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

static void a_bad_learning_rate_is_named_with_one_that_works(void **state) {
    (void)state;
    const struct {
        double rate;
        tw_status status;
        const char *says;
    } cases[] = {{3, TW_STALLED, "too high"}, {1e200, TW_STALLED, "too high"}, {1e-6, TW_LIMIT, "too low"}};
    const sample data = draw((sample){.rows = 50, .columns = 2});
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_fit_options options = {.method = TW_METHOD_GD, .stepping.learning_rate = cases[k].rate};
        tw_fit_result result = fit_sample(&data, options);
        assert_status(&result, cases[k].status);
        assert_non_null(strstr(result.reason, cases[k].says));
        assert_relative(result.objective, objective_of(&data, options, &result), 1e-12);
        options.stepping.learning_rate = strtod(strstr(result.reason, "Try ") + 4, NULL);
        tw_fit_result_free(&result);
        result = fit_sample(&data, options);
        assert_optimal(&data, options, &result, 1e-10);
        tw_fit_result_free(&result);
    }
    free_sample(&data);
}

static void newton_solves_a_linear_model_in_one_step(void **state) {
    (void)state;
    const sample data = draw_raw(TW_LINEAR);
    tw_fit_result result = fit_sample(&data, (tw_fit_options){.method = TW_METHOD_NEWTON});
    assert_status(&result, TW_CONVERGED);
    assert_int_equal(result.iterations, 1);
    tw_fit_result_free(&result);
    free_sample(&data);
}

static void the_observer_sees_every_iteration_and_may_stop_the_fit(void **state) {
    (void)state;
    const tw_method methods[] = {TW_METHOD_AUTO, TW_METHOD_LBFGS, TW_METHOD_NEWTON};
    const sample data = draw((sample){.rows = 200, .columns = 2, .model = TW_LOGISTIC});
    for (int k = 0; k < 4 * COUNT_OF(methods); k++) {
        path seen = {.stop_at = k % 4};
        tw_fit_result result = fit_sample(
            &data, (tw_fit_options){.method = methods[k / 4], .stepping.observe = note, .user = &seen});
        assert_status(&result, seen.stop_at ? TW_INTERRUPTED : TW_CONVERGED);
        assert_int_equal(seen.count, result.iterations + 1);
        assert_relative(seen.iterates[result.iterations].objective, result.objective / 200, 1e-12);
        for (int j = 0; j < 3; j++) {
            assert_within(seen.x[result.iterations][j], result.terms[j].estimate, 1e-4);
        }
        tw_fit_result_free(&result);
    }
    free_sample(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_reaches_the_minimum),
        cmocka_unit_test(every_method_copes_with_collinear_exact_and_separated_tables),
        cmocka_unit_test(a_learning_rate_gives_the_textbook_update),
        cmocka_unit_test(a_bad_learning_rate_is_named_with_one_that_works),
        cmocka_unit_test(newton_solves_a_linear_model_in_one_step),
        cmocka_unit_test(the_observer_sees_every_iteration_and_may_stop_the_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
