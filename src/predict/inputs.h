/* A model's variables on some rows of a table. */
#ifndef TW_PREDICT_INPUTS_H
#define TW_PREDICT_INPUTS_H

#include "curve/row_formula.h"
#include "predict/predictor.h"

/* Rows count from the first that is predicted. Any NaN is a missing cell. */
typedef struct tw_inputs {
    const tw_predictor *predictor;
    int64_t rows, rows_before;
    tw_input *of; /* each variable */
    /* The model's columns of numbers and no others, so that a name in a formula means what it meant to the
     * fit. It also keeps the cells that are made here. */
    tw_table *table;
    tw_row_formula *formula; /* the model's, if it is one */
} tw_inputs;

/* `options` has its row count and its threads settled. Free the inputs whether this fails or not. */
tw_code tw_inputs_bind(const tw_predictor *predictor, const tw_table *table,
                       const tw_predict_options *options, tw_inputs *inputs, tw_error *error);
void tw_inputs_free(tw_inputs *inputs);

/* A number, or the level as the model counts them. NaN if it is missing or unknown. */
double tw_input_cell(const tw_input *input, int64_t row);

/* Whether the row lacks a cell, or has a level that is skipped. */
bool tw_inputs_lack(const tw_inputs *inputs, int64_t row);

/* The error for a row that lacks nothing, and yet has no finite prediction. */
tw_code tw_inputs_refuse_row(const tw_inputs *inputs, int64_t row, tw_error *error);

#endif
