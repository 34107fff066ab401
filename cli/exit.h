/* How the program ends: its exit codes, and its messages on standard error. */
#ifndef CLI_EXIT_H
#define CLI_EXIT_H

#include <thalweg/common.h>

enum {
    EXIT_NOT_SOLVED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_INTERRUPTED = 130,
};

/* Writes one line to standard error, after the program's name, with control characters made harmless. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* Writes the library's message, whose later lines may show the place, and returns EXIT_BAD_INPUT. */
int refuse_with_place(const tw_error *error);

/* The exit code for a status. Unless that is 0, it also writes the reason to standard error. */
int conclude(tw_status status, const char *reason);

/* Closes standard output. Returns `code`, or EXIT_BAD_INPUT if the output did not all get written. */
int close_output(int code);

#endif
