#include "predict/triangle.h"

#include "base/rounding.h"

#include <math.h>

void tw_triangle_write(const double *covariance, int64_t size, tw_json_writer *to) {
    if (!covariance) {
        tw_json_put(to, "null");
        return;
    }
    for (int64_t j = 0; j < size; j++) {
        tw_json_put_line(to, j);
        tw_json_put_numbers(to, "", covariance + j * size, j + 1);
    }
    tw_json_end_lines(to, size);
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

/* Only a key has a colon after its closing quote. The lists end before the next key, or the last brace. */
tw_span tw_triangle_find(tw_span text) {
    static const char key[] = "\"covariance\"";
    while ((text.begin = memmem(text.begin, (size_t)tw_span_length(text), key, strlen(key)))) {
        text.begin += strlen(key);
        if (take(&text, ":") && take(&text, "") && tw_span_starts(text, "[")) {
            const char *quote = memchr(text.begin, '"', (size_t)tw_span_length(text));
            tw_span lists = {text.begin, quote ? quote : text.end};
            while (lists.end > lists.begin && lists.end[-1] != ']') {
                lists.end--;
            }
            return lists;
        }
    }
    return (tw_span){text.end, text.end};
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
