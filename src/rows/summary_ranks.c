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

typedef struct post {
    parcel own, outgoing;
    int64_t parcels, most; /* tiles in one. That many are sent, though the last parcels have fewer */
} post;

/* Makes this rank's part of a parcel, and hands it to the rank that owns it. */
static tw_code send_parcel(post *job, int64_t round, int turn) {
    const tw_tiles *tiles = job->own.tiles;
    const tw_rows *rows = tiles->tally.rows;
    tw_team *team = rows->design->team;
    const int owner = tw_team_addressee(team, turn), ranks = tw_team_size(team);
    if (tw_watch_poll(rows->watch, 0, (double)(round * ranks + turn) / (double)job->parcels)) {
        return TW_STOPPED;
    }
    parcel *made = owner == tw_team_rank(team) ? &job->own : &job->outgoing;
    made->first = (round * ranks + owner) * job->most;
    made->count = tw_clamp(tiles->count - made->first, 0, job->most);
    made->lanes = tw_min(tw_min(rows->lanes, MOST_LANES), made->count);
    tw_parallel(rows->threads, made->lanes, fill_lane, made);
    const int64_t buckets = job->most * rows->block_rows;
    const tw_parts cells = {made->cells, job->own.cells, buckets * tiles->stride,
                            tiles->single ? TW_SUM_OF_FLOATS : TW_SUM_OF_DOUBLES};
    const tw_parts residuals = {made->residuals, job->own.residuals,
                                tw_tiles_have_target(tiles) ? buckets : 0, TW_SUM_OF_DOUBLES};
    TW_TRY(tw_team_hand_over(team, turn, cells, rows->error));
    return tw_team_hand_over(team, turn, residuals, rows->error);
}

/* In each round every rank gets one parcel, and then they all reduce theirs at once. */
static tw_code take_rounds(tw_rows *rows, post *job, tw_matrix matrix) {
    const int ranks = tw_team_size(rows->design->team);
    for (int64_t round = 0; round < job->parcels / ranks; round++) {
        for (int turn = 0; turn < ranks; turn++) {
            TW_TRY(send_parcel(job, round, turn));
        }
        tw_tiles whole = *job->own.tiles;
        whole.count = job->own.count;
        whole.made = job->own.cells;
        whole.made_residuals = job->own.residuals;
        TW_TRY(tw_summarise_tiles(rows, &whole, matrix));
    }
    return TW_OK;
}

tw_code tw_summarise_shared_sketch(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix) {
    const int64_t wanted = tw_max(PARCEL_BYTES / tw_tiles_row_bytes(tiles), LEAST_PARCEL_ROWS);
    const int64_t parcels = tw_round_up(tw_divide_up(tiles->count, tw_divide_up(wanted, rows->block_rows)),
                                        tw_team_size(rows->design->team));
    const int64_t most = tw_divide_up(tiles->count, parcels);
    char *cells = tw_allocate_zeros(2 * most, (size_t)tw_tiles_bytes(tiles));
    double *residuals = tw_allocate_zeros(2 * most * rows->block_rows, sizeof *residuals);
    tw_code code = cells && residuals ? TW_OK : tw_out_of_memory(rows->error);
    if (code == TW_OK) {
        post job = {
            {tiles, cells, .residuals = residuals},
            {tiles, cells + most * tw_tiles_bytes(tiles), .residuals = residuals + most * rows->block_rows},
            parcels,
            most};
        code = take_rounds(rows, &job, matrix);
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
