/* The labelled lines at the end of a report. */
#ifndef CLI_FACTS_H
#define CLI_FACTS_H

#include <thalweg/common.h>

enum {
    DIGITS = 6 /* of a number in a report */
};

/* Prints one labelled paragraph. */
__attribute__((format(printf, 2, 3))) void print_fact(const char *label, const char *format, ...);

/* The last one. It is left out where the same words are about to reach the screen through standard error. */
void print_status(tw_status status, const char *reason);

#endif
