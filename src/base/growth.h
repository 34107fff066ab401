/* Arrays that grow as items are added. */
#ifndef TW_BASE_GROWTH_H
#define TW_BASE_GROWTH_H

#include "base/integers.h"

#include <stdlib.h>

/* `items` with room for `needed` of them, which is at least one. On failure it returns NULL, and `items`
 * and `capacity` are as they were. */
static inline void *tw_grow(void *items, int64_t *capacity, int64_t needed, size_t size) {
    if (needed <= *capacity) {
        return items;
    }
    const int64_t larger = tw_max(needed, 2 * *capacity);
    void *grown = reallocarray(items, (size_t)larger, size);
    if (grown) {
        *capacity = larger;
    }
    return grown;
}

#endif
