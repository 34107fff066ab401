/* Small linear programs, by the dual simplex method:
 *
 *     minimise cost't  subject to  -1 <= t <= 1,  low <= row't <= high for each row
 *
 * Its answer is only advice. Any multipliers give a valid bound, which the caller works out in intervals. */
#ifndef TW_GLOBAL_SIMPLEX_H
#define TW_GLOBAL_SIMPLEX_H

#include "base/workspace.h"

typedef struct tw_entry {
    int32_t column;
    double value;
} tw_entry;

/* Its entries, which are added where they share a column, should be about 1 in size. */
typedef struct tw_simplex_row {
    const tw_entry *entries;
    int64_t count;
    double low, high;
    double multiplier; /* in cost - the sum of multiplier * row */
    double ray;        /* likewise without the cost, if the rows cannot be met */
} tw_simplex_row;

typedef struct tw_simplex {
    int64_t size, row_count;
    double *cost, *t;
    tw_simplex_row *rows;
    double work; /* a running count of operations */

    /* A vertex is where `size` limits hold. Along edge i, limit i changes by 1 and the others stay. */
    int64_t *held; /* a row, or -1 for a bound */
    double *sides; /* 1 at the low limit, and -1 at the high one */
    double *edges, *duals, *rates;
} tw_simplex;

/* Check memory->failed. */
void tw_simplex_open(tw_simplex *simplex, int64_t size, int64_t most_rows, tw_workspace *memory);

/* Stops early once the minimum is known to pass `enough`. False if the rows seem not to be met by any t. */
bool tw_simplex_solve(tw_simplex *simplex, double enough);

#endif
