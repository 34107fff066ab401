/* Some rows on their way through a network, and their errors on the way back. Training and prediction share
 * it. Matrix products go through BLAS, so these functions must be called inside tw_parallel. */
#ifndef TW_NETWORK_SIGNALS_H
#define TW_NETWORK_SIGNALS_H

#include "kernels/layers.h"
#include "linalg/blas.h"
#include "network/network.h"

#include <thalweg/table.h>

/* Consecutive inputs that are dense: every row has a cell for each. The other inputs are sparse. */
typedef struct tw_dense_run {
    int64_t first_input, count;
    int64_t column; /* the first, among all the dense ones */
} tw_dense_run;

typedef struct tw_dense_inputs {
    tw_dense_run *runs;
    int64_t run_count;
    int64_t count;
} tw_dense_inputs;

/* Appends inputs, and returns their first column. `runs` must have room for one more. */
int64_t tw_dense_inputs_add(tw_dense_inputs *dense, int64_t first_input, int64_t count);

typedef struct tw_signals {
    const tw_network *network;
    const float *parameters; /* laid out as the network's own, which they may be */
    const tw_layer_kernels *kernels;
    tw_dense_inputs dense;
    int64_t capacity;    /* rows */
    int64_t first, rows; /* those that are worked on; copies with other rows may work at the same time */
    tw_multiplier multiply;
    float **values; /* each layer's dense inputs, and then the last one's outputs */
    float **deltas; /* the loss's derivatives by each layer's outputs, before the activation */
} tw_signals;

/* Finishes signals whose fields up to `capacity` are filled in, and the rest zero. Only those that `learn`
 * have deltas. Close them whether this fails or not. */
bool tw_signals_open(tw_signals *signals, bool learn);
void tw_signals_close(tw_signals *signals);

/* Level l is the inputs of layer l. */
tw_floats tw_signals_values(const tw_signals *signals, int64_t level);
tw_floats tw_signals_deltas(const tw_signals *signals, int64_t layer);

/* Stored numbers that are consecutive dense inputs. Strides are in cells. */
typedef struct tw_stored_inputs {
    const void *cells;
    tw_type type;
    int64_t row_stride, column_stride;
    tw_dense_run run;
} tw_stored_inputs;

/* Standardises a stored row into its columns of `dense`, and prefetches the row that will be `next`. */
void tw_signals_standardise(const tw_signals *signals, const tw_stored_inputs *stored, int64_t row,
                            int64_t next, float *dense);

/* A pass forwards is tw_signals_begin; then filling in level 0, and adding each standardised sparse input
 * that is not zero; then tw_signals_forward. */
void tw_signals_begin(const tw_signals *signals);
void tw_signals_add_input(const tw_signals *signals, int64_t row, int64_t input, float value);
void tw_signals_forward(const tw_signals *signals);

/* From the last layer's deltas to all the others. */
void tw_signals_backward(const tw_signals *signals);

#endif
