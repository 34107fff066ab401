/* BFGS, on a dense estimate of the Hessian's inverse (Nocedal and Wright, 2006, algorithm 6.1). */
#ifndef TW_SOLVE_BFGS_H
#define TW_SOLVE_BFGS_H

#include "solve/run.h"

tw_proposal tw_bfgs_run(tw_run *run);

#endif
