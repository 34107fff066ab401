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
    PARCEL_BYTES = 1 << 21,
    LEAST_PARCEL_ROWS = 1024, /* for the Gram kernel's full speed */
    MOST_LANES = 32
};

/* The tiles that travel in one message. */
typedef struct parcel {
    const tw_tiles *tiles;
    char *cells;
    double *residuals;
    int64_t first, count, lanes;
} parcel;

static void fill_lane(void *context, int64_t lane, int thread) {
    const parcel *job = context;
    const tw_rows *rows = job->tiles->tally.rows;
    tw_cursor *cursor = &rows->cursors[thread];
    for (int64_t k = job->count * lane / job->lanes; k < job->count * (lane + 1) / job->lanes; k++) {
        tw_tiles_make(job->tiles, job->first + k, cursor, lane, job->cells + k * tw_tiles_bytes(job->tiles));
        tw_copy(rows->block_rows, cursor->sketched, job->residuals + k * rows->block_rows);
    }
}

/* Makes this rank's part of a parcel, and adds it to those of the others on the rank that owns it. */
static tw_code send_parcel(parcel *job, int64_t index, int64_t parcels) {
    const tw_tiles *tiles = job->tiles;
    const tw_rows *rows = tiles->tally.rows;
    tw_team *team = rows->design->team;
    if (tw_watch_poll(rows->watch, 0, (double)index / (double)parcels)) {
        return TW_STOPPED;
    }
    job->first = tiles->count * index / parcels;
    job->count = tiles->count * (index + 1) / parcels - job->first;
    job->lanes = tw_min(tw_min(rows->lanes, MOST_LANES), job->count);
    tw_parallel(rows->threads, job->lanes, fill_lane, job);
    const int owner = (int)(index % tw_team_size(team));
    const int64_t buckets = job->count * rows->block_rows;
    TW_TRY(tw_team_reduce(team, job->cells, buckets * tiles->stride,
                          tiles->single ? TW_SUM_OF_FLOATS : TW_SUM_OF_DOUBLES, owner, rows->error));
    return tw_team_reduce(team, job->residuals, tw_tiles_have_target(tiles) ? buckets : 0, TW_SUM_OF_DOUBLES,
                          owner, rows->error);
}

/* In each round every rank gets one parcel, and then they all reduce theirs at once. */
static tw_code take_rounds(tw_rows *rows, parcel *own, parcel *outgoing, int64_t parcels, tw_matrix matrix) {
    const int rank = tw_team_rank(rows->design->team), ranks = tw_team_size(rows->design->team);
    for (int64_t index = 0; index < parcels; index++) {
        TW_TRY(send_parcel(index % ranks == rank ? own : outgoing, index, parcels));
        if (index % ranks == ranks - 1) {
            tw_tiles whole = *own->tiles;
            whole.count = own->count;
            whole.made = own->cells;
            whole.made_residuals = own->residuals;
            TW_TRY(tw_summarise_tiles(rows, &whole, matrix));
        }
    }
    return TW_OK;
}

tw_code tw_summarise_shared_sketch(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix) {
    const int64_t wanted = tw_max(PARCEL_BYTES / tw_tiles_row_bytes(tiles), LEAST_PARCEL_ROWS);
    const int64_t most = tw_min(tw_divide_up(wanted, rows->block_rows), tiles->count); /* tiles in a parcel */
    const int64_t parcels = tw_round_up(tw_divide_up(tiles->count, most), tw_team_size(rows->design->team));
    char *cells = tw_allocate(2 * most, (size_t)tw_tiles_bytes(tiles));
    double *residuals = tw_allocate(2 * most * rows->block_rows, sizeof *residuals);
    tw_code code = cells && residuals ? TW_OK : tw_out_of_memory(rows->error);
    if (code == TW_OK) {
        parcel own = {tiles, cells, .residuals = residuals};
        parcel outgoing = {tiles, cells + most * tw_tiles_bytes(tiles),
                           .residuals = residuals + most * rows->block_rows};
        code = take_rounds(rows, &own, &outgoing, parcels, matrix);
    }
    free(cells);
    free(residuals);
    return code;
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
