#include "method_options.h"

#include "memory.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

#define METHODS                                                                                              \
    "auto, gd, momentum, cg, newton, trust-region, bfgs, lbfgs, nelder-mead, random, interior or sqp "       \
    "(for a fit, also normal, qr, sgd or adam)"
#define SCHEDULES "constant, linear, cubic, cosine, inverse or inverse-sqrt"

static const char *parse_momentum(const char *text, void *field) {
    char *end = NULL;
    if (strtod(text, &end) == 0 && end > text && *end == '\0') {
        *(double *)field = TW_NO_MOMENTUM;
        return NULL;
    }
    return parse_fraction(text, field) == NULL ? NULL : "0, or a number between 0 and 1";
}

static const char *parse_method(const char *text, void *field) {
    for (tw_method method = TW_METHOD_AUTO; tw_method_name(method) != NULL; method++) {
        if (strcmp(text, tw_method_name(method)) == 0) {
            *(tw_method *)field = method;
            return NULL;
        }
    }
    return METHODS;
}

const char *const LINE_SEARCH_NAMES[] = {
    [TW_LINE_SEARCH_AUTO] = "auto",   [TW_LINE_SEARCH_NONE] = "none",
    [TW_LINE_SEARCH_EXACT] = "exact", [TW_LINE_SEARCH_BACKTRACKING] = "backtracking",
    [TW_LINE_SEARCH_WOLFE] = "wolfe", NULL,
};

static const char *parse_line_search(const char *text, void *field) {
    int choice = find_choice(text, LINE_SEARCH_NAMES);
    if (choice < 0) {
        return "none, exact, backtracking or wolfe";
    }
    *(tw_line_search *)field = (tw_line_search)choice;
    return NULL;
}

/* Commas part the values. */
static const char *parse_choices(const char *text, choice_list *list, value_parser parse_one) {
    char *copy = allocated(strdup(text));
    const char *wanted = NULL;
    list->count = 0;
    for (char *rest = copy; rest != NULL && wanted == NULL;) {
        const char *item = strsep(&rest, ",");
        wanted = list->count < TW_MOST_RUNS ? parse_one(item + strspn(item, " "), &list->items[list->count++])
                                            : "a list of at most 8";
    }
    free(copy);
    return wanted;
}

static const char *parse_methods(const char *text, void *field) {
    return parse_choices(text, field, parse_method);
}

static const char *parse_line_searches(const char *text, void *field) {
    return parse_choices(text, field, parse_line_search);
}

static const char *parse_rates(const char *text, void *field) {
    return parse_choices(text, field, parse_positive);
}

static const char *parse_schedule(const char *text, void *field) {
    for (tw_schedule schedule = TW_SCHEDULE_AUTO; tw_schedule_name(schedule) != NULL; schedule++) {
        if (strcmp(text, tw_schedule_name(schedule)) == 0) {
            *(tw_schedule *)field = schedule;
            return NULL;
        }
    }
    return SCHEDULES;
}

static const option_spec SPECS[] = {
    {"method", "NAME", parse_methods, offsetof(method_options, methods),
     METHODS ". A list such as gd,newton compares them, as one does in the next two options"},
    {"learning-rate", "A", parse_rates, offsetof(method_options, learning_rates),
     "a fixed step, or with --line-search the first step to try"},
    {"line-search", "NAME", parse_line_searches, offsetof(method_options, line_searches),
     "none, exact, backtracking or wolfe (default: the method's own)"},
    {"momentum", "SHARE", parse_momentum, offsetof(method_options, stepping.momentum),
     "of the last step, that momentum, sgd or adam keeps (default 0.9, and 0 for sgd)"},
    {"trace", "FILE.csv", parse_text, offsetof(method_options, trace_path),
     "write each iterate, with its objective, gradient norm and step"},
    {0},
};

static const option_spec STOCHASTIC_SPECS[] = {
    {"epochs", "N", parse_size, offsetof(method_options, stepping.epochs), "passes over the rows"},
    {"batch-size", "N", parse_size, offsetof(method_options, stepping.batch_size), "rows to a step"},
    {"schedule", "NAME", parse_schedule, offsetof(method_options, stepping.schedule),
     "how the rate falls: " SCHEDULES " (default: to 0, or constant with --learning-rate)"},
    {"average", NULL, switch_on, offsetof(method_options, stepping.average),
     "answer with the mean of the iterates of the run's second half"},
    {"no-average", NULL, switch_off, offsetof(method_options, stepping.average),
     "answer with the last iterate"},
    {"no-shuffle", NULL, parse_flag, offsetof(method_options, stepping.no_shuffle),
     "take the rows in their own order"},
    {0},
};

option_group stochastic_option_group(method_options *options) {
    return (option_group){"Stochastic descent (sgd and adam)", STOCHASTIC_SPECS, options};
}

option_group method_option_group(method_options *options) {
    return (option_group){"The method", SPECS, options};
}
