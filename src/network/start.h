/* Where training starts: at random weights, whose predictions are near the best constant one. */
#ifndef TW_NETWORK_START_H
#define TW_NETWORK_START_H

#include "network/feed.h"

/* Sets the parameters of the feed's network. */
void tw_network_start(const tw_feed *feed, uint64_t seed);

/* The mean loss of the best constant prediction. */
double tw_network_null_loss(const tw_response *response);

#endif
