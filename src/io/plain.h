/* Numbers as programs write them, such as -12.5 and 3e-7. Large files hold little else, so this is the
 * inner loop of reading. */
#ifndef TW_IO_PLAIN_H
#define TW_IO_PLAIN_H

#include "base/text.h"
#include "io/rounding.h"
#include "io/words.h"

#include <math.h>

/* The digits read so far, as one integer. */
typedef struct tw_digits {
    uint64_t value;
    bool overflowed;
} tw_digits;

/* Appends the digits at `at`, up to eight of them, and returns how many there were. */
static inline int tw_append_digits(const char *at, tw_digits *digits) {
    static const uint64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t word = tw_load_word(at) ^ tw_repeat_byte('0');
    const int count = tw_first_flagged((word + tw_repeat_byte(0x80 - 10)) | word);
    /* Drop what follows the digits, then join neighbours into pairs, fours and the eight. */
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
    word = word * ((uint64_t)10000 << 32 | 1) >> 32;
    digits->overflowed |= __builtin_mul_overflow(digits->value, tens[count], &digits->value);
    digits->overflowed |= __builtin_add_overflow(digits->value, word, &digits->value);
    return count;
}

/* Reads e7, E-07 and the like, and returns where that ends: at `at` if it is no short exponent. */
static inline const char *tw_plain_exponent(const char *at, int64_t *exponent) {
    const char *first = at + 1 + (at[1] == '-' || at[1] == '+');
    tw_digits digits = {0};
    const int count = tw_append_digits(first, &digits);
    *exponent = at[1] == '-' ? -(int64_t)digits.value : (int64_t)digits.value;
    return count > 0 && count < 8 ? first + count : at;
}

/* Reads the finite number at `at`, and returns where it ends; NULL if there is none. The caller checks
 * what follows it. */
__attribute__((always_inline)) static inline const char *tw_plain_number(const char *at, const char *end,
                                                                         char mark, double *value) {
    static const double signed_tens[2][9] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                             {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    const bool negative = *at == '-';
    tw_digits digits = {0};
    const int whole = tw_append_digits(at + negative, &digits);
    const char *next = at + negative + whole;
    const bool marked = *next == mark;
    int64_t decimals = 0;
    if (marked) {
        decimals = tw_append_digits(next + 1, &digits);
        next += 1 + decimals;
    }
    if (whole + decimals == 0) {
        return NULL;
    }
    if (whole + decimals <= 15 && !tw_is_digit(*next) && (*next | 0x20) != 'e') {
        /* Both operands are exact, so the quotient is correctly rounded (Clinger, 1990). */
        *value = (double)(int64_t)digits.value / signed_tens[negative][decimals];
        return next;
    }
    for (int count = 8; marked && count == 8; decimals += count, next += count) {
        count = tw_append_digits(next, &digits);
    }
    int64_t exponent = 0;
    if ((*next | 0x20) == 'e') {
        next = tw_plain_exponent(next, &exponent);
    }
    if (digits.overflowed || (!marked && whole == 8) ||
        !tw_round_digits(negative, digits.value, exponent - decimals, value)) {
        next = tw_round_decimal(at, end, mark, value);
    }
    return next > at && isfinite(*value) ? next : NULL;
}

#endif
