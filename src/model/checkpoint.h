/* The journal of one call of tw_fit. */
#ifndef TW_MODEL_CHECKPOINT_H
#define TW_MODEL_CHECKPOINT_H

#include "table/table.h"

#include <thalweg/fit.h>

/* Sets table->journal, if the options name a checkpoint and the run is not stopped first. `watch` is the
 * journal's own, and must outlive it. Close the journal whether this fails or not. */
tw_code tw_checkpoint_open(tw_table *table, const tw_fit_options *options, tw_watch *watch, tw_error *error);

#endif
