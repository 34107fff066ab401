#include "base/base64.h"

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Three bytes make four digits of six bits. Digit k has bits of byte k - 1, so it is padding without that. */
void tw_base64_encode(const void *bytes, int64_t count, char *text) {
    const unsigned char *from = bytes;
    for (int64_t at = 0; at < count; at += 3) {
        uint32_t group = 0;
        for (int k = 0; k < 3; k++) {
            group = group << 8 | (at + k < count ? from[at + k] : 0);
        }
        for (int k = 0; k < 4; k++) {
            *text++ = (char)(at + k <= count ? DIGITS[group >> (18 - 6 * k) & 63] : '=');
        }
    }
}

bool tw_base64_decode(tw_span text, int64_t count, void *bytes) {
    unsigned char values[256];
    memset(values, 64, sizeof values);
    for (unsigned char value = 0; value < 64; value++) {
        values[(unsigned char)DIGITS[value]] = value;
    }
    bool whole = tw_span_length(text) == tw_base64_length(count);
    unsigned char *to = bytes;
    for (int64_t at = 0; whole && at < count; at += 3) {
        uint32_t group = 0;
        for (int k = 0; k < 4; k++, text.begin++) {
            const unsigned value = values[(unsigned char)*text.begin];
            whole &= at + k <= count ? value < 64 : *text.begin == '=';
            group = group << 6 | (value & 63);
        }
        for (int k = 0; k < 3 && at + k < count; k++) {
            to[at + k] = (unsigned char)(group >> (16 - 8 * k));
        }
    }
    return whole;
}
