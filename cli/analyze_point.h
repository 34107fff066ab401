/* The point of --at. */
#ifndef CLI_ANALYZE_POINT_H
#define CLI_ANALYZE_POINT_H

#include <thalweg/problem.h>

/* Reads texts like "x=1,y[2]=pi/2", which end with NULL. An array's name stands for all its elements. Returns
 * a value for each unknown, which the caller frees, or complains and returns NULL. */
double *read_point(const char *const *texts, const tw_problem *problem);

#endif
