/* Vectors at the native width: all that the kernels know of an instruction set. */
#ifndef TW_KERNELS_VECTOR_H
#define TW_KERNELS_VECTOR_H

#include <sleef.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* GCC 12 widens a vector of floats in two halves, so that one step names its instruction. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define VECTOR_WIDEN(floats) _mm512_cvtps_pd(floats)
#define VECTOR_FUNCTION(name) Sleef_##name##d8_u10avx512f
#define VECTOR_FLOAT_TANH Sleef_tanhf16_u35avx512f
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define VECTOR_WIDEN(floats) _mm256_cvtps_pd(floats)
#define VECTOR_FUNCTION(name) Sleef_##name##d4_u10avx2
#define VECTOR_FLOAT_TANH Sleef_tanhf8_u35avx2
#else
#define VECTOR_BYTES 16
#define VECTOR_WIDEN(floats) __builtin_convertvector(floats, vdouble)
#ifdef __aarch64__
#define VECTOR_REGISTERS 32
#define VECTOR_FUNCTION(name) Sleef_##name##d2_u10advsimd
#define VECTOR_FLOAT_TANH Sleef_tanhf4_u35advsimd
#else
#define VECTOR_REGISTERS 16
#define VECTOR_FUNCTION(name) Sleef_##name##d2_u10sse2
#define VECTOR_FLOAT_TANH Sleef_tanhf4_u35sse2
#endif
#endif

#define VECTOR_EXP VECTOR_FUNCTION(exp)

/* A function whose flags are constants where it is called, so that each use is compiled for its case. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Given a count, Clang unrolls before inlining has made the loop's length a constant. */
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

enum {
    LANES = VECTOR_BYTES / 8,
    FLOAT_LANES = VECTOR_BYTES / 4,
    CACHE_LINE = 64
};

typedef double vdouble __attribute__((vector_size(VECTOR_BYTES)));
typedef float vfloat __attribute__((vector_size(VECTOR_BYTES)));
typedef float vnarrow __attribute__((vector_size(VECTOR_BYTES / 2))); /* LANES floats */
typedef int64_t vmask __attribute__((vector_size(VECTOR_BYTES)));

SPECIALISED vdouble load(const void *from) {
    vdouble value;
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED vfloat load_floats(const void *from) {
    vfloat value;
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED void store(void *to, vdouble value) {
    memcpy(to, &value, sizeof value);
}

SPECIALISED vdouble splat(double value) {
    return value - (vdouble){0};
}

SPECIALISED vdouble choose(vmask where, vdouble then, vdouble otherwise) {
    return (vdouble)((where & (vmask)then) | (~where & (vmask)otherwise));
}

SPECIALISED double add_lanes(vdouble value) {
#if VECTOR_BYTES == 64
    return _mm512_reduce_add_pd(value);
#elif VECTOR_BYTES == 32
    return (value[0] + value[2]) + (value[1] + value[3]);
#else
    return value[0] + value[1];
#endif
}

/* add_lanes of LANES vectors, each in the same order, for a third of the work. */
SPECIALISED vdouble add_lanes_of_each(const vdouble *values) {
#if VECTOR_BYTES == 64
    vdouble fours[4], twos[2];
    UNROLLED for (int k = 0; k < 4; k++) {
        const vdouble a = values[k + k / 2 * 2], b = values[k + k / 2 * 2 + 2];
        fours[k] = _mm512_shuffle_f64x2(a, b, 0x44) + _mm512_shuffle_f64x2(a, b, 0xEE);
    }
    UNROLLED for (int k = 0; k < 2; k++) {
        const vdouble a = fours[k], b = fours[k + 2];
        twos[k] = _mm512_shuffle_f64x2(a, b, 0x88) + _mm512_shuffle_f64x2(a, b, 0xDD);
    }
    return _mm512_unpacklo_pd(twos[0], twos[1]) + _mm512_unpackhi_pd(twos[0], twos[1]);
#elif VECTOR_BYTES == 32
    vdouble twos[2];
    UNROLLED for (int k = 0; k < 2; k++) {
        const vdouble a = values[k], b = values[k + 2];
        twos[k] = _mm256_permute2f128_pd(a, b, 0x20) + _mm256_permute2f128_pd(a, b, 0x31);
    }
    return _mm256_hadd_pd(twos[0], twos[1]);
#else
    return (vdouble){add_lanes(values[0]), add_lanes(values[1])};
#endif
}

SPECIALISED int64_t cell_size(bool single) {
    return single ? 4 : 8;
}

SPECIALISED const char *cell_address(const void *cells, int64_t index, bool single) {
    return (const char *)cells + index * cell_size(single);
}

SPECIALISED double load_cell(const void *cells, int64_t index, bool single) {
    return single ? (double)((const float *)cells)[index] : ((const double *)cells)[index];
}

/* LANES cells, as doubles. */
SPECIALISED vdouble load_cells(const void *cells, int64_t index, bool single) {
    if (!single) {
        return load(cell_address(cells, index, false));
    }
    vnarrow floats;
    memcpy(&floats, cell_address(cells, index, true), sizeof floats);
    return VECTOR_WIDEN(floats);
}

/* A prefetch never faults, so the address may lie past the table. */
SPECIALISED void prefetch(const void *address, int64_t ahead) {
    __builtin_prefetch((const void *)((uintptr_t)address + (uintptr_t)ahead)); // NOLINT(*-int-to-ptr)
}

#endif
