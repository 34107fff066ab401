/* Sequential quadratic programming with a dense quasi-Newton model (Powell, 1978), for small problems whose
 * calls are dear. docs/methods.md describes it. */
#ifndef TW_SQP_SQP_H
#define TW_SQP_SQP_H

#include "solve/run.h"

enum {
    TW_MOST_FOR_SQP = 1000 /* unknowns and constraints */
};

/* It gives up early on what a sturdier method should take over, so TW_PROPOSAL_INFEASIBLE says only that it
 * found no feasible point. The run then holds its lowest feasible point, or else its least infeasible one. */
tw_proposal tw_sqp_run(tw_run *run);

#endif
