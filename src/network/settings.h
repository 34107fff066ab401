/* A network's options: which mean nothing to it, and what those that are left open become. */
#ifndef TW_NETWORK_SETTINGS_H
#define TW_NETWORK_SETTINGS_H

#include "network/network.h"

#include <thalweg/fit.h>

/* For any model: a network's options on another, or another's on a network. */
tw_code tw_network_check_options(const tw_fit_options *options, tw_error *error);

const int64_t *tw_network_hidden(const tw_fit_options *options);

/* Settles the method, the epochs, the batch size or L-BFGS's memory, and the early stopping, for this many
 * rows and parameters. Afterwards validation_share is 0 if no rows are held back. */
void tw_network_settle(tw_fit_options *options, int64_t rows, double size);

/* What training by the settled options takes, beside the table. */
double tw_network_bytes(const tw_fit_options *options, tw_network_shape shape);

#endif
