/* What `thalweg fit` takes and prints for a network alone. */
#ifndef CLI_FIT_NETWORK_H
#define CLI_FIT_NETWORK_H

#include "fit_answer.h"
#include "options.h"

/* Free options->hidden afterwards. */
option_group network_option_group(tw_network_options *options);

/* The report's facts, and the JSON's member. */
void print_network(const fit_answer *answer);
void put_network(const tw_network_result *network);

#endif
