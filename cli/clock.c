#include "clock.h"

#include <time.h>

static struct timespec start;

void clock_start(void) {
    clock_gettime(CLOCK_MONOTONIC, &start);
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - start.tv_sec) + 1e-9 * (double)(now.tv_nsec - start.tv_nsec);
}
