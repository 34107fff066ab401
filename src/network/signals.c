#include "network/signals.h"

#include "base/integers.h"
#include "base/memory.h"
#include "table/cells.h"
#include "table/table.h"

#include <stdlib.h>

enum {
    STAGED_CELLS = 256
};

int64_t tw_dense_inputs_add(tw_dense_inputs *dense, int64_t first_input, int64_t count) {
    tw_dense_run *end = dense->runs + dense->run_count;
    if (dense->run_count > 0 && end[-1].first_input + end[-1].count == first_input) {
        end[-1].count += count;
    } else {
        *end = (tw_dense_run){first_input, count, dense->count};
        dense->run_count++;
    }
    dense->count += count;
    return dense->count - count;
}

static int64_t width_of(const tw_signals *signals, int64_t level) {
    return level == 0 ? signals->dense.count : signals->network->layers[level - 1].outputs;
}

bool tw_signals_open(tw_signals *signals, bool learn) {
    const int64_t layers = signals->network->layer_count;
    signals->rows = signals->capacity;
    signals->multiply = tw_blas_vector_bytes() >= signals->kernels->vector_bytes ? tw_blas_multiply
                                                                                 : signals->kernels->multiply;
    signals->values = (float **)tw_allocate_zeros(2 * layers + 1, sizeof(float *));
    if (!signals->values) {
        return false;
    }
    signals->deltas = signals->values + layers + 1;
    bool done = true;
    for (int64_t k = 0; done && k <= (learn ? 2 * layers : layers); k++) {
        const int64_t width = width_of(signals, k <= layers ? k : k - layers);
        signals->values[k] = tw_allocate_zeros(signals->capacity * width, sizeof(float));
        done = signals->values[k] != NULL;
    }
    return done;
}

void tw_signals_close(tw_signals *signals) {
    for (int64_t k = 0; signals->values && k <= 2 * signals->network->layer_count; k++) {
        free(signals->values[k]);
    }
    free((void *)signals->values);
}

static tw_floats rows_of(const tw_signals *signals, float *cells, int64_t width) {
    return (tw_floats){cells + signals->first * width, signals->rows, width, width, false};
}

tw_floats tw_signals_values(const tw_signals *signals, int64_t level) {
    return rows_of(signals, signals->values[level], width_of(signals, level));
}

tw_floats tw_signals_deltas(const tw_signals *signals, int64_t layer) {
    return rows_of(signals, signals->deltas[layer], width_of(signals, layer + 1));
}

void tw_signals_standardise(const tw_signals *signals, const tw_stored_inputs *stored, int64_t row,
                            int64_t next, float *dense) {
    const int64_t size = (int64_t)tw_type_size(stored->type);
    const char *cells = (const char *)stored->cells + row * stored->row_stride * size;
    const double *centres = signals->network->centres + stored->run.first_input;
    const double *scales = signals->network->scales + stored->run.first_input;
    float *out = dense + stored->run.column;
    if (stored->column_stride == 1 && (stored->type == TW_FLOAT32 || stored->type == TW_FLOAT64)) {
        const tw_block line = {cells, 1, stored->run.count, .single = stored->type == TW_FLOAT32,
                               .ahead = (next - row) * stored->row_stride * size};
        signals->kernels->standardise(&line, centres, scales, out);
        return;
    }
    double staged[STAGED_CELLS];
    for (int64_t j = 0; j < stored->run.count; j += STAGED_CELLS) {
        const tw_block line = {staged, 1, .columns = tw_min(STAGED_CELLS, stored->run.count - j)};
        tw_cells_load(cells + j * stored->column_stride * size, stored->type, stored->column_stride, NULL,
                      line.columns, staged);
        signals->kernels->standardise(&line, centres + j, scales + j, out + j);
    }
}

static const float *biases_of(const tw_signals *signals, int64_t layer) {
    return signals->parameters + tw_layer_offset(signals->network, layer);
}

/* Those of `count` inputs. */
static tw_floats weights_of(const tw_signals *signals, int64_t layer, int64_t first_input, int64_t count) {
    const int64_t width = signals->network->layers[layer].outputs;
    return (tw_floats){(float *)biases_of(signals, layer) + (1 + first_input) * width, count, width, width,
                       false};
}

static void fill_with_biases(const tw_signals *signals, int64_t layer) {
    const tw_floats out = tw_signals_values(signals, layer + 1);
    for (int64_t i = 0; i < out.rows; i++) {
        memcpy(tw_floats_row(out, i), biases_of(signals, layer), (size_t)out.columns * sizeof(float));
    }
}

void tw_signals_begin(const tw_signals *signals) {
    fill_with_biases(signals, 0);
}

void tw_signals_add_input(const tw_signals *signals, int64_t row, int64_t input, float value) {
    const tw_floats weights = weights_of(signals, 0, input, 1);
    signals->kernels->add_multiple(weights.columns, value, weights.cells,
                                   tw_floats_row(tw_signals_values(signals, 1), row));
}

void tw_signals_forward(const tw_signals *signals) {
    const tw_dense_inputs *dense = &signals->dense;
    for (const tw_dense_run *run = dense->runs; run < dense->runs + dense->run_count; run++) {
        signals->multiply(tw_floats_columns(tw_signals_values(signals, 0), run->column, run->count),
                          weights_of(signals, 0, run->first_input, run->count), true,
                          tw_signals_values(signals, 1));
    }
    for (int64_t l = 1; l < signals->network->layer_count; l++) {
        const tw_floats in = tw_signals_values(signals, l);
        signals->kernels->activate(signals->network->activation, in.rows * in.columns, in.cells);
        fill_with_biases(signals, l);
        signals->multiply(in, weights_of(signals, l, 0, in.columns), true, tw_signals_values(signals, l + 1));
    }
}

void tw_signals_backward(const tw_signals *signals) {
    for (int64_t l = signals->network->layer_count - 1; l > 0; l--) {
        const tw_floats before = tw_signals_deltas(signals, l - 1);
        signals->multiply(tw_signals_deltas(signals, l),
                          tw_floats_transposed(weights_of(signals, l, 0, before.columns)), false, before);
        signals->kernels->apply_slopes(signals->network->activation, before.rows * before.columns,
                                       tw_signals_values(signals, l).cells, before.cells);
    }
}
