/* Predictions for some rows at a time, and their text as CSV. */
#ifndef CLI_PREDICT_SHEET_H
#define CLI_PREDICT_SHEET_H

#include <thalweg/predict.h>

/* The columns beside the prediction and a classifier's probabilities. */
typedef struct sheet_extras {
    bool link, std_error, confidence, prediction;
} sheet_extras;

enum {
    MOST_EXTRA_COLUMNS = 6
};

typedef struct prediction_sheet {
    const tw_predictor_summary *model;
    int64_t rows;           /* that it has room for */
    tw_predictions numbers; /* for tw_predict to fill in */

    const char *extra_names[MOST_EXTRA_COLUMNS];
    double *extras[MOST_EXTRA_COLUMNS];
    int extra_count;
    char **class_cells;
    int64_t row_size; /* the most bytes that a row's text takes */
    char *text;
} prediction_sheet;

void sheet_open(prediction_sheet *sheet, const tw_predictor_summary *model, sheet_extras extras);
void sheet_close(prediction_sheet *sheet);

void sheet_write_header(const prediction_sheet *sheet, FILE *stream);

/* Writes the first `rows`. 0 threads is all cores. */
void sheet_write_rows(const prediction_sheet *sheet, int64_t rows, int threads, FILE *stream);

/* How many of the first `rows` have no prediction, and how many have one without its last extra. */
void sheet_count_gaps(const prediction_sheet *sheet, int64_t rows, int64_t *empty, int64_t *bare);

#endif
