/* The two passes of L-BFGS over the vectors that it remembers. They are quick on a few cells too. */
#ifndef TW_KERNELS_HISTORY_H
#define TW_KERNELS_HISTORY_H

#include "kernels/kernels.h"

/* `count` lines of `length` cells, each `stride` cells after the one before. */
typedef struct tw_bundle {
    const void *cells;
    int64_t stride, length;
    int count;
    bool single; /* float32, not float64 */
} tw_bundle;

typedef struct tw_history_kernels {
    const tw_kernels *family; /* the other kernels of its instruction set */
    /* products[2k] = line k . a, and products[2k + 1] = line k . b */
    void (*project)(const tw_bundle *lines, const double *a, const double *b, double *products);
    /* out = the sum of weights[k] * line k */
    void (*combine)(const tw_bundle *lines, const double *weights, double *out);
} tw_history_kernels;

extern const tw_history_kernels tw_history_baseline, tw_history_avx2, tw_history_avx512;

/* Those for the same instruction set as `kernels`. */
static inline const tw_history_kernels *tw_history_kernels_like(const tw_kernels *kernels) {
#ifdef __x86_64__
    if (kernels != tw_history_baseline.family) {
        return kernels == tw_history_avx2.family ? &tw_history_avx2 : &tw_history_avx512;
    }
#endif
    (void)kernels;
    return &tw_history_baseline;
}

#endif
