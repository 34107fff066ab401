#include "network/start.h"

#include "base/random.h"

#include <math.h>

static const double LAST_GAIN = 0.1;

/* A rare input keeps much of its first weights, which are then only noise. */
static const double SPARSE_SHRINKAGE = 0.1;

static double share_of(const tw_response *response, int64_t k) {
    if (response->classes == 2) {
        return k == 1 ? response->mean : response->other_share;
    }
    return response->class_shares[k];
}

double tw_network_null_loss(const tw_response *response) {
    double entropy = 0;
    for (int64_t k = 0; k < response->classes; k++) {
        entropy -= share_of(response, k) * log(share_of(response, k));
    }
    return response->classes > 0 ? entropy : 0.5;
}

static void set_null_biases(const tw_response *response, const tw_network *network) {
    const tw_layer *last = &network->layers[network->layer_count - 1];
    for (int64_t k = 1; k < response->classes; k++) {
        last->biases[k - (last->outputs == 1)] = (float)log(share_of(response, k) / share_of(response, 0));
    }
}

/* A weight's variance is gain / (the mean sum of its layer's squared inputs). ReLU passes on half of a
 * signal's square, so a gain of 2 keeps the size of signals through any depth (He and others, 2015). Near 0,
 * tanh passes on all of it, and the sigmoid a sixteenth. */
static double variance_in(const tw_feed *feed, int64_t layer) {
    static const double gains[] = {[TW_ACTIVATION_RELU] = 2,
                                   [TW_ACTIVATION_TANH] = 1,
                                   [TW_ACTIVATION_SIGMOID] = 16,
                                   [TW_ACTIVATION_IDENTITY] = 1};
    const tw_network *network = feed->network;
    const double inputs = layer == 0 ? fmax(feed->energy, 1) : (double)network->layers[layer].inputs;
    if (layer + 1 == network->layer_count) {
        return LAST_GAIN / inputs;
    }
    return (layer == 0 ? 1 : gains[network->activation]) / inputs;
}

static void draw(const tw_network *network, float *cells, int64_t count, double variance, uint64_t seed) {
    const int64_t first = cells - tw_network_parameters(network);
    for (int64_t k = 0; k < count; k++) {
        cells[k] = (float)(sqrt(3 * variance) * tw_random_signed(seed, (uint64_t)(first + k)));
    }
}

void tw_network_start(const tw_feed *feed, uint64_t seed) {
    const tw_network *network = feed->network;
    seed = tw_random_bits(seed, UINT64_MAX / 2); /* apart from the orders of the rows */
    for (int64_t l = 0; l < network->layer_count; l++) {
        const tw_layer *layer = &network->layers[l];
        for (int64_t j = 0; j < layer->inputs; j++) {
            const double share =
                l == 0 && tw_term_is_scattered(&feed->design->terms[1 + j]) ? SPARSE_SHRINKAGE : 1;
            draw(network, layer->weights + j * layer->outputs, layer->outputs,
                 share * share * variance_in(feed, l), seed);
        }
    }
    /* The first biases spread the units' bends over the rows, which matters with few inputs. */
    if (network->layer_count > 1) {
        draw(network, network->layers[0].biases, network->layers[0].outputs, variance_in(feed, 0), seed);
    }
    set_null_biases(&feed->design->response, network);
}
