#include "rows/cursor.h"

#include "base/integers.h"
#include "base/memory.h"
#include "linalg/vectors.h"
#include "table/cells.h"

#include <stdlib.h>

enum {
    ROW_ARRAYS = 7,
    CACHE_LINE = 64,
    MOST_HELD = 8 * TW_GRANULE,
    STAGING_GAP = 8 /* cells between columns, which spreads them over the cache's sets */
};

static bool is_floating(const tw_part *part) {
    return part->column->type == TW_FLOAT64 || part->column->type == TW_FLOAT32;
}

static bool open_sparse_view(const tw_rows *rows, const tw_part *part, tw_view *view) {
    const tw_compressed *matrix = part->column->matrix;
    const int64_t most = tw_min(matrix->count, rows->block_rows * tw_min(matrix->longest_row, part->terms));
    view->bounds = tw_allocate(2 * rows->block_rows, sizeof *view->bounds);
    if (part->places) {
        view->staging = tw_allocate(most + 1, sizeof *view->staging);
        view->staged_indices = tw_allocate(most + 1, sizeof *view->staged_indices);
    }
    return view->bounds && (!part->places || (view->staging && view->staged_indices));
}

static bool open_view(const tw_rows *rows, const tw_part *part, tw_view *view) {
    if (part->layout == TW_BY_LEVELS) {
        view->terms = tw_allocate(rows->block_rows, sizeof *view->terms);
        return view->terms != NULL;
    }
    if (part->layout == TW_BY_ENTRIES) {
        return open_sparse_view(rows, part, view);
    }
    if (is_floating(part) && !rows->design->picks) {
        return true;
    }
    view->staging = tw_allocate((rows->block_rows + STAGING_GAP) * part->terms, sizeof *view->staging);
    return view->staging != NULL;
}

bool tw_cursor_open(tw_cursor *cursor, const tw_rows *rows) {
    const tw_design *design = rows->design;
    const int64_t length = rows->block_rows;
    cursor->rows = rows;
    cursor->views = tw_allocate_zeros(design->part_count, sizeof *cursor->views);
    const int64_t per_class = rows->loss == TW_LOSS_SOFTMAX ? tw_rows_logits(rows) * length : 0;
    cursor->eta = tw_allocate_zeros(ROW_ARRAYS * length + 3 * per_class + design->size + 1, sizeof(double));
    cursor->listed = tw_allocate(design->size, sizeof *cursor->listed);
    if (!cursor->views || !cursor->eta || !cursor->listed) {
        return false;
    }
    cursor->y = cursor->eta + length;
    cursor->weight = cursor->y + length;
    cursor->slope = cursor->weight + length;
    cursor->curvature = cursor->slope + length;
    cursor->factors = cursor->curvature + length;
    cursor->sketched = cursor->factors + length;
    cursor->logits = cursor->sketched + length;
    cursor->slopes = cursor->logits + per_class;
    cursor->chances = cursor->slopes + per_class;
    cursor->line = cursor->chances + per_class;
    for (int64_t k = 0; k < design->part_count; k++) {
        if (!open_view(rows, &design->parts[k], &cursor->views[k])) {
            return false;
        }
    }
    return true;
}

void tw_cursor_close(tw_cursor *cursor) {
    for (int64_t k = 0; cursor->views && k < cursor->rows->design->part_count; k++) {
        free(cursor->views[k].staging);
        free(cursor->views[k].terms);
        free(cursor->views[k].bounds);
        free(cursor->views[k].staged_indices);
    }
    free(cursor->views);
    free(cursor->eta);
    free(cursor->listed);
}

/* The table's row for a row that is used. Past the end it gives the last, which will do for a prefetch. */
static int64_t table_row(const tw_design *design, int64_t row) {
    return design->picks ? design->picks[tw_min(row, design->rows - 1)] : row;
}

static int64_t row_bytes(const tw_column *column) {
    return column->stride * (int64_t)tw_type_size(column->type);
}

static const char *cell_address(const tw_design *design, const tw_column *column, int64_t row) {
    return (const char *)column->cells + table_row(design, row) * row_bytes(column);
}

