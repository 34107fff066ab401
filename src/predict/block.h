/* Predicting one block of rows, in the steps that predict.c takes it through. */
#ifndef TW_PREDICT_BLOCK_H
#define TW_PREDICT_BLOCK_H

#include "kernels/kernels.h"
#include "network/signals.h"
#include "predict/inputs.h"

/* Consecutive features. Either they are columns of numbers that lie in memory as one matrix, dense or sparse,
 * or it is one feature of any other kind. */
typedef struct tw_stretch {
    const tw_feature *first;
    const tw_column *column; /* the matrix's first, or NULL */
    int64_t count;
    int64_t stride;       /* as in a tw_block */
    int32_t *places;      /* for each column of a sparse matrix, its feature less the first; or TW_NO_PLACE */
    int64_t dense_column; /* its first among a network's dense inputs; or TW_NO_PLACE */
} tw_stretch;

typedef struct tw_forecast {
    tw_inputs inputs;
    const tw_kernels *kernels;
    tw_predictions out;
    int64_t block_rows;
    tw_stretch *stretches;
    int64_t stretch_count;
    int64_t row_cells;     /* that the stretches read in a row */
    double *std_errors;    /* of the estimates, if the predictions' are wanted; else NULL */
    bool has_gaps;         /* in the covariance */
    double critical;       /* the standard errors from an interval's middle to its end */
    tw_dense_inputs dense; /* of a network */
} tw_forecast;

/* One thread's block. */
typedef struct tw_forecaster {
    const tw_forecast *job;
    tw_row_range rows;
    /* block_rows for each equation: its linear predictor, or the formula. Then, in its place, the derivative
     * of the link by it. */
    double *eta;
    double *link, *variance;
    double *shares;               /* for each class */
    int64_t *places;              /* for each estimate */
    double *staging;              /* for a matrix that the kernels cannot read in place */
    double *gradients, *products; /* `size` for each row: the link's, by the estimates; and work */
    tw_row_machine machine;
    tw_signals signals;
    int64_t bad_row; /* the first that this thread found to have no prediction; or INT64_MAX */
} tw_forecaster;

/* Fills in the stretches and `block_rows`. Gives the cells of staging that a block needs. */
tw_code tw_forecast_plan(tw_forecast *job, int64_t *staging_size, tw_error *error);

/* Fills in `eta`, which is not finite on a row that lacks a cell. */
void tw_block_evaluate(const tw_forecaster *block);

/* Their parts for a network (network.c). */
tw_code tw_forecast_plan_network(tw_forecast *job, tw_error *error);
void tw_block_evaluate_network(const tw_forecaster *block);

/* Fills in the variance of `link`, by the delta method. It is NaN where rounding would swamp it. */
void tw_block_find_variance(const tw_forecaster *block);

#endif
