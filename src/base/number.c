/* Laying out the shortest digits. Predictions are millions of numbers, so there is no loop over the digits,
 * and no branch on their count. */
#include <thalweg/number.h>

#include "base/integers.h"
#include "base/rounding.h"

#include <math.h>
#include <string.h>

enum {
    MOST_DIGITS = 17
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

/* The number is 0.DIGITS * 10^point. There are 17 digits, of which the first `count` matter. */
typedef struct spelling {
    uint64_t first, middle, last;
    int64_t count, point;
} spelling;

static void widen(tw_decimal *number, uint64_t below, uint64_t factor, int64_t places) {
    const uint64_t is_short = number->digits < below;
    number->digits *= 1 + (factor - 1) * is_short;
    number->exponent -= places * (int64_t)is_short;
}

static spelling spell(double magnitude) {
    const uint64_t least = 10000000000000000;
    tw_decimal shortest = tw_shortest_decimal(magnitude);
    widen(&shortest, least / 10, 100, 2);
    do { /* once, unless the number is subnormal */
        widen(&shortest, least, 10, 1);
    } while (shortest.digits < least);
    const uint64_t upper = shortest.digits / 100000000;
    const uint64_t middle = spread(upper % 100000000), last = spread(shortest.digits % 100000000);
    const uint64_t ending = last ? last : middle;
    const int64_t unused = (last ? 0 : 8) + (ending ? __builtin_clzll(ending) / 8 : 8);
    return (spelling){upper / 100000000, middle, last, MOST_DIGITS - unused, MOST_DIGITS + shortest.exponent};
}

static void put_eight(uint64_t digits, char *room) {
    digits |= 0x3030303030303030U;
    memcpy(room, &digits, sizeof digits);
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
    /* All go one place to the right, and then the whole part moves back. */
    put_eight(0, room);
    room[added + 1] = (char)('0' + own.first);
    put_eight(own.middle, room + added + 2);
    put_eight(own.last, room + added + 10);
    put_eight(0, room + added + 18);
    room[0] = room[1];
    if (whole > 1) {
        memmove(room, room + 1, (size_t)whole);
    }
    room[whole] = '.';
    if (!is_fixed) {
        return put_exponent(own.point - 1, room + own.count + (own.count > 1));
    }
    return room + tw_max(own.count + added, whole + 1) + 1;
}
