/* The waiting updates of a front, on a tile that stays in registers. */
#ifndef TW_KERNELS_SCHUR_H
#define TW_KERNELS_SCHUR_H

#include "kernels/front.h"
#include "kernels/vector.h"

enum {
    SCHUR_VECTORS = 3,
    SCHUR_COLUMNS = VECTOR_REGISTERS / 4
};

/* The first row of the vector that holds `row`. */
SPECIALISED int64_t vector_start(int64_t row) {
    return row & -(int64_t)LANES;
}

/* Set in lanes `first` and later. */
SPECIALISED vmask lanes_from(int64_t first) {
    static const double numbers[TW_FRONT_ALIGNMENT] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(numbers) >= (double)first;
}

SPECIALISED double largest_lane(vdouble value) {
#if VECTOR_BYTES == 64
    return _mm512_reduce_max_pd(value);
#else
    double most = value[0];
    UNROLLED for (int lane = 1; lane < LANES; lane++) {
        most = value[lane] > most ? value[lane] : most;
    }
    return most;
#endif
}

/* `to`, a matrix with the front's stride, gets columns j onwards of A - L (L D)', at rows i onwards. */
SPECIALISED void update_tile(const tw_front *front, int64_t i, int64_t j, int height, int width, double *to) {
    const int64_t stride = front->lower.stride;
    const double *cells = front->cells + j * stride + i;
    const double *left = front->lower.cells + front->applied * stride + i;
    const double *right = front->pending + j;
    vdouble sums[SCHUR_COLUMNS][SCHUR_VECTORS];
    UNROLLED for (int c = 0; c < width; c++) {
        UNROLLED for (int v = 0; v < height; v++) {
            sums[c][v] = load(cells + c * stride + v * LANES);
        }
    }
    for (int64_t k = front->lower.columns - front->applied; k > 0; k--, left += stride, right += stride) {
        UNROLLED for (int c = 0; c < width; c++) {
            UNROLLED for (int v = 0; v < height; v++) {
                sums[c][v] -= load(left + v * LANES) * right[c];
            }
        }
    }
    UNROLLED for (int c = 0; c < width; c++) {
        UNROLLED for (int v = 0; v < height; v++) {
            store(to + c * stride + i + v * LANES, sums[c][v]);
        }
    }
}

/* The same for all rows from `first` down. */
SPECIALISED void update_strip(const tw_front *front, int64_t first, int64_t j, int width, double *to) {
    int64_t i = vector_start(first);
    for (; i + 2 * LANES < front->size; i += SCHUR_VECTORS * LANES) {
        update_tile(front, i, j, SCHUR_VECTORS, width, to);
    }
    if (i + LANES < front->size) {
        update_tile(front, i, j, 2, width, to);
    } else if (i < front->size) {
        update_tile(front, i, j, 1, width, to);
    }
}

#endif
