/* Prints the seconds that all cores take to read a mapped file once and do next to nothing with it: the
 * floor under any pass over a table. */
#include "require.h"

#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    PASSES = 4, /* the first one also maps the pages */
    WORDS_PER_CACHE_LINE = 8,
};

static volatile uint64_t checksum; /* keeps the reads from being optimised away */

/* One word brings its whole cache line from memory, so the vector width does not matter. */
static double time_pass(const uint64_t *words, size_t count) {
    double start = omp_get_wtime();
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (size_t i = 0; i < count; i += WORDS_PER_CACHE_LINE) {
        sum += words[i];
    }
    checksum = sum;
    return omp_get_wtime() - start;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        errx(EXIT_FAILURE, "usage: plain_read FILE");
    }
    int file = open(argv[1], O_RDONLY);
    struct stat status;
    require(file >= 0 && fstat(file, &status) == 0, argv[1]);
    const uint64_t *words = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, file, 0);
    require(words != MAP_FAILED, argv[1]);

    double best = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        best = fmin(best, time_pass(words, status.st_size / sizeof *words));
    }
    printf("%.9f\n", best);
    return EXIT_SUCCESS;
}
