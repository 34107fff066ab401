/* Products of a panel's columns. A tile of sums stays in registers, in the panel's precision, while the
 * rows go by, and is then added to a float64 matrix. */
#include "base/integers.h"
#include "kernels/variant.h"
#include "kernels/vector.h"

enum {
    MOST_HEIGHT = VECTOR_REGISTERS * 3 / 8, /* leaves registers for the operands */
    MOST_VECTORS = 2
};

/* The constants that a loop is compiled for. */
typedef struct form {
    bool single;
    int height, vectors; /* of a tile */
} form;

typedef struct product {
    tw_strips strips;
    double *gram;
    int64_t gram_stride;
} product;

/* A register of sums. A loop uses only one member. */
typedef struct sum {
    vdouble doubles;
    vfloat floats;
} sum;

SPECIALISED void multiply_add(sum *to, const void *left, int index, const void *right, bool single) {
    if (single) {
        to->floats += ((const float *)left)[index] * load_floats(right);
    } else {
        to->doubles += ((const double *)left)[index] * load(right);
    }
}

/* Copying half of a register through its address would make GCC keep the sum in memory all along. */
SPECIALISED vdouble widen_half(vfloat floats, int half) {
    vnarrow part = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        part[lane] = floats[half * LANES + lane];
    }
    return VECTOR_WIDEN(part);
}

SPECIALISED void add_register(double *gram, sum from, bool single) {
    store(gram, load(gram) + (single ? widen_half(from.floats, 0) : from.doubles));
    if (single) {
        store(gram + LANES, load(gram + LANES) + widen_half(from.floats, 1));
    }
}

SPECIALISED void add_tile(const product *job, int64_t i, int64_t j, form form) {
    const int64_t lanes = VECTOR_BYTES / cell_size(form.single);
    const int64_t step = job->strips.stride * cell_size(form.single);
    const char *left = cell_address(job->strips.left, i, form.single);
    const char *right = cell_address(job->strips.right, j, form.single);
    double *corner = job->gram + i * job->gram_stride + j;
    sum sums[MOST_HEIGHT][MOST_VECTORS];
    UNROLLED for (int k = 0; k < form.height; k++) {
        sums[k][0] = sums[k][1] = (sum){0};
        for (int64_t cell = 0; cell < form.vectors * lanes; cell += CACHE_LINE / 8) {
            prefetch(corner + k * job->gram_stride + cell, 0);
        }
    }
    for (int64_t row = job->strips.rows; row > 0; row--, left += step, right += step) {
        UNROLLED for (int k = 0; k < form.height; k++) {
            UNROLLED for (int v = 0; v < form.vectors; v++) {
                multiply_add(&sums[k][v], left, k, right + v * VECTOR_BYTES, form.single);
            }
        }
    }
    UNROLLED for (int k = 0; k < form.height; k++) {
        UNROLLED for (int v = 0; v < form.vectors; v++) {
            add_register(corner + k * job->gram_stride + v * lanes, sums[k][v], form.single);
        }
    }
}

/* Left columns `first` to `end`, in tiles of nearly equal height, since a low tile waits on its own sums. */
SPECIALISED void add_tiles(const product *job, int64_t first, int64_t end, int64_t j, form form) {
    for (int64_t tiles = tw_divide_up(end - first, MOST_HEIGHT); tiles > 0; tiles--) {
        const int64_t height = tw_divide_up(end - first, tiles);
        UNROLLED for (form.height = 1; form.height <= MOST_HEIGHT; form.height++) {
            if (form.height == height) {
                add_tile(job, first, j, form);
            }
        }
        first += height;
    }
}

SPECIALISED void add_strips(const product *job, bool single) {
    const int64_t lanes = VECTOR_BYTES / cell_size(single);
    const int64_t end = job->strips.left_columns;
    const bool symmetric = job->strips.left == job->strips.right;
    for (int64_t j = 0; j < job->strips.right_columns; j += MOST_VECTORS * lanes) {
        /* Before `wide`, the second vector would lie above the diagonal, or past the last column. */
        const int64_t first = symmetric ? j : 0;
        const int64_t past_diagonal = symmetric ? j + lanes : 0;
        const int64_t wide = j + lanes < job->strips.right_columns ? past_diagonal : end;
        add_tiles(job, first, wide, j, (form){.single = single, .vectors = 1});
        add_tiles(job, wide, end, j, (form){.single = single, .vectors = MOST_VECTORS});
    }
}

void TW_VARIANT(tw_gram)(const tw_strips *strips, double *gram, int64_t gram_stride) {
    const product job = {*strips, gram, gram_stride};
    if (strips->single) {
        add_strips(&job, true);
    } else {
        add_strips(&job, false);
    }
}
