/* The ways in which threads and ranks share a summary. */
#ifndef TW_ROWS_SUMMARY_H
#define TW_ROWS_SUMMARY_H

#include "rows/tiles.h"

enum {
    TW_ROWS_IN_LANE = 4096 /* of the table, which pay for the first touch of a lane's matrix */
};

/* Each lane reduces its own tiles to a matrix of its own, and those are merged in order. For QR, and for
 * Gram matrices small enough to keep many of. */
tw_code tw_summarise_by_lanes(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix);

/* The threads fill one panel together, and then each adds its share of one Gram matrix. */
tw_code tw_summarise_by_strips(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix);

/* Each lane sums only the products that are not zero. For the rows themselves, if tw_rows_are_sparse. */
tw_code tw_summarise_sparse(tw_rows *rows, tw_request *request, tw_matrix matrix);

/* A summary for each pair of a softmax model's classes. */
tw_code tw_summarise_by_pairs(tw_rows *rows, tw_request *request, tw_summary summary, uint64_t seed,
                              tw_matrix matrix);

/* By lanes or by strips, whichever suits. All three add to what `matrix` holds. */
tw_code tw_summarise_tiles(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix);

/* The same for a sketch of the rows of all ranks, of which this one reduces its share. */
tw_code tw_summarise_shared_sketch(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix);

/* From each rank's summary to that of all. */
tw_code tw_summary_add_ranks(const tw_rows *rows, tw_reduction reduction, tw_matrix matrix);

/* Where the Gram kernel writes. Tiles have the intercept last, so everything lands one place down the
 * diagonal, with the intercept's sums in a spare column past the end. */
static inline double *tw_gram_origin(tw_matrix matrix) {
    return tw_cell(matrix, 1, 1);
}

#endif
