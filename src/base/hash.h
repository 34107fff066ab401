/* Telling data apart by 64 bits, at about the speed of memory. It is no defence against an adversary. */
#ifndef TW_BASE_HASH_H
#define TW_BASE_HASH_H

#include <stdint.h>

/* The hash of what gave `before`, followed by these bytes. */
uint64_t tw_hash(uint64_t before, const void *bytes, int64_t size);

uint64_t tw_hash_numbers(uint64_t before, const double *numbers, int64_t count);

/* NULL differs from every text and every list. A list ends with NULL. */
uint64_t tw_hash_text(uint64_t before, const char *text);
uint64_t tw_hash_list(uint64_t before, const char *const *texts);

#endif
