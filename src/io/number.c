/* Numbers as people and spreadsheets write them: 1,234.5  1 234,5  ($12)  7-  15%  12 kg. */
#include "base/rounding.h"
#include "io/token.h"
#include "io/value.h"

#include <math.h>
#include <stdio.h>

enum {
    LONGEST_NUMBER = 800,
    LONGEST_UNIT = 12,
    LARGEST_EXPONENT = 99999,
};

typedef struct parts {
    tw_span digits; /* with their decimal mark and their group separators */
    int exponent;
    int minus_signs;
} parts;

static bool take_minus(tw_span *text) {
    return tw_span_take(text, "-") || tw_span_take(text, "\u2212") || tw_span_take(text, "\u2013");
}

static int take_sign(tw_span *text) {
    return !tw_span_take(text, "+") && take_minus(text);
}

static bool take_currency(tw_span *text, tw_span *unit) {
    static const char *const symbols[] = {"$",      "\u20AC", "\u00A3", "\u00A5", "\u20B9",
                                          "\u20A9", "\u20BD", "\u20BA", "R$",     "US$",
                                          "CHF ",   "EUR ",   "USD ",   "GBP "};
    const char *start = text->begin;
    for (size_t i = 0; start < text->end && i < sizeof symbols / sizeof *symbols; i++) {
        if (*start == *symbols[i] && tw_span_take(text, symbols[i])) {
            *unit = (tw_span){start, text->begin};
            *text = tw_trim(*text);
            return true;
        }
    }
    return false;
}

/* Takes a separator of thousands that can never be a decimal mark. */
static bool take_gap(tw_span *text) {
    return tw_span_take(text, " ") || tw_span_take(text, "'") || tw_span_take(text, "\u00A0") ||
           tw_span_take(text, "\u202F") || tw_span_take(text, "\u2009") || tw_span_take(text, "\u2019");
}

static bool starts_with_digit(tw_span text) {
    return text.begin < text.end && tw_is_digit(*text.begin);
}

static bool take_digits(tw_span *text, tw_span *digits) {
    bool any = false;
    digits->begin = text->begin;
    while (text->begin < text->end) {
        tw_span after_gap = *text;
        if (tw_is_digit(*text->begin) || *text->begin == '.' || *text->begin == ',') {
            any |= tw_is_digit(*text->begin++);
        } else if (any && take_gap(&after_gap) && starts_with_digit(after_gap)) {
            *text = after_gap;
        } else {
            break;
        }
    }
    digits->end = text->begin;
    return any && tw_span_length(*digits) <= LONGEST_NUMBER;
}

static int take_exponent(tw_span *text) {
    tw_span rest = *text;
    const bool fortran = tw_span_starts(rest, "D+") || tw_span_starts(rest, "D-");
    if (rest.begin == rest.end || !(fortran || tw_lower(*rest.begin) == 'e')) {
        return 0;
    }
    rest.begin++;
    const int sign = take_sign(&rest) ? -1 : 1;
    int exponent = 0;
    while (starts_with_digit(rest)) {
        exponent = exponent > LARGEST_EXPONENT ? exponent : exponent * 10 + (*rest.begin - '0');
        text->begin = ++rest.begin;
    }
    return sign * exponent;
}

/* One short word, such as kg, km/h or m2. */
static bool is_unit(tw_span text, bool spaced) {
    if (tw_span_length(text) > LONGEST_UNIT || !(tw_is_letter(*text.begin) || *text.begin & 0x80)) {
        return false;
    }
    for (const char *at = text.begin; at < text.end; at++) {
        const bool power = at + 1 == text.end && (*at == '2' || *at == '3') && (spaced || at[-1] == 'm');
        if (!(tw_is_letter(*at) || *at & 0x80 || *at == '/' || power)) {
            return false;
        }
    }
    return true;
}

static bool take_suffix(tw_span text, parts *number, tw_value *value) {
    number->minus_signs += tw_span_take_last(&text, "-");
    if (text.begin == text.end) {
        return true;
    }
    tw_span suffix = tw_trim(text);
    if (tw_span_length(value->unit) > 0 || suffix.begin == suffix.end) {
        return suffix.begin == suffix.end;
    }
    value->unit = suffix;
    value->unit_spaced = suffix.begin > text.begin;
    if (tw_span_take(&suffix, "%")) {
        number->exponent -= 2;
    } else if (!take_currency(&suffix, &value->unit)) {
        value->kind = TW_KIND_MEASURE;
        return is_unit(suffix, value->unit_spaced);
    }
    return suffix.begin == suffix.end;
}

