/* Choosing how far to go along a direction. Under bounds the path bends along each one that it meets. */
#ifndef TW_SOLVE_LINE_SEARCH_H
#define TW_SOLVE_LINE_SEARCH_H

#include "problem/gate.h"

typedef struct tw_line {
    tw_line_search kind;     /* TW_LINE_SEARCH_AUTO is Wolfe's */
    const double *direction; /* downhill, unless there is no search */
    double slope;            /* the origin's gradient . direction */
    double step;             /* the first to try, then the one that was taken */
    double flattening;       /* the share of the slope that Wolfe's conditions let remain; 0 is 0.9 */

    /* Where the function is seen to be a parabola along the line, go to its lowest point and interpolate
     * the value and the gradient there, so that an exact search costs one evaluation. */
    bool interpolate;
    double doubt; /* how far the origin's value may be from the truth; updated for the new point */
} tw_line;

/* Fills in the arrays and the value of `found`. False if there is no lower point (without a search: if the
 * point is undefined), or if the run must stop. At a kink, at the edge of the domain and along an endless
 * descent, the point is lower but may miss the conditions on its slope. */
bool tw_search_line(tw_gate *gate, const tw_point *origin, tw_line *line, tw_point *found);

#endif
