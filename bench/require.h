/* The benchmark programs have nothing to save, so they end at the first failure. */
#ifndef BENCH_REQUIRE_H
#define BENCH_REQUIRE_H

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

/* Ends the program with `what` and errno's text, unless `ok`. */
static inline void require(bool ok, const char *what) {
    if (!ok) {
        err(EXIT_FAILURE, "%s", what);
    }
}

static inline void *zeros(size_t count, size_t size) {
    void *block = calloc(count, size);
    require(block != NULL, "allocating");
    return block;
}

#endif
