/* Scratch arrays that are taken and given back like a stack. The memory is kept, so that a job which is done
 * again allocates nothing. */
#ifndef TW_BASE_WORKSPACE_H
#define TW_BASE_WORKSPACE_H

#include "base/pager.h"

typedef struct tw_workspace_slot {
    void *memory;
    size_t bytes;
    bool own; /* not a piece of the block */
} tw_workspace_slot;

/* All zeros is an empty one. To give arrays back, set `taken` to what it was before they were taken. */
typedef struct tw_workspace {
    tw_pager *pager; /* for arrays that grow with a table's rows, if it takes any */
    int64_t taken;
    bool failed; /* some request could not be met, so one test serves for many requests */
    tw_workspace_slot *slots;
    int64_t slot_count, slot_capacity;
    char *block; /* small arrays are cut from it, which spares a small job most of its allocations */
    size_t block_used;
} tw_workspace;

/* `count` items, aligned to a cache line and not cleared. NULL if there is no room. */
void *tw_take_items(tw_workspace *workspace, int64_t count, size_t size);

static inline double *tw_take(tw_workspace *workspace, int64_t count) {
    return tw_take_items(workspace, count, sizeof(double));
}

void tw_workspace_free(tw_workspace *workspace);

#endif
