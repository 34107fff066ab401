/* The two passes of L-BFGS over the vectors that it remembers. */
#ifndef TW_KERNELS_HISTORY_H
#define TW_KERNELS_HISTORY_H

#include "kernels/kernels.h"

/* The same stretch of several vectors. */
typedef struct tw_bundle {
    double *const *vectors;
    int count;
    int64_t first, length;
} tw_bundle;

/* `a`, `b` and `out` are whole vectors, of which only the bundle's stretch is used. */
typedef struct tw_history_kernels {
    const tw_kernels *family; /* the other kernels of its instruction set */
    /* products[2k] = vectors[k] . a, and products[2k + 1] = vectors[k] . b */
    void (*project)(const tw_bundle *bundle, const double *a, const double *b, double *products);
    /* out = the sum of weights[k] * vectors[k] */
    void (*combine)(const tw_bundle *bundle, const double *weights, double *out);
} tw_history_kernels;

extern const tw_history_kernels tw_history_baseline, tw_history_avx2, tw_history_avx512;

/* Those for the same instruction set as `kernels`. */
static inline const tw_history_kernels *tw_history_kernels_like(const tw_kernels *kernels) {
    static const tw_history_kernels *const built[] = {
#ifdef __x86_64__
        &tw_history_avx512, &tw_history_avx2,
#endif
        &tw_history_baseline};
    const tw_history_kernels *const *match = built;
    while ((*match)->family != kernels) {
        match++;
    }
    return *match;
}

#endif
