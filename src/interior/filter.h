/* The filter: a new point must improve on each of its entries, in infeasibility or in the barrier function.
 */
#ifndef TW_INTERIOR_FILTER_H
#define TW_INTERIOR_FILTER_H

#include <stdbool.h>

/* The barrier function is kept in two parts, so that an entry serves for any mu. */
typedef struct tw_merit {
    double infeasibility; /* the sum of the residuals' sizes, in their units */
    double objective, barrier;
} tw_merit;

enum {
    TW_FILTER_SIZE = 32
};

typedef struct tw_filter {
    double ceiling; /* no point may be more infeasible */
    double floor;   /* below it, a step that promises descent must deliver it */
    int count;
    tw_merit entries[TW_FILTER_SIZE];
} tw_filter;

/* How much higher the barrier function is at `to`, less what rounding could explain. */
double tw_merit_rise(tw_merit from, tw_merit to, double mu);

/* What a point must reach, in one measure or the other, to count as better than this one. */
tw_merit tw_merit_margin(tw_merit merit, double worth);

bool tw_merit_beats(tw_merit merit, tw_merit entry, double mu);

/* Empties the filter, for a run that is this infeasible. */
void tw_filter_open(tw_filter *filter, double infeasibility);

bool tw_filter_admits(const tw_filter *filter, tw_merit merit, double mu);
void tw_filter_add(tw_filter *filter, tw_merit entry, double mu);

#endif
