/* A table that is cut among ranks gives the answer of the whole, whatever the model and wherever the cuts. */
#include "shared_fits.h"

#define TERMS NAMES("x", "z", "group")
/* Uneven; and with the first and a middle rank empty, and one that has a single row. */
static const cut CUTS[] = {{2, {0.3, 1}}, {5, {0, 0.41, 0.41, 0.414, 1}}};

static const double AGREEMENT = 1e-9;

#define assert_agrees(got, want, unit) check_agreement(got, want, unit, #got, __LINE__)

/* A number that is near zero is judged by `unit`. */
static void check_agreement(double got, double want, double unit, const char *what, int line) {
    if (!isnan(got) || !isnan(want)) {
        check_within(got, want, AGREEMENT * fmax(fabs(want), unit), what, __FILE__, line);
    }
}

static void compare_terms(const tw_fit_result *got, const tw_fit_result *want, double interval_unit) {
    assert_int_equal(got->term_count, want->term_count);
    for (int64_t j = 0; j < want->term_count; j++) {
        assert_string_equal(got->terms[j].name, want->terms[j].name);
        assert_int_equal(got->terms[j].collinear, want->terms[j].collinear);
        assert_int_equal(got->terms[j].separates, want->terms[j].separates);
        if (want->status != TW_NO_MINIMUM) {
            assert_agrees(got->terms[j].estimate, want->terms[j].estimate, 1);
            assert_agrees(got->terms[j].std_error, want->terms[j].std_error, 0);
            assert_agrees(got->terms[j].upper, want->terms[j].upper, interval_unit);
        }
    }
}

static void compare_figures(const tw_fit_result *got, const tw_fit_result *want) {
    assert_agrees(got->objective, want->objective, 0);
    assert_agrees(got->log_likelihood, want->log_likelihood, 0);
    assert_agrees(got->null_deviance, want->null_deviance, 0);
    assert_agrees(got->noise_sd, want->noise_sd, 0);
    assert_agrees(got->prior_scale, want->prior_scale, 0);
    assert_agrees(got->inference.test.statistic, want->inference.test.statistic, 1);
    assert_agrees(got->inference.held_out.deviance, want->inference.held_out.deviance, 0);
    assert_agrees(got->inference.held_out.std_error, want->inference.held_out.std_error, 0);
    assert_agrees(got->inference.held_out.accuracy, want->inference.held_out.accuracy, 0);
    assert_int_equal(got->inference.clusters, want->inference.clusters);
    assert_int_equal(got->path.chosen, want->path.chosen);
    assert_int_equal(got->residual_df, want->residual_df);
}

/* Returns the status of the whole table's fit, which is `solved_by` a solver whose name has those words. */
static tw_status compare_with_whole(const cells *data, tw_fit_options options, const char *solved_by) {
    outcome whole = fit_alone(data, options);
    assert_string_equal(whole.code == TW_OK ? "" : whole.error.message, "");
    if (!strstr(whole.result.solver, solved_by)) {
        fail_msg("it was solved by %s", whole.result.solver);
    }
    const int ways = strstr(whole.result.solver, "sketch") ? 2 : 1; /* in which its parts can travel */
    for (int k = 0; k < ways * COUNT_OF(CUTS); k++) {
        shared_fit job;
        share_out(&job, data, CUTS[k / ways], options);
        job.all.without_shift = k % ways;
        run_world(&job.all);
        assert_one_outcome(&job);
        const outcome *last = &job.outcomes[job.all.size - 1];
        assert_string_equal(last->code == TW_OK ? "" : last->error.message, "");
        assert_int_equal(last->result.status, whole.result.status);
        assert_string_equal(last->result.solver, whole.result.solver);
        assert_int_equal(last->result.rows_used, whole.result.rows_used);
        assert_int_equal(last->result.rows_dropped, whole.result.rows_dropped);
        compare_terms(&last->result, &whole.result, options.inference.profile ? 100 : 1);
        if (whole.result.status != TW_NO_MINIMUM) {
            compare_figures(&last->result, &whole.result);
        }
        free_shared_fit(&job);
    }
    const tw_status status = whole.result.status;
    tw_fit_result_free(&whole.result);
    return status;
}

