#include "io/rounding.h"

#include <fast_float/fast_float.h>

const char *tw_round_decimal(const char *begin, const char *end, char mark, double *value) {
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    return fast_float::from_chars_advanced(begin, end, *value, options).ptr;
}
