/* Bytes that come a piece at a time: in memory while the pager has room, and then in a temporary file. */
#ifndef TW_BASE_SPOOL_H
#define TW_BASE_SPOOL_H

#include "base/pager.h"

/* With a pager, and the rest zero, it is empty. */
typedef struct tw_spool {
    tw_pager *pager;
    int64_t size;
    char *memory; /* the last `held` bytes, which are all of them until there is a file */
    int64_t held, capacity;
    bool has_file;
    int file;
} tw_spool;

/* Adds `size` bytes, which the caller fills in before the next call. */
tw_code tw_spool_extend(tw_spool *spool, int64_t size, char **room, tw_error *error);

tw_code tw_spool_add(tw_spool *spool, const void *bytes, int64_t size, tw_error *error);

/* Hands over the content, with the padding, to be read and then freed by tw_pager_free. */
tw_code tw_spool_finish(tw_spool *spool, void **memory, tw_error *error);

/* Empties it. */
void tw_spool_clear(tw_spool *spool);

#endif
