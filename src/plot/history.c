#include "plot/history.h"

#include "base/error.h"
#include "base/growth.h"
#include "linalg/vectors.h"

enum {
    MOST_ROWS = 1024,
    FEWEST_ROWS = 12,
    MOST_NUMBERS = 1 << 22, /* unless the fewest rows need more */
};

tw_code tw_history_create(tw_history **history, tw_error *error) {
    *history = calloc(1, sizeof **history);
    return *history ? TW_OK : tw_out_of_memory(error);
}

void tw_history_free(tw_history *history) {
    if (history) {
        free(history->measures.numbers);
        free(history->points.numbers);
        free(history);
    }
}

static bool deserves_its_row(const tw_series *series, int64_t row) {
    const int64_t place = (int64_t)tw_series_row(series, row)[TW_AT_PLACE];
    int64_t stride = 1;
    while (place / stride >= 2 * series->detail) {
        stride *= 2;
    }
    return place % stride == 0;
}

static void halve_detail(tw_series *series) {
    series->detail /= 2;
    int64_t kept = 0;
    for (int64_t row = 0; row < series->count; row++) {
        if (deserves_its_row(series, row)) {
            memmove(series->numbers + kept++ * series->width, tw_series_row(series, row),
                    (size_t)series->width * sizeof(double));
        }
    }
    series->count = kept;
}

/* The latest row is always kept, until the next one comes. NULL if there is no memory. */
static double *add_row(tw_series *series, int64_t width, const tw_iterate *iterate) {
    const int64_t most = tw_clamp(MOST_NUMBERS / width, FEWEST_ROWS, MOST_ROWS);
    if (series->offered == 0) {
        *series = (tw_series){.width = width, .detail = MOST_ROWS};
    }
    series->count -= series->count > 0 && !deserves_its_row(series, series->count - 1);
    while (series->count == most && series->detail > 1) {
        halve_detail(series);
    }
    series->count -= series->count == most;
    double *numbers =
        tw_grow(series->numbers, &series->capacity, series->count + 1, (size_t)width * sizeof *numbers);
    if (!numbers) {
        return NULL;
    }
    series->numbers = numbers;
    double *row = numbers + series->count++ * width;
    row[TW_AT_PLACE] = (double)series->offered++;
    row[TW_AT_ITERATION] = (double)iterate->iteration;
    row[TW_AT_OBJECTIVE] = iterate->objective;
    return row;
}

tw_reply tw_history_add(void *history, const tw_iterate *iterate) {
    tw_history *own = history;
    const int64_t width = TW_AT_X + iterate->size;
    own->failed = own->failed || (own->points.offered > 0 && width != own->points.width);
    double *measures = own->failed ? NULL : add_row(&own->measures, TW_MEASURE_WIDTH, iterate);
    double *point = measures ? add_row(&own->points, width, iterate) : NULL;
    own->failed = !point;
    if (point) {
        measures[TW_AT_GRADIENT_NORM] = iterate->gradient_norm;
        measures[TW_AT_VIOLATION] = iterate->violation;
    }
    if (point && iterate->size > 0) { /* a network shows no weights */
        tw_copy(iterate->size, iterate->x, point + TW_AT_X);
    }
    return TW_GO_ON;
}
