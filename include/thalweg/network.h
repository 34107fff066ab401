/* Neural networks: the model TW_MLP. docs/networks.md describes them. */
#ifndef THALWEG_NETWORK_H
#define THALWEG_NETWORK_H

#include <thalweg/method.h>

typedef enum tw_activation {
    TW_ACTIVATION_RELU = 0,
    TW_ACTIVATION_TANH,
    TW_ACTIVATION_SIGMOID, /* 1 / (1 + exp(-z)) */
    TW_ACTIVATION_IDENTITY,
} tw_activation;

typedef enum tw_network_task {
    TW_TASK_AUTO = 0, /* classes if the target is text, or a few whole numbers */
    TW_TASK_REGRESSION,
    TW_TASK_CLASSIFICATION,
} tw_network_task;

/* All zeros are the defaults. The rest is in tw_fit_options: `method` is TW_METHOD_ADAM, TW_METHOD_SGD or
 * TW_METHOD_LBFGS, whose iterations count as epochs; `stepping` has the epochs, the batches and the rate; a
 * normal prior is weight decay; and `tolerance` is the least relative fall of the loss that is a gain. */
typedef struct tw_network_options {
    const int64_t *hidden; /* the units of each hidden layer; ends with 0. NULL is one layer of 100 */
    tw_activation activation;
    tw_network_task task;
    /* Hold rows back, stop when their loss no longer falls, and keep the best epoch's weights. TW_AUTO does
     * so if either setting below is given, or if the rows are enough and stepping.epochs is not given. */
    tw_switch validate;
    double validation_share; /* 0 is 0.1, or 0.2 on a small table */
    /* Epochs without a gain that end the run; 0 chooses. Under TW_OFF it watches the training loss, and 0
     * watches nothing. */
    int64_t patience;
} tw_network_options;

/* Output j is biases[j] + the sum of input[i] * weights[i * outputs + j]. */
typedef struct tw_layer {
    int64_t inputs, outputs;
    float *biases, *weights;
} tw_layer;

/* Input i is (term i - centres[i]) * scales[i], for the terms of a linear model without its intercept. Each
 * layer but the last is followed by the activation. The last gives a logit for each class, or for two classes
 * the log-odds of the second, or else (prediction - target_centre) * target_scale. */
typedef struct tw_network {
    tw_activation activation;
    int64_t layer_count;
    tw_layer *layers;
    int64_t size; /* weights and biases. They lie together from layers[0].biases on, a layer's biases first */
    double *centres, *scales;
    double target_centre, target_scale;
} tw_network;

/* Weighted means over rows, without the prior. A number that does not exist is NaN. */
typedef struct tw_network_score {
    double loss;     /* the squared error in the target's units, or the cross-entropy */
    double accuracy; /* of a classifier */
} tw_network_score;

typedef struct tw_epoch {
    double loss; /* on the training rows, each as it was met during the epoch */
    tw_network_score validation;
} tw_epoch;

/* The part of a fit's result that only a network has. It has no terms. */
typedef struct tw_network_result {
    tw_network *model;     /* NULL for any other fit */
    bool classifies;       /* then the result names its classes as a logistic model's does */
    const char *task_note; /* why it does or does not, in a clause; NULL if there was no choice */
    tw_epoch *epochs;
    int64_t epoch_count;
    int64_t best_epoch; /* whose weights were kept, from 1; 0 is the start */
    int64_t validation_rows;
    tw_network_score training, validation; /* of those weights */
} tw_network_result;

/* As the command line spells it: "relu", "tanh", "sigmoid" or "identity". NULL past the last. */
TW_API const char *tw_activation_name(tw_activation activation);

#endif
