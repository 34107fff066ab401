/* The built-in models under a Laplace prior, or under a prior whose scale is to be chosen. */
#ifndef TW_PRIOR_PRIOR_H
#define TW_PRIOR_PRIOR_H

#include <thalweg/fit.h>

tw_code tw_fit_path(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                    tw_error *error);

#endif
