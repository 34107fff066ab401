/* Training a network: what it learns, when it stops, what its status says, and what never changes its bits.
 */
#include "networks.h"

static void assert_same_weights(const tw_fit_result *got, const tw_fit_result *want) {
    assert_int_equal(got->network.model->size, want->network.model->size);
    assert_memory_equal(parameters_of(got), parameters_of(want),
                        (size_t)want->network.model->size * sizeof(float));
}

static tw_fit_result train_sample(const sparse_sample *data, tw_fit_options options) {
    return fit_table(dense_table(data, &options), options);
}

/* No linear model gets more than three quarters of these right. */
static void exclusive_or_is_learnt_by_every_method(void **state) {
    (void)state;
    const tw_method methods[] = {TW_METHOD_AUTO, TW_METHOD_ADAM, TW_METHOD_SGD};
    for (int k = 0; k < 2 * COUNT_OF(methods); k++) {
        tw_fit_result result =
            fit_text("a,b,y\n0,0,same\n0,1,differ\n1,0,differ\n1,1,same\n",
                     (tw_fit_options){.model = TW_MLP,
                                      .method = methods[k / 2],
                                      .network = {LAYERS(16), .activation = (tw_activation)(k % 2)}});
        assert_status(&result, TW_TRAINED);
        assert_within(result.network.training.accuracy, 1, 0);
        assert_at_most(result.network.training.loss, log(2) / 3); /* a third of a linear model's */
        tw_fit_result_free(&result);
    }
}

/* With the identity, a network is a linear model, so its least loss is that model's. */
static void lbfgs_reaches_the_least_loss_of_a_linear_network(void **state) {
    (void)state;
    for (int classes = 0; classes <= 3; classes += classes ? 1 : 2) {
        const sparse_sample data = draw_sparse(
            (sparse_sample){1500, 6, 6, 3, classes ? TW_LOGISTIC : TW_LINEAR, classes, .seed = 11});
        tw_fit_options options = network_options(&data, true);
        tw_fit_result exact = train_sample(
            &data, (tw_fit_options){.model = data.model, .categorical = options.categorical, .weights = "w"});
        options.method = TW_METHOD_LBFGS;
        options.network =
            (tw_network_options){LAYERS(4), TW_ACTIVATION_IDENTITY, options.network.task, .validate = TW_OFF};
        tw_fit_result result = fit_table(sparse_table(&data, &options, TW_INT32, TW_FLOAT64), options);
        double total = 0;
        for (int64_t row = 0; row < data.rows; row++) {
            total += data.weights[row];
        }
        assert_status(&result, TW_TRAINED);
        assert_int_equal(result.rows_dropped, exact.rows_dropped);
        assert_relative(result.network.training.loss, exact.deviance / (classes ? 2 : 1) / total, 1e-5);
        tw_fit_result_free(&exact);
        tw_fit_result_free(&result);
        free_sparse(&data);
    }
}

static void signals_survive_any_depth(void **state) {
    (void)state;
    double x[400], y[400];
    for (int i = 0; i < 400; i++) {
        x[i] = i / 50.0 - 4;
        y[i] = sin(x[i]);
    }
    for (int activation = 0; activation < 2; activation++) {
        tw_fit_result result =
            fit_sample(&(sample){400, 1, TW_MLP, .x = x, .y = y},
                       (tw_fit_options){.method = TW_METHOD_ADAM,
                                        .stepping.epochs = 60,
                                        .network = {LAYERS(24, 24, 24, 24, 24, 24, 24, 24, 24, 24, 24, 24),
                                                    .activation = (tw_activation)activation}});
        assert_at_most(result.network.training.loss, 0.005); /* a hundredth of the variance */
        tw_fit_result_free(&result);
    }
}

