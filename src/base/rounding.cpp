#include "base/rounding.h"

#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

const char *tw_round_decimal(const char *begin, const char *end, char mark, double *value) {
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    return fast_float::from_chars_advanced(begin, end, *value, options).ptr;
}

bool tw_round_digits(bool negative, uint64_t digits, int64_t exponent, double *value) {
    const uint64_t beyond_proof = 10000000000000000000U; /* the method is proven for 19 digits */
    const auto rounded = fast_float::compute_float<fast_float::binary_format<double>>(exponent, digits);
    if (rounded.power2 < 0 || digits >= beyond_proof) {
        return false;
    }
    fast_float::to_float(negative, rounded, *value);
    return true;
}

tw_decimal tw_shortest_decimal(double value) {
    namespace policy = jkj::dragonbox::policy;
    const auto shortest =
        jkj::dragonbox::to_decimal(value, policy::sign::ignore, policy::trailing_zero::ignore);
    return {shortest.significand, shortest.exponent};
}
