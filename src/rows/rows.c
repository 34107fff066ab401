/* Setting up the rows, cutting them into blocks and lanes, and sweeping them. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "rows/cursor.h"
#include "rows/softmax.h"
#include "rows/tally.h"

#include <stdlib.h>

enum {
    ROW_BLOCK_BYTES = 12 << 10, /* up to twice this, so that the first-level cache holds the next block too */
    COLUMN_RUN_BYTES = 1 << 11, /* a run of one column that memory delivers at full speed */
    COLUMN_BLOCK_BYTES = 1 << 24, /* a limit for very wide tables */
    LANE_BYTES = 1 << 18,         /* the least work worth a task */
    LEVEL_BYTES = 64,             /* of numbers take as long as looking up one level and adding to its sum */
    ENTRY_BYTES = 24,             /* likewise, for an entry of a sparse matrix */
    BYTES_FOR_EACH_SUM =
        1024,                /* of work in a lane, so that clearing and adding up its sums is a small part */
    LEAST_SPARSE_BLOCK = 64, /* rows; their terms scatter over more than the first-level cache anyway */
    MOST_LANES = 128,
    MOST_PARTIAL_SUMS = 1 << 22
};

static tw_code find_work_in_row(const tw_rows *rows, const tw_part *part, int64_t *bytes) {
    *bytes =
        part->layout == TW_BY_LEVELS ? LEVEL_BYTES : (part->column->type == TW_FLOAT32 ? 4 : 8) * part->terms;
    if (part->layout == TW_BY_ENTRIES) {
        double sizes[] = {(double)part->column->matrix->count, (double)part->column->matrix->rows};
        TW_TRY(tw_team_sum(rows->design->team, sizes, 2, rows->error));
        *bytes = ENTRY_BYTES * (1 + (int64_t)(sizes[0] / sizes[1]));
    }
    return TW_OK;
}

/* The ranks may store their cells in different orders, but a sketch needs one height of block. */
static tw_code choose_blocks(tw_rows *rows) {
    const tw_design *design = rows->design;
    int64_t column_bytes = 0;
    int64_t cell_bytes = 8;
    int64_t dense_terms = 1;
    rows->row_bytes = 8;
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        const int64_t size = part->column->type == TW_FLOAT32 ? 4 : 8;
        int64_t bytes = 0;
        TW_TRY(find_work_in_row(rows, part, &bytes));
        rows->row_bytes += bytes;
        column_bytes += part->layout == TW_BY_COLUMNS || part->layout == TW_BY_LEVELS ? bytes : 0;
        dense_terms += tw_part_is_dense(part) ? part->terms : 0;
        cell_bytes = tw_min(cell_bytes, size);
    }
    const int64_t wanted = 2 * column_bytes > rows->row_bytes
                               ? tw_min(COLUMN_RUN_BYTES / cell_bytes, COLUMN_BLOCK_BYTES / (8 * dense_terms))
                               : tw_min(256, ROW_BLOCK_BYTES * tw_min(rows->outputs, 4) / rows->row_bytes);
    double height = design->rows > 0 ? (double)tw_min(wanted, design->all_rows) : 0;
    TW_TRY(tw_team_greatest(design->team, &height, 1, rows->error));
    rows->block_rows = 2 * dense_terms < design->size ? LEAST_SPARSE_BLOCK : 8;
    while ((double)rows->block_rows < height) {
        rows->block_rows *= 2;
    }
    const int64_t most = tw_min(tw_divide_up(design->rows, rows->block_rows),
                                tw_clamp(MOST_PARTIAL_SUMS / tw_rows_unknowns(rows), 4, MOST_LANES));
    const int64_t work = design->rows * rows->row_bytes;
    const int64_t worth_their_sums = work / (BYTES_FOR_EACH_SUM * design->size);
    rows->lanes =
        tw_clamp(tw_min(work * rows->outputs / LANE_BYTES, tw_max(4, worth_their_sums / 4 * 4)), 1, most);
    return TW_OK;
}

