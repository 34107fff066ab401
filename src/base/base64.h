/* Bytes as text: base64 with padding, as in RFC 4648. */
#ifndef TW_BASE_BASE64_H
#define TW_BASE_BASE64_H

#include "base/text.h"

static inline int64_t tw_base64_length(int64_t bytes) {
    return (bytes + 2) / 3 * 4;
}

/* Writes tw_base64_length(count) characters, and no terminator. */
void tw_base64_encode(const void *bytes, int64_t count, char *text);

/* False unless the text spells exactly `count` bytes. */
bool tw_base64_decode(tw_span text, int64_t count, void *bytes);

#endif
