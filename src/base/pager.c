#include "base/pager.h"

#include "base/error.h"
#include "base/growth.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/scratch.h"
#include "base/threads.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SMALL_ARRAY = 1 << 14,    /* not worth counting */
    SURELY_FITS = 1 << 24,    /* in any share of a limit that was not given, which takes time to find */
    PROGRAM_BYTES = 24 << 20, /* its code, its stacks, and what it does not count */
    LEAST_TO_SHED = 1 << 22,
    WATCH_MICROSECONDS = 500,
    RECENT_GRANULES = 251
};

static const double HEAP_SHARE = 0.375;
static const double UNWATCHED_SHARE = 0.75; /* of the limit, for all that is counted */
static const double MOST_MAPPED = 4e9;      /* at a time: more would gain nothing */

typedef struct region {
    void *memory;
    int64_t bytes, unread;
    bool is_mapped;
    const char *name; /* of a file that others may change, which is kept open; else NULL */
    int file;
    struct stat status;
} region;

struct tw_pager {
    pthread_mutex_t lock; /* of all that is not atomic */
    atomic_int owners;
    bool is_given;
    _Atomic double limit; /* 0 until it is needed */
    region *regions;
    int64_t count, capacity;
    _Atomic int64_t heap, mapped;
    double expected;
    int parts;
    tw_error failure; /* to make a temporary file */

    atomic_bool paging;
    pthread_t warden;
    int meter;
    _Atomic double unshed; /* resident pages of files that are not the pager's */
    _Atomic uintptr_t recent[RECENT_GRANULES];
};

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
        for (int k = 0; k < RECENT_GRANULES; k++) {
            atomic_store_explicit(&pager->recent[k], 0, memory_order_relaxed);
        }
        for (int64_t k = 0; k < pager->count; k++) {
            const region *own = &pager->regions[k];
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
        _Atomic uintptr_t *known = &pager->recent[granule % RECENT_GRANULES];
        if (atomic_load_explicit(known, memory_order_relaxed) != granule) {
            trim(pager);
            atomic_store_explicit(known, granule, memory_order_relaxed);
        }
    }
}

static void *watch(void *context) {
    tw_pager *pager = context;
    tw_thread_wake_promptly();
    for (usleep(WATCH_MICROSECONDS); pager->owners > 0; usleep(WATCH_MICROSECONDS)) {
        trim(pager);
    }
    return NULL;
}

/* With the lock held. */
static void consider_paging(tw_pager *pager) {
    const double all = (double)(pager->heap + pager->mapped) + pager->expected;
    if (pager->paging || pager->mapped == 0 || tw_pager_fits(pager, all, UNWATCHED_SHARE)) {
        return;
    }
    pager->meter = tw_memory_open_meter();
    pager->paging = pthread_create(&pager->warden, NULL, watch, pager) == 0;
    if (!pager->paging) {
        close(pager->meter);
    }
}

