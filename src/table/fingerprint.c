#include "table/fingerprint.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/integers.h"
#include "base/random.h"
#include "base/threads.h"
#include "table/sparse.h"

enum {
    GRANULES_IN_TASK = 64 /* so that each thread reads a file straight through */
};

typedef struct hashing {
    tw_pager *pager;
    int threads;
    tw_watch *watch;
    uint64_t hash;

    const char *bytes; /* that are being added */
    int64_t size;
    _Atomic uint64_t sum; /* of the tasks' hashes, which their order does not change */
} hashing;

static void hash_task(void *context, int64_t task, int thread) {
    hashing *job = context;
    const int64_t begin = task * GRANULES_IN_TASK * TW_GRANULE;
    const int64_t end = tw_min(job->size, begin + (int64_t)GRANULES_IN_TASK * TW_GRANULE);
    uint64_t hash = (uint64_t)task;
    for (int64_t at = begin; at < end && !tw_watch_poll(job->watch, thread, (double)at / (double)job->size);
         at += TW_GRANULE) {
        tw_pager_touch(job->pager, job->bytes + at);
        hash = tw_hash(hash, job->bytes + at, tw_min(TW_GRANULE, end - at));
    }
    job->sum += hash;
}

static void add_items(hashing *job, const void *items, int64_t count, size_t size) {
    job->bytes = items;
    job->size = count * (int64_t)size;
    job->sum = 0;
    tw_parallel(job->threads, tw_divide_up(tw_divide_up(job->size, TW_GRANULE), GRANULES_IN_TASK), hash_task,
                job);
    job->hash = tw_random_bits(job->hash, job->sum);
}

static void add_sparse(hashing *job, const tw_compressed *matrix) {
    const int64_t count = matrix->starts[matrix->rows];
    add_items(job, matrix->starts, matrix->rows + 1, sizeof(int64_t));
    add_items(job, matrix->entries.indices, count, matrix->entries.wide ? sizeof(int64_t) : sizeof(int32_t));
    add_items(job, matrix->entries.values, count, matrix->entries.single ? sizeof(float) : sizeof(double));
}

/* The place of a column within the first row of one that lies by rows; or -1. */
static int64_t place_within(const tw_column *first, const tw_column *column) {
    const uintptr_t place = ((uintptr_t)column->cells - (uintptr_t)first->cells) / tw_type_size(first->type);
    const bool is_alike = !column->fault && column->stride == first->stride && column->type == first->type;
    return is_alike && place < (uintptr_t)first->stride ? (int64_t)place : -1;
}

/* The columns of one matrix are added together, by the first of them. */
static void add_cells(hashing *job, const tw_table *table) {
    const tw_column *const end = table->columns + table->column_count, *last_by_rows = NULL;
    const tw_compressed *last_matrix = NULL;
    for (const tw_column *column = table->columns; column < end; column++) {
        if (column->fault || (last_by_rows && place_within(last_by_rows, column) >= 0)) {
            continue;
        }
        if (column->matrix) {
            if (column->matrix != last_matrix) {
                add_sparse(job, last_matrix = column->matrix);
            }
            continue;
        }
        int64_t extent = 1;
        for (const tw_column *later = column; column->stride > 1 && later < end; later++) {
            extent = tw_max(extent, 1 + place_within(column, later));
            last_by_rows = column;
        }
        add_items(job, column->cells, (table->rows - 1) * column->stride + extent,
                  tw_type_size(column->type));
    }
}

static void add_later(const void *context, void *state, void *later) {
    (void)context;
    *(uint64_t *)state = tw_random_bits(*(uint64_t *)state, *(const uint64_t *)later);
}

tw_code tw_table_fingerprint(const tw_table *table, int threads, tw_watch *watch, uint64_t *hash,
                             tw_error *error) {
    hashing job = {.pager = table->pager, .threads = threads, .watch = watch, .hash = (uint64_t)table->rows};
    for (int64_t j = 0; j < table->column_count; j++) {
        const tw_column *column = &table->columns[j];
        const int64_t kind[] = {column->type, column->index, column->level_count, column->fault != NULL,
                                column->is_row_label};
        job.hash = tw_hash(tw_hash_text(job.hash, column->name), kind, sizeof kind);
        for (int64_t level = 0; column->levels && level < column->level_count; level++) {
            job.hash = tw_hash_text(job.hash, column->levels[level]);
        }
    }
    if (table->rows > 0 && table->column_count > 0) {
        add_cells(&job, table);
    }
    *hash = job.hash;
    if (watch->stopped) {
        return TW_STOPPED;
    }
    return tw_team_merge(table->team, hash, sizeof *hash, add_later, NULL, error);
}
