/* Compressed files. */
#ifndef TW_IO_UNPACK_H
#define TW_IO_UNPACK_H

#include "io/bytes.h"

#include <zstd.h>

/* Replaces gzip or zstd data by their content, and leaves anything else as it is. So does a failure, such as
 * content beyond bytes->most. */
tw_code tw_unpack(tw_bytes *bytes, const char *source, tw_error *error);

bool tw_is_gzip(tw_span content);
bool tw_is_zstd(tw_span content);

static inline bool tw_is_packed(tw_span content) {
    return tw_is_gzip(content) || tw_is_zstd(content);
}

/* NULL if there is no memory. */
ZSTD_DCtx *tw_zstd_create(void);

/* The error for compressed data that are damaged. */
tw_code tw_refuse_packed(const char *source, const char *format, const char *cause, tw_error *error);

#endif
