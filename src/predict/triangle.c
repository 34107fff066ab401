#include "predict/triangle.h"

#include "base/rounding.h"

#include <math.h>
#include <stdlib.h>

static const char key[] = "\"covariance\"";

void tw_triangle_write(const double *covariance, int64_t size, FILE *stream) {
    fprintf(stream, "  %s: %s", key, covariance ? "[" : "null");
    for (int64_t j = 0; covariance && j < size; j++) {
        fputs("\n    [", stream);
        for (int64_t k = 0; k <= j; k++) {
            char text[32] = "null";
            if (isfinite(covariance[j * size + k])) {
                strfromd(text, sizeof text, "%.17g", covariance[j * size + k]);
            }
            fputs(text, stream);
            putc(k < j ? ',' : ']', stream);
        }
        fputs(j + 1 < size ? "," : "\n  ]", stream);
    }
}

static bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* Takes any spaces, and then the token if it is there. */
static bool take(tw_span *text, const char *token) {
    while (text->begin < text->end && is_space(*text->begin)) {
        text->begin++;
    }
    return tw_span_take(text, token);
}

static const char *first_or_end(tw_span text, char wanted) {
    const char *found = memchr(text.begin, wanted, (size_t)tw_span_length(text));
    return found ? found : text.end;
}

/* Only a key has a colon after its closing quote. The lists end before the next key, or the last brace. */
tw_span tw_triangle_find(tw_span text) {
    while ((text.begin = first_or_end(text, '"')) < text.end) {
        if (!tw_span_take(&text, key)) {
            text.begin++;
        } else if (take(&text, ":") && take(&text, "") && tw_span_starts(text, "[")) {
            tw_span lists = {text.begin, first_or_end(text, '"')};
            while (lists.end > lists.begin && lists.end[-1] != ']') {
                lists.end--;
            }
            return lists;
        }
    }
    return text;
}

static bool take_number(tw_span *text, double *value) {
    *value = NAN;
    if (take(text, "null")) {
        return true;
    }
    text->begin = tw_round_decimal(text->begin, text->end, '.', value);
    return isfinite(*value);
}

bool tw_triangle_read(tw_span lists, int64_t size, double *covariance) {
    bool whole = take(&lists, "[");
    for (int64_t j = 0; whole && j < size; j++) {
        whole = take(&lists, "[");
        for (int64_t k = 0; whole && k <= j; k++) {
            whole = take_number(&lists, &covariance[j * size + k]) && take(&lists, k < j ? "," : "]");
            covariance[k * size + j] = covariance[j * size + k];
        }
        whole = whole && take(&lists, j + 1 < size ? "," : "]");
    }
    return whole && lists.begin == lists.end;
}