static tw_block block_in_place(const tw_cursor *cursor, const tw_part *part) {
    const tw_design *design = cursor->rows->design;
    const int64_t rows_ahead = table_row(design, cursor->next) - table_row(design, cursor->first);
    return (tw_block){.cells = cell_address(design, part->column, cursor->first),
                      .rows = cursor->count,
                      .columns = part->terms,
                      .stride = part->stride,
                      .by_columns = part->layout == TW_BY_COLUMNS,
                      .single = part->column->type == TW_FLOAT32,
                      .ahead = rows_ahead * row_bytes(part->column)};
}

static void prefetch_bytes(const char *from, int64_t bytes) {
    for (int64_t byte = 0; byte < bytes; byte += CACHE_LINE) {
        __builtin_prefetch(from + byte);
    }
}

/* A column's cells in the next block, if there is a column and they lie together. */
static void prefetch_column(const tw_cursor *cursor, const tw_column *column) {
    const tw_design *design = cursor->rows->design;
    const int64_t count = tw_min(cursor->count, design->rows - cursor->next);
    if (column && column->stride == 1 && count > 0) {
        prefetch_bytes(cell_address(design, column, cursor->next), count * row_bytes(column));
    }
}

static tw_block stage_columns(const tw_cursor *cursor, const tw_part *part, double *staging) {
    const tw_design *design = cursor->rows->design;
    const int64_t stride = cursor->rows->block_rows + STAGING_GAP;
    for (int64_t j = 0; j < part->terms; j++) {
        const tw_column *column = design->terms[part->first_term + j].column;
        prefetch_column(cursor, column);
        tw_design_load(design, column, cursor->first, cursor->count, staging + j * stride);
    }
    return (tw_block){staging, cursor->count, part->terms, stride, .by_columns = true};
}

/* The rows from `row` on, up to `end`, whose cells of the part follow each other with nothing between. */
static int64_t run_length(const tw_design *design, const tw_part *part, int64_t row, int64_t end) {
    if (part->stride != part->terms) {
        return 1;
    }
    int64_t length = design->picks ? 1 : end - row;
    while (row + length < end && table_row(design, row + length) == table_row(design, row) + length) {
        length++;
    }
    return length;
}

/* Floats stay as they are. If the next block has few gaps, it lies about as this copy does, and the kernels
 * can prefetch it while they work. */
static tw_block stage_rows(const tw_cursor *cursor, const tw_part *part, double *staging) {
    const tw_design *design = cursor->rows->design;
    const tw_column *column = part->column;
    const int64_t bytes = part->terms * (int64_t)tw_type_size(column->type);
    const int64_t end = cursor->first + cursor->count;
    const char *next = cell_address(design, column, cursor->next);
    const int64_t span = cell_address(design, column, cursor->next + cursor->count) - next;
    const bool alike = is_floating(part) && 2 * span <= 3 * cursor->count * bytes;
    for (int64_t row = cursor->first, length = 0; row < end; row += length) {
        const int64_t i = row - cursor->first;
        length = run_length(design, part, row, end);
        for (int64_t k = i; !alike && k < tw_min(i + length, design->rows - cursor->next); k++) {
            prefetch_bytes(cell_address(design, column, cursor->next + k), bytes);
        }
        if (is_floating(part)) {
            memcpy((char *)staging + i * bytes, cell_address(design, column, row), (size_t)(length * bytes));
        } else {
            tw_cells_load(cell_address(design, column, row), column->type, 1, NULL, length * part->terms,
                          staging + i * part->terms);
        }
    }
    const int64_t ahead = alike ? (int64_t)((uintptr_t)next - (uintptr_t)staging) : 0;
    return (tw_block){staging, cursor->count, part->terms, part->terms, false, column->type == TW_FLOAT32,
                      ahead};
}

static void find_terms(const tw_cursor *cursor, const tw_part *part, int64_t *terms) {
    const tw_design *design = cursor->rows->design;
    const int32_t *codes = part->column->cells;
    for (int64_t i = 0; i < cursor->count; i++) {
        terms[i] = part->level_terms[codes[table_row(design, cursor->first + i)]];
    }
}

static void find_entries(const tw_cursor *cursor, const tw_part *part, tw_view *view) {
    const int64_t *starts = tw_column_starts(part->column);
    int64_t *begins = view->bounds, *ends = begins + cursor->count;
    for (int64_t i = 0; i < cursor->count; i++) {
        const int64_t row = table_row(cursor->rows->design, cursor->first + i);
        begins[i] = starts[row];
        ends[i] = starts[row + 1];
    }
    view->sparse = (tw_sparse_rows){part->column->matrix->entries, cursor->count, begins, ends};
}

