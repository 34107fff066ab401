/* The engine of TW_MLP. */
#ifndef TW_NETWORK_FIT_H
#define TW_NETWORK_FIT_H

#include <thalweg/fit.h>

/* A tw_engine, for options that tw_network_check_options has passed. */
tw_code tw_fit_network(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                       tw_error *error);

/* Frees result->network. */
void tw_fit_release_network(tw_fit_result *result);

#endif
