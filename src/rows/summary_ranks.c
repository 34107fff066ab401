/* A summary of the rows of several ranks.
 *
 * A sketch is a sum over the rows, so the ranks add up their parts of each tile, and the sketch is the one
 * that a single process would make. Each rank then reduces a share of its tiles. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"
#include "rows/summary.h"

#include <stdlib.h>
#include <string.h>

enum {
    PARCEL_BYTES = 1 << 22, /* of tiles in one message */
    MOST_LANES = 32
};

typedef struct parcel {
    const tw_tiles *tiles;
    int64_t first, count, lanes;
    char *cells;
    double *residuals; /* of all the tiles */
} parcel;

static void fill_lane(void *context, int64_t lane, int thread) {
    const parcel *job = context;
    const tw_rows *rows = job->tiles->tally.rows;
    tw_cursor *cursor = &rows->cursors[thread];
    for (int64_t k = job->count * lane / job->lanes; k < job->count * (lane + 1) / job->lanes; k++) {
        tw_tiles_make(job->tiles, job->first + k, cursor, lane, job->cells + k * tw_tiles_bytes(job->tiles));
        tw_copy(rows->block_rows, cursor->sketched, job->residuals + (job->first + k) * rows->block_rows);
    }
}

static int64_t first_tile_of(const tw_tiles *tiles, int rank) {
    return tiles->count * rank / tw_team_size(tiles->tally.rows->design->team);
}

static int64_t tiles_in_parcel(const tw_tiles *tiles) {
    return tw_min(tw_divide_up(PARCEL_BYTES, tw_tiles_bytes(tiles)), tiles->count);
}

static tw_code send_tiles(const tw_tiles *tiles, int owner, char *cells, double *residuals) {
    const tw_rows *rows = tiles->tally.rows;
    tw_team *team = rows->design->team;
    const int64_t end = first_tile_of(tiles, owner + 1);
    parcel job = {.tiles = tiles, .first = first_tile_of(tiles, owner)};
    job.cells = cells;
    job.residuals = residuals;
    for (; job.first < end; job.first += job.count) {
        if (tw_watch_poll(rows->watch, 0, (double)job.first / (double)tiles->count)) {
            return TW_STOPPED;
        }
        job.count = tw_min(tiles_in_parcel(tiles), end - job.first);
        job.lanes = tw_min(tw_min(rows->lanes, MOST_LANES), job.count);
        tw_parallel(rows->threads, job.lanes, fill_lane, &job);
        TW_TRY(tw_team_reduce(team, job.cells, job.count * rows->block_rows * tiles->stride,
                              tiles->single ? TW_SUM_OF_FLOATS : TW_SUM_OF_DOUBLES, owner, rows->error));
        job.cells += owner == tw_team_rank(team) ? job.count * tw_tiles_bytes(tiles) : 0;
    }
    return TW_OK;
}

tw_code tw_tiles_share_out(tw_tiles *tiles, void **storage) {
    const tw_rows *rows = tiles->tally.rows;
    tw_team *team = rows->design->team;
    const int rank = tw_team_rank(team);
    const int64_t first = first_tile_of(tiles, rank), count = first_tile_of(tiles, rank + 1) - first;
    const int64_t buckets = tiles->count * rows->block_rows;
    const int64_t tile_bytes = (count + tiles_in_parcel(tiles)) * tw_tiles_bytes(tiles);
    char *own = *storage = tw_allocate(tile_bytes + buckets * (int64_t)sizeof(double), 1);
    if (!own) {
        return tw_out_of_memory(rows->error);
    }
    char *outgoing = own + count * tw_tiles_bytes(tiles);
    double *residuals = (double *)(own + tile_bytes);
    for (int owner = 0; owner < tw_team_size(team); owner++) {
        TW_TRY(send_tiles(tiles, owner, owner == rank ? own : outgoing, residuals));
    }
    TW_TRY(tw_tiles_have_target(tiles) ? tw_team_sum(team, residuals, buckets, rows->error) : TW_OK);
    tiles->count = count;
    tiles->made = own;
    tiles->made_residuals = residuals + first * rows->block_rows;
    return TW_OK;
}

/* Only the upper triangle travels, packed where the matrix begins. */
static tw_code add_grams(const tw_rows *rows, tw_matrix gram) {
    for (int64_t j = 1; j < gram.columns; j++) {
        memmove(gram.cells + j * (j + 1) / 2, tw_cell(gram, 0, j), (size_t)(j + 1) * sizeof(double));
    }
    TW_TRY(tw_team_sum(rows->design->team, gram.cells, gram.columns * (gram.columns + 1) / 2, rows->error));
    for (int64_t j = gram.columns - 1; j >= 0; j--) {
        memmove(tw_cell(gram, 0, j), gram.cells + j * (j + 1) / 2, (size_t)(j + 1) * sizeof(double));
        tw_zero(gram.rows - j - 1, tw_cell(gram, j + 1, j));
    }
    return TW_OK;
}

typedef struct stacking {
    tw_matrix total, later;
    double *work;
} stacking;

static void stack(void *context, int64_t task, int thread) {
    (void)task;
    (void)thread;
    const stacking *job = context;
    tw_blas_stack_qr(job->total, job->later, true, job->work);
}

static void merge_triangles(const void *context, void *state, void *later) {
    stacking job = *(const stacking *)context;
    job.total.cells = state;
    job.later.cells = later;
    tw_parallel(1, 1, stack, &job);
}

tw_code tw_summary_add_ranks(const tw_rows *rows, tw_reduction reduction, tw_matrix matrix) {
    if (reduction != TW_QR) {
        return add_grams(rows, matrix);
    }
    const stacking job = {matrix, matrix, tw_allocate(TW_QR_WORK * matrix.columns, sizeof(double))};
    const int64_t size = matrix.stride * matrix.columns * (int64_t)sizeof(double);
    const tw_code code =
        job.work ? tw_team_merge(rows->design->team, matrix.cells, size, merge_triangles, &job, rows->error)
                 : tw_out_of_memory(rows->error);
    free(job.work);
    return code;
}
