/* Temporary files. They never have a name, so they are gone however the process ends. */
#ifndef TW_BASE_SCRATCH_H
#define TW_BASE_SCRATCH_H

#include <thalweg/common.h>

tw_code tw_scratch_open(int *file, tw_error *error);

/* Adds to the end of such a file. */
tw_code tw_scratch_write(int file, const void *bytes, int64_t size, tw_error *error);

/* Zeros that may be written, whose room on the disk is set aside now. Release them with munmap. */
tw_code tw_scratch_map(int64_t size, void **memory, tw_error *error);

/* The error for errno, after mmap. `name` is NULL for a temporary file. */
tw_code tw_fail_to_map(const char *name, int64_t size, tw_error *error);

#endif
