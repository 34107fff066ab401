/* Arithmetic on sizes. */
#ifndef TW_BASE_INTEGERS_H
#define TW_BASE_INTEGERS_H

#include <stdint.h>

static inline int64_t tw_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t tw_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t tw_clamp(int64_t value, int64_t low, int64_t high) {
    return tw_max(low, tw_min(value, high));
}

static inline int64_t tw_divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int64_t tw_round_up(int64_t value, int64_t multiple) {
    return tw_divide_up(value, multiple) * multiple;
}

#endif
