/* Choosing how far to go along a direction. */
#ifndef TW_SOLVE_LINE_SEARCH_H
#define TW_SOLVE_LINE_SEARCH_H

#include "solve/smooth.h"

typedef struct tw_line {
    const tw_point *origin;
    const double *direction; /* downhill */
    double doubt;            /* how far the origin's value may be from the truth; updated for the new point */
    double step;             /* the first to try, then the one that was taken */
} tw_line;

typedef enum tw_search {
    TW_SEARCH_FOUND,
    TW_SEARCH_FAILED,
    TW_SEARCH_STOPPED,
} tw_search;

/* Finds a point that meets the strong Wolfe conditions. Where the function is seen to be a parabola along
 * the line, it goes to the lowest point and interpolates the value and gradient there, so an exact search
 * costs one evaluation. */
tw_search tw_search_line(const tw_smooth *problem, tw_line *line, tw_point *found);

#endif
