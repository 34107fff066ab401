/* Softmax's products with woven coefficients, a row at a time. */
#include "linalg/vectors.h"
#include "rows/softmax.h"

enum {
    LEAST_COEFFICIENTS = 1 << 13, /* fewer stay in the first levels of the cache as they are */
    MOST_DENSE_TERMS = 64,        /* which the dense kernels would take faster */
    MOST_OUTPUTS = 1024
};

bool tw_softmax_should_weave(const tw_rows *rows) {
    int64_t dense_terms = 0;
    for (int64_t j = 1; rows->outputs > 1 && j < rows->design->size; j++) {
        dense_terms += !tw_term_is_scattered(&rows->design->terms[j]);
    }
    return rows->outputs > 1 && rows->outputs <= MOST_OUTPUTS &&
           tw_rows_unknowns(rows) >= LEAST_COEFFICIENTS && dense_terms <= MOST_DENSE_TERMS &&
           2 * dense_terms < rows->design->size;
}

void tw_softmax_weave(const tw_rows *rows, tw_vectors coefficients) {
    for (int64_t j = 0; j < rows->design->size; j++) {
        for (int64_t k = 0; k < rows->outputs; k++) {
            rows->woven[j * rows->outputs + k] = tw_member(coefficients, k)[j];
        }
    }
}

void tw_softmax_unweave(const tw_rows *rows, const double *woven, double *sums) {
    for (int64_t j = 0; j < rows->design->size; j++) {
        for (int64_t k = 0; k < rows->outputs; k++) {
            sums[k * rows->design->size + j] = woven[j * rows->outputs + k];
        }
    }
}

/* The row as products take it, with its terms' cells of `woven` on their way from memory. */
static tw_listing fetch_row(const tw_cursor *cursor, int64_t i, const double *woven) {
    const tw_rows *rows = cursor->rows;
    const tw_listing row = tw_cursor_list_row(cursor, i, false);
    for (int64_t e = 0; e < row.count; e++) {
        __builtin_prefetch(woven + row.terms[e] * rows->outputs);
        __builtin_prefetch(woven + (row.terms[e] + 1) * rows->outputs - 1);
    }
    for (int64_t e = 0; rows->frame.far_from_zero && e < row.count; e++) {
        cursor->line[e] -= rows->frame.centre[row.terms[e]];
    }
    return row;
}

void tw_softmax_predict_woven(const tw_cursor *cursor) {
    const tw_rows *rows = cursor->rows;
    const int64_t outputs = rows->outputs;
    double logits[MOST_OUTPUTS];
    for (int64_t i = 0; i < cursor->count; i++) {
        const tw_listing row = fetch_row(cursor, i, rows->woven);
        tw_zero(outputs, logits);
        for (int64_t e = 0; e < row.count; e++) {
            tw_add_multiple(outputs, row.values[e], rows->woven + row.terms[e] * outputs, logits);
        }
        for (int64_t k = 0; k < outputs; k++) {
            cursor->logits[(k + 1) * rows->block_rows + i] = logits[k];
        }
    }
}

void tw_softmax_accumulate_woven(const tw_cursor *cursor, double *sums) {
    const tw_rows *rows = cursor->rows;
    const int64_t outputs = rows->outputs;
    double slopes[MOST_OUTPUTS];
    for (int64_t i = 0; i < cursor->count; i++) {
        const tw_listing row = fetch_row(cursor, i, sums);
        for (int64_t k = 0; k < outputs; k++) {
            slopes[k] = cursor->slopes[(k + 1) * rows->block_rows + i];
        }
        for (int64_t e = 0; e < row.count; e++) {
            tw_add_multiple(outputs, row.values[e], slopes, sums + row.terms[e] * outputs);
        }
    }
}