/* The batches are worth sharing, and the run is long enough for threads to be tried. */
static void threads_change_no_bit_and_the_seed_does(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){3000, 200, 40, 7, TW_LOGISTIC, 3, .seed = 2});
    tw_fit_options options = network_options(&data, true);
    options.network.hidden = LAYERS(200, 30);
    options.network.validation_share = 0.3;
    options.prior = TW_PRIOR_NORMAL;
    options.prior_scale = 1;
    for (int form = 0; form < 3; form++) {
        tw_table *table =
            form == 1 ? sparse_table(&data, &options, TW_INT32, TW_FLOAT32) : dense_table(&data, &options);
        options.method = form == 2 ? TW_METHOD_LBFGS : TW_METHOD_ADAM;
        options.stepping = (tw_stepping){.epochs = 2, .batch_size = form == 2 ? 0 : 150};
        tw_fit_result results[3];
        for (int k = 0; k < 3; k++) {
            options.threads = k == 1 ? 3 : 1;
            options.seed = k == 2;
            results[k] = train(table, options);
        }
        assert_same_weights(&results[1], &results[0]);
        assert_within(results[1].network.validation.loss, results[0].network.validation.loss, 0);
        assert_true(results[2].network.training.loss != results[0].network.training.loss);
        for (int k = 0; k < 3; k++) {
            tw_fit_result_free(&results[k]);
        }
        tw_table_free(table);
    }
    free_sparse(&data);
}

/* A few smooth steps, so that rounding has no time to grow. */
static double loss_of(const sample *data) {
    tw_fit_result result =
        fit_sample(data, (tw_fit_options){.stepping = {.epochs = 2, .batch_size = 50},
                                          .network = {LAYERS(9), .activation = TW_ACTIVATION_TANH}});
    const double loss = result.network.training.loss;
    tw_fit_result_free(&result);
    return loss;
}

static void storage_and_units_do_not_matter(void **state) {
    (void)state;
    sample data = draw((sample){700, 300, TW_LINEAR, .weighted = true, .seed = 4});
    data.model = TW_MLP;
    for (int64_t k = 0; k < data.rows * data.columns; k++) {
        data.x[k] += 2; /* never 0 */
    }
    const double loss = loss_of(&data);
    for (int form = 1; form < 4; form++) {
        sample twin = data;
        twin.type = form & 1 ? TW_FLOAT32 : TW_FLOAT64;
        twin.order = form & 2 ? TW_COLUMN_ORDER : TW_ROW_ORDER;
        assert_relative(loss_of(&twin), loss, 1e-5);
    }
    for (int64_t i = 0; i < data.rows; i++) {
        *cell(&data, i, 1) = 1.7e18 + 1e9 * *cell(&data, i, 1);
        *cell(&data, i, 2) *= 1e-100;
        *cell(&data, i, 3) *= 1e100;
        data.y[i] = 1e9 + 1e-2 * data.y[i];
        data.weights[i] *= 1e-30;
    }
    assert_relative(loss_of(&data), 1e-4 * loss, 1e-4);
    free_sample(&data);
}

static void columns_whose_squares_leave_the_doubles_still_count(void **state) {
    (void)state;
    sample data = draw((sample){40, 2, TW_LINEAR, .seed = 4});
    data.model = TW_MLP;
    for (int64_t i = 0; i < data.rows; i++) {
        data.y[i] = *cell(&data, i, 1) + *cell(&data, i, 2);
        *cell(&data, i, 1) *= 1e-250;
        *cell(&data, i, 2) *= 1e250;
    }
    tw_fit_result result = fit_sample(&data, (tw_fit_options){0});
    assert_at_most(result.network.training.loss, 1e-4);
    tw_fit_result_free(&result);
    *cell(&data, 7, 2) = NAN;
    tw_error error;
    assert_int_equal(try_sample(&data, (tw_fit_options){0}, &result, &error), TW_ERROR_INPUT);
    assert_says(error.message, "row 8 (index 7), column 'x2' is NaN");
    free_sample(&data);
}

static void the_best_epoch_is_kept(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){300, 40, 40, 0, TW_LINEAR, .seed = 6});
    for (int lbfgs = 0; lbfgs < 2; lbfgs++) {
        tw_fit_options options = network_options(&data, false);
        options.method = lbfgs ? TW_METHOD_LBFGS : TW_METHOD_ADAM;
        options.network.validation_share = 0.25;
        options.network.patience = 7;
        options.tolerance = 1e-12;
        tw_fit_result result = train_sample(&data, options);
        const tw_network_result *run = &result.network;
        assert_status(&result, TW_TRAINED);
        assert_int_equal(run->validation_rows, 75);
        assert_int_equal(run->epoch_count, run->best_epoch + 7);
        for (int64_t e = 0; e < run->epoch_count; e++) {
            assert_true(run->epochs[e].validation.loss >= run->validation.loss);
        }
        double *parameters = widened_parameters(&result);
        const double all =
            2 * plain_mean_loss(run->model, parameters, &data, false) / pow(run->model->target_scale, 2);
        assert_relative(0.75 * run->training.loss + 0.25 * run->validation.loss, all, 1e-5);
        free(parameters);
        tw_fit_result_free(&result);
    }
    free_sparse(&data);
}

