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

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's lowest byte is stored first");

/* Eight digits, one to a byte, with the first in the highest. Its halves, quarters and eighths are each
 * divided at once by a product, and each quotient is moved above its remainder by another. */
static uint64_t spread(uint64_t number) {
    const uint64_t fours = number + (number * 109951163 >> 40) * (((uint64_t)1 << 32) - 10000);
    const uint64_t pairs = fours + ((fours * 5243 >> 19) & 0x0000007F0000007FU) * ((1 << 16) - 100);
    return pairs + ((pairs * 103 >> 10) & 0x000F000F000F000FU) * ((1 << 8) - 10);
}

/* Of 17 digits the first `blanks` are zeros, and the next `count` matter. The number is 0.THOSE * 10^point.
 */
typedef struct spelling {
    uint64_t first, middle, last;
    int64_t blanks, count, point;
} spelling;

static spelling spell(double magnitude) {
    const uint64_t eight = 100000000, sixteen = eight * eight;
    tw_decimal shortest = tw_shortest_decimal(magnitude);
    for (; shortest.digits < sixteen / 100; shortest.exponent--) { /* a subnormal number */
        shortest.digits *= 10;
    }
    const uint64_t first = shortest.digits / sixteen, upper = shortest.digits / eight;
    const uint64_t middle = spread(upper - first * eight), last = spread(shortest.digits - upper * eight);
    const int64_t blanks = (shortest.digits < sixteen) + (shortest.digits < sixteen / 10);
    const uint64_t ending = last ? last : middle;
    const int64_t unused = (last ? 0 : 8) + (ending ? __builtin_ctzll(ending) / 8 : 8);
    return (spelling){
        first, middle, last, blanks, MOST_DIGITS - blanks - unused, MOST_DIGITS - blanks + shortest.exponent};
}

static void put_eight(uint64_t digits, char *room) {
    digits = __builtin_bswap64(digits) | 0x3030303030303030U;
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
    put_eight(own.middle, room + added - own.blanks + 2);
    put_eight(own.last, room + added - own.blanks + 10);
    put_eight(0, room + added - own.blanks + 18);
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
