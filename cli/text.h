/* Putting UTF-8 text on a terminal. Names come from files, so they may hold anything. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Makes the C library read text as UTF-8, whatever the user's locale. Call it first. */
void text_start(void);

/* A copy in which control characters and stray bytes are spelled out, as in \x1b. The caller frees it. */
char *printable_copy(const char *text);

/* How many columns of a terminal the first `length` bytes of a printable text take. */
int display_width(const char *text, size_t length);

/* Prints a text and a newline, from a cursor at column `indent`, breaking it into lines at spaces. */
void print_wrapped(const char *text, int indent);

/* Short enough to return by value, as in printf("%s", grouped(rows).text). */
typedef struct numeral {
    char text[32];
} numeral;

/* A count with its thousands marked: 1,000,000. */
numeral grouped(int64_t count);

/* A number to this many significant digits, with an exponent only when it is very large or very small.
 * NaN is a dash. */
numeral significant(double value, int digits);

/* "s", unless the count is 1. */
const char *plural(int64_t count);

#endif
