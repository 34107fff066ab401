/* Text to tokens, and errors that point into the text. */
#ifndef TW_LANG_LEXER_H
#define TW_LANG_LEXER_H

#include "base/text.h"
#include "expr/arena.h"

/* The sign of one character is its own kind. */
typedef enum tw_token_kind {
    TW_TOKEN_END = 0,      /* of the text */
    TW_TOKEN_BREAK = '\n', /* between statements */
    TW_TOKEN_NUMBER = '0',
    TW_TOKEN_NAME = 'a',
    TW_TOKEN_EQUAL = 'E',
    TW_TOKEN_AT_MOST = 'L',
    TW_TOKEN_AT_LEAST = 'G',
    TW_TOKEN_RANGE = 'R'
} tw_token_kind;

/* It may be copied, to look ahead. */
typedef struct tw_lexer {
    tw_arena *arena;
    const char *source_name; /* a file's path, "formula", "--start", ... */
    tw_span source;          /* a zero byte follows it */
    int kind;                /* of the token in hand */
    tw_span token;
    double number;
    const char *previous_end; /* of the token before */
    int64_t open_brackets;    /* lines go on while it is above 0 */
} tw_lexer;

/* With the first token in hand. A text that is one expression may break its lines anywhere. */
tw_lexer tw_lexer_start(tw_arena *arena, const char *source_name, tw_span source, bool one_expression);

/* The same, on a copy of a text, or on a file's content, which the arena keeps. "-" is standard input.
 * The caller closes `opened`, even after a failure. */
tw_lexer tw_lexer_of_copy(tw_arena *arena, const char *source_name, const char *text, bool one_expression);
tw_lexer tw_lexer_of_file(tw_arena *arena, const char *path, int *opened);

void tw_advance(tw_lexer *lexer);

/* The kind of the token after the one in hand. */
int tw_peek(const tw_lexer *lexer);

static inline bool tw_accept(tw_lexer *lexer, int kind) {
    const bool found = lexer->kind == kind;
    if (found) {
        tw_advance(lexer);
    }
    return found;
}

static inline bool tw_at_word(const tw_lexer *lexer, const char *word) {
    return lexer->kind == TW_TOKEN_NAME && tw_span_equal(lexer->token, tw_span_of(word));
}

static inline bool tw_accept_word(tw_lexer *lexer, const char *word) {
    return tw_at_word(lexer, word) && tw_accept(lexer, TW_TOKEN_NAME);
}

/* A name without its backquotes, if it has any. */
static inline tw_span tw_unquoted(tw_span name) {
    const bool quoted = tw_span_length(name) > 1 && *name.begin == '`' && name.end[-1] == '`';
    return quoted ? (tw_span){name.begin + 1, name.end - 1} : name;
}

/* From `begin` to the end of the last token taken. */
static inline tw_span tw_text_since(const tw_lexer *lexer, const char *begin) {
    return (tw_span){begin, lexer->previous_end};
}

/* Fails with "source:line:column: message", and the line with a caret under `place`. */
_Noreturn void tw_complain(const tw_lexer *lexer, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Fails because the token in hand is not `wanted`, with advice if that is a usual slip. */
_Noreturn void tw_unexpected(const tw_lexer *lexer, const char *wanted) __attribute__((cold));

_Noreturn void tw_refuse_character(const tw_lexer *lexer, const char *at) __attribute__((cold));

static inline void tw_expect(tw_lexer *lexer, int kind, const char *wanted) {
    if (!tw_accept(lexer, kind)) {
        tw_unexpected(lexer, wanted);
    }
}

/* Takes the bracket that closes the one at `opening`. */
void tw_close_bracket(tw_lexer *lexer, const char *opening);

/* The best candidate so far for a name that was not found. */
typedef struct tw_guess {
    tw_span wanted, best;
    int64_t distance;
} tw_guess;

void tw_consider(tw_guess *guess, tw_span candidate);

/* "; did you mean NAME?", or nothing. */
typedef struct tw_hint {
    char text[128];
} tw_hint;

tw_hint tw_hint_of(const tw_guess *guess);

#endif
