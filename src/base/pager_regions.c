/* The arrays and the mapped files that a pager counts. */
#include "base/error.h"
#include "base/growth.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/pager_state.h"
#include "base/scratch.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    SMALL_ARRAY = 1 << 14 /* not worth counting */
};

/* malloc keeps what is freed, up to tens of megabytes at a time. */
static void forget_pages(const tw_region *own) {
    const int64_t page = sysconf(_SC_PAGESIZE), lead = (int64_t)(-(uintptr_t)own->memory % (uintptr_t)page);
    madvise((char *)own->memory + lead, (size_t)(tw_max(own->bytes - lead, 0) / page * page), MADV_DONTNEED);
}

static void release(tw_pager *pager, const tw_region *own) {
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

static bool enter(tw_pager *pager, tw_region own) {
    pager->mapped += own.is_mapped ? own.bytes - own.unread : 0;
    pthread_mutex_lock(&pager->lock);
    tw_region *regions = tw_grow(pager->regions, &pager->capacity, pager->count + 1, sizeof *regions);
    if (regions) {
        pager->regions = regions;
        regions[pager->count++] = own;
    }
    pthread_mutex_unlock(&pager->lock);
    if (!regions) {
        release(pager, &own);
    }
    tw_pager_expect(pager, 0);
    return regions != NULL;
}

bool tw_pager_adopt(tw_pager *pager, void *memory, int64_t bytes) {
    return enter(pager, (tw_region){.memory = memory, .bytes = bytes});
}

void tw_pager_free(tw_pager *pager, const void *memory) {
    tw_region own = {0};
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
    return enter(pager, (tw_region){.memory = memory, .bytes = bytes, .is_mapped = true}) ? memory : NULL;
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
    tw_region own = {.is_mapped = true, .name = name, .file = file, .status = *status};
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

static bool has_changed(const tw_region *own) {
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
        const tw_region *own = &pager->regions[k];
        if (has_changed(own)) {
            code =
                TW_FAIL(error, TW_ERROR_FILE,
                        "%s changed while it was being read; run again when nothing writes to it", own->name);
        }
    }
    pthread_mutex_unlock(&pager->lock);
    return code;
}
