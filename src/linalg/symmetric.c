#include "linalg/symmetric.h"

#include "linalg/vectors.h"

#include <math.h>

enum {
    MOST_PASSES = 6 /* each halves the logarithm of a row's largest entry */
};
static const double NEAR_ONE = 16; /* as a factor either way */

bool tw_symmetric_graph(const tw_symmetric *matrix, bool with_entries, tw_workspace *memory,
                        tw_adjacency *graph) {
    const int32_t size = matrix->size, links = 2 * (matrix->starts[size] - size);
    int32_t *starts = tw_take_indices(memory, size + 1), *neighbours = tw_take_indices(memory, links);
    int32_t *entries = with_entries ? tw_take_indices(memory, links) : NULL;
    if (memory->failed) {
        return false;
    }
    /* Each list is filled from its end, so starts[i] begins there. */
    tw_fill_indices(size + 1, 0, starts);
    for (int32_t k = 0; k < matrix->starts[size]; k++) {
        starts[matrix->rows[k]]++;
    }
    for (int32_t j = 0, end = 0; j < size; j++) {
        end += (starts[j] - 1) + (matrix->starts[j + 1] - matrix->starts[j] - 1);
        starts[j] = end;
    }
    starts[size] = links;
    for (int32_t j = size - 1; j >= 0; j--) {
        for (int32_t k = matrix->starts[j + 1] - 1; k > matrix->starts[j]; k--) {
            const int32_t i = matrix->rows[k];
            neighbours[--starts[i]] = j;
            neighbours[--starts[j]] = i;
            if (entries) {
                entries[starts[i]] = entries[starts[j]] = k;
            }
        }
    }
    *graph = (tw_adjacency){size, starts, neighbours, entries};
    return true;
}

void tw_symmetric_multiply(const tw_symmetric *matrix, const double *x, double *product, double *magnitude) {
    for (int32_t j = matrix->size - 1; j >= 0; j--) {
        const double x_j = x[j];
        double sum = matrix->values[matrix->starts[j]] * x_j, size = fabs(sum);
        for (int32_t k = matrix->starts[j] + 1; k < matrix->starts[j + 1]; k++) {
            const int32_t i = matrix->rows[k];
            const double across = matrix->values[k] * x[i], down = matrix->values[k] * x_j;
            sum += across;
            size += fabs(across);
            product[i] += down;
            magnitude[i] += fabs(down);
        }
        product[j] = sum;
        magnitude[j] = size;
    }
}

void tw_symmetric_rescale(tw_symmetric *matrix, const double *factors, double *scales) {
    for (int32_t j = 0; j < matrix->size; j++) {
        const double factor = factors[j];
        for (int32_t k = matrix->starts[j]; k < matrix->starts[j + 1]; k++) {
            matrix->values[k] = matrix->values[k] * factor * factors[matrix->rows[k]];
        }
        scales[j] *= factor;
    }
}

/* Rescales, and finds the largest magnitude in each row of the outcome. */
static void rescale_and_measure(tw_symmetric *matrix, const double *factors, double *largest) {
    for (int32_t j = matrix->size - 1; j >= 0; j--) {
        const double factor = factors[j];
        double most = 0;
        largest[j] = 0;
        for (int32_t k = matrix->starts[j]; k < matrix->starts[j + 1]; k++) {
            const int32_t i = matrix->rows[k];
            const double value = matrix->values[k] * factor * factors[i], size = fabs(value);
            matrix->values[k] = value;
            most = size > most ? size : most;
            largest[i] = size > largest[i] ? size : largest[i];
        }
        largest[j] = most;
    }
}

/* A power of two near 1 / sqrt(value). */
static double inverse_root(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = (1023 + 511 - (bits >> 53)) << 52;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void tw_symmetric_equilibrate(tw_symmetric *matrix, double *scales, double *work) {
    double *factors = work, *largest = work + matrix->size;
    rescale_and_measure(matrix, scales, largest);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        bool balanced = true;
        for (int32_t i = 0; i < matrix->size; i++) {
            const double most = largest[i] > 0 ? largest[i] : 1;
            balanced &= (most <= NEAR_ONE) & (most >= 1 / NEAR_ONE);
            factors[i] = inverse_root(most);
        }
        if (balanced) {
            return;
        }
        rescale_and_measure(matrix, factors, largest);
        for (int32_t i = 0; i < matrix->size; i++) {
            scales[i] *= factors[i];
        }
    }
}
