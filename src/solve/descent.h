/* The methods that keep no more than their last direction. */
#ifndef TW_SOLVE_DESCENT_H
#define TW_SOLVE_DESCENT_H

#include "solve/run.h"

tw_proposal tw_descent_run(tw_run *run);

#endif
