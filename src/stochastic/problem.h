/* Stochastic descent on a tw_problem that has batches. */
#ifndef TW_STOCHASTIC_PROBLEM_H
#define TW_STOCHASTIC_PROBLEM_H

#include "solve/run.h"
#include "stochastic/train.h"

/* Trains from run->point, and leaves the answer there, evaluated unless a callback has stopped the run. Of
 * `training`, only the method and `most_steps` need be filled in. A judge, if the run has one, is asked
 * between epochs. */
tw_code tw_train_problem(tw_run *run, tw_training *training, tw_error *error);

#endif
