#include "run_options.h"

#include "clock.h"
#include "values.h"

#include <math.h>

static const char *parse_kernels(const char *text, void *field) {
    static const char *const names[] = {"avx512", "avx2", "baseline", NULL};
    *(const char **)field = text;
    return find_choice(text, names) >= 0 ? NULL : "avx512, avx2 or baseline";
}

static const option_spec SPECS[] = {
    {"max-iter", "N", parse_count, offsetof(run_options, max_iterations),
     "stop after N iterations with the best point (default 10000)"},
    {"max-time", "SECONDS", parse_positive, offsetof(run_options, max_seconds),
     "stop this long after the program's start with the best point"},
    {"seed", "N", parse_seed, offsetof(run_options, seed), "of any random choices (default 0)"},
    {"threads", "N", parse_count, offsetof(run_options, threads),
     "default: all cores; the answer is the same for any number"},
    {"kernels", "NAME", parse_kernels, offsetof(run_options, kernels),
     "avx512, avx2 or baseline (default: the best that this processor runs)"},
    {"json", NULL, parse_flag, offsetof(run_options, json), "print one JSON object in place of the report"},
    {"quiet", NULL, parse_flag, offsetof(run_options, quiet), "no progress or notes on standard error"},
    {0},
};

option_group run_option_group(run_options *options) {
    return (option_group){"Running", SPECS, options};
}

double seconds_left(const run_options *options) {
    static const double NONE_LEFT = 1e-9;
    return options->max_seconds > 0 ? fmax(options->max_seconds - clock_seconds(), NONE_LEFT) : 0;
}
