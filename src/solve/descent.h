/* The methods that remember only their last direction d, and go along -gradient + beta d. */
#ifndef TW_SOLVE_DESCENT_H
#define TW_SOLVE_DESCENT_H

#include "solve/run.h"

/* beta is 0. */
tw_proposal tw_descent_run(tw_run *run);

/* beta is fixed: Polyak's heavy ball. */
tw_proposal tw_momentum_run(tw_run *run);

/* beta is Polak and Ribiere's, but never negative. */
tw_proposal tw_conjugate_run(tw_run *run);

#endif
