/* Arrays for numerical work. Release them with free(). */
#ifndef TW_BASE_MEMORY_H
#define TW_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* `count` items, aligned to a cache line, on huge pages if there are many. NULL if that is too much. */
void *tw_allocate(int64_t count, size_t size);
void *tw_allocate_zeros(int64_t count, size_t size);

/* The bytes that this process may hope to use: the least of the machine's memory and its own limits. */
double tw_memory_limit(void);

#endif
