/* Choosing a prior's scale, by cross-validation and by the evidence. */
#include "fit/folds.h"
#include "priors.h"

static tw_fit_options choosing(tw_prior prior, tw_scale_choice choice) {
    return (tw_fit_options){.prior = prior, .scale_choice = choice};
}

static tw_fit_options at_step(const sample *data, tw_prior prior, const tw_fit_result *chosen, int64_t k) {
    return (tw_fit_options){.prior = prior,
                            .prior_scale = chosen->path.steps[k].scale,
                            .noise_sd = data->model == TW_LINEAR ? chosen->noise_sd : 0,
                            .threads = 1};
}

static tw_fit_result fit_at_step(const sample *data, tw_prior prior, const tw_fit_result *chosen, int64_t k) {
    return fit_sample(data, at_step(data, prior, chosen, k));
}

/* The scales widen, the best score is chosen, and the answer is the fit at that scale. */
static void assert_path(const sample *data, tw_fit_options options, const tw_fit_result *result) {
    assert_status(result, TW_CONVERGED);
    const tw_path *path = &result->path;
    const double sign = options.scale_choice == TW_SCALE_BY_EVIDENCE ? 1 : -1;
    for (int64_t k = 0; k < path->count; k++) {
        assert_true(k == 0 || path->steps[k].scale > path->steps[k - 1].scale);
        assert_true(sign * path->steps[k].score <= sign * path->steps[path->chosen].score);
    }
    assert_true(result->prior_scale == path->steps[path->chosen].scale);
    tw_fit_result again = fit_at_step(data, options.prior, result, path->chosen);
    assert_relative(result->objective, again.objective, 1e-9);
    tw_fit_result_free(&again);
}

/* Fits without each fold in turn, whose rows a weight of zero drops. */
static double score_by_refits(const sample *data, tw_fit_options options, int folds) {
    tw_table *table = NULL;
    tw_partition dealt;
    assert_int_equal(tw_table_create(data->rows, &table, NULL), TW_OK);
    assert_int_equal(tw_folds_deal(table, &(tw_fit_options){.folds = folds}, (tw_used_rows){data->rows, NULL},
                                   &dealt, NULL),
                     TW_OK);
    sample others = *data;
    others.weights = zeros(data->rows, sizeof(double));
    double deviance = 0;
    for (int32_t fold = 0; fold < folds; fold++) {
        for (int64_t row = 0; row < data->rows; row++) {
            others.weights[row] = dealt.of_row[row] == fold ? 0 : data->weights[row];
        }
        tw_fit_result refit = fit_sample(&others, options);
        audit own = {.data = data,
                     .result = &refit,
                     .first = options.no_intercept,
                     .gradient = zeros(refit.term_count, sizeof(double)),
                     .curvatures = zeros(data->rows, sizeof(double))};
        for (int64_t row = 0; row < data->rows; row++) {
            audit_row(&own, row, data->weights[row] - others.weights[row]);
        }
        deviance += 2 * own.loss;
        end_audit(&own);
        tw_fit_result_free(&refit);
    }
    free(others.weights);
    tw_partition_free(&dealt);
    tw_table_free(table);
    return deviance / (double)data->rows;
}

