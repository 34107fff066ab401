/* Reading JSON (RFC 8259). Whatever fails leaves the text at the fault. */
#include "predict/json.h"

#include "base/rounding.h"

#include <math.h>
#include <utf8proc.h>

enum {
    DEEPEST = 32
};

static void skip_spaces(tw_span *text) {
    const char *at = text->begin;
    while (at < text->end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        at++;
    }
    text->begin = at;
}

bool tw_json_take(tw_span *text, char wanted) {
    skip_spaces(text);
    const bool found = text->begin < text->end && *text->begin == wanted;
    text->begin += found;
    return found;
}

bool tw_is_utf8(tw_span text) {
    for (int64_t length = 0; text.begin < text.end; text.begin += length) {
        int32_t code = 0;
        length = *text.begin & 0x80
                     ? utf8proc_iterate((const uint8_t *)text.begin, tw_span_length(text), &code)
                     : 1;
        if (length < 1) {
            return false;
        }
    }
    return true;
}

/* Of \uXXXX. Negative if that is not there. */
static int32_t take_code_unit(tw_span *text) {
    static const char digits[] = "0123456789abcdef";
    int32_t unit = tw_span_length(*text) >= 6 && tw_span_take(text, "\\u") ? 0 : -1;
    for (int k = 0; k < 4 && unit >= 0; k++) {
        const char *digit = memchr(digits, tw_lower(*text->begin++), 16);
        unit = digit ? 16 * unit + (int32_t)(digit - digits) : -1;
    }
    return unit;
}

/* The character that an escape stands for, which is not positive if it is faulty or a zero. */
static int32_t take_escape(tw_span *text) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = tw_span_length(*text) > 1 ? memchr(letters, text->begin[1], 8) : NULL;
    if (letter) {
        text->begin += 2;
        return meanings[letter - letters];
    }
    const int32_t first = take_code_unit(text);
    if (first < 0xD800 || first > 0xDFFF) {
        return first;
    }
    const int32_t second = take_code_unit(text);
    const bool is_pair = first < 0xDC00 && second >= 0xDC00 && second <= 0xDFFF;
    return is_pair ? 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00) : -1;
}

/* What follows the opening quote. */
static bool take_string(tw_span *text) {
    const char *first = text->begin;
    unsigned seen = 0;
    do {
        const char *at = text->begin;
        while (at < text->end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ') {
            seen |= (unsigned char)*at++;
        }
        text->begin = at;
        if (tw_span_take(text, "\"")) {
            return seen < 0x80 || tw_is_utf8((tw_span){first, at});
        }
    } while (tw_span_starts(*text, "\\") && take_escape(text) > 0);
    return false;
}

static bool take_scalar(tw_span *text) {
    if (tw_json_take(text, '"')) {
        return take_string(text);
    }
    double number = NAN;
    if (text->begin < text->end && (*text->begin == '-' || tw_is_digit(*text->begin))) {
        text->begin = tw_round_decimal(text->begin, text->end, '.', &number);
    }
    return isfinite(number) || tw_span_take(text, "null") || tw_span_take(text, "true") ||
           tw_span_take(text, "false");
}

static bool take_key(tw_span *text, tw_span *key) {
    if (!tw_json_take(text, '"')) {
        return false;
    }
    key->begin = text->begin;
    const bool is_whole = take_string(text);
    key->end = text->begin - 1;
    return is_whole && tw_json_take(text, ':');
}

/* The lists and objects that a place lies in. */
typedef struct nesting {
    char closers[DEEPEST];
    int depth;
} nesting;

/* Goes on to the end of the first value that has none within it. */
static bool descend(tw_span *text, nesting *open) {
    while (open->depth < DEEPEST) {
        if (open->depth > 0 && open->closers[open->depth - 1] == '}' && !take_key(text, &(tw_span){0})) {
            return false;
        }
        const bool is_list = tw_json_take(text, '[');
        if (!is_list && !tw_span_take(text, "{")) {
            return take_scalar(text);
        }
        open->closers[open->depth] = is_list ? ']' : '}';
        if (tw_json_take(text, open->closers[open->depth])) {
            return true;
        }
        open->depth++;
    }
    return false;
}

static bool take_value(tw_span *text, tw_json *value) {
    nesting open = {0};
    skip_spaces(text);
    *value = (tw_json){.text.begin = text->begin};
    do {
        if (!descend(text, &open)) {
            return false;
        }
        while (open.depth > 0 && !tw_json_take(text, ',')) {
            if (!tw_json_take(text, open.closers[--open.depth])) {
                return false;
            }
            value->count += open.depth == 0;
        }
        value->count += open.depth == 1;
    } while (open.depth > 0);
    value->text.end = text->begin;
    value->count = tw_json_is(*value, '[') ? value->count : 0;
    return true;
}

/* Such a list ends with the last bracket before the next key. */
static bool take_trusted(tw_span *text, tw_json *value) {
    skip_spaces(text);
    if (!tw_span_starts(*text, "[")) {
        return take_value(text, value);
    }
    const char *quote = memchr(text->begin, '"', (size_t)tw_span_length(*text));
    const char *last = memrchr(text->begin, ']', (size_t)((quote ? quote : text->end) - text->begin));
    *value = (tw_json){.text = {text->begin, last ? last + 1 : text->begin}};
    text->begin = value->text.end;
    return last != NULL;
}

static bool take_member(tw_span *text, const tw_json_member *members, bool allows_others) {
    tw_span key = {0};
    if (!take_key(text, &key)) {
        return false;
    }
    while (members->key && !(*members->key == *key.begin && tw_span_equal(key, tw_span_of(members->key)))) {
        members++;
    }
    if (!members->key) {
        return allows_others && take_value(text, &(tw_json){0});
    }
    return !members->value->text.begin &&
           (members->is_trusted ? take_trusted : take_value)(text, members->value);
}

static bool take_object(tw_span *text, const tw_json_member *members, bool allows_others) {
    if (!tw_json_take(text, '{')) {
        return false;
    }
    for (bool is_first = true; !tw_json_take(text, '}'); is_first = false) {
        if (!(is_first || tw_json_take(text, ',')) || !take_member(text, members, allows_others)) {
            return false;
        }
    }
    return true;
}

bool tw_json_open(tw_span *text, const tw_json_member *members) {
    const bool is_object = take_object(text, members, true);
    skip_spaces(text);
    return is_object && text->begin == text->end;
}

tw_json tw_json_next(tw_span *items) {
    tw_json item;
    const bool found = take_value(items, &item);
    tw_json_take(items, ',');
    return found ? item : (tw_json){0};
}

bool tw_json_next_object(tw_span *items, const tw_json_member *members) {
    const bool found = take_object(items, members, false);
    tw_json_take(items, ',');
    return found;
}

double tw_json_number(tw_json value) {
    double number = NAN;
    if (value.text.begin) {
        tw_round_decimal(value.text.begin, value.text.end, '.', &number);
    }
    return number;
}

const char *tw_json_text(tw_json value, char **room) {
    if (!tw_json_is(value, '"')) {
        return NULL;
    }
    char *copy = *room, *out = copy;
    for (tw_span rest = {value.text.begin + 1, value.text.end - 1}; rest.begin < rest.end;) {
        if (*rest.begin == '\\') {
            out += utf8proc_encode_char(take_escape(&rest), (uint8_t *)out);
        } else {
            *out++ = *rest.begin++;
        }
    }
    *out = '\0';
    *room = out + 1;
    return copy;
}
