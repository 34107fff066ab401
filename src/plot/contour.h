/* The level sets of a field. */
#ifndef TW_PLOT_CONTOUR_H
#define TW_PLOT_CONTOUR_H

#include "plot/figure.h"

typedef struct tw_contour_point {
    tw_xy at;
    bool on_rim; /* the loop follows the edge of the field here, or of where it is defined */
    bool starts; /* a loop */
} tw_contour_point;

/* The closed loops around the places where a field is above a level, one after another. Each ends with its
 * first point again. Release `points` with free(). */
typedef struct tw_contour {
    tw_contour_point *points;
    int64_t count, capacity;
} tw_contour;

/* False if there is no memory. */
bool tw_trace_contour(const tw_field *field, double level, tw_contour *contour);

enum {
    TW_MOST_LEVELS = 16
};

/* Round numbers, rising, whose contours spread over the field. Returns how many. */
int tw_choose_levels(const tw_field *field, double levels[TW_MOST_LEVELS]);

/* Drops the values that are not finite and sorts the others. Returns how many those are. */
int64_t tw_sort_finite(double *values, int64_t count);

/* Of sorted values, of which there is at least one. */
static inline double tw_quantile(const double *sorted, int64_t count, double share) {
    return sorted[lround(fmin(fmax(share, 0), 1) * (double)(count - 1))];
}

#endif
