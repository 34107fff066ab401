/* The memory of one formula, released all at once. Building a formula takes hundreds of small steps that may
 * each fail, so a failure jumps to `escape`, and nothing is left to tidy but the arena. */
#ifndef TW_EXPR_ARENA_H
#define TW_EXPR_ARENA_H

#include <setjmp.h>
#include <thalweg/common.h>

/* Zeros, with `escape` set by setjmp, make an empty one. */
typedef struct tw_arena {
    char *next, *end; /* the room left for small requests */
    struct tw_arena_block *blocks;
    double bytes;
    jmp_buf escape;
    tw_error *error; /* may be NULL */
    tw_code failure;
} tw_arena;

/* `count` items, which are not cleared. They are aligned to a cache line if their size is a multiple of it.
 */
void *tw_arena_take(tw_arena *arena, int64_t count, size_t size);
void *tw_arena_zeros(tw_arena *arena, int64_t count, size_t size);

/* Fails now if so many more bytes will not fit, rather than after much of them has been filled. */
void tw_arena_foresee(tw_arena *arena, double bytes);

/* Gives back what was taken with this count and size. Small requests stay until the end. */
void tw_arena_drop(tw_arena *arena, const void *items, int64_t count, size_t size);

void *tw_arena_move(tw_arena *arena, void *items, int64_t *capacity, int64_t needed, size_t size);

/* `items`, moved if need be to where there is room for `needed` of them. */
static inline void *tw_arena_grow(tw_arena *arena, void *items, int64_t *capacity, int64_t needed,
                                  size_t size) {
    return needed <= *capacity ? items : tw_arena_move(arena, items, capacity, needed, size);
}

_Noreturn void tw_arena_fail(tw_arena *arena, tw_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
_Noreturn void tw_arena_exhausted(tw_arena *arena) __attribute__((cold));

void tw_arena_free(tw_arena *arena);

#endif
