/* Sorting numbers. */
#ifndef TW_BASE_SORT_H
#define TW_BASE_SORT_H

#include <stdint.h>
#include <stdlib.h>

/* For qsort, of doubles or of records that begin with one. */
static inline int tw_by_value(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Into rising order. None may be NaN. */
static inline void tw_sort(int64_t count, double *values) {
    qsort(values, (size_t)count, sizeof *values, tw_by_value);
}

#endif
