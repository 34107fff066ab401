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

static bool take_number(tw_span *text, double *value) {
    *value = NAN;
    if (tw_json_take(text, 'n')) {
        return tw_span_take(text, "ull");
    }
    text->begin = tw_round_decimal(text->begin, text->end, '.', value);
    return isfinite(*value);
}

bool tw_triangle_read(tw_span lists, int64_t size, double *covariance) {
    bool whole = tw_json_take(&lists, '[');
    for (int64_t j = 0; whole && j < size; j++) {
        whole = tw_json_take(&lists, '[');
        for (int64_t k = 0; whole && k <= j; k++) {
            whole = take_number(&lists, &covariance[j * size + k]) && tw_json_take(&lists, k < j ? ',' : ']');
            covariance[k * size + j] = covariance[j * size + k];
        }
        whole = whole && tw_json_take(&lists, j + 1 < size ? ',' : ']');
    }
    return whole && lists.begin == lists.end;
}
