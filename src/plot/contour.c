#include "plot/contour.h"

#include "base/growth.h"
#include "base/sort.h"
#include "plot/axis.h"

#include <float.h>

enum {
    SAMPLE_SIDE = 64, /* levels are chosen from this many rows and columns */
    LEVELS = 12,
};

static const double WIDEST_BAND = 0.26; /* between even levels, as a share of the field's area */

typedef struct node {
    int64_t column, row;
} node;

static double value_at(const tw_field *field, node at) {
    const bool within = at.column >= 0 && at.column < field->columns && at.row >= 0 && at.row < field->rows;
    return within ? field->values[at.row * field->columns + at.column] : NAN;
}

/* Where the level is met between a node above it and a neighbour that is not. */
static tw_contour_point crossing(const tw_field *field, double level, node in, node out) {
    const double share = tw_range_share((tw_range){value_at(field, in), value_at(field, out)}, level);
    const double along = isnan(share) ? 0 : share;
    return (tw_contour_point){tw_field_node(field,
                                            (double)in.column + along * (double)(out.column - in.column),
                                            (double)in.row + along * (double)(out.row - in.row)),
                              .on_rim = isnan(share)};
}

/* Marching squares: moves a pair of nodes that straddle the level to the side by which the contour leaves the
 * next cell. At a saddle, the mean of the corners says which way. */
static void march(const tw_field *field, double level, node *in, node *out) {
    const node ahead = {in->row - out->row, out->column - in->column};
    const node past_in = {in->column + ahead.column, in->row + ahead.row};
    const node past_out = {out->column + ahead.column, out->row + ahead.row};
    const double mean = (value_at(field, *in) + value_at(field, *out) + value_at(field, past_in) +
                         value_at(field, past_out)) /
                        4;
    const bool goes_on = value_at(field, past_in) > level;
    if (value_at(field, past_out) > level && (goes_on || mean > level)) {
        *in = past_out;
    } else if (goes_on) {
        *in = past_in;
        *out = past_out;
    } else {
        *out = past_in;
    }
}

/* `entered` marks the nodes whose left side a loop has crossed. */
static bool trace_loop(const tw_field *field, double level, node first, bool *entered, tw_contour *contour) {
    node in = first;
    node out = {first.column - 1, first.row};
    for (bool starts = true;; starts = false) {
        tw_contour_point *points =
            tw_grow(contour->points, &contour->capacity, contour->count + 1, sizeof *points);
        if (!points) {
            return false;
        }
        contour->points = points;
        points[contour->count] = crossing(field, level, in, out);
        points[contour->count++].starts = starts;
        if (out.column < in.column) {
            bool *seen = &entered[in.row * field->columns + in.column];
            if (*seen) {
                return true;
            }
            *seen = true;
        }
        march(field, level, &in, &out);
    }
}

bool tw_trace_contour(const tw_field *field, double level, tw_contour *contour) {
    *contour = (tw_contour){0};
    bool *entered = calloc((size_t)(field->columns * field->rows), sizeof *entered);
    bool traced = entered != NULL;
    for (int64_t row = 0; traced && row < field->rows; row++) {
        bool was_above = false;
        for (int64_t column = 0; traced && column < field->columns; column++) {
            const bool above = field->values[row * field->columns + column] > level;
            if (above && !was_above && !entered[row * field->columns + column]) {
                traced = trace_loop(field, level, (node){column, row}, entered, contour);
            }
            was_above = above;
        }
    }
    free(entered);
    return traced;
}

int64_t tw_sort_finite(double *values, int64_t count) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        values[kept] = values[i];
        kept += isfinite(values[i]) != 0;
    }
    tw_sort(kept, values);
    return kept;
}

/* Even levels show steepness by their spacing. None are chosen if they would leave much of the field bare. */
static int choose_even_levels(const double *sorted, int64_t count, double *levels) {
    const double low = sorted[0];
    const double high = tw_quantile(sorted, count, 0.995);
    const double step = tw_round_step(high / (TW_MOST_LEVELS - 1) - low / (TW_MOST_LEVELS - 1));
    int chosen = 0;
    for (int k = 1; k <= TW_MOST_LEVELS; k++) {
        const double level = (floor(low / step + 0.05) + k) * step;
        if (level < sorted[count - 1]) {
            levels[chosen++] = level;
        }
    }
    int64_t below = 0;
    for (int k = 0; k <= chosen; k++) {
        const int64_t before = below;
        while (below < count && (k == chosen || sorted[below] <= levels[k])) {
            below++;
        }
        if ((double)(below - before) > (k == 0 ? WIDEST_BAND / 3 : WIDEST_BAND) * (double)count) {
            return 0;
        }
    }
    return chosen;
}

/* The share of the area below level k. It grows as a square at both ends, so that the rings around a lowest
 * or a highest point are evenly spaced. */
static double area_below(double k) {
    const double t = (k + 1) / (LEVELS + 1);
    return t * t * (3 - 2 * t);
}

int tw_choose_levels(const tw_field *field, double levels[TW_MOST_LEVELS]) {
    double sorted[SAMPLE_SIDE * SAMPLE_SIDE];
    for (int64_t i = 0; i < SAMPLE_SIDE * SAMPLE_SIDE; i++) {
        /* Each row is shifted, so that a valley along an axis is not missed. */
        const int64_t row = i * field->rows / (SAMPLE_SIDE * SAMPLE_SIDE);
        const int64_t column =
            (i % SAMPLE_SIDE * SAMPLE_SIDE + i / SAMPLE_SIDE) * field->columns / (SAMPLE_SIDE * SAMPLE_SIDE);
        sorted[i] = value_at(field, (node){column, row});
    }
    const int64_t count = tw_sort_finite(sorted, SAMPLE_SIDE * SAMPLE_SIDE);
    if (count == 0 || sorted[count - 1] - sorted[0] <= 64 * DBL_EPSILON * fabs(sorted[0])) {
        return 0;
    }
    int chosen = choose_even_levels(sorted, count, levels);
    if (chosen > 0) {
        return chosen;
    }
    for (int k = 0; k < LEVELS; k++) {
        const double level = tw_roundest((tw_range){tw_quantile(sorted, count, area_below(k - 0.25)),
                                                    tw_quantile(sorted, count, area_below(k + 0.25))});
        if (level > (chosen > 0 ? levels[chosen - 1] : sorted[0]) && level < sorted[count - 1]) {
            levels[chosen++] = level;
        }
    }
    return chosen;
}