static bool split(tw_span text, parts *number, tw_value *value) {
    take_currency(&text, &value->unit);
    const bool bracketed = tw_span_take(&text, "(");
    if (bracketed && !tw_span_take_last(&text, ")")) {
        return false;
    }
    number->minus_signs = bracketed + take_sign(&text);
    if (tw_span_length(value->unit) == 0 && take_currency(&text, &value->unit)) {
        number->minus_signs += take_sign(&text);
    }
    if (!take_digits(&text, &number->digits)) {
        return false;
    }
    number->exponent = take_exponent(&text);
    /* Only accountants write a minus as brackets, so "(2 rows)" is a remark. */
    return take_suffix(text, number, value) && number->minus_signs <= 1 &&
           !(bracketed && value->kind == TW_KIND_MEASURE);
}

static int64_t copy_digits(tw_span *text, char **out) {
    const char *start = text->begin;
    while (starts_with_digit(*text)) {
        *(*out)++ = *text->begin++;
    }
    return text->begin - start;
}

/* Copies the part before the decimal mark. Groups have three digits, or two as in 12,34,567. */
static bool copy_whole(tw_span *text, char mark, char **out) {
    const bool leading_zero = *text->begin == '0';
    const int64_t first = copy_digits(text, out);
    int64_t last = 3;
    while (text->begin < text->end && *text->begin != mark) {
        const bool by_comma = *text->begin == ',';
        text->begin += !take_gap(text);
        last = copy_digits(text, out);
        if (leading_zero || first < 1 || first > 3 || !(last == 3 || (last == 2 && by_comma))) {
            return false;
        }
    }
    return last == 3;
}

/* NaN if the digits are no number when `mark` is the decimal mark. */
static double evaluate(const parts *number, char mark) {
    char plain[LONGEST_NUMBER + 16];
    char *out = plain;
    tw_span text = number->digits;
    if (!copy_whole(&text, mark, &out)) {
        return NAN;
    }
    if (text.begin < text.end) {
        *out++ = *text.begin++;
        copy_digits(&text, &out);
    }
    if (text.begin < text.end) {
        return NAN;
    }
    if (number->exponent != 0) {
        out += snprintf(out, 16, "e%d", number->exponent);
    }
    double value = NAN;
    tw_round_decimal(plain, out, mark, &value);
    return number->minus_signs ? -value : value;
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && tw_is_digit(*at)) {
        at++;
    }
    return at;
}

/* The shortcut for a number as programs write it, unless its decimals might be a group of thousands. */
static bool parse_plain(tw_span text, tw_value *value) {
    const char *first = text.begin + tw_span_starts(text, "-"), *mark = skip_digits(first, text.end);
    const bool has_comma = mark < text.end && *mark == ',', has_point = mark < text.end && *mark == '.';
    double number = NAN;
    if (mark == first || ((has_comma || has_point) && skip_digits(mark + 1, text.end) - mark == 4) ||
        tw_round_decimal(text.begin, text.end, has_comma ? ',' : '.', &number) != text.end) {
        return false;
    }
    value->by[TW_BY_POINT] = has_comma ? NAN : number;
    value->by[TW_BY_COMMA] = has_point ? NAN : number;
    return isfinite(number);
}

bool tw_number_parse(tw_span text, tw_value *value) {
    parts number = {0};
    *value = (tw_value){.kind = TW_KIND_NUMBER, .unit = {text.end, text.end}};
    if (tw_span_length(text) <= LONGEST_NUMBER && parse_plain(text, value)) {
        return true;
    }
    if (!split(text, &number, value)) {
        return false;
    }
    value->by[TW_BY_POINT] = evaluate(&number, '.');
    value->by[TW_BY_COMMA] = evaluate(&number, ',');
    if (number.exponent != 0 && !tw_span_starts(value->unit, "%") && !isnan(value->by[0]) &&
        !isnan(value->by[1])) {
        /* In 1.234e5 the mark is a decimal one, which is the smaller reading. */
        const int larger = fabs(value->by[1]) > fabs(value->by[0]);
        value->by[larger] = value->by[0] == value->by[1] ? value->by[0] : NAN;
    }
    if (isinf(value->by[0]) || isinf(value->by[1])) {
        value->kind = TW_KIND_INFINITE;
    }
    return !isnan(value->by[0]) || !isnan(value->by[1]);
}
