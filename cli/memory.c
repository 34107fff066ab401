#include "memory.h"

#include "exit.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

void out_of_memory(void) {
    fputs("thalweg: out of memory\n", stderr);
    exit(EXIT_BAD_INPUT);
}

void *allocated(void *pointer) {
    if (pointer == NULL) {
        out_of_memory();
    }
    return pointer;
}

void keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20); /* the most that it allows */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_TOP_PAD, 1 << 20);
}