tw_loss tw_rows_loss(const tw_design *design) {
    static const tw_loss losses[] = {[TW_GAUSSIAN] = TW_LOSS_SQUARED,
                                     [TW_BERNOULLI] = TW_LOSS_LOGISTIC,
                                     [TW_BINOMIAL] = TW_LOSS_BINOMIAL,
                                     [TW_COUNTS] = TW_LOSS_POISSON,
                                     [TW_MULTINOMIAL] = TW_LOSS_SOFTMAX};
    return losses[design->response.family];
}

tw_code tw_rows_open(tw_rows *rows) {
    const int64_t size = rows->design->size;
    rows->outputs = rows->loss == TW_LOSS_SOFTMAX ? rows->design->response.classes - 1 : 1;
    TW_TRY(choose_blocks(rows));
    rows->frame.centre = tw_allocate_zeros(2 * size, sizeof(double));
    rows->frame.centre32 = tw_allocate(2 * size, sizeof(float));
    rows->coefficients = tw_allocate(tw_tally_size(rows), sizeof(double));
    rows->partial_sums = tw_allocate(rows->lanes * tw_tally_size(rows), sizeof(double));
    rows->cursors = tw_allocate_zeros(rows->threads, sizeof(tw_cursor));
    if (!rows->frame.centre || !rows->frame.centre32 || !rows->coefficients || !rows->partial_sums ||
        !rows->cursors) {
        return tw_out_of_memory(rows->error);
    }
    if (tw_softmax_should_weave(rows) &&
        !(rows->woven = tw_allocate(tw_rows_unknowns(rows), sizeof(double)))) {
        return tw_out_of_memory(rows->error);
    }
    rows->frame.scale = rows->frame.centre + size;
    rows->frame.scale32 = rows->frame.centre32 + size;
    for (int thread = 0; thread < rows->threads; thread++) {
        if (!tw_cursor_open(&rows->cursors[thread], rows)) {
            return tw_out_of_memory(rows->error);
        }
    }
    return tw_rows_choose_frame(rows);
}

void tw_rows_close(tw_rows *rows) {
    for (int thread = 0; rows->cursors && thread < rows->threads; thread++) {
        tw_cursor_close(&rows->cursors[thread]);
    }
    free(rows->cursors);
    free(rows->frame.centre);
    free(rows->frame.centre32);
    free(rows->survey.least);
    free(rows->coefficients);
    free(rows->woven);
    free(rows->partial_sums);
}

typedef struct sweep {
    tw_rows *rows;
    int64_t lanes;
    tw_visitor visit;
    void *context;
} sweep;

static void sweep_lane(void *context, int64_t turn, int thread) {
    const sweep *job = context;
    const tw_rows *rows = job->rows;
    const int64_t blocks = tw_divide_up(rows->design->rows, rows->block_rows);
    const int64_t lane = tw_rows_lane_in_turn(rows, job->lanes, turn);
    const int64_t before = blocks * turn / job->lanes;
    const int64_t begin = blocks * lane / job->lanes;
    const int64_t poll_every = tw_divide_up(blocks, rows->lanes);
    tw_cursor *cursor = &rows->cursors[thread];
    for (int64_t block = begin, poll_at = begin; block < blocks * (lane + 1) / job->lanes; block++) {
        if (block == poll_at) {
            poll_at += poll_every;
            if (tw_watch_poll(rows->watch, thread, (double)(before + block - begin) / (double)blocks)) {
                return;
            }
        }
        const int64_t first = block * rows->block_rows;
        tw_cursor_move(cursor, first, tw_min(rows->block_rows, rows->design->rows - first),
                       first + rows->block_rows);
        job->visit(job->context, cursor, lane);
    }
}

tw_code tw_rows_sweep_lanes(tw_rows *rows, int64_t lanes, tw_visitor visit, void *context) {
    tw_watch_poll(rows->watch, 0, 0); /* or a rank without rows would miss a stop */
    tw_rows_turn_round(rows);
    tw_parallel(rows->threads, lanes, sweep_lane, &(sweep){rows, lanes, visit, context});
    rows->passes++;
    return rows->watch->stopped ? TW_STOPPED : TW_OK;
}

tw_code tw_rows_sweep(tw_rows *rows, tw_visitor visit, void *context) {
    return tw_rows_sweep_lanes(rows, rows->lanes, visit, context);
}
