/* Arithmetic on vectors of parameters. It is plain C, so its bits never depend on a thread count. */
#ifndef TW_LINALG_VECTORS_H
#define TW_LINALG_VECTORS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline double tw_dot(int64_t size, const double *a, const double *b) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= size; i += 4) {
        for (int lane = 0; lane < 4; lane++) {
            sums[lane] += a[i + lane] * b[i + lane];
        }
    }
    for (; i < size; i++) {
        sums[0] += a[i] * b[i];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static inline double tw_sum(int64_t size, const double *x) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= size; i += 4) {
        for (int lane = 0; lane < 4; lane++) {
            sums[lane] += x[i + lane];
        }
    }
    for (; i < size; i++) {
        sums[0] += x[i];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The Euclidean norm, also where its square overflows or vanishes. */
static inline double tw_norm(int64_t size, const double *x) {
    const double squares = tw_dot(size, x, x);
    if (isnan(squares) || (squares > 1e-290 && squares < INFINITY)) {
        return sqrt(squares);
    }
    double norm = 0;
    for (int64_t i = 0; i < size; i++) {
        norm = x[i] == 0 ? norm : hypot(norm, x[i]);
    }
    return norm;
}

static inline double tw_distance(int64_t size, const double *a, const double *b) {
    double squares = 0;
    for (int64_t i = 0; i < size; i++) {
        squares += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sqrt(squares);
}

/* y += factor * x */
static inline void tw_add_multiple(int64_t size, double factor, const double *x, double *y) {
    for (int64_t i = 0; i < size; i++) {
        y[i] += factor * x[i];
    }
}

static inline void tw_subtract(int64_t size, const double *a, const double *b, double *difference) {
    for (int64_t i = 0; i < size; i++) {
        difference[i] = a[i] - b[i];
    }
}

static inline void tw_scale(int64_t size, double factor, double *x) {
    for (int64_t i = 0; i < size; i++) {
        x[i] *= factor;
    }
}

static inline void tw_copy(int64_t size, const double *from, double *to) {
    memcpy(to, from, (size_t)size * sizeof *to);
}

static inline void tw_zero(int64_t size, double *x) {
    memset(x, 0, (size_t)size * sizeof *x);
}

#endif
