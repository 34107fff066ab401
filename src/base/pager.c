/* The limit, and letting pages go to keep to it. */
#include "base/integers.h"
#include "base/memory.h"
#include "base/pager_state.h"
#include "base/threads.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SURELY_FITS = 1 << 24,    /* in any share of a limit that was not given, which takes time to find */
    PROGRAM_BYTES = 24 << 20, /* its code, its stacks, and what it does not count */
    LEAST_TO_SHED = 1 << 22,
    WATCH_MICROSECONDS = 500
};

static const double HEAP_SHARE = 0.375;
static const double UNWATCHED_SHARE = 0.75; /* of the limit, for all that is counted */
static const double MOST_MAPPED = 4e9;      /* at a time: more would gain nothing */

tw_pager *tw_pager_create(int64_t limit) {
    tw_pager *pager = calloc(1, sizeof *pager);
    if (pager) {
        pthread_mutex_init(&pager->lock, NULL);
        pager->owners = pager->parts = 1;
        pager->is_given = limit > 0;
        pager->limit = limit > 0 ? fmin((double)limit, tw_memory_limit()) : 0;
    }
    return pager;
}

void tw_pager_read_part(tw_pager *pager, int parts) {
    pager->parts = parts;
}

tw_pager *tw_pager_share(tw_pager *pager) {
    pager->owners++;
    return pager;
}

void tw_pager_close(tw_pager *pager) {
    if (!pager || atomic_fetch_sub(&pager->owners, 1) > 1) {
        return;
    }
    if (atomic_exchange(&pager->paging, false)) {
        pthread_join(pager->warden, NULL);
        close(pager->meter);
    }
    pthread_mutex_destroy(&pager->lock);
    free(pager->regions);
    free(pager);
}

/* A tiny limit still sends everything to disk, though the process cannot keep to it. */
static double asked_limit(tw_pager *pager) {
    if (pager->limit == 0) {
        pager->limit = tw_memory_limit();
    }
    return pager->limit;
}

double tw_pager_limit(tw_pager *pager) {
    return fmax(asked_limit(pager), TW_LEAST_MEMORY);
}

bool tw_pager_fits(tw_pager *pager, double bytes, double share) {
    return (!pager->is_given && bytes <= share * SURELY_FITS) ||
           bytes <= share * (asked_limit(pager) - PROGRAM_BYTES);
}

bool tw_pager_has_room(tw_pager *pager, double bytes) {
    return bytes <= SURELY_FITS || bytes + (double)pager->heap + SURELY_FITS <= tw_pager_limit(pager);
}

bool tw_pager_overflows(tw_pager *pager) {
    return pager->paging && (double)(pager->mapped + pager->heap) > tw_pager_limit(pager);
}

bool tw_pager_is_paging(const tw_pager *pager) {
    return pager && atomic_load_explicit(&pager->paging, memory_order_relaxed);
}

/* Mapped pages may fill a third of what is free. The rest is for those that come between two looks. Arrays
 * that have been granted count even before they are written. */
static bool is_crowded(tw_pager *pager) {
    const tw_resident now = tw_memory_resident(pager->meter);
    const double spare = tw_pager_limit(pager) - fmax(now.heap, (double)pager->heap) - pager->unshed;
    return now.files - pager->unshed > fmax(fmin(spare / 3, MOST_MAPPED), LEAST_TO_SHED);
}

static void trim(tw_pager *pager) {
    if (!is_crowded(pager)) {
        return;
    }
    pthread_mutex_lock(&pager->lock);
    if (is_crowded(pager)) {
        for (int k = 0; k < TW_RECENT_GRANULES; k++) {
            atomic_store_explicit(&pager->recent[k], 0, memory_order_relaxed);
        }
        for (int64_t k = 0; k < pager->count; k++) {
            const tw_region *own = &pager->regions[k];
            if (own->is_mapped) {
                madvise(own->memory, (size_t)own->bytes, MADV_DONTNEED);
            }
        }
        /* Other threads are bringing pages back already, so a rise is believed only slowly. */
        pager->unshed = fmin(tw_memory_resident(pager->meter).files, pager->unshed + LEAST_TO_SHED / 4.0);
    }
    pthread_mutex_unlock(&pager->lock);
}

void tw_pager_touch(tw_pager *pager, const void *address) {
    if (tw_pager_is_paging(pager)) {
        const uintptr_t granule = (uintptr_t)address / TW_GRANULE;
        _Atomic uintptr_t *known = &pager->recent[granule % TW_RECENT_GRANULES];
        if (atomic_load_explicit(known, memory_order_relaxed) != granule) {
            trim(pager);
            atomic_store_explicit(known, granule, memory_order_relaxed);
        }
    }
}

void tw_pager_let_go(tw_pager *pager, const void *address, int64_t bytes) {
    pthread_mutex_lock(&pager->lock);
    for (const tw_region *own = pager->regions; own < pager->regions + pager->count; own++) {
        const int64_t offset = (int64_t)((uintptr_t)address - (uintptr_t)own->memory);
        if (own->is_mapped && bytes > 0 && offset >= 0 && offset < own->bytes) {
            const int64_t begin = offset - offset % sysconf(_SC_PAGESIZE);
            madvise((char *)own->memory + begin, (size_t)(tw_min(offset + bytes, own->bytes) - begin),
                    MADV_DONTNEED);
        }
    }
    pthread_mutex_unlock(&pager->lock);
}

static void *watch(void *context) {
    tw_pager *pager = context;
    tw_thread_wake_promptly();
    for (usleep(WATCH_MICROSECONDS); pager->owners > 0; usleep(WATCH_MICROSECONDS)) {
        trim(pager);
    }
    return NULL;
}

void tw_pager_expect(tw_pager *pager, double bytes) {
    pthread_mutex_lock(&pager->lock);
    pager->expected = fmax(pager->expected, bytes);
    const double all = (double)(pager->heap + pager->mapped) + pager->expected;
    if (!pager->paging && pager->mapped > 0 && !tw_pager_fits(pager, all, UNWATCHED_SHARE)) {
        pager->meter = tw_memory_open_meter();
        pager->paging = pthread_create(&pager->warden, NULL, watch, pager) == 0;
        if (!pager->paging) {
            close(pager->meter);
        }
    }
    pthread_mutex_unlock(&pager->lock);
}

bool tw_pager_count_heap(tw_pager *pager, int64_t bytes) {
    const int64_t total = atomic_fetch_add(&pager->heap, bytes) + bytes;
    if (bytes <= 0 || tw_pager_fits(pager, (double)total, HEAP_SHARE)) {
        tw_pager_expect(pager, 0); /* mapped pages may now have to give way */
        return true;
    }
    pager->heap -= bytes;
    return false;
}
