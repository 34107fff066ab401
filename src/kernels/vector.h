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
