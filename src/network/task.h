/* Whether a network's target is numbers or classes. */
#ifndef TW_NETWORK_TASK_H
#define TW_NETWORK_TASK_H

#include "table/design.h"

/* Makes the design of the linear or the logistic model that has the same target and terms, and fills in
 * `classifies` and `task_note`. Free the design whether this fails or not. */
tw_code tw_network_design(const tw_table *table, const tw_fit_options *options, tw_design *design,
                          tw_network_result *result, tw_error *error);

#endif
