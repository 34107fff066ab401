#include "text.h"

#include "memory.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    LINE_WIDTH = 100
};

typedef struct character {
    size_t length; /* in bytes */
    int width;     /* in columns; negative if it must not reach a terminal */
} character;

void text_start(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
}

/* These reverse the rest of a line, which would put a number under the wrong heading. */
static bool overrides_direction(wchar_t code) {
    return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

static character first_character(const char *text) {
    mbstate_t state = {0};
    wchar_t code = 0;
    size_t length = mbrtowc(&code, text, MB_CUR_MAX, &state);
    if (length > MB_CUR_MAX) {
        return (character){.length = 1, .width = -1};
    }
    return (character){.length = length, .width = overrides_direction(code) ? -1 : wcwidth(code)};
}

char *printable_copy(const char *text) {
    char *copy = allocated(malloc(strlen(text) * strlen("\\xff") + 1));
    char *end = copy;
    while (*text != '\0') {
        character next = first_character(text);
        for (size_t i = 0; i < next.length; i++) {
            end += sprintf(end, next.width < 0 ? "\\x%02x" : "%c", (unsigned char)*text++);
        }
    }
    *end = '\0';
    return copy;
}

int display_width(const char *text, size_t length) {
    int width = 0;
    for (size_t at = 0; at < length;) {
        character next = first_character(text + at);
        width += next.width;
        at += next.length;
    }
    return width;
}

void print_wrapped(const char *text, int indent) {
    char *copy = printable_copy(text);
    int column = indent;
    for (const char *word = copy; *word != '\0';) {
        size_t gap = strspn(word, " ");
        size_t length = gap + strcspn(word + gap, " ");
        if (column > indent && column + display_width(word, length) > LINE_WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
            word += gap;
            length -= gap;
        }
        fwrite(word, 1, length, stdout);
        column += display_width(word, length);
        word += length;
    }
    putchar('\n');
    free(copy);
}

numeral grouped(int64_t count) {
    numeral plain;
    int length = snprintf(plain.text, sizeof plain.text, "%" PRId64, count);
    numeral marked = {{0}};
    char *end = marked.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && plain.text[i - 1] != '-' && (length - i) % 3 == 0) {
            *end++ = ',';
        }
        *end++ = plain.text[i];
    }
    return marked;
}

numeral significant(double value, int digits) {
    if (isnan(value)) {
        return (numeral){"-"};
    }
    if (value == 0) {
        return (numeral){"0"};
    }
    numeral result;
    snprintf(result.text, sizeof result.text, "%.*e", digits - 1, value);
    double size = fabs(strtod(result.text, NULL)); /* rounded, since 9.9999999 gains a digit */
    if (size >= 1e-4 && size < 1e10) {
        int decimals = digits - 1 - (int)floor(log10(size));
        snprintf(result.text, sizeof result.text, "%.*f", decimals > 0 ? decimals : 0, value);
    }
    return result;
}

const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}
