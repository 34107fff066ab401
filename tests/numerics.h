/* Seeded random numbers, and comparisons of doubles. cmocka's own round them to float. */
#ifndef TW_TESTS_NUMERICS_H
#define TW_TESTS_NUMERICS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

#define assert_within(got, want, error) check_within(got, want, error, #got, __FILE__, __LINE__)
#define assert_relative(got, want, share) assert_within(got, want, fabs((double)(want)) * (share))
#define assert_at_most(got, most) assert_within(got, 0, most)

static inline void check_within(double got, double want, double error, const char *what, const char *file,
                                int line) {
    if (!(got == want || fabs(got - want) <= error)) {
        print_error("%s is %.17g, and not within %.3g of %.17g\n", what, got, error, want);
        _fail(file, line);
    }
}

/* Never NULL, and exactly as long as asked, so that the sanitizers see a step past the end. */
static inline void *zeros(int64_t count, size_t size) {
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

typedef struct dice {
    uint64_t seed, thrown;
} dice;

/* Uniform on [-1, 1). */
static inline double roll(dice *from) {
    return tw_random_signed(from->seed, from->thrown++);
}

/* From 0 to count - 1. */
static inline int64_t roll_below(dice *from, int64_t count) {
    return (int64_t)(tw_random_bits(from->seed, from->thrown++) % (uint64_t)count);
}

static inline double *roll_many(dice *from, int64_t count) {
    double *values = zeros(count, sizeof *values);
    for (int64_t i = 0; i < count; i++) {
        values[i] = roll(from);
    }
    return values;
}

#endif