static void compare_all(int64_t rows, const tw_fit_options *cases, int count, tw_status status) {
    const cells data = draw_cells(rows, 3, false);
    for (int k = 0; k < count; k++) {
        assert_int_equal(compare_with_whole(&data, cases[k], ""), status);
    }
    free_cells(&data);
}

static void built_in_models_agree(void **state) {
    (void)state;
    const tw_fit_options cases[] = {
        {"y", .features = TERMS},
        {"y", NAMES("z", "twice", "x:group", "log(z)", "site"), .categorical = NAMES("site"),
         .weights = "weight"},
        {"y", NAMES("x", "z", "twice", "group"), .baselines = NAMES("group=north"),
         .method = TW_METHOD_NORMAL},
        {"y", TERMS, .no_intercept = true, .offset = "x1"},
        {"ok", TERMS, .model = TW_LOGISTIC, .weights = "weight"},
        {"ok", TERMS, .model = TW_LOGISTIC, .method = TW_METHOD_NEWTON},
        {"hits", TERMS, .trials = "trials", .model = TW_LOGISTIC},
        {"kind", TERMS, .model = TW_LOGISTIC},
        {"kind", TERMS, .model = TW_LOGISTIC, .method = TW_METHOD_QR},
        {"group", NAMES("x", "z"), .positive_class = "Alone", .model = TW_LOGISTIC},
        {"count", TERMS, .offset = "log(z)", .model = TW_POISSON},
    };
    compare_all(300, cases, COUNT_OF(cases), TW_CONVERGED);
}

static void separation_on_one_rank_is_found(void **state) {
    (void)state;
    const tw_fit_options cases[] = {
        {"ok", NAMES("x", "late"), .model = TW_LOGISTIC},
        {"ok", NAMES("x", "z", "z + late"), .model = TW_LOGISTIC},
        {"ok", NAMES("x", "z", "z + 0.1*ok"), .model = TW_LOGISTIC},
    };
    compare_all(300, cases, COUNT_OF(cases), TW_NO_MINIMUM);
}

static void priors_agree(void **state) {
    (void)state;
    const tw_scale_choice by_folds = TW_SCALE_BY_CROSS_VALIDATION;
    const tw_fit_options cases[] = {
        {"y", TERMS, .prior = TW_PRIOR_NORMAL, .prior_scale = 0.3},
        {"y", TERMS, .prior = TW_PRIOR_NORMAL, .scale_choice = TW_SCALE_BY_EVIDENCE},
        {"y", TERMS, .prior = TW_PRIOR_LAPLACE, .prior_scale = 0.05},
        {"y", TERMS, .prior = TW_PRIOR_LAPLACE, .scale_choice = by_folds, .folds = 3},
        {"ok", TERMS, .weights = "weight", .model = TW_LOGISTIC, .prior = TW_PRIOR_NORMAL,
         .scale_choice = by_folds, .folds = 2},
        {"kind", TERMS, .model = TW_LOGISTIC, .prior = TW_PRIOR_NORMAL, .prior_scale = 1},
        {"y", NAMES("x", "z"), .prior = TW_PRIOR_FORMULA, .log_prior = "-x^4", .noise_sd = 1},
    };
    compare_all(300, cases, COUNT_OF(cases), TW_CONVERGED);
}

