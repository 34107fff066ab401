/* Numbers as programs write them, such as -12.5 and 3e-7. Large files hold little else, so this is the
 * inner loop of reading. */
#ifndef TW_IO_PLAIN_H
#define TW_IO_PLAIN_H

#include "base/rounding.h"
#include "base/text.h"
#include "io/lanes.h"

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
    const uint64_t word = tw_load_word(at) ^ tw_repeat_byte('0');
    const unsigned count = tw_first_flagged((word + tw_repeat_byte(0x80 - 10)) | word);
    return (tw_digit_run){tw_join_eight_digits(word << (32 - 4 * count) << (32 - 4 * count)), count};
}

static inline uint64_t tw_power_of_ten(unsigned exponent) {
    static const uint64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    return powers[exponent];
}

/* Appends a run of digits. False if they outgrow the integer. */
static inline bool tw_append_digits(tw_digit_run run, uint64_t *digits) {
    return !__builtin_mul_overflow(*digits, tw_power_of_ten(run.count), digits) &&
           !__builtin_add_overflow(*digits, run.value, digits);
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

/* As much of a number without its sign as lies in sixteen characters. It is digits * 10^exponent. */
typedef struct tw_significand {
    uint64_t digits; /* filled up to sixteen with zeros */
    int64_t exponent;
    unsigned count, length; /* of its own digits; and with the mark */
} tw_significand;

/* It has no branch, since the lengths of numbers cannot be foreseen. */
TW_HOT tw_significand tw_significand_at(const char *at, char mark) {
    const tw_lanes values = tw_load_lanes(at) - '0';
    const unsigned others = ~tw_lane_flags((tw_lanes)(values <= 9));
    const unsigned whole = (unsigned)__builtin_ctz(others);
    const unsigned has_mark = at[whole] == mark;
    const unsigned length = (unsigned)__builtin_ctz(others & (others - has_mark));

    const tw_lanes before = tw_first_lanes(whole);
    const tw_lanes closed = (values & before) | ((tw_load_lanes(at + 1) - '0') & ~before);
    return (tw_significand){tw_join_digits(closed & tw_first_lanes(length - has_mark)),
                            (int64_t)whole - TW_LANES, length - has_mark, length};
}

/* With a zero at their end the digits are exact as a double. So is a power of ten up to the 22nd, and their
 * quotient is correctly rounded (Clinger, 1990). */
enum {
    TW_EXACT_POWERS = 22
};

static inline double tw_exact_quotient(size_t negative, uint64_t digits, int64_t exponent) {
    static const double signs[] = {1, -1};
    static const double tens[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    return (double)(int64_t)digits / (signs[negative] * tens[-exponent]);
}

/* Finishes the number at `text.begin`, when more digits or an exponent may follow at `next`. */
TW_HOT const char *tw_plain_number_finish(tw_span text, char mark, const char *next, tw_significand part,
                                          double *value) {
    const size_t negative = *text.begin == '-';
    const bool is_short = part.length < TW_LANES;
    bool fits = part.count < TW_LANES;
    if (!is_short) {
        const tw_digit_run run = tw_digit_run_at(next);
        part.digits /= 10;
        part.exponent += 1 - (int64_t)run.count;
        fits = fits && tw_append_digits(run, &part.digits);
        next += run.count;
    }
    const int64_t exponent = part.exponent + tw_take_exponent(&next);
    if (is_short && exponent <= 0 && exponent >= -TW_EXACT_POWERS && !tw_is_digit(*next)) {
        *value = tw_exact_quotient(negative, part.digits, exponent);
        return next;
    }
    if (!fits || tw_is_digit(*next) || !tw_round_digits(negative, part.digits, exponent, value)) {
        next = tw_round_decimal(text.begin, text.end, mark, value);
    }
    return next > text.begin && isfinite(*value) ? next : NULL;
}

/* Reads the finite number at `at`, and returns where it ends; NULL if there is none. The caller checks
 * what follows it. */
TW_HOT const char *tw_plain_number(const char *at, const char *end, char mark, double *value) {
    const size_t negative = *at == '-';
    const tw_significand part = tw_significand_at(at + negative, mark);
    const char *next = at + negative + part.length;
    if (part.count == 0) {
        return NULL;
    }
    if (part.length >= TW_LANES || (*next | 0x20) == 'e') {
        return tw_plain_number_finish((tw_span){at, end}, mark, next, part, value);
    }
    *value = tw_exact_quotient(negative, part.digits, part.exponent);
    return next;
}

#endif
