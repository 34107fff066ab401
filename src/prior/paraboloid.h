/* A quadratic function, known by its Hessian and by its value and gradient at one point. */
#ifndef TW_PRIOR_PARABOLOID_H
#define TW_PRIOR_PARABOLOID_H

#include "base/workspace.h"
#include "linalg/blas.h"

typedef struct tw_paraboloid {
    tw_matrix hessian; /* both triangles; it belongs to the caller */
    double *x, *gradient;
    double value;
} tw_paraboloid;

/* Takes room for the point and the gradient. */
tw_paraboloid tw_paraboloid_take(tw_workspace *workspace, tw_matrix hessian);

/* Describes the same function from another point. */
void tw_paraboloid_move(tw_paraboloid *function, const double *to);

#endif
