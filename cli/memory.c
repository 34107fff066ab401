#include "memory.h"

#include "exit.h"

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
