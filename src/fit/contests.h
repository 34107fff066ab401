/* The rows as separation.c sees them. */
#ifndef TW_FIT_CONTESTS_H
#define TW_FIT_CONTESTS_H

#include "base/integers.h"
#include "rows/rows.h"
#include "table/scan.h"

/* Reads the rows in order. A row is a contest of its own class with each rival. With one linear predictor
 * there is one contest, which a row with both successes and failures cannot win. */
typedef struct row_reader {
    const tw_rows *rows;
    double y[TW_SCAN_BATCH], weights[TW_SCAN_BATCH], offsets[TW_SCAN_BATCH];
    int64_t first, end; /* the rows that those hold */
    int64_t row, own_class;
    double weight, offset;
    double sign; /* of the way in which a lead can go for ever while the loss falls; 0 if neither */
} row_reader;

static inline void load_batch(row_reader *reader, int64_t first) {
    const tw_design *design = reader->rows->design;
    const int64_t count = tw_min(TW_SCAN_BATCH, design->rows - first);
    reader->first = first;
    reader->end = first + count;
    tw_design_load_response(design, first, count, reader->y, reader->weights);
    if (design->selection.offset) {
        tw_design_load(design, design->selection.offset, first, count, reader->offsets);
    }
}

static inline void read_row(row_reader *reader, int64_t row) {
    if (row >= reader->end) {
        load_batch(reader, row);
    }
    const double y = reader->y[row - reader->first];
    const bool softmax = reader->rows->loss == TW_LOSS_SOFTMAX;
    reader->row = row;
    reader->own_class = softmax ? (int64_t)y : 1;
    reader->sign = softmax ? 1 : (y == 1 && reader->rows->loss != TW_LOSS_POISSON) - (y == 0);
    reader->weight = tw_design_is_weighted(reader->rows->design) ? reader->weights[row - reader->first] : 1;
    reader->offset = reader->offsets[row - reader->first];
}

/* Where an array like eta holds the rival's entry, or the row's only one. */
static inline int64_t place_of(const row_reader *reader, int64_t contest) {
    return (contest + (contest >= reader->own_class)) * reader->rows->design->rows + reader->row;
}

/* The own class's logit less the rival's, or else the only one. */
static inline double lead(const row_reader *reader, const double *eta, int64_t contest) {
    if (reader->rows->loss != TW_LOSS_SOFTMAX) {
        return eta[reader->row];
    }
    return eta[reader->own_class * reader->rows->design->rows + reader->row] - eta[place_of(reader, contest)];
}

#endif
