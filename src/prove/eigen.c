/* Jacobi's method, which keeps the small eigenvalues of a badly scaled matrix (Demmel and Veselic, 1992). */
#include "prove/eigen.h"

#include <float.h>

enum {
    MOST_SWEEPS = 30
};

tw_spectrum tw_spectrum_make(tw_arena *arena, int64_t size) {
    return (tw_spectrum){.values = tw_arena_take(arena, size, sizeof(double)),
                         .vectors = tw_arena_take(arena, size * size, sizeof(double)),
                         .matrix = tw_arena_take(arena, size * size, sizeof(double))};
}

typedef struct rotation {
    double cosine, sine;
} rotation;

static void rotate(rotation by, int64_t count, int64_t stride, double *p, double *q) {
    for (int64_t k = 0; k < count * stride; k += stride) {
        const double first = p[k];
        p[k] = by.cosine * first - by.sine * q[k];
        q[k] = by.sine * first + by.cosine * q[k];
    }
}

/* Makes entry (p, q) zero. False if it was too small to matter. */
static bool annul(const tw_spectrum *spectrum, int64_t p, int64_t q) {
    const int64_t n = spectrum->size;
    double *a = spectrum->matrix;
    const double entry = a[p * n + q], first = a[p * n + p], second = a[q * n + q];
    if (!(fabs(entry) > DBL_EPSILON * sqrt(fabs(first)) * sqrt(fabs(second)))) {
        return false;
    }
    const double cotangent = (second - first) / (2 * entry);
    const double tangent = copysign(1, cotangent) / (fabs(cotangent) + hypot(1, cotangent));
    const double cosine = 1 / sqrt(1 + tangent * tangent);
    const rotation by = {cosine, tangent * cosine};
    rotate(by, n, 1, a + p * n, a + q * n);
    rotate(by, n, n, a + p, a + q);
    rotate(by, n, 1, spectrum->vectors + p * n, spectrum->vectors + q * n);
    a[p * n + p] = first - tangent * entry;
    a[q * n + q] = second + tangent * entry;
    a[p * n + q] = a[q * n + p] = 0;
    return true;
}

static void sort_values(const tw_spectrum *spectrum) {
    const int64_t n = spectrum->size;
    double *values = spectrum->values;
    for (int64_t i = 0; i < n; i++) {
        int64_t least = i;
        for (int64_t j = i + 1; j < n; j++) {
            least = values[j] < values[least] ? j : least;
        }
        if (least != i) {
            const double displaced = values[i];
            values[i] = values[least];
            values[least] = displaced;
            rotate((rotation){0, 1}, n, 1, spectrum->vectors + i * n, spectrum->vectors + least * n);
        }
    }
}

bool tw_decompose(tw_spectrum *spectrum, int64_t size, const tw_interval *lower) {
    spectrum->size = size;
    for (int64_t k = 0; k < size * size; k++) {
        const tw_interval entry = lower[tw_packed(k / size, k % size)];
        if (!(tw_magnitude(entry) < DBL_MAX / 4 / size)) {
            return false;
        }
        spectrum->matrix[k] = tw_middle(entry);
        spectrum->vectors[k] = k % (size + 1) == 0;
    }
    bool moved = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && moved; sweep++) {
        moved = false;
        for (int64_t p = 0; p < size; p++) {
            for (int64_t q = p + 1; q < size; q++) {
                moved |= annul(spectrum, p, q);
            }
        }
    }
    for (int64_t i = 0; i < size; i++) {
        spectrum->values[i] = spectrum->matrix[i * (size + 1)];
    }
    sort_values(spectrum);
    return true;
}

void tw_invert(const tw_spectrum *spectrum) {
    const int64_t n = spectrum->size;
    memset(spectrum->matrix, 0, (size_t)(n * n) * sizeof(double));
    for (int64_t k = 0; k < n; k++) {
        const double *vector = spectrum->vectors + k * n;
        const double inverse = fabs(spectrum->values[k]) > TW_TINY ? 1 / spectrum->values[k] : 0;
        for (int64_t i = 0; i < n; i++) {
            for (int64_t j = 0; j < n; j++) {
                spectrum->matrix[i * n + j] += inverse * vector[i] * vector[j];
            }
        }
    }
}
