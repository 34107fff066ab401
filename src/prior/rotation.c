/* A normal prior is the same in every direction, so the features may be rotated. With X' = Q R, the rotation
 * Q leaves X Q = R', which has only as many columns as there are rows. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "linalg/vectors.h"
#include "prior/subset.h"
#include "rows/cursor.h"

#include <stdlib.h>

enum {
    SLAB = 512 /* features in one step of the factorisation */
};

typedef struct rotation {
    tw_rows *rows;
    tw_matrix transposed, r;
    double *work;
} rotation;

/* The intercept takes up any shift, so the features are centred, but they keep their units. */
static void copy_block(void *context, tw_cursor *cursor, int64_t lane) {
    (void)lane;
    const rotation *job = context;
    for (int64_t i = 0; i < cursor->count; i++) {
        tw_cursor_expand_row(cursor, i);
        tw_subtract(job->transposed.rows, cursor->line + 1, job->rows->frame.centre + 1,
                    tw_cell(job->transposed, 0, job->rows->design->first_row + cursor->first + i));
    }
}

static void factor(void *context, int64_t task, int thread) {
    (void)task;
    const rotation *job = context;
    const tw_matrix all = job->transposed;
    for (int64_t first = 0;
         first < all.rows && !tw_watch_poll(job->rows->watch, thread, (double)first / (double)all.rows);
         first += SLAB) {
        tw_blas_stack_qr(job->r, tw_submatrix(all, first, 0, tw_min(SLAB, all.rows - first), all.columns),
                         false, job->work);
    }
}

/* Leaves row i of R' at the place of the table's row that it came from. */
static tw_code rotate(tw_rows *rows, double *cells) {
    const tw_design *design = rows->design;
    const int64_t count = design->all_rows;
    const int64_t features = design->size - 1;
    double *storage = tw_allocate_zeros((features + count + TW_QR_WORK) * count, sizeof *storage);
    if (!storage) {
        return tw_out_of_memory(rows->error);
    }
    rotation job = {rows,
                    {storage, features, count, features},
                    {storage + features * count, count, count, count},
                    storage + (features + count) * count};
    tw_code code = tw_rows_sweep(rows, copy_block, &job);
    code = code == TW_OK ? tw_team_sum(design->team, storage, features * count, rows->error) : code;
    if (code == TW_OK) {
        tw_parallel(1, 1, factor, &job);
    }
    for (int64_t i = 0; i < design->rows; i++) {
        tw_copy(count, tw_cell(job.r, 0, design->first_row + i),
                cells + tw_design_table_row(design, i) * count);
    }
    free(storage);
    return code == TW_OK && rows->watch->stopped ? TW_STOPPED : code;
}

tw_code tw_subset_by_rotation(tw_rows *whole, tw_workspace *workspace, tw_subset *subset) {
    const int64_t count = whole->design->all_rows;
    double *cells = tw_take(workspace, tw_max(tw_design_table_extent(whole->design), 1) * count);
    tw_column *columns = tw_take_items(workspace, count, sizeof *columns);
    tw_design *design = &subset->design;
    *design = *whole->design;
    design->key = ~design->key;
    design->size = count + 1;
    design->terms = tw_take_items(workspace, design->size, sizeof *design->terms);
    design->parts = tw_take_items(workspace, 1, sizeof *design->parts);
    design->part_count = 1;
    if (workspace->failed) {
        return tw_out_of_memory(whole->error);
    }
    TW_TRY(rotate(whole, cells));
    design->terms[0] = whole->design->terms[0];
    for (int64_t j = 0; j < count; j++) {
        columns[j] = (tw_column){.cells = cells + j, .type = TW_FLOAT64, .stride = count};
        design->terms[j + 1] = (tw_design_term){.column = &columns[j]};
    }
    design->parts[0] =
        (tw_part){.layout = TW_BY_ROWS, .first_term = 1, .terms = count, .column = columns, .stride = count};
    return tw_subset_open(whole, subset);
}
