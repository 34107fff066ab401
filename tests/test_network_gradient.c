/* Backpropagation against finite differences, and the matrix products against plain loops. A step of SGD on
 * all the rows moves the weights by the rate times the gradient, so two runs show the gradient itself. */
#include "networks.h"

#include "kernels/layers.h"

static const char *const KERNELS[] = {"baseline", "avx2", "avx512"};
static const double RATE = 0.5, NUDGE = 1e-6;

/* Weights of a size up to 4 are rounded to float32 and divided by the rate, and sums in float32 add theirs.
 */
static const double ROUNDING = 32 * FLT_EPSILON;

static double plain_cost(const tw_network *network, const double *parameters, const sparse_sample *data,
                         const tw_fit_options *options) {
    double squares = 0, total = 0;
    for (const tw_layer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
        const double *weights = parameters + (layer->weights - network->layers[0].biases);
        for (int64_t k = 0; k < layer->inputs * layer->outputs; k++) {
            squares += weights[k] * weights[k];
        }
    }
    for (int64_t row = 0; row < data->rows; row++) {
        total += options->weights ? data->weights[row] : 1;
    }
    const double noise = options->noise_sd > 0 ? options->noise_sd * network->target_scale : 1;
    const double penalty = options->prior_scale > 0 ? squares * pow(noise / options->prior_scale, 2) / 2 : 0;
    return plain_mean_loss(network, parameters, data, options->weights) + penalty / total;
}

/* Checks about `most` of each layer's parameters. */
static void check_gradient(const sparse_sample *data, const tw_table *table, tw_fit_options options,
                           int most) {
    options.method = TW_METHOD_SGD;
    options.stepping = (tw_stepping){.learning_rate = 1e-40, .batch_size = data->rows, .epochs = 1};
    tw_fit_result before = train(table, options);
    options.stepping.learning_rate = RATE;
    tw_fit_result after = train(table, options);
    const tw_network *network = before.network.model;
    double *x = widened_parameters(&before);
    for (const tw_layer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
        const int64_t size = (1 + layer->inputs) * layer->outputs;
        double largest = 0;
        for (int64_t place = 0; place < size; place += 1 + size / most) {
            const int64_t k = layer->biases - parameters_of(&before) + place;
            const double start = x[k];
            x[k] = start + NUDGE;
            const double higher = plain_cost(network, x, data, &options);
            x[k] = start - NUDGE;
            const double slope = (higher - plain_cost(network, x, data, &options)) / (2 * NUDGE);
            x[k] = start;
            assert_within((start - parameters_of(&after)[k]) / RATE, slope, ROUNDING);
            largest = fmax(largest, fabs(slope));
        }
        assert_true(largest > 30 * ROUNDING);
    }
    double squares = 0;
    for (int64_t k = 0; k < network->size; k++) {
        squares += pow((x[k] - parameters_of(&after)[k]) / RATE, 2);
    }
    assert_relative(before.gradient_norm, sqrt(squares), 1e-4);
    free(x);
    tw_fit_result_free(&before);
    tw_fit_result_free(&after);
}

/* The bits of `form` choose among the rest. */
static void check_small(tw_activation activation, int classes, int form) {
    const sparse_sample data = draw_sparse(
        (sparse_sample){61, 5, 5, form & 1 ? 4 : 0, classes ? TW_LOGISTIC : TW_LINEAR, classes, .seed = 3});
    tw_fit_options options = network_options(&data, form & 2);
    options.network.activation = activation;
    options.network.hidden = form % 3 == 0 ? LAYERS(7) : LAYERS(6, 3, 5);
    options.kernels = tw_kernels_find(KERNELS[form % 3]) ? KERNELS[form % 3] : NULL;
    if (form & 4) {
        options.prior = TW_PRIOR_NORMAL;
        options.prior_scale = 0.7;
        options.noise_sd = classes ? 0 : 0.4;
    }
    tw_table *table =
        form & 8 ? sparse_table(&data, &options, TW_INT32, TW_FLOAT32) : dense_table(&data, &options);
    check_gradient(&data, table, options, 100);
    tw_table_free(table);
    free_sparse(&data);
}

