/* Newton's method: the step solves H p = -g. Without a line search it is as printed, and heads for any
 * critical point. With one, H is shifted until it is convex, so that the step goes down. */
#ifndef TW_SOLVE_NEWTON_H
#define TW_SOLVE_NEWTON_H

#include "solve/curvature.h"
#include "solve/run.h"

tw_proposal tw_newton_run(tw_run *run);

/* The quadratic model of the objective that Newton's method and the trust region share. */
typedef struct tw_quadratic {
    tw_curvature curvature;
    double *sizes, *terms;
    double *downhill, *step; /* the negated gradient, and a solution for it */
} tw_quadratic;

bool tw_quadratic_open(tw_quadratic *model, tw_gate *gate);

/* Builds it at run->point. Where the Hessian is undefined, it is taken as zero. */
void tw_quadratic_move(tw_quadratic *model, const tw_run *run);

#endif
