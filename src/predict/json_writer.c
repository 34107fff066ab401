#include "predict/json.h"

#include <thalweg/number.h>

void tw_json_put(tw_json_writer *to, const char *before) {
    for (; *before; before++) {
        putc_unlocked(*before, to->stream);
    }
}

void tw_json_put_text(tw_json_writer *to, const char *before, const char *text) {
    tw_json_put(to, before);
    if (!text) {
        tw_json_put(to, "null");
        return;
    }
    to->has_bad_text |= !tw_is_utf8(tw_span_of(text));
    tw_json_quote(text, to->stream);
}

void tw_json_put_number(tw_json_writer *to, const char *before, double number) {
    char room[TW_NUMBER_ROOM];
    const char *end = isfinite(number) ? tw_put_number(number, room) : stpcpy(room, "null");
    tw_json_put(to, before);
    fwrite_unlocked(room, 1, (size_t)(end - room), to->stream);
}

void tw_json_put_flag(tw_json_writer *to, const char *before, bool flag) {
    tw_json_put(to, before);
    tw_json_put(to, flag ? "true" : "false");
}

void tw_json_put_numbers(tw_json_writer *to, const char *before, const double *numbers, int64_t count) {
    tw_json_put(to, before);
    tw_json_put(to, "[");
    for (int64_t j = 0; j < count; j++) {
        tw_json_put_number(to, j > 0 ? "," : "", numbers[j]);
    }
    tw_json_put(to, "]");
}

void tw_json_put_line(tw_json_writer *to, int64_t index) {
    tw_json_put(to, index == 0 ? "[\n    " : ",\n    ");
}

void tw_json_end_lines(tw_json_writer *to, int64_t count) {
    tw_json_put(to, count == 0 ? "[]" : "\n  ]");
}
