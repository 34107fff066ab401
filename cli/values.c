#include "values.h"

#include "memory.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <thalweg/common.h>

/* NaN unless the whole text is a number. */
static double read_number(const char *text) {
    char *end = NULL;
    double value = strtod(text, &end);
    return end > text && *end == '\0' ? value : NAN;
}

const char *parse_flag(const char *text, void *field) {
    (void)text;
    *(bool *)field = true;
    return NULL;
}

const char *parse_text(const char *text, void *field) {
    *(const char **)field = text;
    return *text != '\0' ? NULL : "a name";
}

const char *parse_positive(const char *text, void *field) {
    double value = read_number(text);
    *(double *)field = value;
    return value > 0 && isfinite(value) ? NULL : "a number above 0";
}

const char *parse_fraction(const char *text, void *field) {
    double value = read_number(text);
    *(double *)field = value;
    return value > 0 && value < 1 ? NULL : "a number between 0 and 1";
}

const char *parse_count(const char *text, void *field) {
    double value = read_number(text); /* so that 1e6 is a count */
    if (!(value >= 1 && value <= INT_MAX && value == floor(value))) {
        return "a whole number from 1 to 2147483647";
    }
    *(int *)field = (int)value;
    return NULL;
}

const char *parse_size(const char *text, void *field) {
    int count = 0;
    const char *expected = parse_count(text, &count);
    *(int64_t *)field = count;
    return expected;
}

const char *parse_seed(const char *text, void *field) {
    char *end = NULL;
    errno = 0;
    *(uint64_t *)field = strtoull(text, &end, 10);
    bool whole = isdigit((unsigned char)*text) && *end == '\0' && errno == 0;
    return whole ? NULL : "a whole number from 0 to 2^64 - 1";
}

const char *switch_on(const char *text, void *field) {
    (void)text;
    *(tw_switch *)field = TW_ON;
    return NULL;
}

const char *switch_off(const char *text, void *field) {
    (void)text;
    *(tw_switch *)field = TW_OFF;
    return NULL;
}

int find_choice(const char *text, const char *const *choices) {
    for (int i = 0; choices[i] != NULL; i++) {
        if (strcmp(text, choices[i]) == 0) {
            return i;
        }
    }
    return -1;
}

/* The end of the brackets or backquotes that open at `text`. Without a pair there, it is `text` itself. */
static const char *end_of_pair(const char *text) {
    int depth = 0;
    bool quoted = false;
    for (const char *at = text; *at != '\0'; at++) {
        quoted ^= *at == '`';
        depth += quoted ? 0 : (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth <= 0 && !quoted) {
            return at;
        }
    }
    return text;
}

/* Copies the name at *cursor, and leaves the cursor on the comma or the end that follows it. */
static char *next_name(const char **cursor) {
    const char *at = *cursor + strspn(*cursor, " ");
    char *name = allocated(malloc(strlen(at) + 1));
    size_t length = 0;
    size_t kept = 0; /* the length without trailing spaces */
    for (const char *shielded = at; *at != '\0' && (*at != ',' || at < shielded); at++) {
        shielded = at < shielded ? shielded : end_of_pair(at) + 1;
        bool escaped = at[0] == '\\' && at[1] != '\0' && strchr(", \\", at[1]) != NULL;
        at += escaped;
        name[length++] = *at;
        kept = escaped || *at != ' ' ? length : kept;
    }
    name[kept] = '\0';
    *cursor = at;
    return allocated(realloc(name, kept + 1));
}

static void append_name(name_list *list, const char *name) {
    list->names = allocated(realloc(list->names, (list->count + 2) * sizeof *list->names));
    list->names[list->count++] = name;
    list->names[list->count] = NULL;
}

const char *parse_another(const char *text, void *field) {
    append_name(field, allocated(strdup(text)));
    return NULL;
}

const char *parse_names(const char *text, void *field) {
    do {
        char *name = next_name(&text);
        append_name(field, name);
        if (*name == '\0') {
            return "column names with one comma between each two";
        }
    } while (*text++ == ',');
    return NULL;
}

void name_list_free(name_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free((void *)list->names[i]);
    }
    free(list->names);
}
