/* An evaluation in progress, so that any pass can carry one along. */
#ifndef TW_ROWS_TALLY_H
#define TW_ROWS_TALLY_H

#include "rows/cursor.h"

typedef struct tw_tally {
    const tw_rows *rows;
    tw_request *request;
    tw_vectors coefficients;
    bool constant; /* only the intercept is not zero, so eta needs no product */
} tw_tally;

/* The doubles that one lane's partial sums take. */
int64_t tw_tally_size(const tw_rows *rows);

/* Theta as coefficients of the stored values, which are kept in the rows until the next pass. */
tw_vectors tw_tally_coefficients(const tw_rows *rows, const double *theta);

tw_tally tw_tally_begin(const tw_rows *rows, tw_request *request);

/* Fills in the cursor's eta, slope and curvature, and returns the block's loss. */
double tw_tally_differentiate(const tw_tally *tally, const tw_cursor *cursor);

/* The same, and adds the block to the lane's sums. */
void tw_tally_add(const tw_tally *tally, const tw_cursor *cursor, int64_t lane);

/* Adds a tile of a sketch, times its sketched residuals, to the lane's sums. Its intercept is last. */
void tw_tally_add_sketch(const tw_tally *tally, const tw_block *tile, const double *residuals, int64_t lane);

/* Adds up the lanes, and the ranks, into the request. */
tw_code tw_tally_end(const tw_tally *tally);

#endif
