#include "network/feed.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"

#include <stdlib.h>

enum {
    COPIED_ROWS = 256 /* in a task */
};

static const tw_part *parts_end(const tw_design *design) {
    return design->parts + design->part_count;
}

static void lay_out(tw_feed *feed) {
    for (const tw_part *part = feed->design->parts; part < parts_end(feed->design); part++) {
        if (!tw_part_is_dense(part)) {
            const tw_compressed *matrix = part->column->matrix;
            feed->most_spikes += matrix ? matrix->longest_row : 1;
            continue;
        }
        const bool by_rows = part->layout == TW_BY_ROWS;
        const int64_t column = tw_dense_inputs_add(&feed->dense, part->first_term - 1, part->terms);
        feed->stored[feed->stored_count++] = (tw_stored_inputs){.cells = part->column->cells,
                                                                .type = part->column->type,
                                                                .row_stride = by_rows ? part->stride : 1,
                                                                .column_stride = by_rows ? 1 : part->stride,
                                                                {part->first_term - 1, part->terms, column}};
    }
}

tw_code tw_feed_open(tw_feed *feed, tw_rows *rows) {
    const tw_design *design = feed->design;
    const bool weighted = tw_design_is_weighted(design);
    feed->dense.runs = tw_allocate(design->part_count, sizeof *feed->dense.runs);
    feed->stored = tw_allocate(design->part_count, sizeof *feed->stored);
    feed->targets = tw_pager_allocate(design->pager, (1 + weighted) * design->rows, sizeof *feed->targets);
    if (!feed->dense.runs || !feed->stored || !feed->targets) {
        return tw_out_of_memory(rows->error);
    }
    feed->weights = weighted ? feed->targets + design->rows : NULL;
    lay_out(feed);
    double most = (double)feed->most_spikes;
    TW_TRY(tw_team_greatest(design->team, &most, 1, rows->error));
    feed->most_spikes = (int64_t)most;
    return tw_feed_scale(feed, rows);
}

void tw_feed_close(tw_feed *feed) {
    free(feed->dense.runs);
    free(feed->stored);
    if (feed->design) {
        tw_pager_free(feed->design->pager, feed->targets);
        tw_pager_free(feed->design->pager, feed->copy);
    }
}

static void load_dense(const tw_feed *feed, const tw_signals *signals, int64_t row, int64_t next,
                       float *out) {
    for (const tw_stored_inputs *each = feed->stored; each < feed->stored + feed->stored_count; each++) {
        tw_signals_standardise(signals, each, tw_design_table_row(feed->design, row),
                               tw_design_table_row(feed->design, next), out);
    }
}

typedef struct copying {
    const tw_feed *feed;
    const tw_signals *signals;
} copying;

static void copy_rows(void *context, int64_t task, int thread) {
    (void)thread;
    const copying *job = context;
    const tw_feed *feed = job->feed;
    for (int64_t row = task * COPIED_ROWS; row < tw_min((task + 1) * COPIED_ROWS, feed->design->rows);
         row++) {
        load_dense(feed, job->signals, row, row, feed->copy + row * feed->dense.count);
    }
}

void tw_feed_copy_if_scattered(tw_feed *feed, const tw_signals *signals, int threads) {
    tw_pager *pager = feed->design->pager;
    int64_t scattered = 0;
    for (const tw_stored_inputs *each = feed->stored; each < feed->stored + feed->stored_count; each++) {
        scattered += each->row_stride == 1 ? each->run.count : 0;
    }
    const int64_t cells = feed->design->rows * feed->dense.count;
    if (8 * scattered > feed->dense.count && !tw_pager_is_paging(pager) &&
        tw_pager_fits(pager, (double)cells * sizeof(float), 0.25)) {
        feed->copy = tw_pager_allocate(pager, cells, sizeof(float));
    }
    if (feed->copy) {
        tw_parallel(threads, tw_divide_up(feed->design->rows, COPIED_ROWS), copy_rows,
                    &(copying){feed, signals});
    }
}

int64_t tw_feed_spikes(const tw_feed *feed, int64_t row, tw_spike *spikes) {
    const tw_design *design = feed->design;
    const int64_t at = tw_design_table_row(design, row);
    int64_t count = 0;
    for (const tw_part *part = design->parts; part < parts_end(design); part++) {
        if (part->layout == TW_BY_LEVELS) {
            const int64_t term = part->level_terms[((const int32_t *)part->column->cells)[at]];
            spikes[count] = (tw_spike){(int32_t)(term - 1), 1};
            count += term < design->size;
        } else if (part->layout == TW_BY_ENTRIES) {
            const int64_t *starts = tw_column_starts(part->column);
            for (int64_t k = starts[at]; k < starts[at + 1]; k++) {
                const int64_t place = tw_part_place(part, k);
                const int64_t input = part->first_term - 1 + place;
                const double value = tw_entry_value(part->column->matrix->entries, k);
                if (place != TW_NO_PLACE && value != 0) {
                    spikes[count++] =
                        (tw_spike){(int32_t)input, (float)(value * feed->network->scales[input])};
                }
            }
        }
    }
    return count;
}

static void touch_row(const tw_feed *feed, int64_t row) {
    tw_design_touch_pick(feed->design, row);
    for (const tw_part *part = feed->design->parts; part < parts_end(feed->design); part++) {
        tw_column_touch(part->column, tw_design_table_row(feed->design, row));
    }
    tw_pager_touch(feed->design->pager, feed->targets + row);
}

void tw_feed_load(const tw_feed *feed, const int64_t *rows, const tw_signals *signals, tw_spike *spikes) {
    const tw_floats dense = tw_signals_values(signals, 0);
    const bool is_paging = tw_pager_is_paging(feed->design->pager);
    tw_signals_begin(signals);
    for (int64_t i = 0; i < dense.rows; i++) {
        float *out = tw_floats_row(dense, i);
        if (is_paging) {
            touch_row(feed, rows[i]);
        }
        if (feed->copy) {
            memcpy(out, feed->copy + rows[i] * dense.columns, (size_t)dense.columns * sizeof *out);
        } else {
            load_dense(feed, signals, rows[i], rows[tw_min(i + 1, dense.rows - 1)], out);
        }
        const int64_t count = feed->most_spikes > 0 ? tw_feed_spikes(feed, rows[i], spikes) : 0;
        for (int64_t k = 0; k < count; k++) {
            tw_signals_add_input(signals, i, spikes[k].input, spikes[k].value);
        }
    }
}
