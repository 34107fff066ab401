#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20,
    /* A virtual machine hands free huge pages back to its host, which makes their first touch slow. */
    WORTH_HUGE_PAGES = 32 << 20
};

void *tw_allocate(int64_t count, size_t size) {
    size_t bytes = 0;
    if (count < 0 || __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) {
        return NULL;
    }
    const size_t alignment = bytes >= WORTH_HUGE_PAGES ? HUGE_PAGE : CACHE_LINE;
    void *memory = NULL;
    if (posix_memalign(&memory, alignment, bytes ? bytes : 1) != 0) {
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE) {
        madvise(memory, bytes, MADV_HUGEPAGE); /* one fault in place of 512 */
    }
#endif
    return memory;
}

void *tw_allocate_zeros(int64_t count, size_t size) {
    void *memory = tw_allocate(count, size);
    return memory ? memset(memory, 0, (size_t)count * size) : NULL;
}
