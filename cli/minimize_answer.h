/* The answer of `thalweg minimize`, and the two ways of printing it. */
#ifndef CLI_MINIMIZE_ANSWER_H
#define CLI_MINIMIZE_ANSWER_H

#include "comparison.h"

#include <thalweg/global.h>

typedef struct minimize_answer {
    const char *source; /* the formula, or the file's name */
    const tw_problem *problem;
    const tw_minimize_result *result;
    const tw_global_result *search; /* NULL without --global */
    bool is_global;                 /* the result is proven to be */
    double seconds;                 /* reading and solving */
    const comparison *compared;
} minimize_answer;

/* Unless `list_all`, long lists are cut short. */
void print_minimize_report(const minimize_answer *answer, bool list_all);

void print_minimize_json(const minimize_answer *answer);

#endif
