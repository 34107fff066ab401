/* What a network does between its matrix products, in float32. */
#ifndef TW_KERNELS_LAYERS_H
#define TW_KERNELS_LAYERS_H

#include "kernels/floats.h"
#include "kernels/kernels.h"

#include <thalweg/network.h>

typedef struct tw_layer_kernels {
    const tw_kernels *family; /* the other kernels of its instruction set */
    /* out[j] = (x[j] - centres[j]) * scales[j] for a block of one row, in float64 until it is stored. */
    void (*standardise)(const tw_block *row, const double *centres, const double *scales, float *out);
    /* z becomes f(z), or NaN if it is not finite, so that no activation hides an overflow. */
    void (*activate)(tw_activation f, int64_t count, float *z);
    /* deltas[i] *= f'(z[i]), given outputs[i] = f(z[i]) */
    void (*apply_slopes)(tw_activation f, int64_t count, const float *outputs, float *deltas);
    /* y += factor * x */
    void (*add_multiple)(int64_t count, float factor, const float *x, float *y);
    /* A stand-in for BLAS, where that does not use vectors of this size. */
    tw_multiplier multiply;
    int vector_bytes;
} tw_layer_kernels;

extern const tw_layer_kernels tw_layers_baseline, tw_layers_avx2, tw_layers_avx512;

/* Those for the same instruction set as `kernels`. */
static inline const tw_layer_kernels *tw_layer_kernels_like(const tw_kernels *kernels) {
#ifdef __x86_64__
    if (kernels != tw_layers_baseline.family) {
        return kernels == tw_layers_avx2.family ? &tw_layers_avx2 : &tw_layers_avx512;
    }
#endif
    (void)kernels;
    return &tw_layers_baseline;
}

#endif
