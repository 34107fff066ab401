/* Every system is equilibrated and factored densely, with the pivots of Bunch and Kaufman. */
#include "linalg/kkt.h"

#include "base/memory.h"
#include "linalg/vectors.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

struct tw_kkt {
    tw_kkt_shape shape;
    int64_t size;
    double *matrix, *factor, *scale, *right, *residual;
    int *pivots;
};

tw_kkt *tw_kkt_create(tw_kkt_shape shape, int threads, const char *kernels) {
    (void)threads, (void)kernels;
    const int64_t size = shape.unknowns + shape.constraints;
    tw_kkt *kkt = malloc(sizeof *kkt);
    double *cells = size <= 20000 ? tw_allocate(size * (2 * size + 4), sizeof *cells) : NULL;
    if (!kkt || !cells) {
        free(kkt);
        free(cells);
        return NULL;
    }
    double *vectors = cells + 2 * size * size;
    *kkt = (tw_kkt){shape,
                    size,
                    cells,
                    cells + size * size,
                    vectors,
                    vectors + size,
                    vectors + 2 * size,
                    (int *)(vectors + 3 * size)};
    return kkt;
}

void tw_kkt_free(tw_kkt *kkt) {
    free(kkt ? kkt->matrix : NULL);
    free(kkt);
}

static void add_entries(tw_kkt *kkt, tw_pattern pattern, const double *entries, int64_t first_row) {
    for (int64_t k = 0; entries && k < pattern.count; k++) {
        const int64_t i = first_row + pattern.rows[k], j = pattern.columns[k];
        if (kkt->scale[i] != 0 && kkt->scale[j] != 0) {
            kkt->matrix[i * kkt->size + j] += entries[k];
            kkt->matrix[j * kkt->size + i] += i == j ? 0 : entries[k];
        }
    }
}

static void assemble(tw_kkt *kkt, tw_kkt_values values) {
    const int64_t n = kkt->shape.unknowns, size = kkt->size;
    tw_zero(size * size, kkt->matrix);
    for (int64_t i = 0; i < size; i++) {
        const double *shifts = i < n ? values.primal : values.dual;
        const double shift = shifts ? shifts[i < n ? i : i - n] : 0;
        kkt->scale[i] = shift != INFINITY;
        kkt->matrix[i * size + i] = (i < n ? 1 : -1) * (shift == INFINITY ? 1 : shift);
    }
    add_entries(kkt, kkt->shape.hessian, values.hessian, 0);
    add_entries(kkt, kkt->shape.jacobian, values.jacobian, n);
}

static void equilibrate(tw_kkt *kkt) {
    const int64_t size = kkt->size;
    for (int pass = 0; pass < 6; pass++) {
        for (int64_t i = 0; i < size; i++) {
            double largest = 0;
            for (int64_t j = 0; j < size; j++) {
                largest = fmax(largest, fabs(kkt->matrix[i * size + j]));
            }
            kkt->right[i] = largest > 0 ? ldexp(1, -ilogb(largest) / 2) : 1;
            kkt->scale[i] *= kkt->right[i];
        }
        for (int64_t cell = 0; cell < size * size; cell++) {
            kkt->matrix[cell] *= kkt->right[cell / size] * kkt->right[cell % size];
        }
    }
}

tw_inertia tw_kkt_factor(tw_kkt *kkt, tw_kkt_values values, bool stop_early) {
    (void)stop_early;
    const int size = (int)kkt->size;
    assemble(kkt, values);
    if (!isfinite(tw_sum(kkt->size * size, kkt->matrix))) {
        return TW_INERTIA_SINGULAR;
    }
    equilibrate(kkt);
    tw_copy(kkt->size * size, kkt->matrix, kkt->factor);
    if (size > 0) {
        LAPACKE_dsytrf_work(LAPACK_COL_MAJOR, 'L', size, kkt->factor, size, kkt->pivots, kkt->right, size);
    }
    int64_t negative = 0, lost = 0;
    for (int64_t k = 0; k < size; k++) {
        const bool pair = kkt->pivots[k] < 0;
        const double pivot = kkt->factor[k * size + k + pair];
        lost += fabs(pivot) <= 8 * DBL_EPSILON;
        negative += fabs(pivot) > 8 * DBL_EPSILON && (pair || pivot < 0);
        k += pair;
    }
    if (negative > kkt->shape.constraints) {
        return TW_INERTIA_INDEFINITE;
    }
    return lost || negative < kkt->shape.constraints ? TW_INERTIA_SINGULAR : TW_INERTIA_RIGHT;
}

double tw_kkt_solve(tw_kkt *kkt, double *vector) {
    const int size = (int)kkt->size;
    for (int i = 0; i < size; i++) {
        kkt->residual[i] = kkt->right[i] = kkt->scale[i] == 0 ? 0 : kkt->scale[i] * vector[i];
        vector[i] = 0;
    }
    double error = size > 0;
    for (int step = 0; step < 3 && error > 1e-15; step++) {
        LAPACKE_dsytrs_work(LAPACK_COL_MAJOR, 'L', size, 1, kkt->factor, size, kkt->pivots, kkt->residual,
                            size);
        tw_add_multiple(size, 1, kkt->residual, vector);
        for (int64_t i = 0; i < size; i++) {
            kkt->residual[i] = kkt->right[i] - tw_dot(size, kkt->matrix + i * size, vector);
        }
        error = sqrt(tw_dot(size, kkt->residual, kkt->residual) / (tw_dot(size, vector, vector) + DBL_MIN));
    }
    for (int i = 0; i < size; i++) {
        vector[i] *= kkt->scale[i];
    }
    return error;
}

double tw_kkt_factor_cost(const tw_kkt *kkt) {
    return 1 + (double)kkt->size / 12;
}
