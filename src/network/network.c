#include "network/network.h"

#include "base/memory.h"

#include <stdlib.h>

const char *tw_activation_name(tw_activation activation) {
    static const char *const names[] = {[TW_ACTIVATION_RELU] = "relu",
                                        [TW_ACTIVATION_TANH] = "tanh",
                                        [TW_ACTIVATION_SIGMOID] = "sigmoid",
                                        [TW_ACTIVATION_IDENTITY] = "identity"};
    return (size_t)activation < sizeof names / sizeof *names ? names[activation] : NULL;
}

static int64_t count_layers(tw_network_shape shape) {
    int64_t hidden = 0;
    while (shape.hidden[hidden] != 0) {
        hidden++;
    }
    return hidden + 1;
}

static tw_layer layer_of(tw_network_shape shape, int64_t index) {
    return (tw_layer){.inputs = index == 0 ? shape.inputs : shape.hidden[index - 1],
                      .outputs = shape.hidden[index] != 0 ? shape.hidden[index] : shape.outputs};
}

double tw_network_size(tw_network_shape shape) {
    double size = 0;
    for (int64_t l = count_layers(shape) - 1; l >= 0; l--) {
        size += (double)(1 + layer_of(shape, l).inputs) * (double)layer_of(shape, l).outputs;
    }
    return size;
}

tw_network *tw_network_create(tw_network_shape shape, tw_activation activation) {
    const int64_t size = (int64_t)tw_network_size(shape);
    const int64_t layer_count = count_layers(shape);
    tw_network *network = malloc(sizeof *network);
    tw_layer *layers = tw_allocate(layer_count, sizeof *layers);
    double *centres = tw_allocate_zeros(2 * shape.inputs, sizeof *centres);
    float *next = tw_allocate_zeros(size, sizeof *next);
    if (!network || !layers || !centres || !next) {
        free(network);
        free(layers);
        free(centres);
        free(next);
        return NULL;
    }
    int64_t l = 0;
    do {
        layers[l] = layer_of(shape, l);
        layers[l].biases = next;
        layers[l].weights = next + layers[l].outputs;
        next += (1 + layers[l].inputs) * layers[l].outputs;
    } while (++l < layer_count);
    *network = (tw_network){activation, layer_count, layers, size, centres, .scales = centres + shape.inputs};
    return network;
}

void tw_network_free(tw_network *network) {
    if (network) {
        free(tw_network_parameters(network));
        free(network->layers);
        free(network->centres);
        free(network);
    }
}
