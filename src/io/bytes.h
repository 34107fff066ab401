/* The whole content of a file in memory. */
#ifndef TW_IO_BYTES_H
#define TW_IO_BYTES_H

#include "base/spool.h"
#include "table/table.h"

enum {
    TW_FIRST_BYTES = 1 << 16, /* enough to tell what a file holds */
    TW_BYTES_STEP = 1 << 20   /* room enough for content that comes a piece at a time */
};

/* All zeros is empty, and can be grown. */
typedef struct tw_bytes {
    tw_storage storage;
    int64_t size;
    int64_t capacity; /* of memory that is not mapped */
    int64_t most;     /* that they may grow to; 0 is tw_bytes_limit */
} tw_bytes;

static inline tw_span tw_bytes_span(const tw_bytes *bytes) {
    const char *begin = bytes->storage.memory;
    return (tw_span){begin, begin + bytes->size};
}

/* Reads a file to its end. "-" is standard input. If the empty `bytes` name a pager, a regular file is
 * mapped, and any other is spooled. `source` must outlive them. */
tw_code tw_bytes_load(const char *path, const char *source, tw_bytes *bytes, tw_error *error);

/* Replaces `bytes` by the spool's content, if `code` says that it is complete. Clears the spool. */
tw_code tw_bytes_from_spool(tw_spool *spool, tw_code code, tw_bytes *bytes, tw_error *error);

/* Adds to `bytes` from an open file, until they hold `size` or the file ends. */
tw_code tw_bytes_read(int file, const char *source, int64_t size, tw_bytes *bytes, tw_error *error);

/* The error for errno, after an action such as "open". */
tw_code tw_fail_from_system(const char *action, const char *source, tw_error *error);

/* The most content that leaves memory for the table made from it. */
int64_t tw_bytes_limit(void);

/* Makes room for `size` more bytes, which the caller fills before it calls tw_bytes_extend. */
tw_code tw_bytes_reserve(tw_bytes *bytes, int64_t size, const char *source, char **room, tw_error *error);
void tw_bytes_extend(tw_bytes *bytes, size_t filled);

void tw_bytes_drop_front(tw_bytes *bytes, int64_t size);

/* Releases `bytes`, and puts `replacement` in their place. */
void tw_bytes_replace(tw_bytes *bytes, tw_bytes replacement);

#endif
