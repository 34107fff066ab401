/* The local solver's share of a global search: descents from chosen or random starts, and what they found. */
#ifndef TW_GLOBAL_DESCENTS_H
#define TW_GLOBAL_DESCENTS_H

#include "base/watch.h"

#include <thalweg/global.h>

enum {
    TW_MOST_MINIMA = 20
};

typedef struct tw_descents {
    const tw_problem *problem;
    tw_minimize_options options;
    tw_watch *watch;
    double evaluation_work, work; /* as in tw_examiner */
    int64_t count, drawn, iterations, evaluations;

    tw_minimize_result best, latest; /* x is NULL if there is none; the latest may have become the best */
    tw_error error;                  /* of the descent from the problem's own start, if it failed */

    tw_local_minimum *minima; /* one allocation, with the points behind it */
    int64_t minimum_count;
} tw_descents;

/* False if there is no memory. tw_descents_close must follow either way. */
bool tw_descents_open(tw_descents *descents, const tw_problem *problem, const tw_minimize_options *options,
                      tw_watch *watch);
void tw_descents_close(tw_descents *descents);

/* What a descent starts from. */
typedef enum tw_start_kind {
    TW_START_OWN,    /* the problem's own start */
    TW_START_GUESS,  /* some point, which is not worth many iterations */
    TW_START_ANSWER, /* a point that is near the answer, so that the descent stays close */
} tw_start_kind;

/* Returns the result, which lasts until the next call, or NULL if it did not end at a feasible point. */
const tw_minimize_result *tw_descend_from(tw_descents *descents, const double *x, tw_start_kind kind);

/* The next seeded random start. */
void tw_draw_start(tw_descents *descents, double *x);

/* The objective that is minimised, or infinity unless the point is feasible. */
double tw_merit_of(const tw_descents *descents, const tw_minimize_result *result);

#endif