static void inference_agrees(void **state) {
    (void)state;
    const tw_fit_options cases[] = {
        {"y", TERMS, .inference = {.robust = true, .test = NAMES("group")}},
        {"y", TERMS, .weights = "weight", .inference = {.cluster = "site", .cross_validate = true},
         .folds = 3},
        {"kind", NAMES("x", "z"), .model = TW_LOGISTIC, .inference.cluster = "group"},
        {"kind", NAMES("x", "z"), .model = TW_LOGISTIC, .inference = {.robust = true, .cross_validate = true},
         .folds = 2},
        {"ok", NAMES("x"), .model = TW_LOGISTIC, .inference = {.profile = true, .test = NAMES("x")}},
        {"count", TERMS, .weights = "weight", .model = TW_POISSON, .inference.cross_validate = true,
         .folds = 2},
    };
    compare_all(300, cases, COUNT_OF(cases), TW_CONVERGED);
}

/* The larger table is searched on a sample of its rows. */
static void formulas_agree(void **state) {
    (void)state;
    const tw_fit_options cases[] = {
        {.model = TW_CURVE,
         .curve = {.formula = "decay ~ a*exp(-k*z) + b*x"},
         .weights = "weight",
         .inference.cluster = "group"},
        {.model = TW_LIKELIHOOD,
         .curve = {.formula = "count*(a + b*x) - exp(a + b*x)"},
         .inference.robust = true},
        {.model = TW_CURVE,
         .curve = {.formula = "decay ~ a*exp(-k*z)"},
         .inference.cross_validate = true,
         .folds = 2},
        {.model = TW_CURVE,
         .curve = {.formula = "y ~ a + b*x + c*z"},
         .prior = TW_PRIOR_NORMAL,
         .prior_scale = 1},
        {.model = TW_LIKELIHOOD, .curve = {.formula = "-abs(y - m)", .start = NAMES("m=0")}},
    };
    compare_all(301, cases, COUNT_OF(cases), TW_CONVERGED);
    compare_all(5001, cases, 1, TW_CONVERGED);
}

static void stochastic_descent_agrees(void **state) {
    (void)state;
    const tw_fit_options cases[] = {
        {"y", TERMS, .weights = "weight", .method = TW_METHOD_SGD, .stepping.epochs = 3},
        {"count", NAMES("x", "trials*z"), .offset = "x1", .model = TW_POISSON, .method = TW_METHOD_ADAM,
         .stepping.epochs = 3},
        {"kind", TERMS, .model = TW_LOGISTIC, .method = TW_METHOD_SGD,
         .stepping = {.epochs = 2, .batch_size = 50, .no_shuffle = true}},
        {.model = TW_CURVE,
         .curve = {.formula = "decay ~ a*exp(-k*z)", .start = NAMES("a=2,k=1")},
         .method = TW_METHOD_ADAM,
         .stepping = {.epochs = 2, .batch_size = 500}},
        {.weights = "weight",
         .model = TW_CURVE,
         .curve = {.formula = "y ~ a + b*x", .start = NAMES("a=0,b=1")},
         .method = TW_METHOD_SGD,
         .stepping = {.epochs = 2, .learning_rate = 1e-3}},
    };
    compare_all(9000, cases, COUNT_OF(cases), TW_TRAINED);
    const cells data = draw_cells(9000, 100, true);
    const tw_fit_options sparse = {"y", .exclude = NOT_MATRIX, .method = TW_METHOD_SGD, .stepping.epochs = 2};
    assert_int_equal(compare_with_whole(&data, sparse, ""), TW_TRAINED);
    free_cells(&data);
}

static void compare_networks(const tw_network_result *got, const tw_network_result *want) {
    assert_int_equal(got->validation_rows, want->validation_rows);
    assert_int_equal(got->epoch_count, want->epoch_count);
    assert_relative(got->training.loss, want->training.loss, 1e-4);
    for (int64_t k = 0; k < want->model->size; k++) {
        assert_within(got->model->layers->biases[k], want->model->layers->biases[k], 1e-4);
    }
}

