/* The state of a run of SQP.
 *
 * The model B of the Lagrangian's Hessian is kept as a square F with F F' = inverse(B). In the coordinates u
 * of a step F u, B is the identity, and the normal of a bound is a row of F. So F is the first rows of the
 * quadratic program's normals, and nothing is ever factored. */
#ifndef TW_SQP_STATE_H
#define TW_SQP_STATE_H

#include "solve/run.h"
#include "sqp/qp.h"

typedef struct tw_sqp_point {
    tw_point at;
    double *values, *jacobian; /* of the constraints */
    double *residual;          /* the Lagrangian's gradient, at the latest multipliers */
} tw_sqp_point;

typedef struct tw_sqp {
    tw_run *run;
    tw_gate *gate;
    int64_t n, m;
    tw_sqp_point now, other; /* the trial point, or after a step the point before */
    tw_qp qp;
    bool informed; /* the model has been updated since it was reset */
    int resets;
    double mark;          /* the reach at which the judge is asked */
    double infeasibility; /* of the run's point, which is the best so far */

    double *direction; /* F u */
    double mending;    /* the share of the violations that it would remove, were the constraints linear */
    double step;       /* the multiple of it that was taken */
    double *weights;   /* of the violations, in the merit function */
    double *secant;    /* the change in the residual over the last step, in the coordinates u */
    double *scratch;   /* n entries */
} tw_sqp;

/* The direction's largest part, over its unknown's size. */
double tw_sqp_reach(const tw_sqp *sqp);

void tw_sqp_reset_model(tw_sqp *sqp);

/* Learns from the step that led from `other` to `now`. */
void tw_sqp_update_model(tw_sqp *sqp);

/* Solves the quadratic program for the direction and the multipliers. */
bool tw_sqp_aim(tw_sqp *sqp);

/* Fills in a point's derivatives. */
bool tw_sqp_differentiate(tw_sqp *sqp, tw_sqp_point *point);

/* Moves `now` along the direction. False if no point there is better. */
bool tw_sqp_search(tw_sqp *sqp);

#endif
