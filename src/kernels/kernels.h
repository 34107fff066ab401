/* The vector code. Every file here but dispatch.c is built once for each instruction set. Kernels take
 * any length, and any pointer that is aligned for one cell. */
#ifndef TW_KERNELS_KERNELS_H
#define TW_KERNELS_KERNELS_H

#include "base/twofold.h"
#include "kernels/front.h"

#include <stdbool.h>
#include <stdint.h>

/* A rectangle of cells, small enough to stay in cache while several kernels work on it. */
typedef struct tw_block {
    const void *cells;
    int64_t rows, columns;
    int64_t stride;  /* cells from one row to the next, or from one column to the next if by_columns */
    bool by_columns; /* a column's cells lie together */
    bool single;     /* float32, not float64 */
    int64_t ahead;   /* bytes from here to the block that will be read next, which is prefetched */
} tw_block;

/* Rows of standardised cells, in row order, on their way into a Gram matrix or a QR factorisation.
 * Row i of a block goes to row (i + turn) & wrap. */
typedef struct tw_panel {
    void *cells;
    int64_t stride;
    bool single;
    int64_t turn, wrap;
    bool overwrites; /* the rows take the place of what it holds, which is not read */
} tw_panel;

/* x becomes (x - centre) * scale. A float32 column's centre and scale are exact in float32 too. */
typedef struct tw_standard {
    const double *centre, *scale;
    const float *centre32, *scale32;
} tw_standard;

/* Two strips of a panel that have the same rows. Rows are readable up to a multiple of TW_STRIP_BYTES. */
enum {
    TW_STRIP_BYTES = 128
};
typedef struct tw_strips {
    const void *left, *right;
    int64_t left_columns, right_columns;
    int64_t rows, stride;
    bool single;
} tw_strips;

typedef enum tw_loss {
    TW_LOSS_SQUARED,       /* (eta - y)^2 / 2 */
    TW_LOSS_LOGISTIC,      /* log(1 + exp(eta)) - y eta, for y of 0 or 1 */
    TW_LOSS_BINOMIAL,      /* the same for y from 0 to 1, less its least value */
    TW_LOSS_POISSON,       /* exp(eta) - y eta, less its least value */
    TW_LOSS_ROUGH_POISSON, /* its parabola about a mean near y, as a function of eta; the value is 0 */
    TW_LOSS_SOFTMAX,       /* log(sum of exp(eta[k])) - eta[y]; it has a kernel of its own */
} tw_loss;

/* What a loss reads and writes, for each row. `weight` may be NULL for all ones. */
typedef struct tw_loss_rows {
    int64_t count;
    const double *eta, *y, *weight;
    double *slope, *curvature; /* the weighted loss's first and second derivatives in eta */
} tw_loss_rows;

/* Vectors of one length, at equal distances. */
typedef struct tw_vectors {
    double *cells;
    int64_t count, stride;
} tw_vectors;

static inline double *tw_member(tw_vectors vectors, int64_t index) {
    return vectors.cells + index * vectors.stride;
}

/* The same for softmax. Every array has room for its rows up to a multiple of 8. */
typedef struct tw_softmax_rows {
    int64_t count;
    tw_vectors logits;        /* a vector for each class */
    const double *y, *weight; /* y is the class's number */
    const double *shares;     /* one for each class */
    double *slopes;           /* laid out as the logits are */
    double *chances;          /* likewise: the probabilities, times the square root of the weight */
    double *least_ratio;      /* of a class's probability to its share, times the weight */
} tw_softmax_rows;

/* In the products, a NULL `centre` is all zeros. Their arithmetic is float64 whatever the storage. */
/* Row i stands for (cells[i] - centre) * scale. */
typedef struct tw_precise_column {
    const double *cells;
    int64_t count;
    double centre, scale;
} tw_precise_column;

typedef struct tw_kernels {
    const char *name;
    /* eta[i] += sum over j of (x[i][j] - centre[j]) * coefficients[j] */
    void (*predict)(const tw_block *block, const double *centre, const double *coefficients, double *eta);
    /* sums[j] += sum over i of (x[i][j] - centre[j]) * factors[i] */
    void (*accumulate)(const tw_block *block, const double *centre, const double *factors, double *sums);
    /* sums[j] += sum over i of (x[i][j] - centre[j])^2 * factors[i] */
    void (*accumulate_squares)(const tw_block *block, const double *centre, const double *factors,
                               double *sums);
    /* As `predict` and `accumulate`, for one column, with each row's number as high[i] + low[i]. */
    void (*predict_precisely)(const tw_precise_column *column, double coefficient, double *high, double *low);
    void (*accumulate_precisely)(const tw_precise_column *column, const double *high, const double *low,
                                 tw_twofold *total);
    /* Adds the block, or its transpose, times each vector of `in` to that vector of `out`. */
    void (*multiply_many)(const tw_block *block, bool transposed, tw_vectors in, tw_vectors out);
    /* Adds each standardised row, times its factor, to its row of the panel. */
    void (*add_to_panel)(const tw_block *block, const tw_standard *standard, const double *factors,
                         const tw_panel *panel);
    /* gram[i][j] += (left column i) . (right column j). Cells of a row are written up to a multiple of
     * TW_STRIP_BYTES / 4. If left is right, only j <= i is sure to be written. */
    void (*gram)(const tw_strips *strips, double *gram, int64_t gram_stride);
    /* Returns the sum of the weighted losses. */
    double (*loss)(tw_loss loss, const tw_loss_rows *rows);
    double (*softmax)(const tw_softmax_rows *rows);

    /* Adds a lower triangle, in column order, whose row i is row places[i] of the front. */
    void (*add_to_front)(const tw_front *front, const double *cells, int64_t stride, int64_t count,
                         const int32_t *places);
    /* Eliminates up to TW_PIVOT_BLOCK rows. True if it must be called again, after `update_front`. */
    bool (*choose_pivots)(tw_front *front);
    /* Applies the waiting updates to columns `first` to `end` - 1. */
    void (*update_front)(const tw_front *front, int64_t first, int64_t end);
    /* x, which is as long as the stride, becomes inverse(L) x or inverse(L') x. */
    void (*substitute_forward)(tw_trapezoid lower, double *x);
    void (*substitute_backward)(tw_trapezoid lower, double *x);
} tw_kernels;

/* The kernels with this name, or for NULL the fastest. NULL if this processor cannot run them. */
const tw_kernels *tw_kernels_find(const char *name);

#endif
