#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"
#include "rows/summary.h"

#include <stdlib.h>
#include <string.h>

enum {
    GRAM_PANEL_ROWS = 128,
    QR_PANEL_ROWS = 256,
    MOST_LANES = 64,
    MOST_GRAM_CELLS = 1 << 22, /* in the lanes' matrices together */
    MOST_QR_CELLS = 1 << 26,
    CELLS_IN_TASK = 1 << 12
};

typedef struct lane_job {
    tw_rows *rows;
    const tw_tiles *tiles;
    tw_matrix total; /* lane 0 works in place */
    double *others;
    int64_t lanes, tiles_in_panel;
    double *scratch; /* for each thread: a panel, and for QR its transpose and LAPACK's workspace */
    int64_t panel_cells, scratch_cells;
} lane_job;

static int64_t matrix_cells(tw_matrix matrix) {
    return matrix.stride * (matrix.columns + 1);
}

static tw_matrix lane_matrix(const lane_job *job, int64_t lane) {
    tw_matrix own = job->total;
    own.cells = lane == 0 ? own.cells : job->others + 7 + (lane - 1) * matrix_cells(own);
    return own;
}

static void reduce(const lane_job *job, double *panel, int64_t height, tw_matrix own) {
    const tw_tiles *tiles = job->tiles;
    if (tiles->summary.reduction != TW_QR) {
        const tw_strips whole = {panel,  panel,         own.columns,  own.columns,
                                 height, tiles->stride, tiles->single};
        job->rows->kernels->gram(&whole, tw_gram_origin(own), own.stride);
        return;
    }
    const tw_matrix transpose = {panel + job->panel_cells, height, own.columns, height + 8};
    for (int64_t first = 0; first < height; first += 8) {
        for (int64_t j = 0; j < own.columns; j++) {
            for (int64_t i = first; i < first + 8; i++) {
                *tw_cell(transpose, i, j) = panel[i * tiles->stride + j];
            }
        }
    }
    tw_blas_stack_qr(own, transpose, false, transpose.cells + job->panel_cells);
}

static void run_lane(void *context, int64_t turn, int thread) {
    const lane_job *job = context;
    const tw_rows *rows = job->rows;
    const int64_t lane = tw_rows_lane_in_turn(rows, job->lanes, turn);
    const tw_matrix own = lane_matrix(job, lane);
    double *panel = job->scratch + thread * job->scratch_cells;
    const int64_t tile_bytes = rows->block_rows * tw_tiles_row_bytes(job->tiles);
    const int64_t count = job->tiles->count, before = count * turn / job->lanes;
    const int64_t begin = count * lane / job->lanes, end = count * (lane + 1) / job->lanes;
    const int64_t poll_every = tw_divide_up(1 << 15, own.columns * own.columns); /* panels */
    memset(panel, 0, (size_t)(job->tiles_in_panel * tile_bytes));
    if (lane > 0) {
        tw_zero(matrix_cells(own), own.cells);
    }
    for (int64_t tile = begin, panels = 0; tile < end; panels++) {
        if (panels % poll_every == 0 &&
            tw_watch_poll(rows->watch, thread, (double)(before + tile - begin) / (double)count)) {
            return;
        }
        int64_t filled = 0;
        for (; filled < job->tiles_in_panel && tile < end; filled++, tile++) {
            tw_tiles_fill(job->tiles, tile, &rows->cursors[thread], lane,
                          (char *)panel + filled * tile_bytes);
        }
        reduce(job, panel, filled * rows->block_rows, own);
    }
}

static void stack_lanes(void *context, int64_t task, int thread) {
    (void)task;
    const lane_job *job = context;
    for (int64_t lane = 1; lane < job->lanes && !tw_watch_poll(job->rows->watch, thread, 1); lane++) {
        tw_blas_stack_qr(job->total, lane_matrix(job, lane), true, job->scratch + 2 * job->panel_cells);
    }
}

static void add_lanes(void *context, int64_t task, int thread) {
    (void)thread;
    const lane_job *job = context;
    const int64_t first = task * CELLS_IN_TASK,
                  count = tw_min(CELLS_IN_TASK, matrix_cells(job->total) - first);
    for (int64_t lane = 1; lane < job->lanes; lane++) {
        tw_add_multiple(count, 1, lane_matrix(job, lane).cells + first, job->total.cells + first);
    }
}

/* Merging a lane costs about as much as reducing one square of rows, so each should have several. */
static int64_t count_lanes(const tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix) {
    const bool qr = tiles->summary.reduction == TW_QR;
    const int64_t squares = tiles->count * rows->block_rows / matrix.columns;
    const int64_t most = qr ? MOST_QR_CELLS / matrix_cells(matrix)
                            : tw_min(MOST_GRAM_CELLS / matrix_cells(matrix),
                                     tw_divide_up(rows->design->rows, TW_ROWS_IN_LANE));
    int64_t lanes =
        tw_clamp(tw_min(squares / 4, most), 1, tw_min(tw_min(MOST_LANES, rows->lanes), tiles->count));
    while (lanes > 1 &&
           !tw_pager_has_room(rows->design->pager, 32 * (double)lanes * (double)matrix_cells(matrix))) {
        lanes /= 2;
    }
    return lanes > 1 ? lanes - lanes % 2 : lanes;
}

tw_code tw_summarise_by_lanes(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix) {
    const bool qr = tiles->summary.reduction == TW_QR;
    lane_job job = {.rows = rows, .tiles = tiles, .total = matrix, .lanes = count_lanes(rows, tiles, matrix)};
    job.tiles_in_panel =
        tw_min(tw_divide_up(qr ? QR_PANEL_ROWS : GRAM_PANEL_ROWS, rows->block_rows), tiles->count);
    job.panel_cells = (job.tiles_in_panel * rows->block_rows + 8) * tiles->stride;
    job.scratch_cells = qr ? 2 * job.panel_cells + TW_QR_WORK * tiles->stride : job.panel_cells;
    job.others = tw_allocate(7 + (job.lanes - 1) * matrix_cells(matrix), sizeof(double));
    job.scratch = tw_allocate(rows->threads * job.scratch_cells, sizeof(double));
    const bool ready = job.others && job.scratch;
    if (ready) {
        tw_rows_turn_round(rows);
        tw_parallel(rows->threads, job.lanes, run_lane, &job);
        tw_parallel(rows->threads, qr ? 1 : tw_divide_up(matrix_cells(matrix), CELLS_IN_TASK),
                    qr ? stack_lanes : add_lanes, &job);
    }
    free(job.others);
    free(job.scratch);
    return ready ? TW_OK : tw_out_of_memory(rows->error);
}
