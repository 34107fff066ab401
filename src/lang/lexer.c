#include "lang/lexer.h"

#include "base/rounding.h"

#include <math.h>

enum {
    LONGEST_NAME = 128,
    BLANK = ' '
};

/* What documents put in place of the plain signs. */
static const struct {
    char text[4];
    char kind;
} look_alikes[] = {
    {"\u2212", '-'},
    {"\u2013", '-'},
    {"\u2014", '-'},
    {"\u2010", '-'},
    {"\u2011", '-'},
    {"\u00d7", '*'},
    {"\u00b7", '*'},
    {"\u22c5", '*'},
    {"\u2217", '*'},
    {"\u00f7", '/'},
    {"\u2264", TW_TOKEN_AT_MOST},
    {"\u2265", TW_TOKEN_AT_LEAST},
    {"\u221e", TW_TOKEN_NUMBER},
    {"\u00a0", BLANK},
    {"\u2009", BLANK},
    {"\u202f", BLANK},
    {"\u200b", BLANK},
    {"\ufeff", BLANK},
};

/* The bytes of the letter there, or 0. Beyond ASCII these are the Latin, Greek and Cyrillic ones. */
static inline int letter_length(const char *at) {
    const unsigned char lead = (unsigned char)at[0];
    if (lead < 0x80) {
        return (unsigned)((lead | 0x20) - 'a') < 26 || lead == '_';
    }
    const unsigned point =
        (lead & 0xE0) == 0xC0 && (at[1] & 0xC0) == 0x80 ? (lead & 0x1FU) << 6 | (at[1] & 0x3FU) : 0;
    const bool latin = point >= 0xC0 && point < 0x250 && point != 0xD7 && point != 0xF7;
    return latin || (point >= 0x386 && point < 0x530) ? 2 : 0;
}

static const char *read_name(const tw_lexer *lexer, const char *begin) {
    const char *at = begin;
    for (int length = 1; length; at += length) {
        length = tw_is_digit(*at) ? 1 : letter_length(at);
    }
    if (at - begin > LONGEST_NAME) {
        tw_complain(lexer, begin, "this name is too long: the limit is %d bytes", LONGEST_NAME);
    }
    return at;
}

static const char *read_quoted_name(const tw_lexer *lexer, const char *begin) {
    const char *closing = begin + 1 + strcspn(begin + 1, "`\n\r");
    if (*closing != '`' || closing == begin + 1) {
        tw_complain(lexer, begin, "this backquote needs a name and a second backquote after it");
    }
    return closing + 1;
}

static const char *read_number(tw_lexer *lexer, const char *begin) {
    const char *at = begin;
    int64_t whole = 0;
    for (; tw_is_digit(*at); at++) {
        whole = at - begin < 15 ? 10 * whole + (*at - '0') : -1;
    }
    const bool range_follows = at[0] == '.' && at[1] == '.';
    if (whole >= 0 && (range_follows || (*at != '.' && tw_lower(*at) != 'e'))) {
        lexer->number = (double)whole;
        return at;
    }
    at = tw_round_decimal(begin, range_follows ? at : lexer->source.end, '.', &lexer->number);
    if (isinf(lexer->number)) {
        tw_complain(lexer, begin, "this number is too large: the limit is 1.8e308");
    }
    return at;
}

static const char *read_look_alike(tw_lexer *lexer, const char *at) {
    for (size_t k = 0; k < sizeof look_alikes / sizeof *look_alikes; k++) {
        tw_span rest = {at, lexer->source.end};
        if (tw_span_take(&rest, look_alikes[k].text)) {
            lexer->kind = (unsigned char)look_alikes[k].kind;
            lexer->number = INFINITY;
            return rest.begin;
        }
    }
    tw_refuse_character(lexer, at);
}

/* A sign of two characters if `second` follows, and otherwise of one. */
static const char *read_pair(tw_lexer *lexer, const char *at, char second, int kind) {
    lexer->kind = at[1] == second ? kind : *at;
    return at + 1 + (at[1] == second);
}