/* Keeps the entries of the part's own columns. Each is written before it is known to be one. */
static void stage_entries(const tw_part *part, tw_view *view) {
    const tw_entries all = view->sparse.entries;
    int64_t *begins = view->bounds, *ends = begins + view->sparse.count;
    for (int64_t i = 0, count = 0; i < view->sparse.count; ends[i++] = count) {
        const int64_t begin = begins[i], end = ends[i];
        begins[i] = count;
        for (int64_t k = begin; k < end; k++) {
            const int32_t place = part->places[tw_entry_index(all, k)];
            view->staged_indices[count] = place;
            view->staging[count] = tw_entry_value(all, k);
            count += place != TW_NO_PLACE;
        }
    }
    view->sparse.entries = (tw_entries){.indices = view->staged_indices, .values = view->staging};
}

static void touch_part(const tw_cursor *cursor, const tw_part *part) {
    const tw_design *design = cursor->rows->design;
    for (int64_t j = 0; j < (part->layout == TW_BY_COLUMNS ? part->terms : 1); j++) {
        tw_column_touch(j > 0 ? design->terms[part->first_term + j].column : part->column,
                        table_row(design, cursor->first));
    }
}

/* A pass does not come back to its rows. Short runs, such as a sketch's, are left to the pager's limit. */
static void let_go_behind(tw_cursor *cursor, int64_t first) {
    const tw_design *design = cursor->rows->design;
    const int64_t end = cursor->first + cursor->count;
    const int64_t bytes = (end - cursor->held) * cursor->rows->row_bytes;
    if (first == end && bytes < MOST_HELD) {
        return;
    }
    for (int64_t k = 0; bytes >= TW_GRANULE / 4 && k < design->part_count; k++) {
        const tw_column *column = design->parts[k].column;
        if (design->parts[k].layout == TW_BY_ROWS) {
            const char *from = cell_address(design, column, cursor->held);
            tw_pager_let_go(design->pager, from, cell_address(design, column, end - 1) - from);
        }
    }
    cursor->held = first;
}

void tw_cursor_move(tw_cursor *cursor, int64_t first, int64_t count, int64_t next) {
    const tw_design *design = cursor->rows->design;
    const bool none_dropped = table_row(design, first + count - 1) - table_row(design, first) == count - 1;
    const bool is_paging = tw_pager_is_paging(design->pager);
    if (design->on_disk) {
        let_go_behind(cursor, first);
    }
    cursor->first = first;
    cursor->count = count;
    cursor->next = next;
    prefetch_column(cursor, design->selection.target);
    prefetch_column(cursor, design->selection.weights);
    prefetch_column(cursor, design->selection.trials);
    prefetch_column(cursor, design->selection.offset);
    for (int64_t k = 0; k < design->part_count; k++) {
        const tw_part *part = &design->parts[k];
        tw_view *view = &cursor->views[k];
        if (is_paging) {
            touch_part(cursor, part);
        }
        if (part->layout == TW_BY_LEVELS) {
            find_terms(cursor, part, view->terms);
        } else if (part->layout == TW_BY_ENTRIES) {
            find_entries(cursor, part, view);
            if (part->places) {
                stage_entries(part, view);
            }
        } else if (none_dropped && is_floating(part)) {
            view->block = block_in_place(cursor, part);
        } else if (part->layout == TW_BY_COLUMNS) {
            view->block = stage_columns(cursor, part, view->staging);
        } else {
            view->block = stage_rows(cursor, part, view->staging);
        }
    }
}

const double *tw_cursor_load_response(const tw_cursor *cursor) {
    const tw_design *design = cursor->rows->design;
    tw_design_load_response(design, cursor->first, cursor->count, cursor->y, cursor->weight);
    return tw_design_is_weighted(design) ? cursor->weight : NULL;
}

void tw_cursor_add_offsets(const tw_cursor *cursor) {
    const tw_design *design = cursor->rows->design;
    if (tw_design_offset(design)) {
        tw_design_load(design, tw_design_offset(design), cursor->first, cursor->count, cursor->slope);
        tw_add_multiple(cursor->count, 1, cursor->slope, cursor->eta);
    }
}
