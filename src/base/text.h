/* Pieces of UTF-8 text. Nothing here depends on the locale. */
#ifndef TW_BASE_TEXT_H
#define TW_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Text that someone else owns, with no terminator. */
typedef struct tw_span {
    const char *begin, *end;
} tw_span;

static inline tw_span tw_span_of(const char *text) {
    return (tw_span){text, text + strlen(text)};
}

static inline int64_t tw_span_length(tw_span text) {
    return text.end - text.begin;
}

static inline bool tw_span_equal(tw_span a, tw_span b) {
    return tw_span_length(a) == tw_span_length(b) && memcmp(a.begin, b.begin, (size_t)tw_span_length(a)) == 0;
}

static inline bool tw_span_starts(tw_span text, const char *prefix) {
    const size_t length = strlen(prefix);
    return (size_t)tw_span_length(text) >= length && memcmp(text.begin, prefix, length) == 0;
}

/* Takes `prefix` off the text, if it is there. */
static inline bool tw_span_take(tw_span *text, const char *prefix) {
    const bool found = tw_span_starts(*text, prefix);
    text->begin += found ? strlen(prefix) : 0;
    return found;
}

static inline bool tw_span_take_last(tw_span *text, const char *suffix) {
    const int64_t length = (int64_t)strlen(suffix);
    const bool found =
        tw_span_length(*text) >= length && memcmp(text->end - length, suffix, (size_t)length) == 0;
    text->end -= found ? length : 0;
    return found;
}

static inline bool tw_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool tw_is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static inline char tw_lower(char c) {
    return (char)(tw_is_upper(c) ? c - 'A' + 'a' : c);
}

static inline bool tw_is_letter(char c) {
    return tw_lower(c) >= 'a' && tw_lower(c) <= 'z';
}

/* Whether the text is one of `words` in any letter case. They are in lower case, and end with NULL. */
bool tw_span_among(tw_span text, const char *const *words);

enum {
    TW_COMPARED_LENGTH = 48
};

/* The insertions, deletions, changes and swaps of neighbours between two names, in any letter case. Only
 * their first TW_COMPARED_LENGTH bytes count. */
int64_t tw_edit_distance(tw_span a, tw_span b);

static inline bool tw_continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

/* A user's text made safe for a message: clipped, with its control characters escaped. */
typedef struct tw_excerpt {
    char text[96];
} tw_excerpt;

tw_excerpt tw_excerpt_of(tw_span text);

static inline tw_excerpt tw_excerpt_of_name(const char *name) {
    return tw_excerpt_of(tw_span_of(name));
}

/* A formatted string to release with free(), or NULL if there is no memory. */
char *tw_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
