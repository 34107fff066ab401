/* Sparse models that are too wide for a matrix of terms by terms. Their answers are checked against the
 * conditions for a minimum, worked out here from the entries. */
#include "sparse_samples.h"

static const char *const GROUP[] = {"g", NULL};

static tw_code try_sparse(const sparse_sample *data, tw_fit_options options, tw_fit_result *result,
                          tw_error *error) {
    options.model = data->model;
    options.target = "y";
    options.categorical = data->levels ? GROUP : options.categorical;
    tw_table *table = sparse_table(data, &options, TW_INT32, TW_FLOAT64);
    const tw_code code = tw_fit(table, &options, result, error);
    tw_table_free(table);
    return code;
}

static tw_fit_result fit_sparse(const sparse_sample *data, tw_fit_options options) {
    tw_fit_result result;
    tw_error error;
    options.threads = options.threads ? options.threads : 1;
    require_answer(try_sparse(data, options, &result, &error), &error);
    return result;
}

/* The slope of the negative log-likelihood in each estimate, and the sum of the slopes' squares over the
 * rows. */
typedef struct slopes {
    const sparse_sample *data;
    const tw_fit_options *options;
    const tw_fit_result *result;
    int64_t in_class, *level_terms; /* 0 for the baseline */
    double *sums, *squares;
} slopes;

static int list_row(const slopes *own, int64_t row, int64_t *terms, double *values) {
    const sparse_sample *data = own->data;
    const int64_t first = !own->options->no_intercept;
    int count = 0;
    for (int64_t k = data->starts[row]; k < data->starts[row + 1]; k++) {
        terms[count] = first + data->indices[k];
        values[count++] = data->values[k];
    }
    const int64_t level = data->levels ? own->level_terms[(int64_t)data->groups[row]] : 0;
    for (int k = 0; k < 2; k++) {
        terms[count] = k ? level : 0;
        values[count++] = k ? level > 0 : (double)first;
    }
    return count;
}

static void add_row(const slopes *own, int64_t row) {
    const sparse_sample *data = own->data;
    const int64_t classes = own->result->term_count / own->in_class;
    int64_t terms[64];
    double values[64], eta[8] = {0}, total = 1;
    const int count = list_row(own, row, terms, values);
    for (int64_t c = 0; c < classes; c++) {
        eta[c] = own->options->offset ? data->offsets[row] : 0;
        for (int e = 0; e < count; e++) {
            const tw_term *term = &own->result->terms[c * own->in_class + terms[e]];
            eta[c] += term->collinear ? 0 : term->estimate * values[e];
        }
        total += exp(eta[c]);
    }
    for (int64_t c = 0; c < classes; c++) {
        double slope = exp(eta[c]) / total - (data->y[row] == (double)c + 1);
        slope = data->model == TW_POISSON ? exp(eta[c]) - data->y[row] : slope;
        slope = data->model == TW_LINEAR ? (eta[c] - data->y[row]) / pow(own->result->noise_sd, 2) : slope;
        slope *= own->options->weights ? data->weights[row] : 1;
        for (int e = 0; e < count; e++) {
            own->sums[c * own->in_class + terms[e]] += slope * values[e];
            own->squares[c * own->in_class + terms[e]] += pow(slope * values[e], 2);
        }
    }
}

/* How far a slope is from what the prior allows at this estimate. */
static double imbalance(const tw_fit_result *result, tw_prior prior, double estimate, double slope) {
    if (prior == TW_PRIOR_LAPLACE) {
        const double weight = 1 / result->prior_scale;
        return estimate != 0 ? slope + copysign(weight, estimate) : fmax(0, fabs(slope) - weight);
    }
    return slope + (prior == TW_PRIOR_NORMAL ? estimate / pow(result->prior_scale, 2) : 0);
}

/* A relative gap of 1e-10, on an objective of up to 1e5, leaves slopes of 0.005 of their standard errors. */
static void assert_stationary(const sparse_sample *data, tw_fit_options options,
                              const tw_fit_result *result) {
    assert_status(result, TW_CONVERGED);
    slopes own = {data,
                  &options,
                  result,
                  result->term_count / (data->classes > 2 ? data->classes - 1 : 1),
                  zeros(data->levels, sizeof(int64_t)),
                  zeros(result->term_count, sizeof(double)),
                  zeros(result->term_count, sizeof(double))};
    for (int64_t k = 0; k < own.in_class; k++) {
        const char *level = strstr(result->terms[k].name, "g[");
        if (level) {
            own.level_terms[strtol(level + 2, NULL, 10)] = k;
        }
    }
    for (int64_t row = 0; row < data->rows; row++) {
        add_row(&own, row);
    }
    for (int64_t k = 0; k < result->term_count; k++) {
        const tw_prior prior = k % own.in_class == 0 && !options.no_intercept ? TW_PRIOR_NONE : options.prior;
        const double off = imbalance(result, prior, result->terms[k].estimate, own.sums[k]);
        assert_at_most(off, 5e-3 * sqrt(1 + own.squares[k]));
    }
    free(own.level_terms);
    free(own.sums);
    free(own.squares);
}

