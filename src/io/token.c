#include "io/token.h"

#include "base/integers.h"
#include "io/lanes.h"

enum {
    STRAY_QUOTE_REACH = 1024
};

/* No-break, narrow no-break, thin, zero-width and ideographic spaces, and the byte-order mark. */
static const char *const wide_spaces[] = {"\u00A0", "\u202F", "\u2009", "\u200B", "\u3000", "\uFEFF", NULL};

static bool take_wide_space(tw_span *text, bool (*take)(tw_span *, const char *)) {
    for (const char *const *space = wide_spaces; *space; space++) {
        if (take(text, *space)) {
            return true;
        }
    }
    return false;
}

static bool is_padding(char c) {
    return c == ' ' || c == '\t' || c == '\0' || c == '\x1A' || tw_is_line_end(c); /* 1A ends a DOS file */
}

static bool is_visible_ascii(char c) {
    return (signed char)c > ' ';
}

tw_span tw_trim(tw_span text) {
    while (text.begin < text.end && !is_visible_ascii(*text.begin)) {
        if (is_padding(*text.begin)) {
            text.begin++;
        } else if (!take_wide_space(&text, tw_span_take)) {
            break;
        }
    }
    while (text.begin < text.end && !is_visible_ascii(text.end[-1])) {
        if (is_padding(text.end[-1])) {
            text.end--;
        } else if (!take_wide_space(&text, tw_span_take_last)) {
            break;
        }
    }
    return text;
}

static void take_line_end(tw_span *rest) {
    tw_span_take(rest, "\r");
    tw_span_take(rest, "\n");
}

static bool ends_cell(char c, char separator) {
    return c == separator || tw_is_line_end(c) || (c == '\t' && separator == ' ');
}

/* The first character that ends an unquoted cell, or `end`. */
static inline const char *find_end(const char *at, const char *end, char separator) {
    while (at < end) {
        const unsigned first = tw_first_lane(tw_break_flags(at, separator));
        at += first;
        if (first < TW_LANES && ends_cell(*at, separator)) {
            break;
        }
        at += first < TW_LANES;
    }
    return at < end ? at : end;
}

tw_span tw_line_take(tw_span *rest) {
    const tw_span line = {rest->begin, find_end(rest->begin, rest->end, '\n')};
    rest->begin = line.end;
    take_line_end(rest);
    return line;
}

static const char *skip_blanks(const char *at, const char *end, char separator) {
    while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t'))) {
        at++;
    }
    return at;
}

static bool closes_quote(const char *quote, const char *end, char separator) {
    const char *next = separator == ' ' ? quote + 1 : skip_blanks(quote + 1, end, separator);
    return next == end || ends_cell(*next, separator);
}

/* Some writers do not double the quotes inside a cell: "a 5" disk". Such a cell closes on the same line. */
static const char *closing_quote_after_stray(const char *stray, const char *end, char separator) {
    const char *reach = stray + tw_min(end - stray, STRAY_QUOTE_REACH);
    for (const char *at = stray + 1; at < reach && !tw_is_line_end(*at); at++) {
        if (*at == '"' && at[-1] == separator && !closes_quote(at, end, separator) && separator != ' ') {
            break; /* it opens a later cell */
        }
        if (*at == '"' && closes_quote(at, end, separator)) {
            return at;
        }
    }
    return NULL;
}

/* The quote that closes the one before `at`. NULL if that was only a character of an unquoted cell, and
 * `end` if it stays open. */
static const char *closing_quote(const char *at, const char *end, char separator) {
    const char *reach = at + tw_min(end - at, TW_LONGEST_CELL + 1);
    while (at < reach) {
        const unsigned first = tw_first_lane(tw_lane_flags((tw_lanes)(tw_load_lanes(at) == '"')));
        at += first;
        if (first < TW_LANES && at < reach && (at + 1 == end || at[1] != '"')) {
            return closes_quote(at, end, separator) ? at : closing_quote_after_stray(at, end, separator);
        }
        at += first < TW_LANES ? 2 : 0;
    }
    return end;
}

tw_token tw_token_take(tw_span *rest, char separator) {
    const char *const end = rest->end;
    const char *at = skip_blanks(rest->begin, end, separator);
    tw_token token = {.text = {at, at}};
    const char *closing = at < end && *at == '"' ? closing_quote(at + 1, end, separator) : NULL;
    if (closing == end) {
        rest->begin = end;
        token.ending = TW_ENDS_IN_QUOTE;
        return token;
    }
    if (closing) {
        token.quoted = true;
        token.text = (tw_span){at + 1, closing};
        at = closing + 1;
    } else {
        at = token.text.end = find_end(at, end, separator);
    }
    if (token.text.begin < token.text.end &&
        !(is_visible_ascii(*token.text.begin) && is_visible_ascii(token.text.end[-1]))) {
        token.text = tw_trim(token.text);
    }
    rest->begin = skip_blanks(at, end, separator);
    if (rest->begin == end || tw_is_line_end(*rest->begin)) {
        token.ending = TW_ENDS_ROW;
        take_line_end(rest);
    } else if (separator != ' ') {
        rest->begin++;
    }
    return token;
}

static bool may_need_cleaning(tw_span text) {
    bool found = false;
    for (const char *at = text.begin; at < text.end; at++) {
        found |= *at == '"' || (signed char)*at < ' ';
    }
    return found;
}

tw_span tw_token_clean(tw_span text, char *buffer) {
    if (!may_need_cleaning(text)) {
        return text;
    }
    char *out = buffer;
    while (text.begin < text.end) {
        if (tw_is_line_end(*text.begin)) {
            take_line_end(&text);
            *out++ = '\n';
        } else if (tw_span_take(&text, "\"\"")) {
            *out++ = '"';
        } else if (tw_span_take(&text, "\u00A0") || tw_span_take(&text, "\u202F")) {
            *out++ = ' ';
        } else {
            *out++ = (char)(*text.begin ? *text.begin : ' ');
            text.begin++;
        }
    }
    return (tw_span){buffer, out};
}
