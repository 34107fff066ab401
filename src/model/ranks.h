/* Making the ranks of one fit take the same decisions. */
#ifndef TW_MODEL_RANKS_H
#define TW_MODEL_RANKS_H

#include "base/team.h"

#include <thalweg/fit.h>

/* Changes the fit's own copies of the table and the options, so that no engine meets a reason to stop, or a
 * rounding, that another rank does not. */
tw_code tw_ranks_begin(tw_team *team, tw_table *table, tw_fit_options *options, tw_error *error);

/* Checks that they have all come to the same answer, to the last bit. */
tw_code tw_ranks_compare(tw_team *team, const tw_fit_result *result, tw_error *error);

#endif
