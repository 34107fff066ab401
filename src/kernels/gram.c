/* Products of a panel's columns. A tile of sums stays in registers, in the panel's precision, while the
 * rows go by, and is then added to a float64 matrix. */
#include "kernels/variant.h"
#include "kernels/vector.h"

enum {
    TILE_ROWS = VECTOR_REGISTERS / 4,
    TILE_VECTORS = 2
};

/* A register holds doubles, or twice as many floats. */
SPECIALISED vdouble multiply_add(const void *left, int64_t index, vdouble right, vdouble sum, bool single) {
    if (single) {
        return (vdouble)((vfloat)sum + ((const float *)left)[index] * (vfloat)right);
    }
    return sum + ((const double *)left)[index] * right;
}

SPECIALISED void add_register(double *gram, vdouble sum, bool single) {
    store(gram, load(gram) + load_cells(&sum, 0, single));
    if (single) {
        store(gram + LANES, load(gram + LANES) + load_cells(&sum, LANES, single));
    }
}

SPECIALISED void add_tile(const tw_strips *strips, int64_t i, int64_t j, int height, double *gram,
                          int64_t gram_stride, bool single) {
    const int64_t lanes = VECTOR_BYTES / cell_size(single);
    const int64_t step = strips->stride * cell_size(single);
    const char *left = cell_address(strips->left, i, single);
    const char *right = cell_address(strips->right, j, single);
    vdouble sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int k = 0; k < height; k++) {
        sums[k][0] = sums[k][1] = splat(0);
        for (int64_t cell = 0; cell < TILE_VECTORS * lanes; cell += CACHE_LINE / 8) {
            prefetch(gram + (i + k) * gram_stride + j + cell, 0);
        }
    }
    for (int64_t row = strips->rows; row > 0; row--, left += step, right += step) {
        const vdouble low = load(right);
        const vdouble high = load(right + VECTOR_BYTES);
        UNROLLED for (int k = 0; k < height; k++) {
            sums[k][0] = multiply_add(left, k, low, sums[k][0], single);
            sums[k][1] = multiply_add(left, k, high, sums[k][1], single);
        }
    }
    UNROLLED for (int k = 0; k < height; k++) {
        add_register(gram + (i + k) * gram_stride + j, sums[k][0], single);
        add_register(gram + (i + k) * gram_stride + j + lanes, sums[k][1], single);
    }
}

SPECIALISED void add_tiles(const tw_strips *strips, double *gram, int64_t gram_stride, bool single) {
    const int64_t width = TILE_VECTORS * VECTOR_BYTES / cell_size(single);
    for (int64_t j = 0; j < strips->right_columns; j += width) {
        int64_t i = strips->left == strips->right ? j : 0;
        for (; i + TILE_ROWS <= strips->left_columns; i += TILE_ROWS) {
            add_tile(strips, i, j, TILE_ROWS, gram, gram_stride, single);
        }
        for (; i + 2 <= strips->left_columns; i += 2) {
            add_tile(strips, i, j, 2, gram, gram_stride, single);
        }
        if (i < strips->left_columns) {
            add_tile(strips, i, j, 1, gram, gram_stride, single);
        }
    }
}

void TW_VARIANT(tw_gram)(const tw_strips *strips, double *gram, int64_t gram_stride) {
    if (strips->single) {
        add_tiles(strips, gram, gram_stride, true);
    } else {
        add_tiles(strips, gram, gram_stride, false);
    }
}
