/* What is kept of a run's iterates. */
#ifndef TW_PLOT_HISTORY_H
#define TW_PLOT_HISTORY_H

#include <thalweg/plot.h>

/* Rows of numbers, of which the first two are the row's place among those offered and its iteration. The
 * early rows are all kept, so that a zig-zag shows. After them, each doubling of the run's length adds as
 * many again. */
typedef struct tw_series {
    double *numbers;
    int64_t width, count, capacity;
    int64_t offered;
    int64_t detail; /* rows to a doubling; it halves whenever the series is full */
} tw_series;

enum {
    TW_AT_PLACE,
    TW_AT_ITERATION,
    TW_AT_OBJECTIVE,
    TW_AT_X, /* of a point */
    TW_AT_GRADIENT_NORM = TW_AT_X,
    TW_AT_VIOLATION,
    TW_MEASURE_WIDTH,
};

struct tw_history {
    tw_series measures;
    tw_series points; /* fewer, if they are long */
    bool failed;
};

static inline const double *tw_series_row(const tw_series *series, int64_t row) {
    return series->numbers + row * series->width;
}

#endif
