/* Keeps a table, and the arrays that grow with its rows, within a limit on resident memory.
 *
 * They take up to 3/8 of the limit from the heap. The rest are mapped files: the user's, or temporary ones
 * that have no name. Letting go of a mapped file's pages loses nothing, at any moment and from any thread, so
 * code that reads or writes such an array need not know. A thread of the pager's watches the resident size,
 * and loops that could outrun it call tw_pager_touch. Any thread may call any function here. */
#ifndef TW_BASE_PAGER_H
#define TW_BASE_PAGER_H

#include <sys/stat.h>
#include <thalweg/common.h>

enum {
    TW_LEAST_MEMORY = 32 << 20, /* the program itself needs much of this */
    TW_PADDING = 64,            /* zeros after the content of a file, so that a parser may read ahead */
    TW_GRANULE = 1 << 20        /* one touch stands for this much */
};

typedef struct tw_pager tw_pager;

/* A limit of 0 is tw_memory_limit. NULL if there is no memory. */
tw_pager *tw_pager_create(int64_t limit);

/* Says that only one of so many equal parts of the user's files will be read. */
void tw_pager_read_part(tw_pager *pager, int parts);

/* Each owner closes the pager once, after freeing what it took from it. */
tw_pager *tw_pager_share(tw_pager *pager);
void tw_pager_close(tw_pager *pager);

/* In bytes, and at least TW_LEAST_MEMORY. */
double tw_pager_limit(tw_pager *pager);

/* Whether so many bytes fit in a share of what the program leaves of the limit. It is quick for a few. */
bool tw_pager_fits(tw_pager *pager, double bytes, double share);

/* The same for arrays that must be in memory, beside those that the pager has put there. */
bool tw_pager_has_room(tw_pager *pager, double bytes);

/* Warns of such arrays, so that mapped pages give way to them. */
void tw_pager_expect(tw_pager *pager, double bytes);

/* Whether the mapped files are larger than the limit, so that a pass over them waits for the disk. */
bool tw_pager_overflows(tw_pager *pager);

/* As tw_allocate and tw_allocate_zeros, which they are if `pager` is NULL. */
void *tw_pager_allocate(tw_pager *pager, int64_t count, size_t size);
void *tw_pager_allocate_zeros(tw_pager *pager, int64_t count, size_t size);

/* Frees what came from the pager, or else from malloc. */
void tw_pager_free(tw_pager *pager, const void *memory);

/* Maps a file for reading, with the padding. It takes the descriptor, even if it fails. `name` is the user's
 * name for the file, which must outlive the mapping; NULL for a temporary one. */
tw_code tw_pager_map(tw_pager *pager, int file, const struct stat *status, const char *name, void **memory,
                     tw_error *error);

/* For an array that grows: counts `bytes` more of the heap if there is room, or fewer if it is negative. */
bool tw_pager_count_heap(tw_pager *pager, int64_t bytes);

/* Takes over such an array, whose bytes have been counted. False, and it is freed, if there is no memory. */
bool tw_pager_adopt(tw_pager *pager, void *memory, int64_t bytes);

/* Whether pages have to be let go. False for NULL. */
bool tw_pager_is_paging(const tw_pager *pager);

/* Says that the granule at this address is about to be used. Accepts a pager that is NULL. */
void tw_pager_touch(tw_pager *pager, const void *address);

/* Says that these bytes will not be used for a while. The kernel takes unmapped pages most easily. */
void tw_pager_let_go(tw_pager *pager, const void *address, int64_t bytes);

/* The outcome of work that ended with `code`. It is an error if a mapped file has changed meanwhile, and "out
 * of memory" gives way to the reason why a temporary file could not be had. */
tw_code tw_pager_conclude(tw_pager *pager, tw_code code, tw_error *error);

#endif