/* In the last shape a wild cell leaves no digits to the difference of two Gram matrices. */
static void one_row_in_each_fold_is_leave_one_out(void **state) {
    (void)state;
    const int64_t columns[] = {4, 150, 5};
    for (int k = 0; k < 4 * COUNT_OF(columns); k++) {
        const sample data = draw((sample){.rows = 20,
                                          .columns = columns[k / 4],
                                          .model = k % 2 ? TW_LOGISTIC : TW_LINEAR,
                                          .overlap = 0.5,
                                          .weighted = true,
                                          .seed = (uint64_t)k});
        data.weights[0] += 0.5; /* so that they are no counts, which would be split among the folds */
        *cell(&data, 2, 1) *= k / 4 == 2 && k % 2 == 0 ? 1e7 : 1;
        tw_fit_options options =
            choosing(k % 4 < 2 ? TW_PRIOR_LAPLACE : TW_PRIOR_NORMAL, TW_SCALE_BY_CROSS_VALIDATION);
        options.folds = (int)data.rows;
        tw_fit_result result = fit_on_any_threads(&data, options);
        assert_path(&data, options, &result);
        const int64_t step = 2 * result.path.count / 3;
        assert_relative(result.path.steps[step].score,
                        score_by_refits(&data, at_step(&data, options.prior, &result, step), options.folds),
                        1e-6);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

/* Makes a row the same as another, or gives one column so large a unit that the rows' products lose the rest.
 */
static void spoil(const sample *data, int how) {
    for (int64_t j = 1; how == 1 && j <= data->columns; j++) {
        *cell(data, 1, j) = *cell(data, 0, j);
    }
    for (int64_t i = 0; how == 2 && i < data->rows; i++) {
        *cell(data, i, 1) *= 1e7;
    }
}

/* On a wide table and on a tall one. */
static void a_linear_path_is_that_of_separate_fits(void **state) {
    (void)state;
    for (int k = 0; k < 12; k++) {
        const sample data =
            draw((sample){.rows = 140, .columns = k < 6 ? 620 : 45, .weighted = true, .seed = (uint64_t)k});
        spoil(&data, k / 2 % 3);
        tw_fit_options options = choosing(TW_PRIOR_NORMAL, TW_SCALE_BY_CROSS_VALIDATION);
        options.no_intercept = k % 2;
        options.folds = 3;
        tw_fit_result result = fit_on_any_threads(&data, options);
        assert_status(&result, TW_CONVERGED);
        const tw_path_step *step = &result.path.steps[result.path.count - 12];
        options = at_step(&data, TW_PRIOR_NORMAL, &result, step - result.path.steps);
        options.no_intercept = k % 2;
        tw_fit_result alone = fit_sample(&data, options);
        assert_status(&alone, TW_CONVERGED);
        assert_relative(step->deviance, alone.deviance, 1e-5);
        assert_relative(step->score, score_by_refits(&data, options, 3), 1e-6);
        tw_fit_result_free(&alone);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

/* Without an intercept, y is normal about 0 with the covariance S^2 inverse(W) + scale^2 X X'. */
static double log_evidence(const sample *data, double scale, double noise_sd) {
    const int rows = (int)data->rows;
    double *covariance = zeros((int64_t)(rows + 1) * rows, sizeof *covariance);
    double *y = covariance + rows * rows;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, rows, (int)data->columns, scale * scale, data->x,
                (int)data->columns, 0, covariance, rows);
    for (int i = 0; i < rows; i++) {
        covariance[i * rows + i] += noise_sd * noise_sd / data->weights[i];
        y[i] = data->y[i];
    }
    assert_int_equal(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', rows, covariance, rows), 0);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, rows, covariance, rows, y, 1);
    double sum = 0;
    for (int i = 0; i < rows; i++) {
        sum -= (log(2 * M_PI) + y[i] * y[i]) / 2 + log(covariance[i * rows + i]);
    }
    free(covariance);
    return sum;
}

static void the_linear_evidence_is_exact(void **state) {
    (void)state;
    for (int64_t columns = 5; columns <= 100; columns *= 20) {
        const sample data = draw((sample){.rows = 30, .columns = columns, .weighted = true, .seed = 1});
        tw_fit_options options = choosing(TW_PRIOR_NORMAL, TW_SCALE_BY_EVIDENCE);
        options.no_intercept = true;
        options.noise_sd = 0.7;
        tw_fit_result result = fit_on_any_threads(&data, options);
        for (const tw_path_step *step = result.path.steps; step < result.path.steps + result.path.count;
             step++) {
            assert_within(step->score, log_evidence(&data, step->scale, 0.7), 1e-7);
        }
        const double peak = log_evidence(&data, result.prior_scale, 0.7);
        assert_true(peak > log_evidence(&data, result.prior_scale * 1.0001, 0.7));
        assert_true(peak > log_evidence(&data, result.prior_scale / 1.0001, 0.7));
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

/* The evidence is the integral of the likelihood times the prior, here by the trapezoid rule. Laplace's
 * approximation errs by about 1 / rows. */
static void the_logistic_evidence_is_near_its_integral(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 300, .columns = 1, .model = TW_LOGISTIC, .seed = 3});
    const tw_fit_options options = choosing(TW_PRIOR_NORMAL, TW_SCALE_BY_EVIDENCE);
    tw_fit_result result = fit_sample(&data, options);
    assert_path(&data, options, &result);
    const double mode[] = {result.terms[0].estimate, result.terms[1].estimate};
    const tw_fit_options given = {.prior = TW_PRIOR_NORMAL, .prior_scale = result.prior_scale};
    const double width = 0.1;
    double integral = 0;
    for (int i = -20; i <= 20; i++) {
        for (int j = -20; j <= 20; j++) {
            result.terms[0].estimate = mode[0] + width * i;
            result.terms[1].estimate = mode[1] + width * j;
            integral += exp(-objective_of(&data, given, &result)) * width * width;
        }
    }
    assert_within(result.path.steps[result.path.chosen].score,
                  log(integral / sqrt(2 * M_PI) / result.prior_scale), 0.02);
    tw_fit_result_free(&result);
    free_sample(&data);
}

/* A column of a large constant is an intercept under a wide prior, whose density the evidence has besides. */
static void a_wide_evidence_allows_for_the_intercept(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 30, .columns = 100, .weighted = true, .seed = 2});
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 1) = 0;
    }
    tw_fit_options options = choosing(TW_PRIOR_NORMAL, TW_SCALE_BY_EVIDENCE);
    options.noise_sd = 0.7;
    tw_fit_result result = fit_sample(&data, options);
    const double width = 1e3;
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 1) = width / result.prior_scale;
    }
    assert_within(result.path.steps[result.path.chosen].score,
                  log_evidence(&data, result.prior_scale, 0.7) + log(sqrt(2 * M_PI) * width), 1e-5);
    tw_fit_result_free(&result);
    free_sample(&data);
}

