/* A wide Gram matrix. The panel is stored as strips of TW_STRIP_BYTES a row, so that the kernel reads both
 * of its operands in sequence. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "rows/summary.h"

#include <stdlib.h>
#include <string.h>

enum {
    PANEL_ROWS = 1024,
    LEAST_TILES_IN_PANEL = 8, /* for the threads to share */
    KERNEL_ROWS = 256,        /* so that a strip stays in the first-level cache */
    STRIPS_IN_TASK = 4
};

typedef struct strip_job {
    const tw_rows *rows;
    const tw_tiles *tiles;
    tw_matrix gram;
    char *panel;
    int64_t strips, strip_bytes, strip_columns;
    char *scratch;                  /* a tile for each thread */
    int64_t first_tile, tile_count; /* in the panel now */
    int64_t lanes;
} strip_job;

static void fill_lane(void *context, int64_t lane, int thread) {
    const strip_job *job = context;
    const int64_t height = job->rows->block_rows;
    const int64_t row_bytes = tw_tiles_row_bytes(job->tiles);
    char *tile = job->scratch + thread * height * row_bytes;
    for (int64_t k = job->tile_count * lane / job->lanes; k < job->tile_count * (lane + 1) / job->lanes;
         k++) {
        tw_tiles_fill(job->tiles, job->first_tile + k, &job->rows->cursors[thread], lane, tile);
        for (int64_t strip = 0; strip < job->strips; strip++) {
            char *to = job->panel + strip * job->strip_bytes + k * height * TW_STRIP_BYTES;
            for (int64_t i = 0; i < height; i++) {
                memcpy(to + i * TW_STRIP_BYTES, tile + i * row_bytes + strip * TW_STRIP_BYTES,
                       TW_STRIP_BYTES);
            }
        }
    }
}

static void multiply(const strip_job *job, int64_t left, int64_t right, int64_t first_row, int64_t rows) {
    const char *cells = job->panel + first_row * TW_STRIP_BYTES;
    const int64_t width = job->strip_columns;
    const tw_strips pair = {cells + left * job->strip_bytes,
                            cells + right * job->strip_bytes,
                            tw_min(width, job->gram.columns - left * width),
                            tw_min(width, job->gram.columns - right * width),
                            rows,
                            width,
                            job->tiles->single};
    double *corner = tw_gram_origin(job->gram) + (left * job->gram.stride + right) * width;
    job->rows->kernels->gram(&pair, corner, job->gram.stride);
}

/* A few strips, which stay in the second-level cache, against themselves and every earlier one. */
static void multiply_band(void *context, int64_t task, int thread) {
    (void)thread;
    const strip_job *job = context;
    const int64_t end = job->strips - task * STRIPS_IN_TASK; /* the longest tasks first */
    const int64_t height = job->tile_count * job->rows->block_rows;
    for (int64_t right = 0; right < end; right++) {
        for (int64_t row = 0; row < height; row += KERNEL_ROWS) {
            for (int64_t left = tw_max(right, end - STRIPS_IN_TASK); left < end; left++) {
                multiply(job, left, right, row, tw_min(KERNEL_ROWS, height - row));
            }
        }
    }
}

tw_code tw_summarise_by_strips(tw_rows *rows, const tw_tiles *tiles, tw_matrix matrix) {
    const int64_t tiles_in_panel =
        tw_min(tw_max(LEAST_TILES_IN_PANEL, PANEL_ROWS / rows->block_rows), tiles->count);
    strip_job job = {.rows = rows, .tiles = tiles, .gram = matrix};
    job.strips = tw_tiles_row_bytes(tiles) / TW_STRIP_BYTES;
    job.strip_bytes =
        (tiles_in_panel * rows->block_rows + 1) * TW_STRIP_BYTES; /* 1 spreads the cache's sets */
    job.strip_columns = tiles->stride / job.strips;
    job.lanes = tw_min(tw_min(rows->lanes, 32), tiles_in_panel);
    job.panel = tw_allocate(job.strips, (size_t)job.strip_bytes);
    job.scratch = tw_allocate_zeros(rows->threads * rows->block_rows, (size_t)tw_tiles_row_bytes(tiles));
    const bool ready = job.panel && job.scratch;
    rows->backwards = false;
    for (; ready && job.first_tile < tiles->count; job.first_tile += tiles_in_panel) {
        if (tw_watch_poll(rows->watch, 0, (double)job.first_tile / (double)tiles->count)) {
            break;
        }
        job.tile_count = tw_min(tiles_in_panel, tiles->count - job.first_tile);
        tw_parallel(rows->threads, job.lanes, fill_lane, &job);
        tw_parallel(rows->threads, tw_divide_up(job.strips, STRIPS_IN_TASK), multiply_band, &job);
    }
    free(job.panel);
    free(job.scratch);
    return ready ? TW_OK : tw_out_of_memory(rows->error);
}
