/* Why a fixed learning rate failed, and a better one. */
#ifndef TW_SOLVE_RATE_H
#define TW_SOLVE_RATE_H

#include "solve/run.h"

typedef struct tw_fixed_steps {
    double rate, momentum;
    const double *start;
} tw_fixed_steps;

/* Writes run->advice if the rate is to blame for run->proposal. Finding the cause takes a few dozen
 * gradients. */
void tw_advise_on_rate(tw_run *run, tw_fixed_steps steps);

#endif
