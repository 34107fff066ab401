/* Choosing how far to go along a direction. */
#ifndef TW_SOLVE_SMOOTH_SEARCH_H
#define TW_SOLVE_SMOOTH_SEARCH_H

#include "solve/smooth.h"

typedef struct tw_smooth_line {
    const tw_point *origin;
    const double *direction; /* downhill */
    double doubt;            /* how far the origin's value may be from the truth; updated for the new point */
    double step;             /* the first to try, then the one that was taken */
} tw_smooth_line;

typedef enum tw_smooth_search {
    TW_SMOOTH_FOUND,
    TW_SMOOTH_FAILED,
    TW_SMOOTH_STOPPED,
} tw_smooth_search;

/* Finds a point that meets the strong Wolfe conditions. Where the function is seen to be a parabola along
 * the line, it goes to the lowest point and interpolates the value and gradient there, so an exact search
 * costs one evaluation. */
tw_smooth_search tw_search_smooth(const tw_smooth *problem, tw_smooth_line *line, tw_point *found);

#endif
