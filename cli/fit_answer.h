/* The answer of `thalweg fit`, and the two ways of printing it. */
#ifndef CLI_FIT_ANSWER_H
#define CLI_FIT_ANSWER_H

#include <thalweg/fit.h>

typedef struct fit_answer {
    const tw_table *table;
    const tw_fit_options *options;
    const tw_fit_result *result;
    double read_seconds;
    double seconds; /* reading and fitting */
} fit_answer;

/* Indexed by tw_model, and ends with NULL. */
extern const char *const MODEL_NAMES[];

/* Unless `all_terms`, a very long list of terms is cut short. */
void print_fit_report(const fit_answer *answer, bool all_terms);

void print_fit_json(const fit_answer *answer);

#endif
