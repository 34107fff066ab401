/* From a network's outputs to the losses that every other model has too. */
#ifndef TW_NETWORK_LOSS_H
#define TW_NETWORK_LOSS_H

#include "network/feed.h"

/* Weighted sums over rows. The loss of a regression is half the square of a standardised error. */
typedef struct tw_outcome {
    double weight, loss, hits;
} tw_outcome;

/* A tile of rows that has been through the network. */
typedef struct tw_loss_tile {
    const int64_t *rows; /* of the feed */
    tw_floats outputs;
    float *deltas; /* for the derivatives of `factor` times the loss, laid out as the outputs; or NULL */
    double factor;
} tw_loss_tile;

/* The doubles of `work` that the loss of any tile takes. */
int64_t tw_network_loss_work(const tw_feed *feed);

tw_outcome tw_network_loss(const tw_feed *feed, const tw_kernels *kernels, const tw_loss_tile *tile,
                           double *work);

#endif
