/* Sums and products in twice the precision (Ogita, Rump and Oishi, 2005). They rely on the compiler not
 * contracting a * b + c, which of the kernels only twofold.c is kept from. */
#ifndef TW_BASE_TWOFOLD_H
#define TW_BASE_TWOFOLD_H

#include <math.h>

/* The number high + low. */
typedef struct tw_twofold {
    double high, low;
} tw_twofold;

/* a + b, exactly. */
static inline tw_twofold tw_exact_sum(double a, double b) {
    const double sum = a + b;
    const double b_part = sum - a;
    return (tw_twofold){sum, (a - (sum - b_part)) + (b - b_part)};
}

/* sum += a * b */
static inline void tw_add_product(tw_twofold *sum, tw_twofold a, tw_twofold b) {
    const double product = a.high * b.high;
    const double lost = fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high);
    const tw_twofold total = tw_exact_sum(sum->high, product);
    *sum = (tw_twofold){total.high, sum->low + (total.low + lost)};
}

/* (stored - centre) * scale, exactly if the scale is a power of two. */
static inline tw_twofold tw_standardised(double stored, double centre, double scale) {
    const tw_twofold centred = tw_exact_sum(stored, -centre);
    return (tw_twofold){centred.high * scale, centred.low * scale};
}

static inline tw_twofold tw_widened(double value) {
    return (tw_twofold){value, 0};
}

static inline double tw_rounded(tw_twofold value) {
    return value.high + value.low;
}

#endif