static sparse_sample wide_sample(int kind, int64_t rows, int64_t columns) {
    return draw_sparse((sparse_sample){.rows = rows,
                                       .columns = columns,
                                       .row_length = 12,
                                       .levels = kind % 2 ? 300 : 0,
                                       .model = kind == 3 ? TW_LOGISTIC : (tw_model)kind,
                                       .classes = kind == 3 ? 4 : 2,
                                       .seed = (uint64_t)kind});
}

static void priors_need_no_matrix(void **state) {
    (void)state;
    for (int k = 0; k < 8; k++) {
        const int kind = k % 4;
        const sparse_sample data = wide_sample(kind, k < 4 ? 6000 : 3000, 5000);
        for (tw_prior prior = TW_PRIOR_NORMAL; prior <= TW_PRIOR_LAPLACE; prior++) {
            tw_fit_options options = {.prior = prior,
                                      .prior_scale = 1,
                                      .noise_sd = kind == 0 ? 0.7 : 0,
                                      .weights = k >= 4 ? "w" : NULL,
                                      .offset = k >= 4 && kind < 3 ? "o" : NULL,
                                      .no_intercept = k >= 4 && kind % 2 == 0};
            options.prior_scale = prior == TW_PRIOR_LAPLACE && kind != 0 ? 2 : 1;
            tw_fit_result result = fit_sparse(&data, options);
            assert_says(result.solver, "L-BFGS with diagonal scaling");
            assert_stationary(&data, options, &result);
            if (k == 3) {
                options.threads = 3;
                tw_fit_result threaded = fit_sparse(&data, options);
                assert_same_bits(&result, &threaded);
                tw_fit_result_free(&threaded);
            }
            tw_fit_result_free(&result);
        }
        free_sparse(&data);
    }
}

/* Each row gets the entries of x1 to x1000 again: in x3001 on as they are, or doubled if the index is odd. */
static void a_laplace_prior_picks_one_of_several_multiples(void **state) {
    (void)state;
    sparse_sample data = wide_sample(0, 6000, 3000);
    const sparse_sample plain = data;
    data.columns = 4000;
    data.starts = zeros(data.rows + 1, sizeof *data.starts);
    data.indices = zeros(2 * plain.starts[data.rows], sizeof *data.indices);
    data.values = zeros(2 * plain.starts[data.rows], sizeof *data.values);
    data.y = memcpy(zeros(data.rows, sizeof *data.y), plain.y, (size_t)data.rows * sizeof *data.y);
    for (int64_t i = 0, next = 0; i < data.rows; data.starts[++i] = next) {
        for (int64_t k = plain.starts[i]; k < plain.starts[i + 1]; k++) {
            for (int64_t copy = 0; copy <= (plain.indices[k] < 1000); copy++) {
                data.indices[next] = plain.indices[k] + 3000 * copy;
                data.values[next++] = plain.values[k] * (double)(1 + copy * (plain.indices[k] % 2));
            }
        }
    }
    const tw_fit_options options = {.prior = TW_PRIOR_LAPLACE, .prior_scale = 1, .noise_sd = 0.7};
    tw_fit_result result = fit_sparse(&data, options);
    assert_says(result.solver, "orthant-wise");
    assert_stationary(&data, options, &result);
    for (int j = 0; j < 1000; j++) {
        assert_within(result.terms[1 + j + (j % 2 ? 0 : 3000)].estimate, 0, 0);
    }
    tw_fit_result_free(&result);
    free_sparse(&plain);
    free_sparse(&data);
}

/* The noise is uniform on [-1, 1), and the slopes are too, over the square root of 12. */
static void the_noise_is_estimated_by_probes(void **state) {
    (void)state;
    const sparse_sample data = wide_sample(0, 12000, 5000);
    const tw_fit_options options = {.prior = TW_PRIOR_NORMAL, .prior_scale = 1.0 / 6};
    tw_fit_result result = fit_sparse(&data, options);
    assert_stationary(&data, options, &result);
    assert_relative(result.noise_sd, 1 / sqrt(3), 0.02);
    tw_fit_result_free(&result);
    free_sparse(&data);
}