/* With an intercept the noise has one row less to go on, so the peak agrees with the rule for a given scale.
 */
static void the_noise_at_the_peak_is_that_of_its_scale(void **state) {
    (void)state;
    tw_fit_options options = choosing(TW_PRIOR_NORMAL, TW_SCALE_BY_EVIDENCE);
    options.features = ABC;
    tw_fit_result result = fit_text(COUNTS, options);
    options.scale_choice = TW_SCALE_GIVEN;
    options.prior_scale = result.prior_scale;
    tw_fit_result given = fit_text(COUNTS, options);
    assert_relative(result.noise_sd, given.noise_sd, 1e-9);
    tw_fit_result_free(&result);
    tw_fit_result_free(&given);
}

/* A large table, whose linear path never reads the rows again after its float32 products. */
static void every_step_is_the_fit_at_its_scale(void **state) {
    (void)state;
    for (int k = 0; k < 2; k++) {
        const sample data = draw((sample){.rows = 24000,
                                          .columns = 300,
                                          .model = k ? TW_LOGISTIC : TW_LINEAR,
                                          .type = TW_FLOAT32,
                                          .overlap = 0.7});
        tw_fit_options options = choosing(TW_PRIOR_LAPLACE, TW_SCALE_BY_EVIDENCE);
        options.threads = 1;
        tw_fit_result result = fit_sample(&data, options);
        assert_subgradient(&data, false, &result, 1e-2);
        assert_int_equal(result.path.steps[0].nonzeros, 0);
        const tw_path_step *step = &result.path.steps[result.path.count / 3];
        tw_fit_result alone = fit_at_step(&data, TW_PRIOR_LAPLACE, &result, result.path.count / 3);
        assert_relative(step->deviance, alone.deviance, k ? 1e-4 : 1e-6);
        const double rows = (double)data.rows;
        const double twice_nll = k ? step->deviance : rows * (log(2 * M_PI * step->deviance / rows) + 1);
        assert_relative(-2 * step->score, twice_nll + (double)(step->nonzeros + 1) * log(rows), 1e-12);
        tw_fit_result_free(&alone);
        tw_fit_result_free(&result);
        free_sample(&data);
    }
}

