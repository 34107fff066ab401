/* A block's products with vectors, and its standardised cells, part by part. */
#include "linalg/vectors.h"
#include "rows/cursor.h"

static const double *centre_in_products(const tw_rows *rows, const tw_part *part) {
    return rows->frame.far_from_zero ? rows->frame.centre + part->first_term : NULL;
}

/* A sparse column has a centre only if every row stores its cell. */
static const double *centre_of_entries(const tw_rows *rows, const tw_part *part) {
    return rows->frame.centres_entries ? rows->frame.centre + part->first_term : NULL;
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

void tw_cursor_predict_scattered(const tw_cursor *cursor, const double *coefficients, double *eta) {
    const double intercept = coefficients[0];
    for (int64_t i = 0; i < cursor->count; i++) {
        eta[i] = intercept;
    }
    for (int64_t k = 0; k < cursor->rows->design->part_count; k++) {
        const int64_t *terms = cursor->views[k].terms;
        for (int64_t i = 0; terms && i < cursor->count; i++) {
            eta[i] += coefficients[terms[i]];
        }
        const tw_part *part = &cursor->rows->design->parts[k];
        if (part->layout == TW_BY_ENTRIES) {
            tw_sparse_predict(&cursor->views[k].sparse, centre_of_entries(cursor->rows, part),
                              coefficients + part->first_term, eta);
        }
    }
}

void tw_cursor_predict(const tw_cursor *cursor, const double *coefficients, double *eta) {
    const tw_rows *rows = cursor->rows;
    tw_cursor_predict_scattered(cursor, coefficients, eta);
    for (int64_t k = 0; k < rows->design->part_count; k++) {
        const tw_part *part = &rows->design->parts[k];
        if (tw_part_is_dense(part)) {
            rows->kernels->predict(&cursor->views[k].block, centre_in_products(rows, part),
                                   coefficients + part->first_term, eta);
        }
    }
}

/* Levels and the intercept are 0 or 1, and are never centred, so they equal their squares. */
static void accumulate_scattered(const tw_cursor *cursor, const double *factors, bool squared, double *sums) {
    sums[0] += tw_sum(cursor->count, factors);
    for (int64_t k = 0; k < cursor->rows->design->part_count; k++) {
        const int64_t *terms = cursor->views[k].terms;
        for (int64_t i = 0; terms && i < cursor->count; i++) {
            sums[terms[i]] += factors[i];
        }
        const tw_part *part = &cursor->rows->design->parts[k];
        if (part->layout == TW_BY_ENTRIES) {
            (squared ? tw_sparse_accumulate_squares
                     : tw_sparse_accumulate)(&cursor->views[k].sparse, centre_of_entries(cursor->rows, part),
                                             factors, sums + part->first_term);
        }
    }
}

void tw_cursor_accumulate_scattered(const tw_cursor *cursor, const double *factors, double *sums) {
    accumulate_scattered(cursor, factors, false, sums);
}

static void accumulate(const tw_cursor *cursor, const double *factors, bool squared, double *sums) {
    const tw_rows *rows = cursor->rows;
    accumulate_scattered(cursor, factors, squared, sums);
    for (int64_t k = 0; k < rows->design->part_count; k++) {
        const tw_part *part = &rows->design->parts[k];
        const tw_block *block = &cursor->views[k].block;
        double *own = sums + part->first_term;
        if (tw_part_is_dense(part) && squared) {
            rows->kernels->accumulate_squares(block, rows->frame.centre + part->first_term, factors, own);
        } else if (tw_part_is_dense(part)) {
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
    const int64_t place = ((row + panel.turn) & panel.wrap) * panel.stride + column;
    if (panel.single) {
        float *cell = (float *)panel.cells + place;
        *cell = panel.overwrites ? (float)value : *cell + (float)value;
    } else {
        double *cell = (double *)panel.cells + place;
        *cell = panel.overwrites ? value : *cell + value;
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
    bool any_scattered = false;
    for (int64_t k = 0; k < design->part_count; k++) {
        any_scattered |= !tw_part_is_dense(&design->parts[k]);
        if (tw_part_is_dense(&design->parts[k])) {
            tw_panel own = panel;
            own.cells =
                (char *)panel.cells + (design->parts[k].first_term - intercept_last) * (panel.single ? 4 : 8);
            tw_cursor_add_numbers(cursor, k, own);
        }
    }
    for (int64_t i = 0; any_scattered && i < cursor->count; i++) {
        const tw_listing row = tw_cursor_list_row(cursor, i, true);
        for (int64_t e = 0; e < row.count; e++) {
            const int64_t j = row.terms[e];
            add_cell(panel, i, j - intercept_last,
                     cursor->factors[i] * tw_frame_standardise(frame, j, row.values[e]));
        }
    }
}
