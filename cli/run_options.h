/* The options of any command that runs a solver. */
#ifndef CLI_RUN_OPTIONS_H
#define CLI_RUN_OPTIONS_H

#include "options.h"

#include <stdbool.h>
#include <stdint.h>

/* All zeros are the defaults. */
typedef struct run_options {
    int max_iterations;
    double max_seconds;
    uint64_t seed;
    int threads;
    const char *kernels;
    bool json;
    bool quiet;
} run_options;

option_group run_option_group(run_options *options);

/* What is left of --max-time, which counts from the program's start. 0 is no limit. */
double seconds_left(const run_options *options);

#endif
