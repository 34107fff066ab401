/* Random bits by position, so that they do not depend on which thread asks first. */
#ifndef TW_BASE_RANDOM_H
#define TW_BASE_RANDOM_H

#include <stdint.h>

/* Output number `index` of SplitMix64 (Steele, Lea and Flood, 2014). */
static inline uint64_t tw_random_bits(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Uniform on [-1, 1). */
static inline double tw_random_signed(uint64_t seed, uint64_t index) {
    return (double)(tw_random_bits(seed, index) >> 11) * 0x1p-52 - 1;
}

#endif
