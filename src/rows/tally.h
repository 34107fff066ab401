/* An evaluation in progress, so that any pass can carry one along. */
#ifndef TW_ROWS_TALLY_H
#define TW_ROWS_TALLY_H

#include "rows/cursor.h"

typedef struct tw_tally {
    const tw_rows *rows;
    tw_request *request;
    double *coefficients;
    bool constant; /* only the intercept is not zero, so eta needs no product */
} tw_tally;

/* The doubles that one lane's partial sums take. */
int64_t tw_tally_size(int64_t terms);

tw_tally tw_tally_begin(const tw_rows *rows, tw_request *request);

/* Fills in the cursor's eta, slope and curvature, and returns the block's loss. */
double tw_tally_differentiate(const tw_tally *tally, const tw_cursor *cursor);

/* The same, and adds the block to the lane's sums. */
void tw_tally_add(const tw_tally *tally, const tw_cursor *cursor, int64_t lane);

/* Adds up the lanes into the request. */
void tw_tally_end(const tw_tally *tally);

#endif
