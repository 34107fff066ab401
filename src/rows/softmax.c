/* A block's part in the passes of a softmax model: the products for all the classes at once, and the loss. */
#include "rows/softmax.h"

#include "linalg/vectors.h"

#include <math.h>

/* The cursor's arrays hold the first class too, which has no coefficients. */
static tw_vectors later_classes(const tw_cursor *cursor, double *cells) {
    const tw_rows *rows = cursor->rows;
    return (tw_vectors){cells + rows->block_rows, rows->outputs, rows->block_rows};
}

static tw_vectors from_term(tw_vectors vectors, int64_t term) {
    return (tw_vectors){vectors.cells + term, vectors.count, vectors.stride};
}

/* Only the products with one vector can take the centres off each cell. */
static bool goes_class_by_class(const tw_rows *rows) {
    return rows->frame.far_from_zero;
}

void tw_softmax_predict(const tw_cursor *cursor, tw_vectors coefficients, bool constant) {
    const tw_rows *rows = cursor->rows;
    const tw_vectors logits = later_classes(cursor, cursor->logits);
    const bool apart = goes_class_by_class(rows) && !constant;
    for (int64_t k = 0; k < logits.count; k++) {
        const double *own = tw_member(coefficients, k);
        if (apart) {
            tw_cursor_predict(cursor, own, tw_member(logits, k));
        } else {
            tw_cursor_predict_scattered(cursor, own, tw_member(logits, k));
        }
    }
    for (int64_t k = 0; !apart && !constant && k < rows->design->part_count; k++) {
        const tw_part *part = &rows->design->parts[k];
        if (tw_part_is_dense(part)) {
            rows->kernels->multiply_many(&cursor->views[k].block, false,
                                         from_term(coefficients, part->first_term), logits);
        }
    }
}

void tw_softmax_accumulate(const tw_cursor *cursor, tw_vectors sums) {
    const tw_rows *rows = cursor->rows;
    const tw_vectors slopes = later_classes(cursor, cursor->slopes);
    const bool apart = goes_class_by_class(rows);
    for (int64_t k = 0; k < slopes.count; k++) {
        if (apart) {
            tw_cursor_accumulate(cursor, tw_member(slopes, k), tw_member(sums, k));
        } else {
            tw_cursor_accumulate_scattered(cursor, tw_member(slopes, k), tw_member(sums, k));
        }
    }
    for (int64_t k = 0; !apart && k < rows->design->part_count; k++) {
        const tw_part *part = &rows->design->parts[k];
        if (tw_part_is_dense(part)) {
            rows->kernels->multiply_many(&cursor->views[k].block, true, slopes,
                                         from_term(sums, part->first_term));
        }
    }
}

double tw_softmax_differentiate(const tw_cursor *cursor) {
    const tw_rows *rows = cursor->rows;
    const double *weights = tw_cursor_load_response(cursor);
    const tw_softmax_rows at = {.count = cursor->count,
                                .logits = {cursor->logits, rows->outputs + 1, rows->block_rows},
                                .y = cursor->y,
                                .weight = weights,
                                .shares = rows->design->response.class_shares,
                                .slopes = cursor->slopes,
                                .chances = cursor->chances,
                                .least_ratio = cursor->curvature};
    return rows->kernels->softmax(&at);
}

void tw_softmax_export(const tw_cursor *cursor, const double *cells, double *to) {
    const tw_rows *rows = cursor->rows;
    for (int64_t k = 0; k <= rows->outputs; k++) {
        tw_copy(cursor->count, cells + k * rows->block_rows, to + k * rows->design->rows + cursor->first);
    }
}

double tw_softmax_prior_share(const tw_rows *rows, const tw_request *request) {
    if (request->symmetric && !request->theta) {
        return (double)rows->outputs + 1;
    }
    double greatest = 0;
    for (int64_t k = !request->symmetric; k <= rows->outputs; k++) {
        greatest = fmax(greatest, rows->design->response.class_shares[k]);
    }
    return greatest;
}

/* Without the first class, the inverse of diag(s) - s s' is diag(1 / s) + 1 1' / s[0]. */
void tw_softmax_unmix(const tw_rows *rows, double *vector) {
    const double *shares = rows->design->response.class_shares;
    const int64_t size = rows->design->size;
    for (int64_t j = 0; j < size; j++) {
        double sum = 0;
        for (int64_t k = 0; k < rows->outputs; k++) {
            sum += vector[k * size + j];
        }
        for (int64_t k = 0; k < rows->outputs; k++) {
            vector[k * size + j] = vector[k * size + j] / shares[k + 1] + sum / shares[0];
        }
    }
}
