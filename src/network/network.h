/* A network's weights: their shape, their making and their freeing. */
#ifndef TW_NETWORK_NETWORK_H
#define TW_NETWORK_NETWORK_H

#include <thalweg/network.h>

enum {
    TW_MOST_UNITS = 1 << 20, /* of a layer */
};

/* `hidden` ends with 0. */
typedef struct tw_network_shape {
    int64_t inputs;
    const int64_t *hidden;
    int64_t outputs;
} tw_network_shape;

static inline int64_t tw_network_outputs(int64_t classes) {
    return classes > 2 ? classes : 1;
}

/* The weights and biases. A double, since it may be absurd. */
double tw_network_size(tw_network_shape shape);

/* Everything but the shape is zero. NULL if memory runs out. */
tw_network *tw_network_create(tw_network_shape shape, tw_activation activation);

/* Accepts NULL. */
void tw_network_free(tw_network *network);

static inline float *tw_network_parameters(const tw_network *network) {
    return network->layers[0].biases;
}

/* Where a layer's biases are among the parameters. Its weights follow. */
static inline int64_t tw_layer_offset(const tw_network *network, int64_t layer) {
    return network->layers[layer].biases - tw_network_parameters(network);
}

#endif