static void cross_validation_finds_the_scale(void **state) {
    (void)state;
    const sparse_sample data = wide_sample(0, 12000, 2500);
    for (tw_prior prior = TW_PRIOR_NORMAL; prior <= TW_PRIOR_LAPLACE; prior++) {
        const tw_fit_options options = {
            .prior = prior, .scale_choice = TW_SCALE_BY_CROSS_VALIDATION, .folds = 3};
        tw_fit_result result = fit_sparse(&data, options);
        assert_stationary(&data, options, &result);
        assert_at_most(log(result.prior_scale * 6), log(2));
        assert_relative(result.noise_sd, 1 / sqrt(3), 0.03);
        assert_true(result.path.chosen < result.path.count - 1);
        tw_fit_result_free(&result);
    }
    free_sparse(&data);
}

/* One entry of each of x1 to x4 in every row: a draw, nothing, three times x1, and a function of the level.
 */
static sparse_sample fixed_effects(tw_model model) {
    sparse_sample data = draw_sparse(
        (sparse_sample){.rows = 40000, .columns = 4, .row_length = 4, .levels = 13000, .model = model});
    dice from = {.seed = 1};
    for (int64_t i = 0, k = 0; i < data.rows; data.starts[++i] = k) {
        const double x = roll(&from), row[] = {x, 0, 3 * x, sin(data.groups[i])};
        for (int j = 0; j < 4; j++, k++) {
            data.indices[k] = j;
            data.values[k] = row[j];
        }
        data.y[i] += model == TW_POISSON;
    }
    return data;
}

static void many_levels_need_no_prior(void **state) {
    (void)state;
    for (tw_model model = TW_LINEAR; model <= TW_POISSON; model += 2) {
        const sparse_sample data = fixed_effects(model);
        const tw_fit_options options = {.offset = "o"};
        tw_fit_result result = fit_sparse(&data, options);
        assert_says(result.solver, "conjugate gradients");
        for (int64_t k = 0; k < result.term_count; k++) {
            assert_int_equal(result.terms[k].collinear, k == 2 || k == 3 || k == result.term_count - 1);
        }
        assert_stationary(&data, options, &result);
        tw_fit_result_free(&result);
        free_sparse(&data);
    }
}

static void rare_levels_separate(void **state) {
    (void)state;
    const sparse_sample data = fixed_effects(TW_LOGISTIC);
    tw_fit_result result = fit_sparse(&data, (tw_fit_options){0});
    assert_status(&result, TW_NO_MINIMUM);
    assert_says(result.reason, "separated by 'g[");
    tw_fit_result_free(&result);
    free_sparse(&data);
}

static void assert_sparse_refused(const sparse_sample *data, tw_fit_options options, const char *part) {
    tw_fit_result result;
    tw_error error;
    assert_int_not_equal(try_sparse(data, options, &result, &error), TW_OK);
    assert_says(error.message, part);
}

static void what_cannot_be_settled_is_refused(void **state) {
    (void)state;
    sparse_sample data = wide_sample(0, 9000, 60000);
    assert_sparse_refused(&data, (tw_fit_options){0}, "only 9000 rows, which cannot settle them");
    assert_sparse_refused(&data,
                          (tw_fit_options){.prior = TW_PRIOR_NORMAL, .scale_choice = TW_SCALE_BY_EVIDENCE},
                          "use normal:cv");
    free_sparse(&data);

    data = fixed_effects(TW_LINEAR); /* 1,000 columns that are groups of the levels */
    data.columns = 1000;
    for (int64_t i = 0; i < data.rows; i++, data.starts[i] = i) {
        data.indices[i] = (int64_t)data.groups[i] % 1000;
        data.values[i] = 1;
    }
    assert_sparse_refused(&data, (tw_fit_options){0}, "terms or more follow from others");
    free_sparse(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(priors_need_no_matrix),
        cmocka_unit_test(a_laplace_prior_picks_one_of_several_multiples),
        cmocka_unit_test(the_noise_is_estimated_by_probes),
        cmocka_unit_test(cross_validation_finds_the_scale),
        cmocka_unit_test(many_levels_need_no_prior),
        cmocka_unit_test(rare_levels_separate),
        cmocka_unit_test(what_cannot_be_settled_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
