/* What kernels/operate.h needs, for one number at a time. */
#ifndef TW_KERNELS_REAL_SCALAR_H
#define TW_KERNELS_REAL_SCALAR_H

#include <math.h>
#include <stdbool.h>

#define SPECIALISED static inline __attribute__((always_inline))
#define ELEMENTARY(name, ...) name(__VA_ARGS__)

typedef double real;

SPECIALISED real splat(double value) {
    return value;
}

SPECIALISED real choose(bool where, real then, real otherwise) {
    return where ? then : otherwise;
}

SPECIALISED bool any(bool where) {
    return where;
}

SPECIALISED bool is_nan(real a) {
    return isnan(a);
}

SPECIALISED double first_lane(real a) {
    return a;
}

SPECIALISED real magnitude(real a) {
    return fabs(a);
}

SPECIALISED real root(real a) {
    return sqrt(a);
}

SPECIALISED real each(double (*function)(double), real a) {
    return function(a);
}

#endif
