/* The state of a global search, shared by its plan (global.c) and its branch and bound (branch.c). */
#ifndef TW_GLOBAL_SEARCH_H
#define TW_GLOBAL_SEARCH_H

#include "global/descents.h"
#include "global/parts.h"

/* Why a proof ended. Of several parts' endings, the last in this order is the whole's. */
typedef enum tw_ending {
    TW_ENDED_CLOSED,
    TW_ENDED_STUCK,     /* the lowest box is too narrow to cut */
    TW_ENDED_UNBOUNDED, /* an open box has a side without end */
    TW_ENDED_TOO_LARGE,
    TW_ENDED_TIRED, /* the default effort is spent */
    TW_ENDED_MEMORY,
    TW_ENDED_LIMIT, /* the caller's, or the cancel flag */
} tw_ending;

typedef struct tw_global_search {
    const tw_problem *problem;
    tw_global_options options;
    int threads;
    bool convex; /* the problem is proven so, and a descent has converged */
    tw_watch watch;
    tw_workspace memory;
    tw_descents descents;

    double *x, *start; /* the best of each part, side by side; and room for another point */
    bool has_point;    /* x began as the best descent's, which was feasible */
    double value;      /* the objective at x, as it is minimised; 0 without a point */
    int32_t part_count;

    double work, most_work; /* as in tw_examiner */
    int64_t boxes;
    tw_ending ending;
} tw_global_search;

/* Improves this part of search->x, and returns a lower bound on its objective: infinite if it is infeasible.
 */
double tw_branch_and_bound(tw_global_search *search, const tw_part *part);

/* How far below a value the bound may stay. The other half of the gap is for the last descent, which may end
 * a little above the best sample at a cusp. */
static inline double tw_tolerance_at(double value) {
    return TW_GLOBAL_GAP / 2 * fmax(1, fabs(value));
}

#endif
