/* The options that choose a method and watch it, in any command that runs one. */
#ifndef CLI_METHOD_OPTIONS_H
#define CLI_METHOD_OPTIONS_H

#include "options.h"

#include <thalweg/plot.h>

/* The values of an option that takes a list, to compare them. */
typedef struct choice_list {
    union {
        tw_method method;
        tw_line_search line_search;
        double number;
    } items[TW_MOST_RUNS];
    int count;
} choice_list;

/* All zeros are the defaults. comparison.h makes runs of them. */
typedef struct method_options {
    choice_list methods, line_searches, learning_rates;
    tw_stepping stepping; /* the other settings */
    const char *trace_path;
} method_options;

/* Indexed by tw_line_search, and ends with NULL. */
extern const char *const LINE_SEARCH_NAMES[];

option_group method_option_group(method_options *options);
option_group stochastic_option_group(method_options *options);

#endif
