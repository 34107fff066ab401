/* The compiler vectorises these loops, all but the one that calls SLEEF. */
#include "kernels/layers.h"

#include "kernels/variant.h"
#include "kernels/vector.h"

SPECIALISED void standardise_cells(const tw_block *row, const double *restrict centres,
                                   const double *restrict scales, float *restrict out, bool single) {
    const void *cells = row->cells;
    const int64_t count = row->columns;
    for (int64_t j = 0; j < count; j += CACHE_LINE / cell_size(single)) {
        prefetch(cell_address(cells, j, single), row->ahead);
    }
    for (int64_t j = 0; j < count; j++) {
        out[j] = (float)((load_cell(cells, j, single) - centres[j]) * scales[j]);
    }
}

static void standardise(const tw_block *row, const double *centres, const double *scales, float *out) {
    if (row->single) {
        standardise_cells(row, centres, scales, out, true);
    } else {
        standardise_cells(row, centres, scales, out, false);
    }
}

/* The sigmoid is (1 + tanh(z / 2)) / 2. */
SPECIALISED vfloat squash(tw_activation f, vfloat z) {
    const vfloat value = VECTOR_FLOAT_TANH(f == TW_ACTIVATION_TANH ? z : z / 2) + z * 0;
    return f == TW_ACTIVATION_TANH ? value : (1 + value) / 2;
}

static void squash_all(tw_activation f, int64_t count, float *z) {
    for (; count >= FLOAT_LANES; count -= FLOAT_LANES, z += FLOAT_LANES) {
        const vfloat values = squash(f, load_floats(z));
        memcpy(z, &values, sizeof values);
    }
    float rest[FLOAT_LANES] = {0};
    memcpy(rest, z, (size_t)count * sizeof *z);
    const vfloat values = squash(f, load_floats(rest));
    memcpy(z, &values, (size_t)count * sizeof *z);
}

static void activate(tw_activation f, int64_t count, float *z) {
    if (f == TW_ACTIVATION_RELU) {
        for (int64_t i = 0; i < count; i++) {
            const float nothing = z[i] * 0; /* or NaN */
            z[i] = z[i] > nothing ? z[i] : nothing;
        }
    } else if (f != TW_ACTIVATION_IDENTITY) {
        squash_all(f, count, z);
    }
}

static void apply_slopes(tw_activation f, int64_t count, const float *restrict outputs,
                         float *restrict deltas) {
    for (int64_t i = 0; f == TW_ACTIVATION_RELU && i < count; i++) {
        deltas[i] = outputs[i] > 0 ? deltas[i] : 0;
    }
    for (int64_t i = 0; f == TW_ACTIVATION_TANH && i < count; i++) {
        deltas[i] *= 1 - outputs[i] * outputs[i];
    }
    for (int64_t i = 0; f == TW_ACTIVATION_SIGMOID && i < count; i++) {
        deltas[i] *= outputs[i] * (1 - outputs[i]);
    }
}

static void add_multiple(int64_t count, float factor, const float *restrict x, float *restrict y) {
    for (int64_t i = 0; i < count; i++) {
        y[i] += factor * x[i];
    }
}

void TW_VARIANT(tw_multiply_floats)(tw_floats a, tw_floats b, bool adds, tw_floats c);
extern const tw_kernels TW_VARIANT(tw_kernels);

const tw_layer_kernels TW_VARIANT(tw_layers) = {
    &TW_VARIANT(tw_kernels),        standardise, activate, apply_slopes, add_multiple,
    TW_VARIANT(tw_multiply_floats), VECTOR_BYTES};
