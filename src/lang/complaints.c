/* The wording of errors: their place, and advice for the usual slips. */
#include "lang/lexer.h"

#include "base/integers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    SHOWN_BEFORE = 60, /* bytes of a long line, either side of the caret */
    SHOWN_AFTER = 30
};

static bool ends_line(const char *at) {
    return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

static int64_t count_characters(const char *begin, const char *end) {
    int64_t count = 0;
    for (; begin < end; begin++) {
        count += !tw_continues_character(*begin);
    }
    return count;
}

/* The bytes of the character there. 0 for a control character, and for what is not UTF-8. */
static int printable_length(const char *at, unsigned *point) {
    const unsigned char lead = (unsigned char)*at;
    const int length = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
    *point = length == 1 ? lead : lead & 0xFFU >> (length + 1);
    for (int k = 1; k < length; k++) {
        if (!tw_continues_character(at[k])) {
            return 0;
        }
        *point = *point << 6 | (at[k] & 0x3FU);
    }
    const bool printable = length == 1 ? lead >= ' ' && lead < 0x7F : *point >= 0xA0 && lead <= 0xF4;
    return printable ? length : 0;
}

/* Copies a piece of a line, with blanks for whatever a terminal could not show. */
static void copy_printable(tw_span piece, char *out) {
    for (const char *at = piece.begin; at < piece.end;) {
        const int length = printable_length(at, &(unsigned){0});
        memcpy(out, length ? at : " ", (size_t)tw_max(length, 1));
        out += tw_max(length, 1);
        at += tw_max(length, 1);
    }
    *out = '\0';
}

void tw_complain(const tw_lexer *lexer, const char *place, const char *format, ...) {
    char cause[TW_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    /* A name that the caller has declared is not part of the text. */
    if ((uintptr_t)place < (uintptr_t)lexer->source.begin ||
        (uintptr_t)place > (uintptr_t)lexer->source.end) {
        tw_arena_fail(lexer->arena, TW_ERROR_INPUT, "%.256s: %s", lexer->source_name, cause);
    }

    int64_t number = 1;
    tw_span line = {lexer->source.begin, place};
    for (const char *at = lexer->source.begin; at < place; at++) {
        number += ends_line(at);
        line.begin = ends_line(at) ? at + 1 : line.begin;
    }
    while (line.end < lexer->source.end && *line.end != '\n' && *line.end != '\r') {
        line.end++;
    }
    tw_span piece = {place - tw_min(place - line.begin, SHOWN_BEFORE), NULL};
    piece.end = piece.begin + tw_min(line.end - piece.begin, SHOWN_BEFORE + SHOWN_AFTER);
    while (piece.begin < place && tw_continues_character(*piece.begin)) {
        piece.begin++;
    }
    while (piece.end > place && tw_continues_character(*piece.end)) {
        piece.end--;
    }
    char shown[SHOWN_BEFORE + SHOWN_AFTER + 1];
    copy_printable(piece, shown);
    const char *lead = piece.begin > line.begin ? "..." : "";
    tw_arena_fail(lexer->arena, TW_ERROR_INPUT, "%.256s:%" PRId64 ":%" PRId64 ": %s\n  %s%s%s\n  %*s^",
                  lexer->source_name, number, count_characters(line.begin, place) + 1, cause, lead, shown,
                  piece.end < line.end ? "..." : "",
                  (int)strlen(lead) + (int)count_characters(piece.begin, place), "");
}

void tw_refuse_character(const tw_lexer *lexer, const char *at) {
    unsigned point = 0;
    const int length = printable_length(at, &point);
    if (length == 0) {
        tw_complain(lexer, at, "the byte 0x%02x is not text; save the problem as UTF-8", (unsigned char)*at);
    }
    if (length == 1) {
        tw_complain(lexer, at, "\"%c\" has no meaning here%s", *at,
                    *at == '|' ? "; write abs(x) for |x|" : "");
    }
    const bool raised =
        point == 0xB2 || point == 0xB3 || point == 0xB9 || (point >= 0x2070 && point <= 0x207F);
    tw_complain(lexer, at, "\"%.*s\" (U+%04X) has no meaning here%s", length, at, point,
                raised ? "; write powers as x^2" : "");
}

static const char *advice_for(const tw_lexer *lexer) {
    const char *last = lexer->previous_end > lexer->source.begin ? lexer->previous_end - 1 : "=";
    const bool after_operand = tw_is_digit(*last) || tw_is_letter(*last) || *last == ')' || *last == ']';
    switch (lexer->kind) {
    case '=':
        return "; an equality is written with ==, in a constraint";
    case '<':
    case '>':
        return "; a constraint takes <= or >=, since a strict one leaves no minimum on its edge";
    case TW_TOKEN_NAME:
    case TW_TOKEN_NUMBER:
    case '(':
        return after_operand ? "; a product needs its sign, as in 2*x" : "";
    default:
        return "";
    }
}

void tw_unexpected(const tw_lexer *lexer, const char *wanted) {
    if (lexer->kind == TW_TOKEN_END || lexer->kind == TW_TOKEN_BREAK) {
        tw_complain(lexer, lexer->previous_end, "expected %s, but the %s ends", wanted,
                    lexer->kind == TW_TOKEN_END ? "text" : "statement");
    }
    tw_complain(lexer, lexer->token.begin, "expected %s, but found \"%s\"%s", wanted,
                tw_excerpt_of(lexer->token).text, advice_for(lexer));
}

void tw_consider(tw_guess *guess, tw_span candidate) {
    const int64_t distance = tw_edit_distance(guess->wanted, candidate);
    const int64_t longer = tw_max(tw_span_length(guess->wanted), tw_span_length(candidate));
    if (distance <= (longer + 1) / 3 && (!guess->best.begin || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

tw_hint tw_hint_of(const tw_guess *guess) {
    tw_hint hint = {""};
    if (guess->best.begin) {
        snprintf(hint.text, sizeof hint.text, "; did you mean %s?", tw_excerpt_of(guess->best).text);
    }
    return hint;
}
