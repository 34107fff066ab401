/* Matrices of float32, in row order. */
#ifndef TW_KERNELS_FLOATS_H
#define TW_KERNELS_FLOATS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tw_floats {
    float *cells;
    int64_t rows, columns;
    int64_t stride;  /* from one row to the next */
    bool transposed; /* a product takes its transpose */
} tw_floats;

static inline float *tw_floats_row(tw_floats matrix, int64_t row) {
    return matrix.cells + row * matrix.stride;
}

static inline tw_floats tw_floats_columns(tw_floats matrix, int64_t first, int64_t count) {
    return (tw_floats){matrix.cells + first, matrix.rows, count, matrix.stride, false};
}

static inline tw_floats tw_floats_transposed(tw_floats matrix) {
    matrix.transposed = true;
    return matrix;
}

/* C = A B, or C += A B. No size is 0. */
typedef void (*tw_multiplier)(tw_floats a, tw_floats b, bool adds, tw_floats c);

#endif
