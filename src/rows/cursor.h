/* One thread's place in the rows: a block, in whatever layouts its parts have, seen as one matrix. */
#ifndef TW_ROWS_CURSOR_H
#define TW_ROWS_CURSOR_H

#include "rows/rows.h"

/* Where a part of the current block is. */
typedef struct tw_view {
    tw_block block;  /* numbers: in the table if kernels can read them there, else in `staging` */
    double *staging; /* NULL if it is not needed */
    int64_t *terms;  /* levels: each row's term */

    /* Sparse columns, indexed from the part's first term. If the part is not its whole matrix, the values are
     * in `staging`. */
    tw_sparse_rows sparse;
    int64_t *bounds;
    int32_t *staged_indices;
} tw_view;

/* The terms of one row that may not be zero, and their stored values. */
typedef struct tw_listing {
    int64_t count;
    const int64_t *terms;
    const double *values;
    int64_t in_order; /* the first so many are the terms 0, 1, 2, ..., as dense ones are */
} tw_listing;

typedef struct tw_cursor {
    _Alignas(64) const tw_rows *rows;
    int64_t first, count, next;
    int64_t held; /* on disk, the first of the rows before these that it has not let go */
    tw_view *views;
    double *eta, *y, *weight, *slope, *curvature, *factors, *sketched; /* one for each row of a block */
    double *line;                                                      /* one for each term */
    int64_t *listed;                                                   /* likewise */
    double *logits, *slopes, *chances; /* of softmax: block_rows for each class */
} tw_cursor;

/* Close the cursor whether this fails or not. */
bool tw_cursor_open(tw_cursor *cursor, const tw_rows *rows);
void tw_cursor_close(tw_cursor *cursor);

/* `next` is the first row of the block after this one, for prefetching. */
void tw_cursor_move(tw_cursor *cursor, int64_t first, int64_t count, int64_t next);

/* Loads y and the weights. Returns the weights, or NULL if there are none. */
const double *tw_cursor_load_response(const tw_cursor *cursor);

/* Adds the offsets, if there are any, to `eta`. It spoils `slope`. */
void tw_cursor_add_offsets(const tw_cursor *cursor);

/* Fills `line` with the stored values of one row of the block. */
void tw_cursor_expand_row(const tw_cursor *cursor, int64_t row);

/* The same row without the zeros of its levels and sparse columns, in `line` and `listed`. With
 * `scattered_only`, it lacks the intercept and the dense columns too. Parts come in order. */
tw_listing tw_cursor_list_row(const tw_cursor *cursor, int64_t row, bool scattered_only);

/* Products on stored values. The vectors have one entry past the last term. tw_rows_to_coefficients and
 * tw_rows_standardise_sums convert from and to standard units. */
void tw_cursor_predict(const tw_cursor *cursor, const double *coefficients, double *eta);
void tw_cursor_accumulate(const tw_cursor *cursor, const double *factors, double *sums);
void tw_cursor_accumulate_squares(const tw_cursor *cursor, const double *factors, double *sums);

/* The same two products for all but the dense columns. */
void tw_cursor_predict_scattered(const tw_cursor *cursor, const double *coefficients, double *eta);
void tw_cursor_accumulate_scattered(const tw_cursor *cursor, const double *factors, double *sums);

void tw_rows_to_coefficients(const tw_rows *rows, const double *theta, double *coefficients);
void tw_rows_standardise_sums(const tw_rows *rows, double *sums);

/* Adds the standardised rows, times cursor->factors. With `intercept_last`, term j is column j - 1. */
void tw_cursor_add_to_panel(const tw_cursor *cursor, tw_panel panel, bool intercept_last);

/* The same for one dense part alone, whose first term is the panel's first column. */
void tw_cursor_add_numbers(const tw_cursor *cursor, int64_t part, tw_panel panel);

/* Calls `visit` on every block of this rank's rows. The blocks of one lane come in order, on one thread. */
typedef void (*tw_visitor)(void *context, tw_cursor *cursor, int64_t lane);
tw_code tw_rows_sweep(tw_rows *rows, tw_visitor visit, void *context);

/* The same in fewer lanes than rows->lanes, for a pass whose partial sums are large. */
tw_code tw_rows_sweep_lanes(tw_rows *rows, int64_t lanes, tw_visitor visit, void *context);

/* Starts a pass whose lanes may come in any order, and gives the lane for each turn. On disk it begins where
 * the last pass ended, with the rows that the page cache still has. */
static inline void tw_rows_turn_round(tw_rows *rows) {
    rows->backwards = rows->design->on_disk && rows->passes > 0 && !rows->backwards;
}

static inline int64_t tw_rows_lane_in_turn(const tw_rows *rows, int64_t lanes, int64_t turn) {
    return rows->backwards ? lanes - 1 - turn : turn;
}

/* Chooses the frame from a few rows. */
tw_code tw_rows_choose_frame(tw_rows *rows);

#endif
