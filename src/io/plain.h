/* Numbers as programs write them, such as -12.5 and 3e-7. Large files hold little else, so this is the
 * inner loop of reading. It looks up to TW_BYTES_PADDING bytes ahead. */
#ifndef TW_IO_PLAIN_H
#define TW_IO_PLAIN_H

#include "base/text.h"
#include "io/rounding.h"

#include <math.h>

/* Eight characters, the first one lowest, with the digits among them turned into 0 to 9. */
static inline uint64_t tw_load_digits(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word ^ 0x3030303030303030U;
}

/* How many of the eight are digits before the first that is not. Adding 0x76 carries 10 into bit 7. */
static inline int tw_count_digits(uint64_t word) {
    const uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
    return others ? __builtin_ctzll(others) / 8 : 8;
}

/* The number that the first `count` spell: neighbours are joined into pairs, fours and the eight. */
static inline uint64_t tw_join_digits(uint64_t word, int count) {
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
    return word * ((uint64_t)10000 << 32 | 1) >> 32;
}

/* Reads the finite number at `at`, and returns where it ends; NULL if there is none. The caller checks
 * what follows it. */
static inline const char *tw_plain_number(const char *at, const char *end, char mark, double *value) {
    static const int64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    static const double signed_tens[2][9] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                             {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    const bool negative = *at == '-';
    const char *next = at + negative;
    const uint64_t whole = tw_load_digits(next);
    const int whole_count = tw_count_digits(whole);
    uint64_t digits = tw_join_digits(whole, whole_count);
    int decimals = 0;
    next += whole_count;
    if (*next == mark) {
        const uint64_t fraction = tw_load_digits(next + 1);
        decimals = tw_count_digits(fraction);
        digits = digits * (uint64_t)tens[decimals] + tw_join_digits(fraction, decimals);
        next += 1 + decimals;
    }
    if (whole_count + decimals == 0) {
        return NULL;
    }
    if (whole_count + decimals <= 15 && !tw_is_digit(*next) && (*next | 0x20) != 'e') {
        /* Both operands are exact, so the quotient is correctly rounded (Clinger, 1990). */
        *value = (double)(int64_t)digits / signed_tens[negative][decimals];
        return next;
    }
    next = tw_round_decimal(at, end, mark, value);
    return next > at && isfinite(*value) ? next : NULL;
}

#endif
