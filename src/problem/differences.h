/* Derivatives by differences of second order, taken within the bounds. */
#ifndef TW_PROBLEM_DIFFERENCES_H
#define TW_PROBLEM_DIFFERENCES_H

#include "problem/gate.h"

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

/* The entries of its Jacobian that the pattern lists, or with NULL rows its one row. */
bool tw_difference_matrix(tw_gate *gate, tw_mapping mapping, const double *x, tw_pattern pattern,
                          double *entries);

#endif
