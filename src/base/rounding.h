/* Decimal text to the nearest double, by fast_float, and back, by Dragonbox. */
#ifndef TW_BASE_ROUNDING_H
#define TW_BASE_ROUNDING_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the number at `begin`, whose decimal mark is `mark`, and returns where it ends: at `begin` if
 * there is none. A number that is too large becomes infinite. */
const char *tw_round_decimal(const char *begin, const char *end, char mark, double *value);

/* The same for digits * 10^exponent. False in the rare cases that need the text. */
bool tw_round_digits(bool negative, uint64_t digits, int64_t exponent, double *value);

/* digits * 10^exponent */
typedef struct tw_decimal {
    uint64_t digits;
    int64_t exponent;
} tw_decimal;

/* The shortest that rounds to a finite, positive number. Zeros may follow its digits, up to 17 in all. */
tw_decimal tw_shortest_decimal(double value);

#ifdef __cplusplus
}
#endif

#endif