/* Sets the kind of the token at `at`, and returns its end. */
static inline const char *read_token(tw_lexer *lexer, const char *at) {
    lexer->kind = (unsigned char)*at;
    switch (*at) {
    case '(':
    case '[':
        lexer->open_brackets++;
        return at + 1;
    case ')':
    case ']':
        lexer->open_brackets--;
        return at + 1;
    case '+':
    case '-':
    case '/':
    case '^':
    case ',':
    case ':':
    case '~':
    case '\n':
        return at + 1;
    case '`':
        lexer->kind = TW_TOKEN_NAME;
        return read_quoted_name(lexer, at);
    case ';':
        lexer->kind = TW_TOKEN_BREAK;
        return at + 1;
    case '\r':
        lexer->kind = TW_TOKEN_BREAK;
        return at + 1 + (at[1] == '\n');
    case '*':
        return read_pair(lexer, at, '*', '^');
    case '=':
        return read_pair(lexer, at, '=', TW_TOKEN_EQUAL);
    case '<':
        return read_pair(lexer, at, '=', TW_TOKEN_AT_MOST);
    case '>':
        return read_pair(lexer, at, '=', TW_TOKEN_AT_LEAST);
    default:
        break;
    }
    if (letter_length(at)) {
        lexer->kind = TW_TOKEN_NAME;
        return read_name(lexer, at);
    }
    if (tw_is_digit(at[*at == '.'])) {
        lexer->kind = TW_TOKEN_NUMBER;
        return read_number(lexer, at);
    }
    if (at[0] == '.' && at[1] == '.') {
        return read_pair(lexer, at, '.', TW_TOKEN_RANGE);
    }
    return at == lexer->source.end ? at : read_look_alike(lexer, at);
}

static bool needs_more(int kind) {
    return kind != TW_TOKEN_NAME && kind != TW_TOKEN_NUMBER && kind != ')' && kind != ']';
}

void tw_advance(tw_lexer *lexer) {
    const int previous = lexer->kind;
    const char *at = lexer->previous_end = lexer->token.end;
    for (;; at = lexer->token.end) {
        while (*at == ' ' || *at == '\t') {
            at++;
        }
        if (*at == '#') {
            while (at < lexer->source.end && *at != '\n' && *at != '\r') {
                at++;
            }
        }
        lexer->token = (tw_span){at, read_token(lexer, at)};
        const bool line_goes_on =
            lexer->kind == TW_TOKEN_BREAK &&
            (*at == ';' ? previous == TW_TOKEN_BREAK : lexer->open_brackets > 0 || needs_more(previous));
        if (lexer->kind != BLANK && !line_goes_on) {
            return;
        }
    }
}

tw_lexer tw_lexer_start(tw_arena *arena, const char *source_name, tw_span source, bool one_expression) {
    tw_span_take(&source, "\ufeff");
    tw_lexer lexer = {arena,
                      source_name,
                      source,
                      TW_TOKEN_BREAK,
                      {source.begin, source.begin},
                      .open_brackets = one_expression};
    tw_advance(&lexer);
    return lexer;
}

int tw_peek(const tw_lexer *lexer) {
    tw_lexer ahead = *lexer;
    tw_advance(&ahead);
    return ahead.kind;
}

void tw_close_bracket(tw_lexer *lexer, const char *opening) {
    const char closing = *opening == '(' ? ')' : ']';
    if (tw_accept(lexer, closing)) {
        return;
    }
    const size_t gap = (size_t)(lexer->token.begin - lexer->previous_end);
    if (lexer->kind == TW_TOKEN_END || memchr(lexer->previous_end, '\n', gap)) {
        tw_complain(lexer, opening, "this bracket is not closed: a \"%c\" is missing", closing);
    }
    tw_unexpected(lexer, closing == ')' ? "an operator or \")\"" : "an operator or \"]\"");
}
