#include "csv_cell.h"

#include "memory.h"
#include "text.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool is_number(const char *text) {
    char *end = NULL;
    (void)strtod(text, &end);
    return *end == '\0' && text[strspn(text, "0123456789.eE+-")] == '\0';
}

static bool starts_formula(const char *text) {
    return strspn(text + strspn(text, " \""), "=+-@") > 0 && !is_number(text);
}

/* A spreadsheet would run "=cmd|...", unless ' marks it as text. One that parts cells at semicolons does not
 * see the quotes of any cell but a row's first, so the same goes for what follows a semicolon. */
char *text_cell(const char *text) {
    char *plain = printable_copy(text);
    char *cell = allocated(malloc(2 * strlen(plain) + sizeof "\"'\""));
    const char *quote = strpbrk(plain, ",;\"") != NULL ? "\"" : "";
    char *end = stpcpy(stpcpy(cell, quote), starts_formula(plain) ? "'" : "");
    for (const char *at = plain; *at != '\0'; at++) {
        *end++ = *at;
        if (*at == '"' || (*at == ';' && starts_formula(at + 1))) {
            *end++ = *at == '"' ? '"' : '\'';
        }
    }
    stpcpy(end, quote);
    free(plain);
    return cell;
}

char *put_number_cell(double value, char *room) {
    if (isfinite(value)) {
        return tw_put_number(value, room);
    }
    return isnan(value) ? room : stpcpy(room, value > 0 ? "inf" : "-inf");
}
