/* Derivatives by differences, taken within the bounds. */
#ifndef TW_PROBLEM_DIFFERENCES_H
#define TW_PROBLEM_DIFFERENCES_H

#include "problem/gate.h"

/* Steps, relative to the unknowns' sizes: the cube root and the fourth root of the rounding in the values. */
#define TW_SLOPE_STEP 8e-6
#define TW_BEND_STEP 4e-4

/* A function of the unknowns with `count` values. */
typedef struct tw_mapping {
    bool (*evaluate)(tw_gate *gate, const void *context, const double *x, double *values);
    const void *context;
    int64_t count;
    double step; /* relative to the unknowns' sizes */
} tw_mapping;

/* Its derivative at x along a direction. */
bool tw_difference_along(tw_gate *gate, tw_mapping mapping, const double *x, const double *direction,
                         double *slopes);

/* The entries of its Jacobian that the pattern lists, or with NULL rows its one row. While the gate is hasty
 * these are forward differences; where those will not do, it ends the haste. */
bool tw_difference_matrix(tw_gate *gate, tw_mapping mapping, const double *x, tw_pattern pattern,
                          double *entries);

/* For a mapping with one value: adds its Hessian to a dense lower triangle, in about n^2 calls. */
bool tw_add_second_differences(tw_gate *gate, tw_mapping mapping, const double *x, double *triangle);

#endif
