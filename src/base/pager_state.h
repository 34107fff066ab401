/* What pager.c, which keeps to the limit, shares with pager_regions.c, which hands out the memory. */
#ifndef TW_BASE_PAGER_STATE_H
#define TW_BASE_PAGER_STATE_H

#include "base/pager.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    TW_RECENT_GRANULES = 251
};

typedef struct tw_region {
    void *memory;
    int64_t bytes, unread;
    bool is_mapped;
    const char *name; /* of a file that others may change, which is kept open; else NULL */
    int file;
    struct stat status;
} tw_region;

struct tw_pager {
    pthread_mutex_t lock; /* of all that is not atomic */
    atomic_int owners;
    bool is_given;
    _Atomic double limit; /* 0 until it is needed */
    tw_region *regions;
    int64_t count, capacity;
    _Atomic int64_t heap, mapped;
    double expected;
    int parts;
    tw_error failure; /* to make a temporary file */

    atomic_bool paging;
    pthread_t warden;
    int meter;
    _Atomic double unshed; /* resident pages of files that are not the pager's */
    _Atomic uintptr_t recent[TW_RECENT_GRANULES];
};

#endif
