#include "rows/cursor.h"

#include "base/integers.h"
#include "base/memory.h"
#include "linalg/vectors.h"
#include "table/cells.h"

#include <stdlib.h>

enum {
    ROW_ARRAYS = 7,
    CACHE_LINE = 64,
    STAGING_GAP = 8 /* cells between columns, which spreads them over the cache's sets */
};

static bool is_floating(const tw_part *part) {
    return part->column->type == TW_FLOAT64 || part->column->type == TW_FLOAT32;
}

static bool open_view(const tw_rows *rows, const tw_part *part, tw_view *view) {
    if (part->layout == TW_BY_LEVELS) {
        view->terms = tw_allocate(rows->block_rows, sizeof *view->terms);
        return view->terms != NULL;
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
    if (!cursor->views || !cursor->eta) {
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
    }
    free(cursor->views);
    free(cursor->eta);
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

static tw_block stage_rows(const tw_cursor *cursor, const tw_part *part, double *staging) {
    const tw_design *design = cursor->rows->design;
    const tw_column *column = part->column;
    for (int64_t i = 0; i < cursor->count; i++) {
        if (cursor->next + i < design->rows) {
            prefetch_bytes(cell_address(design, column, cursor->next + i),
                           part->terms * (int64_t)tw_type_size(column->type));
        }
        tw_cells_load(cell_address(design, column, cursor->first + i), column->type, 1, NULL, part->terms,
                      staging + i * part->terms);
    }
    return (tw_block){staging, cursor->count, part->terms, .stride = part->terms};
}

static void find_terms(const tw_cursor *cursor, const tw_part *part, int64_t *terms) {
    const tw_design *design = cursor->rows->design;
    const int32_t *codes = part->column->cells;
    for (int64_t i = 0; i < cursor->count; i++) {
        terms[i] = part->level_terms[codes[table_row(design, cursor->first + i)]];
    }
}

void tw_cursor_move(tw_cursor *cursor, int64_t first, int64_t count, int64_t next) {
    const tw_design *design = cursor->rows->design;
    const bool none_dropped = table_row(design, first + count - 1) - table_row(design, first) == count - 1;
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
        if (part->layout == TW_BY_LEVELS) {
            find_terms(cursor, part, view->terms);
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

void tw_cursor_expand_row(const tw_cursor *cursor, int64_t row) {
    const tw_design *design = cursor->rows->design;
    cursor->line[0] = design->intercept;
    for (int64_t k = 0; k < design->part_count; k++) {
        const tw_part *part = &design->parts[k];
        const tw_block *block = &cursor->views[k].block;
        if (part->layout == TW_BY_LEVELS) {
            tw_zero(part->terms, cursor->line + part->first_term);
            cursor->line[cursor->views[k].terms[row]] = 1;
        } else {
            const int64_t offset = row * (block->by_columns ? 1 : block->stride) * (block->single ? 4 : 8);
            tw_cells_load((const char *)block->cells + offset, block->single ? TW_FLOAT32 : TW_FLOAT64,
                          block->by_columns ? block->stride : 1, NULL, part->terms,
                          cursor->line + part->first_term);
        }
    }
}

static const double *centre_in_products(const tw_rows *rows, const tw_part *part) {
    return rows->frame.far_from_zero ? rows->frame.centre + part->first_term : NULL;
}

void tw_rows_to_coefficients(const tw_rows *rows, const double *theta, double *coefficients) {
    const int64_t size = rows->design->size;
    for (int64_t j = 0; j < size; j++) {
        coefficients[j] = theta[j] * rows->frame.scale[j];
    }
    coefficients[0] *= rows->design->intercept;
    coefficients[size] = 0;
    if (!rows->frame.far_from_zero) {
        coefficients[0] -= tw_dot(size, coefficients, rows->frame.centre);
    }
}

void tw_rows_standardise_sums(const tw_rows *rows, double *sums) {
    const double total = rows->frame.far_from_zero ? 0 : sums[0];
    for (int64_t j = 1; j < rows->design->size; j++) {
        sums[j] = (sums[j] - rows->frame.centre[j] * total) * rows->frame.scale[j];
    }
    sums[0] *= rows->design->intercept;
}

void tw_cursor_predict_by_levels(const tw_cursor *cursor, const double *coefficients, double *eta) {
    const double intercept = coefficients[0];
    for (int64_t i = 0; i < cursor->count; i++) {
        eta[i] = intercept;
    }
    for (int64_t k = 0; k < cursor->rows->design->part_count; k++) {
        const int64_t *terms = cursor->views[k].terms;
        for (int64_t i = 0; terms && i < cursor->count; i++) {
            eta[i] += coefficients[terms[i]];
        }
    }
}

void tw_cursor_predict(const tw_cursor *cursor, const double *coefficients, double *eta) {
    const tw_rows *rows = cursor->rows;
    tw_cursor_predict_by_levels(cursor, coefficients, eta);
    for (int64_t k = 0; k < rows->design->part_count; k++) {
        const tw_part *part = &rows->design->parts[k];
        if (part->layout != TW_BY_LEVELS) {
            rows->kernels->predict(&cursor->views[k].block, centre_in_products(rows, part),
                                   coefficients + part->first_term, eta);
        }
    }
}

void tw_cursor_accumulate_levels(const tw_cursor *cursor, const double *factors, double *sums) {
    sums[0] += tw_sum(cursor->count, factors);
    for (int64_t k = 0; k < cursor->rows->design->part_count; k++) {
        const int64_t *terms = cursor->views[k].terms;
        for (int64_t i = 0; terms && i < cursor->count; i++) {
            sums[terms[i]] += factors[i];
        }
    }
}

/* Levels and the intercept are 0 or 1, and are never centred, so they equal their squares. */
static void accumulate(const tw_cursor *cursor, const double *factors, bool squared, double *sums) {
    const tw_rows *rows = cursor->rows;
    tw_cursor_accumulate_levels(cursor, factors, sums);
    for (int64_t k = 0; k < rows->design->part_count; k++) {
        const tw_part *part = &rows->design->parts[k];
        const tw_block *block = &cursor->views[k].block;
        double *own = sums + part->first_term;
        if (part->layout != TW_BY_LEVELS && squared) {
            rows->kernels->accumulate_squares(block, rows->frame.centre + part->first_term, factors, own);
        } else if (part->layout != TW_BY_LEVELS) {
            rows->kernels->accumulate(block, centre_in_products(rows, part), factors, own);
        }
    }
}

void tw_cursor_accumulate(const tw_cursor *cursor, const double *factors, double *sums) {
    accumulate(cursor, factors, false, sums);
}

void tw_cursor_accumulate_squares(const tw_cursor *cursor, const double *factors, double *sums) {
    accumulate(cursor, factors, true, sums);
}

static void add_cell(tw_panel panel, int64_t row, int64_t column, double value) {
    const int64_t cell = ((row + panel.turn) & panel.wrap) * panel.stride + column;
    if (panel.single) {
        ((float *)panel.cells)[cell] += (float)value;
    } else {
        ((double *)panel.cells)[cell] += value;
    }
}

void tw_cursor_add_numbers(const tw_cursor *cursor, int64_t part, tw_panel panel) {
    const tw_frame *frame = &cursor->rows->frame;
    const int64_t j = cursor->rows->design->parts[part].first_term;
    const tw_standard standard = {frame->centre + j, frame->scale + j, frame->centre32 + j,
                                  frame->scale32 + j};
    cursor->rows->kernels->add_to_panel(&cursor->views[part].block, &standard, cursor->factors, &panel);
}

void tw_cursor_add_to_panel(const tw_cursor *cursor, tw_panel panel, bool intercept_last) {
    const tw_design *design = cursor->rows->design;
    const tw_frame *frame = &cursor->rows->frame;
    for (int64_t i = 0; design->intercept && i < cursor->count; i++) {
        add_cell(panel, i, intercept_last ? design->size - 1 : 0, cursor->factors[i]);
    }
    for (int64_t k = 0; k < design->part_count; k++) {
        const tw_view *view = &cursor->views[k];
        const int64_t j = design->parts[k].first_term;
        if (design->parts[k].layout != TW_BY_LEVELS) {
            tw_panel own = panel;
            own.cells = (char *)panel.cells + (j - intercept_last) * (panel.single ? 4 : 8);
            tw_cursor_add_numbers(cursor, k, own);
            continue;
        }
        for (int64_t i = 0; i < cursor->count; i++) {
            const int64_t term = view->terms[i];
            if (term < design->size) {
                add_cell(panel, i, term - intercept_last, cursor->factors[i] * frame->scale[term]);
            }
        }
    }
}
