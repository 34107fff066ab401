/* The function that both the race of L-BFGS and the methods' tests descend. */
#ifndef BENCH_VALLEYS_H
#define BENCH_VALLEYS_H

#include <stdint.h>

/* Rosenbrock's valley in each pair of unknowns. */
static inline double valleys(int64_t size, const double *x, double *gradient) {
    double sum = 0;
    for (int64_t i = 0; i < size; i += 2) {
        const double across = x[i + 1] - x[i] * x[i];
        gradient[i] = -400 * x[i] * across - 2 * (1 - x[i]);
        gradient[i + 1] = 200 * across;
        sum += 100 * across * across + (1 - x[i]) * (1 - x[i]);
    }
    return sum;
}

#endif