void tw_pager_expect(tw_pager *pager, double bytes) {
    pthread_mutex_lock(&pager->lock);
    pager->expected = fmax(pager->expected, bytes);
    consider_paging(pager);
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

/* malloc keeps what is freed, up to tens of megabytes at a time. */
static void forget_pages(const region *own) {
    const int64_t page = sysconf(_SC_PAGESIZE), lead = (int64_t)(-(uintptr_t)own->memory % (uintptr_t)page);
    madvise((char *)own->memory + lead, (size_t)(tw_max(own->bytes - lead, 0) / page * page), MADV_DONTNEED);
}

static void release(tw_pager *pager, const region *own) {
    if (own->is_mapped) {
        munmap(own->memory, (size_t)own->bytes);
        pager->mapped -= own->bytes - own->unread;
    } else {
        if (pager->is_given || pager->paging) {
            forget_pages(own);
        }
        free(own->memory);
        pager->heap -= own->bytes;
    }
    if (own->name) {
        close(own->file);
    }
}

static bool enter(tw_pager *pager, region own) {
    pager->mapped += own.is_mapped ? own.bytes - own.unread : 0;
    pthread_mutex_lock(&pager->lock);
    region *regions = tw_grow(pager->regions, &pager->capacity, pager->count + 1, sizeof *regions);
    if (regions) {
        pager->regions = regions;
        regions[pager->count++] = own;
        consider_paging(pager);
    }
    pthread_mutex_unlock(&pager->lock);
    if (!regions) {
        release(pager, &own);
    }
    return regions != NULL;
}

bool tw_pager_adopt(tw_pager *pager, void *memory, int64_t bytes) {
    return enter(pager, (region){.memory = memory, .bytes = bytes});
}

void tw_pager_free(tw_pager *pager, const void *memory) {
    region own = {0};
    if (pager && memory) {
        pthread_mutex_lock(&pager->lock);
        for (int64_t k = pager->count - 1; k >= 0 && !own.memory; k--) {
            if (pager->regions[k].memory == memory) {
                own = pager->regions[k];
                pager->regions[k] = pager->regions[--pager->count];
            }
        }
        pthread_mutex_unlock(&pager->lock);
    }
    if (own.memory) {
        release(pager, &own);
    } else {
        free((void *)memory);
    }
}

static void *allocate(tw_pager *pager, int64_t count, size_t size, void *(*from_heap)(int64_t, size_t)) {
    int64_t bytes = 0;
    if (!pager || __builtin_mul_overflow(count, size, &bytes) || bytes <= SMALL_ARRAY) {
        return from_heap(count, size);
    }
    if (tw_pager_count_heap(pager, bytes)) {
        void *memory = from_heap(count, size);
        if (memory) {
            return tw_pager_adopt(pager, memory, bytes) ? memory : NULL;
        }
        pager->heap -= bytes;
    }
    tw_error error;
    void *memory = NULL;
    if (tw_scratch_map(bytes, &memory, &error) != TW_OK) {
        pthread_mutex_lock(&pager->lock);
        pager->failure = error;
        pthread_mutex_unlock(&pager->lock);
        return NULL;
    }
    return enter(pager, (region){.memory = memory, .bytes = bytes, .is_mapped = true}) ? memory : NULL;
}

void *tw_pager_allocate(tw_pager *pager, int64_t count, size_t size) {
    return allocate(pager, count, size, tw_allocate);
}

void *tw_pager_allocate_zeros(tw_pager *pager, int64_t count, size_t size) {
    return allocate(pager, count, size, tw_allocate_zeros);
}

/* The kernel picks the file's address, aligned so that huge pages of the page cache can be mapped whole.
 * The padding is the rest of the file's last page, and then a page of zeros that is laid over the end. */
tw_code tw_pager_map(tw_pager *pager, int file, const struct stat *status, const char *name, void **memory,
                     tw_error *error) {
    region own = {.is_mapped = true, .name = name, .file = file, .status = *status};
    const int64_t pages_end = tw_round_up(own.status.st_size, sysconf(_SC_PAGESIZE));
    const int zeros = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    own.bytes = pages_end + TW_PADDING;
    own.unread = name ? own.bytes - own.bytes / pager->parts : 0;
    own.memory = mmap(NULL, (size_t)own.bytes, PROT_READ, MAP_PRIVATE, file, 0);
    if (own.memory == MAP_FAILED ||
        mmap((char *)own.memory + pages_end, TW_PADDING, PROT_READ, zeros, -1, 0) == MAP_FAILED) {
        const tw_code code = tw_fail_to_map(name, own.bytes, error);
        munmap(own.memory, (size_t)own.bytes); /* which refuses MAP_FAILED */
        close(file);
        return code;
    }
    /* Each thread then has the next 2 MB on their way from the disk while it works on the last. */
    madvise(own.memory, (size_t)pages_end, MADV_HUGEPAGE);
    if (!name) {
        close(file);
    }
    *memory = enter(pager, own) ? own.memory : NULL;
    return *memory ? TW_OK : tw_out_of_memory(error);
}

static bool has_changed(const region *own) {
    struct stat now;
    return own->name && fstat(own->file, &now) == 0 &&
           (now.st_size != own->status.st_size || now.st_mtim.tv_sec != own->status.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != own->status.st_mtim.tv_nsec);
}

tw_code tw_pager_conclude(tw_pager *pager, tw_code code, tw_error *error) {
    pthread_mutex_lock(&pager->lock);
    if (code == TW_ERROR_MEMORY && pager->failure.code != TW_OK) {
        code = TW_FAIL(error, pager->failure.code, "%s", pager->failure.message);
    }
    pager->failure.code = TW_OK;
    for (int64_t k = 0; k < pager->count; k++) {
        const region *own = &pager->regions[k];
        if (has_changed(own)) {
            code =
                TW_FAIL(error, TW_ERROR_FILE,
                        "%s changed while it was being read; run again when nothing writes to it", own->name);
        }
    }
    pthread_mutex_unlock(&pager->lock);
    return code;
}