/* A gradient is summed in float32, so a few smooth epochs agree only to some of its digits. */
static void networks_agree(void **state) {
    (void)state;
    const tw_network_options layers = {(const int64_t[]){6, 4, 0}, .activation = TW_ACTIVATION_TANH,
                                       .validation_share = 0.2};
    const tw_fit_options cases[] = {
        {"y", TERMS, .weights = "weight", .method = TW_METHOD_ADAM, .prior = TW_PRIOR_NORMAL,
         .prior_scale = 1},
        {"kind", TERMS, .method = TW_METHOD_LBFGS},
        {"ok", .exclude = NOT_MATRIX, .method = TW_METHOD_SGD},
    };
    const cells data = draw_cells(300, 20, true);
    for (int k = 0; k < COUNT_OF(cases); k++) {
        tw_fit_options options = cases[k];
        options.model = TW_MLP;
        options.network = layers;
        options.stepping.epochs = 3;
        outcome whole = fit_alone(&data, options);
        shared_fit job;
        share_out(&job, &data, CUTS[1], options);
        run_world(&job.all);
        assert_one_outcome(&job);
        assert_string_equal(job.outcomes->code == TW_OK ? "" : job.outcomes->error.message, "");
        assert_int_equal(job.outcomes->result.status, TW_TRAINED);
        compare_networks(&job.outcomes->result.network, &whole.result.network);
        assert_relative(job.outcomes->result.gradient_norm, whole.result.gradient_norm, 1e-3);
        free_shared_fit(&job);
        tw_fit_result_free(&whole.result);
    }
    free_cells(&data);
}

/* These stop at their tolerance, so they agree to more digits only if the ranks make the very same sketch. */
static void sketches_agree(void **state) {
    (void)state;
    const cells data = draw_cells(24000, 300, false);
    tw_fit_options options = {"y", .exclude = NOT_MATRIX, .std_errors = TW_OFF};
    assert_int_equal(compare_with_whole(&data, options, "sketch"), TW_CONVERGED);
    options = (tw_fit_options){"ok", .exclude = NOT_MATRIX, .weights = "weight", .model = TW_LOGISTIC,
                               .std_errors = TW_OFF};
    assert_int_equal(compare_with_whole(&data, options, "sketch"), TW_CONVERGED);
    free_cells(&data);
}

static void more_terms_than_rows_agree(void **state) {
    (void)state;
    const cells data = draw_cells(60, 700, false);
    tw_fit_options options = {"y", .exclude = NOT_MATRIX, .prior = TW_PRIOR_NORMAL, .prior_scale = 0.02,
                              .noise_sd = 1};
    assert_int_equal(compare_with_whole(&data, options, "dual"), TW_CONVERGED);
    options.prior_scale = 0;
    options.scale_choice = TW_SCALE_BY_CROSS_VALIDATION;
    options.folds = 2;
    assert_int_equal(compare_with_whole(&data, options, "dual"), TW_CONVERGED);
    free_cells(&data);
}

static void sparse_rows_agree(void **state) {
    (void)state;
    const cells data = draw_cells(1500, 40, true);
    const tw_fit_options cases[] = {
        {"y", .exclude = NOT_MATRIX, .inference.cluster = "site"},
        {"ok", .exclude = NOT_MATRIX, .model = TW_LOGISTIC, .prior = TW_PRIOR_LAPLACE, .prior_scale = 0.5},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        assert_int_equal(compare_with_whole(&data, cases[k], ""), TW_CONVERGED);
    }
    free_cells(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_in_models_agree),
        cmocka_unit_test(separation_on_one_rank_is_found),
        cmocka_unit_test(priors_agree),
        cmocka_unit_test(inference_agrees),
        cmocka_unit_test(formulas_agree),
        cmocka_unit_test(stochastic_descent_agrees),
        cmocka_unit_test(networks_agree),
        cmocka_unit_test(sketches_agree),
        cmocka_unit_test(more_terms_than_rows_agree),
        cmocka_unit_test(sparse_rows_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
