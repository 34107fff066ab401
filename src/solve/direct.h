/* The methods that compare values and need no derivative. They keep within the bounds. */
#ifndef TW_SOLVE_DIRECT_H
#define TW_SOLVE_DIRECT_H

#include "solve/run.h"

tw_proposal tw_random_search_run(tw_run *run);
tw_proposal tw_nelder_mead_run(tw_run *run);

#endif