/* The target needs both columns, which wake 18 decades apart. */
static void the_path_crosses_the_gap_between_units(void **state) {
    (void)state;
    const sample data = draw((sample){.rows = 200, .columns = 2, .seed = 8});
    for (int64_t i = 0; i < data.rows; i++) {
        data.y[i] = *cell(&data, i, 1) + *cell(&data, i, 2) + data.y[i] / 100;
        *cell(&data, i, 1) *= 1e9;
        *cell(&data, i, 2) *= 1e-9;
    }
    for (tw_prior prior = TW_PRIOR_NORMAL; prior <= TW_PRIOR_LAPLACE; prior++) {
        tw_fit_result result = fit_sample(&data, choosing(prior, TW_SCALE_BY_CROSS_VALIDATION));
        assert_status(&result, TW_CONVERGED);
        assert_relative(result.terms[2].estimate, 1e9, 0.05);
        assert_in_range(result.path.count, 20, 250);
        tw_fit_result_free(&result);
    }
    free_sample(&data);
}

static void an_end_of_the_path_is_said(void **state) {
    (void)state;
    const char *const texts[] = {"x,y\n1,1\n1,-1\n2,1\n2,-1.1\n3,1\n3,-1\n",
                                 "x,y\n1,3\n2,5\n3,7\n4,9\n5,11\n", "x,y\n1,4\n2,4\n3,4\n4,4\n5,4\n"};
    for (int k = 0; k < 4 * COUNT_OF(texts); k++) {
        tw_fit_result result =
            fit_text(texts[k / 4], choosing(k % 2 ? TW_PRIOR_NORMAL : TW_PRIOR_LAPLACE,
                                            k % 4 < 2 ? TW_SCALE_BY_EVIDENCE : TW_SCALE_BY_CROSS_VALIDATION));
        assert_status(&result, TW_CONVERGED);
        assert_says(result.reason, k / 4 == 1 ? "the widest" : "the tightest");
        assert_within(result.terms[1].estimate, k / 4 == 1 ? 2 : 0, 1e-4);
        tw_fit_result_free(&result);
    }
}

static void cancel_during_the_folds(void *user, const char *stage, double fraction) {
    (void)fraction;
    *(sig_atomic_t *)user |= strstr(stage, "cross-validating") != NULL;
}

static void a_cancelled_choice_says_so(void **state) {
    (void)state;
    for (tw_prior prior = TW_PRIOR_NORMAL; prior <= TW_PRIOR_LAPLACE; prior++) {
        sig_atomic_t cancel = 0;
        tw_fit_options options = choosing(prior, TW_SCALE_BY_CROSS_VALIDATION);
        options.cancel = options.user = &cancel;
        options.progress = cancel_during_the_folds;
        options.threads = 1;
        tw_fit_result result = fit_text(COUNTS, options);
        assert_status(&result, TW_INTERRUPTED);
        assert_says(result.reason, "no scale had been chosen");
        assert_true(result.deviance < result.null_deviance);
        tw_fit_result_free(&result);
    }
}

int main(void) {
    omp_set_num_threads(1); /* OpenBLAS's threads spin, which is slow on a busy machine */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_row_in_each_fold_is_leave_one_out),
        cmocka_unit_test(a_linear_path_is_that_of_separate_fits),
        cmocka_unit_test(the_linear_evidence_is_exact),
        cmocka_unit_test(the_logistic_evidence_is_near_its_integral),
        cmocka_unit_test(a_wide_evidence_allows_for_the_intercept),
        cmocka_unit_test(the_noise_at_the_peak_is_that_of_its_scale),
        cmocka_unit_test(every_step_is_the_fit_at_its_scale),
        cmocka_unit_test(the_path_crosses_the_gap_between_units),
        cmocka_unit_test(an_end_of_the_path_is_said),
        cmocka_unit_test(a_cancelled_choice_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
