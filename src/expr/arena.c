#include "expr/arena.h"

#include "base/integers.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK = 96 << 10, /* for small requests; below the size at which malloc asks the system each time */
    LARGE = 32 << 10,
    SURELY_FITS = 64 << 20
};

typedef struct tw_arena_block {
    struct tw_arena_block *earlier;
    void *memory;
} block;

void tw_arena_fail(tw_arena *arena, tw_code code, const char *format, ...) {
    if (arena->error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(arena->error->message, sizeof arena->error->message, format, arguments);
        va_end(arguments);
        arena->error->code = code;
    }
    arena->failure = code;
    longjmp(arena->escape, 1);
}

void tw_arena_exhausted(tw_arena *arena) {
    tw_arena_fail(arena, TW_ERROR_MEMORY,
                  "the problem is too large for this machine's memory; use fewer unknowns or terms");
}

void tw_arena_foresee(tw_arena *arena, double bytes) {
    if (arena->bytes + bytes > SURELY_FITS && arena->bytes + bytes > 0.8 * tw_memory_limit()) {
        tw_arena_exhausted(arena);
    }
}

static void *add_block(tw_arena *arena, size_t bytes) {
    tw_arena_foresee(arena, (double)bytes);
    arena->bytes += (double)bytes;
    block *added = malloc(sizeof *added);
    void *memory = added ? tw_allocate((int64_t)bytes, 1) : NULL;
    if (!memory) {
        free(added);
        tw_arena_exhausted(arena);
    }
    *added = (block){arena->blocks, memory};
    arena->blocks = added;
    return memory;
}

void *tw_arena_take(tw_arena *arena, int64_t count, size_t size) {
    const size_t bytes = (size_t)count * size;
    if (bytes >= LARGE) {
        return add_block(arena, bytes);
    }
    const size_t padding = -(uintptr_t)arena->next & (size % 64 == 0 ? 63 : 7);
    if (!arena->next || padding + bytes > (size_t)(arena->end - arena->next)) {
        char *chunk = add_block(arena, CHUNK);
        arena->next = chunk + bytes;
        arena->end = chunk + CHUNK;
        return chunk;
    }
    arena->next += padding + bytes;
    return arena->next - bytes;
}

void *tw_arena_zeros(tw_arena *arena, int64_t count, size_t size) {
    return memset(tw_arena_take(arena, count, size), 0, (size_t)count * size);
}

/* Returns the block before it. */
static block *free_block(block *own) {
    block *earlier = own->earlier;
    free(own->memory);
    free(own);
    return earlier;
}

void tw_arena_drop(tw_arena *arena, const void *items, int64_t count, size_t size) {
    const size_t bytes = (size_t)count * size;
    if (bytes >= LARGE) {
        block **link = &arena->blocks;
        while ((*link)->memory != items) {
            link = &(*link)->earlier;
        }
        *link = free_block(*link);
        arena->bytes -= (double)bytes;
    }
}

void *tw_arena_move(tw_arena *arena, void *items, int64_t *capacity, int64_t needed, size_t size) {
    const int64_t larger = tw_max(tw_max(needed, 8), 2 * *capacity);
    void *moved = tw_arena_take(arena, larger, size);
    if (items) {
        memcpy(moved, items, (size_t)*capacity * size);
        tw_arena_drop(arena, items, *capacity, size);
    }
    *capacity = larger;
    return moved; // NOLINT(clang-analyzer-unix.Malloc): it is never the block that was dropped
}

void tw_arena_free(tw_arena *arena) {
    for (block *next = arena->blocks; next;) {
        next = free_block(next);
    }
    arena->blocks = NULL;
}
