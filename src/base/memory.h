/* Arrays for numerical work. Release them with free(). */
#ifndef TW_BASE_MEMORY_H
#define TW_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* `count` items, aligned to a cache line, on huge pages if there are many. NULL if that is too much. */
void *tw_allocate(int64_t count, size_t size);
void *tw_allocate_zeros(int64_t count, size_t size);

/* The bytes that this process may hope to use: the least of the machine's memory, its container's limit and
 * its own, less what OpenBLAS reserves of those. It reads several files. */
double tw_memory_limit(void);

/* OpenBLAS reserves 128 MB for each thread that calls it, and waits for ever if `ulimit` forbids that. The
 * threads that there is room for, up to those wanted. */
int tw_threads_within_limits(int wanted);

/* The least limit on memory of the control groups that the file `membership` names, as /proc/self/cgroup
 * does, and of their ancestors, in either version's layout under `mount`. Infinite if there is none. */
double tw_cgroup_limit(const char *membership, const char *mount);

/* The bytes of this process that are in memory. */
typedef struct tw_resident {
    double heap, files;
} tw_resident;

/* The meter is a file descriptor. Reading it takes a microsecond or two. */
int tw_memory_open_meter(void);
tw_resident tw_memory_resident(int meter);

#endif
