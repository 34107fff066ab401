#include "method_options.h"

#include "values.h"

#include <string.h>

#define METHODS                                                                                              \
    "auto, gd, momentum, cg, newton, trust-region, bfgs, lbfgs, nelder-mead, random or interior (for a "     \
    "fit, "                                                                                                  \
    "also normal or qr)"

static const char *parse_method(const char *text, void *field) {
    for (tw_method method = TW_METHOD_AUTO; tw_method_name(method) != NULL; method++) {
        if (strcmp(text, tw_method_name(method)) == 0) {
            *(tw_method *)field = method;
            return NULL;
        }
    }
    return METHODS;
}

static const char *parse_line_search(const char *text, void *field) {
    static const char *const names[] = {
        [TW_LINE_SEARCH_AUTO] = "auto",   [TW_LINE_SEARCH_NONE] = "none",
        [TW_LINE_SEARCH_EXACT] = "exact", [TW_LINE_SEARCH_BACKTRACKING] = "backtracking",
        [TW_LINE_SEARCH_WOLFE] = "wolfe", NULL,
    };
    int choice = find_choice(text, names);
    if (choice < 0) {
        return "none, exact, backtracking or wolfe";
    }
    *(tw_line_search *)field = (tw_line_search)choice;
    return NULL;
}

static const option_spec SPECS[] = {
    {"method", "NAME", parse_method, offsetof(method_options, method), METHODS},
    {"learning-rate", "A", parse_positive, offsetof(method_options, stepping.learning_rate),
     "a fixed step, or with --line-search the first step to try"},
    {"line-search", "NAME", parse_line_search, offsetof(method_options, stepping.line_search),
     "none, exact, backtracking or wolfe (default: the method's own)"},
    {"momentum", "SHARE", parse_fraction, offsetof(method_options, stepping.momentum),
     "of the last step, that the momentum method keeps (default 0.9)"},
    {"memory", "N", parse_count, offsetof(method_options, stepping.memory), "the steps that lbfgs remembers"},
    {"trace", "FILE.csv", parse_text, offsetof(method_options, trace_path),
     "write each iterate, with its objective, gradient norm and step"},
    {0},
};

option_group method_option_group(method_options *options) {
    return (option_group){"The method", SPECS, options};
}
