/* What a method knows of the function that it minimises. */
#ifndef TW_SOLVE_SMOOTH_H
#define TW_SOLVE_SMOOTH_H

#include "problem/gate.h"

typedef struct tw_smooth {
    int64_t size;
    void *context;

    /* Fills in the value and the gradient at point->x. Returns false to stop the run. A value that is not
     * finite means "undefined here", and shortens the step. */
    bool (*evaluate)(void *context, tw_point *point);

    /* Multiplies a vector by an estimate of the Hessian's inverse. NULL is the identity. */
    void (*precondition)(void *context, double *vector);

    bool quadratic; /* the gradient is linear in x, so that it can be interpolated without error */
} tw_smooth;

#endif
