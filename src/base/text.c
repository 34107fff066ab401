#include "base/text.h"

#include "base/integers.h"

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

int64_t tw_edit_distance(tw_span a, tw_span b) {
    const int64_t a_length = tw_min(tw_span_length(a), TW_COMPARED_LENGTH);
    const int64_t b_length = tw_min(tw_span_length(b), TW_COMPARED_LENGTH);
    int64_t cost[TW_COMPARED_LENGTH + 1][TW_COMPARED_LENGTH + 1];
    for (int64_t i = 0; i <= a_length; i++) {
        for (int64_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const int64_t changed =
                cost[i - 1][j - 1] + (tw_lower(a.begin[i - 1]) != tw_lower(b.begin[j - 1]));
            cost[i][j] = tw_min(changed, tw_min(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a.begin[i - 1] == b.begin[j - 2] && a.begin[i - 2] == b.begin[j - 1]) {
                cost[i][j] = tw_min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a_length][b_length];
}

tw_excerpt tw_excerpt_of(tw_span text) {
    tw_excerpt excerpt = {{0}};
    size_t length = 0;
    for (const char *at = text.begin; at < text.end; at++) {
        char *out = excerpt.text + length;
        const size_t room = sizeof excerpt.text - length;
        if (length >= EXCERPT_LENGTH + (tw_continues_character(*at) ? 3U : 0U)) {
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
