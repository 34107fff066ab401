/* The matrix that a summary is taken of, made a tile at a time and never stored: the rows, or their sketch,
 * in standard units and times the square root of their curvature. A tile has the rows of one block. */
#ifndef TW_ROWS_TILES_H
#define TW_ROWS_TILES_H

#include "rows/tally.h"

typedef struct tw_tiles {
    tw_tally tally;
    tw_summary summary;
    uint64_t seed;
    int64_t in_copy; /* tiles in one copy of the sketch */
    int64_t count;
    bool single;    /* float32 */
    int64_t stride; /* cells from one row of a tile to the next */
    bool plain;     /* each cell is one stored number, not a sum of any */

    int64_t first_row; /* this rank's, among those that the tiles are of: a sketch is of all the ranks' */
    const char *made;  /* some tiles of such a sketch, once the ranks have added them up; else NULL */
    const double *made_residuals;
} tw_tiles;

tw_tiles tw_tiles_begin(const tw_rows *rows, tw_request *request, tw_summary summary, uint64_t seed);

/* Writes a tile, and adds the rows that it reads to a lane of the evaluation. In a Gram matrix's tiles the
 * intercept comes last, which keeps the other terms aligned. `cells` must hold zeros, or an earlier tile. */
void tw_tiles_fill(const tw_tiles *tiles, int64_t tile, tw_cursor *cursor, int64_t lane, void *cells);

/* The first half of that: this rank's part of the tile, with its sketched residuals in the cursor. */
void tw_tiles_make(const tw_tiles *tiles, int64_t tile, tw_cursor *cursor, int64_t lane, void *cells);

static inline bool tw_tiles_have_target(const tw_tiles *tiles) {
    return tiles->tally.request->sketched_gradient && tw_summary_sketches_target(tiles->summary);
}

static inline int64_t tw_tiles_row_bytes(const tw_tiles *tiles) {
    return tiles->stride * (tiles->single ? 4 : 8);
}

static inline int64_t tw_tiles_bytes(const tw_tiles *tiles) {
    return tiles->tally.rows->block_rows * tw_tiles_row_bytes(tiles);
}

#endif
