#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    EXCERPT_LENGTH = 60
};

static bool is_word(tw_span text, const char *word) {
    while (text.begin < text.end && *word && tw_lower(*text.begin) == *word) {
        text.begin++;
        word++;
    }
    return text.begin == text.end && !*word;
}

bool tw_span_among(tw_span text, const char *const *words) {
    for (; *words; words++) {
        if (is_word(text, *words)) {
            return true;
        }
    }
    return false;
}

static unsigned lower_code_point(unsigned point) {
    static const struct {
        unsigned first, last, step, shift;
    } capitals[] = {
        {0xC0, 0xD6, 1, 32},   {0xD8, 0xDE, 1, 32},   {0x100, 0x12E, 2, 1},
        {0x139, 0x147, 2, 1},  {0x14A, 0x176, 2, 1},  {0x179, 0x17D, 2, 1},
        {0x391, 0x3AB, 1, 32}, {0x400, 0x40F, 1, 80}, {0x410, 0x42F, 1, 32},
    };
    for (size_t i = 0; i < sizeof capitals / sizeof *capitals; i++) {
        if (point >= capitals[i].first && point <= capitals[i].last &&
            (point - capitals[i].first) % capitals[i].step == 0) {
            return point + capitals[i].shift;
        }
    }
    return point;
}

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

void tw_fold_case(tw_span text, char *folded) {
    for (const char *at = text.begin; at < text.end; at++) {
        if ((*at & 0xE0) == 0xC0 && at + 1 < text.end && continues_character(at[1])) {
            const unsigned point = lower_code_point((unsigned)(at[0] & 0x1F) << 6 | (unsigned)(at[1] & 0x3F));
            *folded++ = (char)(0xC0 | point >> 6);
            *folded++ = (char)(0x80 | (point & 0x3F));
            at++;
        } else {
            *folded++ = tw_lower(*at);
        }
    }
}

tw_excerpt tw_excerpt_of(tw_span text) {
    tw_excerpt excerpt = {{0}};
    size_t length = 0;
    for (const char *at = text.begin; at < text.end; at++) {
        char *out = excerpt.text + length;
        const size_t room = sizeof excerpt.text - length;
        if (length >= EXCERPT_LENGTH + (continues_character(*at) ? 3U : 0U)) {
            snprintf(out, room, "...");
            break;
        }
        const unsigned char byte = (unsigned char)*at;
        if (byte == 0xC2 && at + 1 < text.end && (at[1] & 0xE0) == 0x80) { /* U+0080 to U+009F */
            length += (size_t)snprintf(out, room, "\\u%04x", (unsigned char)*++at);
        } else if (byte == '\n' || byte == '\t') {
            length += (size_t)snprintf(out, room, "\\%c", byte == '\n' ? 'n' : 't');
        } else if (byte < ' ' || byte == 0x7F) {
            length += (size_t)snprintf(out, room, "\\x%02x", byte);
        } else {
            excerpt.text[length++] = *at;
        }
    }
    return excerpt;
}

char *tw_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}
