/* Numbers as programs write them, such as -12.5 and 3e-7. Large files hold little else, so this is the
 * inner loop of reading. */
#ifndef TW_IO_PLAIN_H
#define TW_IO_PLAIN_H

#include "base/rounding.h"
#include "base/text.h"
#include "io/words.h"

#include <math.h>
#include <stddef.h>

/* Left to itself the compiler makes calls of these, and long numbers take 40% more time. */
#define TW_HOT __attribute__((always_inline)) static inline

/* Up to eight digits in a row. */
typedef struct tw_digit_run {
    uint64_t value;
    unsigned count;
} tw_digit_run;

static inline tw_digit_run tw_digit_run_at(const char *at) {
    uint64_t word = tw_load_word(at) ^ tw_repeat_byte('0');
    const unsigned count = tw_first_flagged((word + tw_repeat_byte(0x80 - 10)) | word);
    /* Drop what follows the digits, then join neighbours into pairs, fours and the eight. */
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
    return (tw_digit_run){word * ((uint64_t)10000 << 32 | 1) >> 32, count};
}

static inline uint64_t tw_power_of_ten(unsigned exponent) {
    static const uint64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    return powers[exponent];
}

/* Appends all the digits at `next`, and counts them. False if they outgrow the integer. */
static inline bool tw_append_digits(const char **next, uint64_t *digits, int64_t *count) {
    bool overflowed = false;
    tw_digit_run run;
    do {
        run = tw_digit_run_at(*next);
        overflowed |= __builtin_mul_overflow(*digits, tw_power_of_ten(run.count), digits);
        overflowed |= __builtin_add_overflow(*digits, run.value, digits);
        *next += run.count;
        *count += run.count;
    } while (run.count == 8);
    return !overflowed;
}

/* Reads e7, E-07 and the like, if that is what comes next. */
static inline int64_t tw_take_exponent(const char **next) {
    const char *at = *next;
    if ((*at | 0x20) != 'e') {
        return 0;
    }
    const char *first = at + 1 + (at[1] == '-' || at[1] == '+');
    const tw_digit_run run = tw_digit_run_at(first);
    *next = run.count > 0 ? first + run.count : at;
    return at[1] == '-' ? -(int64_t)run.value : (int64_t)run.value;
}

/* Finishes the number at `text.begin`, when more digits or an exponent follow at `next`. So far it has
 * had `digits`, of which `decimals` came after the mark. */
TW_HOT const char *tw_plain_number_finish(tw_span text, char mark, const char *next, uint64_t digits,
                                          int64_t decimals, double *value) {
    int64_t added = 0;
    bool fits = tw_append_digits(&next, &digits, &added);
    if (decimals > 0) {
        decimals += added;
    } else if (added > 0 && *next == mark) {
        next++;
        fits &= tw_append_digits(&next, &digits, &decimals);
    }
    const int64_t exponent = tw_take_exponent(&next) - decimals;
    if (!fits || tw_is_digit(*next) || !tw_round_digits(*text.begin == '-', digits, exponent, value)) {
        next = tw_round_decimal(text.begin, text.end, mark, value);
    }
    return next > text.begin && isfinite(*value) ? next : NULL;
}

/* Reads the finite number at `at`, and returns where it ends; NULL if there is none. The caller checks
 * what follows it. */
TW_HOT const char *tw_plain_number(const char *at, const char *end, char mark, double *value) {
    static const double signed_tens[2][9] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                             {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    const size_t negative = *at == '-';
    const tw_digit_run whole = tw_digit_run_at(at + negative);
    const char *next = at + negative + whole.count;
    tw_digit_run fraction = {0};
    uint64_t digits = whole.value;
    if (*next == mark) {
        fraction = tw_digit_run_at(next + 1);
        digits = digits * tw_power_of_ten(fraction.count) + fraction.value;
        next += 1 + fraction.count;
    }
    if (whole.count + fraction.count == 0) {
        return NULL;
    }
    if (whole.count + fraction.count > 15 || tw_is_digit(*next) || (*next | 0x20) == 'e') {
        return tw_plain_number_finish((tw_span){at, end}, mark, next, digits, fraction.count, value);
    }
    /* Both operands are exact, so the quotient is correctly rounded (Clinger, 1990). */
    *value = (double)(int64_t)digits / signed_tens[negative][fraction.count];
    return next;
}

#endif
