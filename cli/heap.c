/* The first touch of a page costs as much as a dozen passes over it, and a solve makes few more than that. A
 * huge page takes one fault in place of 512. Arrays that are smaller than one can only share it if the heap
 * itself lies on such pages, which is for a program to decide, and not for a library. */
#include "heap.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    HUGE_PAGE = 2 << 20,
    ON_SMALL_PAGES =
        256 << 10,     /* a tiny job needs no more, and should not wait for a huge page to be cleared */
    RESERVED = 1 << 30 /* addresses only; the library asks for huge pages for its largest arrays */
};

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

void prepare_heap(void) {
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) || mallopt(M_MMAP_MAX, 0) != 1) {
        return;
    }
    mallopt(M_TRIM_THRESHOLD, -1);
    static char *volatile gap; /* up to the next huge page; it is never touched or freed */
    char *small = malloc(ON_SMALL_PAGES);
    gap = malloc(HUGE_PAGE - ((uintptr_t)small + ON_SMALL_PAGES + 1024) % HUGE_PAGE);
    char *rest = malloc(RESERVED);
    if (gap != NULL && rest != NULL) {
        madvise(rest + -(uintptr_t)rest % HUGE_PAGE, RESERVED - HUGE_PAGE, MADV_HUGEPAGE);
    }
    free(rest);
    free(small);
}
