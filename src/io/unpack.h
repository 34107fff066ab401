/* Compressed files. */
#ifndef TW_IO_UNPACK_H
#define TW_IO_UNPACK_H

#include "io/bytes.h"

/* Replaces gzip or zstd data by their content, and leaves anything else as it is. */
tw_code tw_unpack(tw_bytes *bytes, const char *source, tw_error *error);

#endif
