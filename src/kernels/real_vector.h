/* What kernels/operate.h needs, for a vector at a time. */
#ifndef TW_KERNELS_REAL_VECTOR_H
#define TW_KERNELS_REAL_VECTOR_H

#include "kernels/vector.h"

#include <math.h>

#define ELEMENTARY(name, ...) ((real)VECTOR_FUNCTION(name)(__VA_ARGS__))

typedef vdouble real;

SPECIALISED bool any(vmask where) {
    int64_t found = 0;
    for (int lane = 0; lane < LANES; lane++) {
        found |= where[lane];
    }
    return found != 0;
}

SPECIALISED real magnitude(real a) {
    return (real)((vmask)a & INT64_MAX);
}

SPECIALISED vmask is_nan(real a) {
    return ~(magnitude(a) >= 0);
}

SPECIALISED double first_lane(real a) {
    return a[0];
}

SPECIALISED real root(real a) {
#if VECTOR_BYTES == 64
    return _mm512_sqrt_pd(a);
#elif VECTOR_BYTES == 32
    return _mm256_sqrt_pd(a);
#else
    return (real){sqrt(a[0]), sqrt(a[1])};
#endif
}

static inline real each(double (*function)(double), real a) {
    for (int lane = 0; lane < LANES; lane++) {
        a[lane] = function(a[lane]);
    }
    return a;
}

#endif
