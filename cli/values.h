/* The value_parsers that any command can use. The comment on each gives the type of its field. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include <stddef.h>

const char *parse_flag(const char *text, void *field);     /* bool */
const char *parse_text(const char *text, void *field);     /* const char *, not empty */
const char *parse_positive(const char *text, void *field); /* double, finite */
const char *parse_fraction(const char *text, void *field); /* double, strictly between 0 and 1 */
const char *parse_count(const char *text, void *field);    /* int, at least 1 */
const char *parse_size(const char *text, void *field);     /* int64_t, likewise */
const char *parse_seed(const char *text, void *field);     /* uint64_t */
const char *switch_on(const char *text, void *field);      /* tw_switch */
const char *switch_off(const char *text, void *field);     /* tw_switch */

/* The position of `text` in a list that ends with NULL, or -1. */
int find_choice(const char *text, const char *const *choices);

/* Column names, or other texts. All zeros is the empty list. */
typedef struct name_list {
    const char **names; /* NULL, or ends with NULL */
    size_t count;
} name_list;

/* Appends to a name_list. Commas outside brackets and backquotes part the names, and spaces around a name
 * are dropped. A backslash before a comma, a space or a backslash makes that character part of the name. */
const char *parse_names(const char *text, void *field);

/* Appends the whole text to a name_list. */
const char *parse_another(const char *text, void *field);

void name_list_free(name_list *list);

#endif
