/* A primal-dual interior point method with a filter line search (Waechter and Biegler, 2006), for problems
 * with bounds, constraints or both. docs/interior-point.md describes it. */
#ifndef TW_INTERIOR_INTERIOR_H
#define TW_INTERIOR_INTERIOR_H

#include "solve/run.h"

/* Whatever it returns, the run holds a point within the bounds, with its multipliers and sides. With
 * TW_PROPOSAL_INFEASIBLE the multipliers are the weights of the violations, which then balance each other. */
tw_proposal tw_interior_run(tw_run *run);

#endif
