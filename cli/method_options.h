/* The options that choose a method and watch it, in any command that runs one. */
#ifndef CLI_METHOD_OPTIONS_H
#define CLI_METHOD_OPTIONS_H

#include "options.h"

#include <thalweg/method.h>

/* All zeros are the defaults. */
typedef struct method_options {
    tw_method method;
    tw_stepping stepping;
    const char *trace_path;
} method_options;

option_group method_option_group(method_options *options);
option_group stochastic_option_group(method_options *options);

#endif