static void every_weight_of_small_networks(void **state) {
    (void)state;
    int form = 0;
    for (tw_activation activation = 0; tw_activation_name(activation); activation++) {
        for (int k = 0; k < 12; k++) {
            check_small(activation, (const int[]){0, 2, 4}[k / 4], form++ * 7 % 16);
        }
    }
}

static void a_network_without_a_hidden_layer(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){50, 4, 4, 3, TW_LOGISTIC, 3, .seed = 5});
    tw_fit_options options = network_options(&data, true);
    options.network.hidden = (const int64_t[]){0};
    tw_table *table = dense_table(&data, &options);
    check_gradient(&data, table, options, 100);
    tw_table_free(table);
    free_sparse(&data);
}

static void a_network_of_many_tiles(void **state) {
    (void)state;
    const sparse_sample data = draw_sparse((sparse_sample){150, 270, 100, 5, TW_LOGISTIC, 3, .seed = 7});
    tw_fit_options options = network_options(&data, false);
    options.network.hidden = LAYERS(130, 70);
    for (int sparse = 0; sparse < 2; sparse++) {
        tw_table *table =
            sparse ? sparse_table(&data, &options, TW_INT64, TW_FLOAT64) : dense_table(&data, &options);
        check_gradient(&data, table, options, 8);
        tw_table_free(table);
    }
    free_sparse(&data);
}

/* Small whole numbers, whose products are exact. There is NaN between the rows, and no room after the last.
 */
static tw_floats roll_floats(dice *from, int64_t rows, int64_t columns, bool transposed) {
    tw_floats matrix = {NULL, transposed ? columns : rows, transposed ? rows : columns,
                        .transposed = transposed};
    matrix.stride = matrix.columns + roll_below(from, 3);
    const int64_t count = (matrix.rows - 1) * matrix.stride + matrix.columns;
    matrix.cells = zeros(count, sizeof(float));
    for (int64_t k = 0; k < count; k++) {
        matrix.cells[k] = k % matrix.stride < matrix.columns ? (float)(roll_below(from, 17) - 8) : NAN;
    }
    return matrix;
}

static double float_cell(tw_floats matrix, int64_t i, int64_t j) {
    return matrix.transposed ? tw_floats_row(matrix, j)[i] : tw_floats_row(matrix, i)[j];
}

static void check_product(tw_multiplier multiply, dice from) {
    const int64_t rows = 1 + roll_below(&from, 20), columns = 1 + roll_below(&from, 140);
    const int64_t depth = 1 + roll_below(&from, from.seed % 4 ? 20 : 300);
    const bool adds = roll(&from) > 0;
    const tw_floats a = roll_floats(&from, rows, depth, roll(&from) > 0);
    const tw_floats b = roll_floats(&from, depth, columns, roll(&from) > 0);
    const tw_floats old = roll_floats(&(dice){from.seed, 0}, rows, columns, false);
    const tw_floats c = roll_floats(&(dice){from.seed, 0}, rows, columns, false);
    multiply(a, b, adds, c);
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            double sum = adds ? float_cell(old, i, j) : 0;
            for (int64_t k = 0; k < depth; k++) {
                sum += float_cell(a, i, k) * float_cell(b, k, j);
            }
            assert_within(float_cell(c, i, j), sum, 0);
        }
    }
    free(a.cells);
    free(b.cells);
    free(c.cells);
    free(old.cells);
}

static void products_of_every_shape(void **state) {
    (void)state;
    for (int k = 0; k < COUNT_OF(KERNELS) && tw_kernels_find(KERNELS[k]); k++) {
        for (uint64_t seed = 0; seed < 400; seed++) {
            check_product(tw_layer_kernels_like(tw_kernels_find(KERNELS[k]))->multiply, (dice){seed, 0});
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_weight_of_small_networks),
        cmocka_unit_test(a_network_without_a_hidden_layer),
        cmocka_unit_test(a_network_of_many_tiles),
        cmocka_unit_test(products_of_every_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