static double level_weight_squares(const tw_fit_result *result, int64_t first) {
    const tw_layer *layer = result->network.model->layers;
    double squares = 0;
    for (int64_t k = first * layer->outputs; k < layer->inputs * layer->outputs; k++) {
        squares += pow(layer->weights[k], 2);
    }
    return squares;
}

/* Each level is in one batch of 25, so decay in those alone would leave its weights far too large. */
static void rare_levels_get_all_their_decay(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){2000, 1, 1, 200, TW_LINEAR, .seed = 8});
    tw_fit_options options = network_options(&data, false);
    options.network = (tw_network_options){.hidden = (const int64_t[]){0}, .validate = TW_OFF};
    options.prior = TW_PRIOR_NORMAL;
    options.prior_scale = 0.3;
    options.method = TW_METHOD_LBFGS;
    tw_fit_result exact = train_sample(&data, options);
    options.method = TW_METHOD_SGD;
    options.stepping = (tw_stepping){.epochs = 40, .batch_size = 8};
    tw_fit_result result = train_sample(&data, options);
    assert_relative(level_weight_squares(&result, 1), level_weight_squares(&exact, 1), 0.05);
    tw_fit_result_free(&exact);
    tw_fit_result_free(&result);
    free_sparse(&data);
}

static void a_run_that_diverges_is_not_trained(void **state) {
    (void)state;
    for (int form = 0; form < 16; form++) {
        const sparse_sample data =
            draw_sparse((sparse_sample){200, 5, 5, 0, form & 1 ? TW_LOGISTIC : TW_LINEAR, 3, .seed = 9});
        tw_fit_options options = network_options(&data, false);
        options.method = form & 2 ? TW_METHOD_ADAM : TW_METHOD_SGD;
        options.stepping = (tw_stepping){.learning_rate = form & 4 ? 1e30 : 300, .epochs = form & 8 ? 1 : 20};
        options.network.hidden = LAYERS(10, 10);
        tw_fit_result result = train_sample(&data, options);
        assert_status(&result, TW_STALLED);
        assert_says(result.reason, "learning");
        tw_fit_result_free(&result);
        free_sparse(&data);
    }
}

static tw_reply stop_at_three(void *user, const tw_iterate *iterate) {
    *(double *)user = iterate->objective;
    return iterate->iteration == 3 ? TW_STOP : TW_GO_ON;
}

static void assert_ends(const sparse_sample *data, tw_fit_options options, tw_status status) {
    tw_fit_result result = train_sample(data, options);
    assert_status(&result, status);
    assert_non_null(tw_predictor_describe(result.predictor)->network);
    if (options.stepping.observe) {
        assert_int_equal(result.network.epoch_count, 3);
        assert_within(*(double *)options.user, result.network.epochs[2].loss, 0);
    }
    tw_fit_result_free(&result);
}

static void limits_end_a_run_with_a_model(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){200, 5, 5, 0, TW_LINEAR, .seed = 10});
    const volatile sig_atomic_t raised = 1;
    double seen = 0;
    for (int lbfgs = 0; lbfgs < 2; lbfgs++) {
        const tw_method method = lbfgs ? TW_METHOD_LBFGS : TW_METHOD_ADAM;
        assert_ends(&data, (tw_fit_options){.model = TW_MLP, .method = method, .max_iterations = 4},
                    TW_LIMIT);
        assert_ends(&data, (tw_fit_options){.model = TW_MLP, .method = method, .max_seconds = 1e-9},
                    TW_LIMIT);
        assert_ends(&data, (tw_fit_options){.model = TW_MLP, .method = method, .cancel = &raised},
                    TW_INTERRUPTED);
        assert_ends(&data,
                    (tw_fit_options){
                        .model = TW_MLP, .method = method, .stepping.observe = stop_at_three, .user = &seen},
                    TW_INTERRUPTED);
    }
    free_sparse(&data);
}

