/* One row of a block, whole or without its zeros. */
#include "linalg/vectors.h"
#include "rows/cursor.h"
#include "table/cells.h"

static void load_dense_row(const tw_block *block, int64_t row, double *out) {
    const int64_t offset = row * (block->by_columns ? 1 : block->stride) * (block->single ? 4 : 8);
    tw_cells_load((const char *)block->cells + offset, block->single ? TW_FLOAT32 : TW_FLOAT64,
                  block->by_columns ? block->stride : 1, NULL, block->columns, out);
}

void tw_cursor_expand_row(const tw_cursor *cursor, int64_t row) {
    const tw_design *design = cursor->rows->design;
    cursor->line[0] = design->intercept;
    for (int64_t k = 0; k < design->part_count; k++) {
        const tw_part *part = &design->parts[k];
        const tw_view *view = &cursor->views[k];
        double *own = cursor->line + part->first_term;
        if (tw_part_is_dense(part)) {
            load_dense_row(&view->block, row, own);
            continue;
        }
        tw_zero(part->terms, own);
        if (part->layout == TW_BY_LEVELS) {
            cursor->line[view->terms[row]] = 1;
            continue;
        }
        for (int64_t e = view->sparse.begins[row]; e < view->sparse.ends[row]; e++) {
            own[tw_entry_index(view->sparse.entries, e)] = tw_entry_value(view->sparse.entries, e);
        }
    }
}

tw_listing tw_cursor_list_row(const tw_cursor *cursor, int64_t row, bool scattered_only) {
    const tw_design *design = cursor->rows->design;
    int64_t *terms = cursor->listed;
    double *values = cursor->line;
    int64_t count = !scattered_only, in_order = count;
    terms[0] = 0;
    values[0] = design->intercept;
    for (int64_t k = 0; k < design->part_count; k++) {
        const tw_part *part = &design->parts[k];
        const tw_view *view = &cursor->views[k];
        if (part->layout == TW_BY_ENTRIES) {
            for (int64_t e = view->sparse.begins[row]; e < view->sparse.ends[row]; e++) {
                terms[count] = part->first_term + tw_entry_index(view->sparse.entries, e);
                values[count++] = tw_entry_value(view->sparse.entries, e);
            }
        } else if (part->layout == TW_BY_LEVELS && view->terms[row] < design->size) {
            terms[count] = view->terms[row];
            values[count++] = 1;
        } else if (tw_part_is_dense(part) && !scattered_only) {
            load_dense_row(&view->block, row, values + count);
            in_order += in_order == part->first_term ? part->terms : 0;
            for (int64_t j = 0; j < part->terms; j++) {
                terms[count++] = part->first_term + j;
            }
        }
    }
    return (tw_listing){count, terms, values, in_order};
}
