#include "rows/summary.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"
#include "rows/replay.h"
#include "rows/softmax.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAD = 7, /* cells before the matrix, so that tw_gram_origin starts a cache line */
    WIDEST_ALWAYS_BY_LANES = 160,
    WIDEST_BY_LANES = 640,
    COLUMNS_IN_TASK = 64
};

bool tw_rows_allocate_matrix(int64_t size, tw_matrix *matrix) {
    const int64_t stride = tw_round_up(size, TW_STRIP_BYTES / 4) + 8;
    double *storage = tw_allocate(LEAD + stride * (size + 1), sizeof(double));
    *matrix = (tw_matrix){storage ? storage + LEAD : NULL, size, size, stride};
    return storage != NULL;
}

void tw_rows_free_matrix(tw_matrix matrix) {
    free(matrix.cells ? matrix.cells - LEAD : NULL);
}

static void clear_columns(void *context, int64_t task, int thread) {
    (void)thread;
    const tw_matrix *matrix = context;
    const int64_t first = task * COLUMNS_IN_TASK;
    tw_zero(tw_min(COLUMNS_IN_TASK, matrix->columns + 1 - first) * matrix->stride,
            tw_cell(*matrix, 0, first));
}

static void move_intercept_first(tw_matrix gram) {
    const double *spare = tw_cell(gram, 0, gram.columns);
    for (int64_t j = 0; j < gram.columns; j++) {
        *tw_cell(gram, 0, j) = spare[j > 0 ? j : gram.columns];
    }
}

/* Strips pass each panel between the cores' caches, which only a wide matrix has the arithmetic to hide. */
static bool suits_lanes(const tw_tiles *tiles, int64_t columns) {
    const int64_t height = tiles->count * tiles->tally.rows->block_rows;
    return tiles->summary.reduction == TW_QR || columns <= WIDEST_ALWAYS_BY_LANES ||
           (columns <= WIDEST_BY_LANES && height > tw_max(TW_ROWS_IN_LANE, 8 * columns));
}

tw_code tw_summarise_tiles(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix) {
    tw_watch_poll(rows->watch, 0, 0); /* or a rank without tiles would miss a stop */
    if (suits_lanes(tiles, matrix.columns)) {
        TW_TRY(tw_summarise_by_lanes(rows, tiles, matrix));
    } else {
        TW_TRY(tw_summarise_by_strips(rows, tiles, matrix));
    }
    return rows->watch->stopped ? TW_STOPPED : TW_OK;
}

static tw_code summarise_dense(tw_rows *rows, tw_tiles tiles, tw_matrix matrix) {
    const bool shared = rows->design->team && tiles.summary.buckets;
    const tw_code code = (shared ? tw_summarise_shared_sketch : tw_summarise_tiles)(rows, &tiles, matrix);
    rows->passes += tiles.summary.copies;
    TW_TRY(code);
    if (tiles.summary.reduction != TW_QR) {
        move_intercept_first(matrix);
    }
    return tw_tally_end(&tiles.tally);
}

tw_code tw_rows_run_summary(tw_rows *rows, tw_request *request, tw_summary summary, uint64_t seed,
                            tw_matrix matrix) {
    tw_parallel(rows->threads, tw_divide_up(matrix.columns + 1, COLUMNS_IN_TASK), clear_columns, &matrix);
    const bool by_pairs = matrix.columns > rows->design->size;
    const double share =
        rows->loss == TW_LOSS_SOFTMAX && !by_pairs ? tw_softmax_prior_share(rows, request) : 1;
    const bool adds_diagonal =
        request->diagonal && (by_pairs ? !request->symmetric : tw_team_rank(rows->design->team) == 0);
    for (int64_t j = 1; adds_diagonal && j < matrix.columns; j++) {
        const double added = request->diagonal[j] / share;
        *tw_cell(matrix, j, j) = summary.reduction == TW_QR ? sqrt(added) : added;
    }
    if (by_pairs) {
        return tw_summarise_by_pairs(rows, request, summary, seed, matrix);
    }
    if (summary.reduction != TW_QR && summary.buckets == 0 && tw_rows_are_sparse(rows->design)) {
        TW_TRY(tw_summarise_sparse(rows, request, matrix));
    } else {
        TW_TRY(summarise_dense(rows, tw_tiles_begin(rows, request, summary, seed), matrix));
    }
    return rows->design->team ? tw_summary_add_ranks(rows, summary.reduction, matrix) : TW_OK;
}