static void assert_predicts(const tw_predictor *predictor, const sparse_sample *data, const tw_table *table,
                            const double *parameters) {
    const tw_network *network = tw_predictor_describe(predictor)->network;
    const int64_t classes = tw_predictor_describe(predictor)->class_count;
    double *means = zeros(data->rows * (1 + classes), sizeof *means);
    double *chances = classes ? means + data->rows : NULL;
    assert_int_equal(
        tw_predict(predictor, table, NULL, &(tw_predictions){means, .probabilities = chances}, NULL), TW_OK);
    for (int64_t row = 0; row < data->rows; row++) {
        double outputs[WIDEST], alone = NAN;
        plain_outputs(network, parameters, data, row, outputs);
        for (int64_t k = 0; k < classes; k++) {
            assert_within(chances[row * classes + k], exp(-plain_loss(network, data, (double)k, outputs)),
                          1e-5);
        }
        if (classes == 0) {
            assert_within(means[row], network->target_centre + outputs[0] / network->target_scale, 1e-5);
        }
        const tw_predict_options one = {.first_row = row, .row_count = 1};
        assert_int_equal(tw_predict(predictor, table, &one, &(tw_predictions){.mean = &alone}, NULL), TW_OK);
        assert_within(alone, means[row], 0);
    }
    free(means);
}

/* Whether the cells were dense or sparse in the fit, they may be either in the table that is predicted. */
static void a_saved_network_predicts_what_its_weights_say(void **state) {
    (void)state;
    for (int form = 0; form < 6; form++) {
        const int classes = (const int[]){0, 2, 5}[form / 2];
        const sparse_sample data = draw_sparse(
            (sparse_sample){200, 9, 6, 4, classes ? TW_LOGISTIC : TW_LINEAR, classes, .seed = 12});
        tw_fit_options options = network_options(&data, false);
        options.network.hidden = LAYERS(21 + form, 11);
        options.network.activation = (tw_activation)(form % 4);
        options.stepping.epochs = 5;
        tw_table *tables[] = {dense_table(&data, &options),
                              sparse_table(&data, &options, TW_INT64, TW_FLOAT32)};
        tw_fit_result result = train(tables[form % 2], options);
        const scratch_file file = write_scratch("", 0);
        tw_predictor *loaded = NULL;
        assert_int_equal(tw_predictor_save(result.predictor, file.path, NULL), TW_OK);
        assert_int_equal(tw_predictor_load(file.path, true, &loaded, NULL), TW_OK);
        const tw_network *saved = result.network.model, *read = tw_predictor_describe(loaded)->network;
        assert_memory_equal(read->layers[0].biases, parameters_of(&result),
                            (size_t)saved->size * sizeof(float));
        assert_memory_equal(read->centres, saved->centres, (size_t)saved->layers[0].inputs * sizeof(double));
        assert_memory_equal(read->scales, saved->scales, (size_t)saved->layers[0].inputs * sizeof(double));
        double *parameters = widened_parameters(&result);
        for (int k = 0; k < 2; k++) {
            assert_predicts(k ? loaded : result.predictor, &data, tables[k], parameters);
            tw_table_free(tables[k]);
        }
        free(parameters);
        remove(file.path);
        tw_predictor_free(loaded);
        tw_fit_result_free(&result);
        free_sparse(&data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exclusive_or_is_learnt_by_every_method),
        cmocka_unit_test(lbfgs_reaches_the_least_loss_of_a_linear_network),
        cmocka_unit_test(signals_survive_any_depth),
        cmocka_unit_test(threads_change_no_bit_and_the_seed_does),
        cmocka_unit_test(storage_and_units_do_not_matter),
        cmocka_unit_test(columns_whose_squares_leave_the_doubles_still_count),
        cmocka_unit_test(the_best_epoch_is_kept),
        cmocka_unit_test(rare_levels_get_all_their_decay),
        cmocka_unit_test(a_run_that_diverges_is_not_trained),
        cmocka_unit_test(limits_end_a_run_with_a_model),
        cmocka_unit_test(a_saved_network_predicts_what_its_weights_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
