/* Whether the last row of a file holds the sums of the rows above it. */
#ifndef TW_IO_SUMS_H
#define TW_IO_SUMS_H

#include "table/table.h"

#include <math.h>

/* A column's numbers so far. All zeros is none. */
typedef struct tw_running_sum {
    double above, last;
    int64_t terms; /* above, that are not zero */
    bool has_last;
} tw_running_sum;

static inline void tw_running_sum_add(tw_running_sum *sum, double number) {
    const double term = isnan(sum->last) ? 0 : sum->last;
    *sum = (tw_running_sum){sum->above + term, number, sum->terms + (term != 0), true};
}

tw_running_sum tw_running_sum_of(const double *numbers, int64_t count);

/* Goes on with the numbers of `later`. */
void tw_running_sum_join(tw_running_sum *sum, tw_running_sum later);

/* What the columns have shown of it so far. All zeros is nothing. */
typedef struct tw_last_row {
    int64_t sums, others, gaps;
    bool labelled;
} tw_last_row;

void tw_last_row_add_sum(tw_last_row *row, tw_running_sum sum);

/* The file has `count` rows of the column, whose cells lie together, from `first` on. */
void tw_last_row_add_column(tw_last_row *row, const tw_column *column, int64_t first, int64_t count);

bool tw_last_row_is_sums(const tw_last_row *row, int64_t rows);

#endif
