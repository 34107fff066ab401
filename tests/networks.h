/* Networks on made-up samples, and their outputs in float64 by plain loops that share nothing with the
 * library. */
#ifndef TW_TESTS_NETWORKS_H
#define TW_TESTS_NETWORKS_H

#include "sparse_samples.h"

#include <thalweg/predict.h>

enum {
    WIDEST = 512 /* layer */
};

#define LAYERS(...) ((const int64_t[]){__VA_ARGS__, 0})

/* The sample's target, its category and its weights. Its levels must be fewer than 10, to sort as numbers. */
static inline tw_fit_options network_options(const sparse_sample *data, bool weighted) {
    static const char *const groups[] = {"g", NULL};
    return (tw_fit_options){.target = "y",
                            .model = TW_MLP,
                            .categorical = data->levels ? groups : NULL,
                            .weights = weighted ? "w" : NULL,
                            .network.task =
                                data->model == TW_LOGISTIC ? TW_TASK_CLASSIFICATION : TW_TASK_REGRESSION};
}

static inline tw_fit_result train(const tw_table *table, tw_fit_options options) {
    tw_fit_result result;
    tw_error error;
    require_answer(tw_fit(table, &options, &result, &error), &error);
    return result;
}

static inline const float *parameters_of(const tw_fit_result *result) {
    return result->network.model->layers[0].biases;
}

/* To be freed. */
static inline double *widened_parameters(const tw_fit_result *result) {
    double *parameters = zeros(result->network.model->size, sizeof *parameters);
    for (int64_t k = 0; k < result->network.model->size; k++) {
        parameters[k] = parameters_of(result)[k];
    }
    return parameters;
}

static inline double activated(tw_activation activation, double z) {
    switch (activation) {
    case TW_ACTIVATION_RELU:
        return fmax(z, 0);
    case TW_ACTIVATION_TANH:
        return tanh(z);
    case TW_ACTIVATION_SIGMOID:
        return 1 / (1 + exp(-z));
    default:
        return z;
    }
}

/* Leaves the last layer's outputs for one row in `values`, which has room for WIDEST. */
static inline void plain_outputs(const tw_network *network, const double *parameters,
                                 const sparse_sample *data, int64_t row, double *values) {
    memset(values, 0, WIDEST * sizeof *values);
    for (int64_t k = data->starts[row]; k < data->starts[row + 1]; k++) {
        values[data->indices[k]] += data->values[k];
    }
    if (data->groups[row] > 0) {
        values[data->columns + (int64_t)data->groups[row] - 1] = 1;
    }
    for (int64_t j = 0; j < network->layers[0].inputs; j++) {
        values[j] = (values[j] - network->centres[j]) * network->scales[j];
    }
    for (int64_t l = 0; l < network->layer_count; l++) {
        const tw_layer layer = network->layers[l];
        double sums[WIDEST];
        memcpy(sums, parameters, (size_t)layer.outputs * sizeof *sums);
        for (int64_t i = 0; i < layer.inputs; i++) {
            for (int64_t j = 0; j < layer.outputs; j++) {
                sums[j] += values[i] * parameters[(1 + i) * layer.outputs + j];
            }
        }
        for (int64_t j = 0; j < layer.outputs; j++) {
            values[j] = l + 1 < network->layer_count ? activated(network->activation, sums[j]) : sums[j];
        }
        parameters += (1 + layer.inputs) * layer.outputs;
    }
}

/* The cross-entropy, or half the square of the standardised error. */
static inline double plain_loss(const tw_network *network, const sparse_sample *data, double y,
                                const double *outputs) {
    if (data->model != TW_LOGISTIC) {
        return pow(outputs[0] - (y - network->target_centre) * network->target_scale, 2) / 2;
    }
    if (data->classes <= 2) {
        return log1p(exp(outputs[0])) - y * outputs[0];
    }
    double sum = 0;
    for (int k = 0; k < data->classes; k++) {
        sum += exp(outputs[k]);
    }
    return log(sum) - outputs[(int64_t)y];
}

static inline double plain_mean_loss(const tw_network *network, const double *parameters,
                                     const sparse_sample *data, bool weighted) {
    double sum = 0, total = 0;
    for (int64_t row = 0; row < data->rows; row++) {
        double outputs[WIDEST];
        const double weight = weighted ? data->weights[row] : 1;
        plain_outputs(network, parameters, data, row, outputs);
        sum += weight * plain_loss(network, data, data->y[row], outputs);
        total += weight;
    }
    return sum / total;
}

#endif
