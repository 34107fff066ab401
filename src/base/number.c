/* Laying out the shortest digits. Predictions are millions of numbers, so there is no loop over the digits,
 * and no branch on their count. */
#include <thalweg/number.h>

#include "base/integers.h"
#include "base/rounding.h"

#include <math.h>
#include <string.h>

enum {
    MOST_DIGITS = 17,
    LEADING_ZEROS = 7
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first digit is a word's lowest byte");

/* Eight digits, one to a byte. The halves, quarters and eighths are each divided at once, by a product. */
static uint64_t spread(uint64_t number) {
    const uint64_t fours = number / 10000 | (number % 10000) << 32;
    const uint64_t hundreds = (fours * 5243 >> 19) & 0x0000007F0000007FU;
    const uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000FU;
    return tens | (pairs - 10 * tens) << 8;
}

/* The number is 0.DIGITS * 10^point. There are zeros on both sides of the digits. */
typedef struct spelling {
    uint64_t words[7];
    int64_t count, point;
} spelling;

static spelling spell(double magnitude) {
    const uint64_t least = 10000000000000000, zeros = 0x3030303030303030U;
    tw_decimal shortest = tw_shortest_decimal(magnitude);
    do { /* few numbers lack more than one digit */
        const int64_t is_short = shortest.digits < least;
        shortest.digits *= (uint64_t)(1 + 9 * is_short);
        shortest.exponent -= is_short;
    } while (shortest.digits < least);
    const uint64_t upper = shortest.digits / 100000000;
    const uint64_t middle = spread(upper % 100000000), last = spread(shortest.digits % 100000000);
    const uint64_t ending = last ? last : middle;
    const int64_t unused = (last ? 0 : 8) + (ending ? __builtin_clzll(ending) / 8 : 8);
    return (spelling){
        {upper / 100000000 << 56 | zeros, middle | zeros, last | zeros, zeros, zeros, zeros, zeros},
        MOST_DIGITS - unused,
        MOST_DIGITS + shortest.exponent};
}

static char *put_exponent(int64_t exponent, char *room) {
    const int64_t size = exponent < 0 ? -exponent : exponent;
    *room++ = 'e';
    *room++ = exponent < 0 ? '-' : '+';
    *room = (char)('0' + size / 100);
    room += size >= 100;
    *room++ = (char)('0' + size / 10 % 10);
    *room++ = (char)('0' + size % 10);
    return room;
}

/* It has an exponent only if that is shorter. */
char *tw_put_number(double value, char *room) {
    *room = '-';
    room += signbit(value) != 0;
    if (value == 0) {
        return mempcpy(room, "0.0", 3);
    }
    const spelling own = spell(fabs(value));
    const int64_t allowed = 3 + (own.count > 1); /* zeros, in place of an exponent */
    const bool is_fixed = own.point >= 1 - allowed && own.point <= own.count + allowed + 1;
    const int64_t whole = is_fixed ? tw_max(own.point, 1) : 1;
    const int64_t added = is_fixed ? whole - own.point : 0;
    const char *digits = (const char *)own.words + LEADING_ZEROS - added;
    memcpy(room, digits, 24);
    room[whole] = '.';
    memcpy(room + whole + 1, digits + whole, 24);
    if (!is_fixed) {
        return put_exponent(own.point - 1, room + own.count + (own.count > 1));
    }
    return room + tw_max(own.count + added, whole + 1) + 1;
}
