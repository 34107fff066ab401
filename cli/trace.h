/* --trace: a run's iterates as a CSV file. */
#ifndef CLI_TRACE_H
#define CLI_TRACE_H

#include <stdio.h>
#include <thalweg/problem.h>

/* All zeros is a trace that nobody asked for, on which every call does nothing. */
typedef struct trace {
    const char *path;
    FILE *rows; /* a nameless file: a fit's terms, and so the header, are known only at its end */
    bool constrained;
} trace;

/* `path` may be NULL. False after a message. */
bool trace_open(trace *log, const char *path);

/* An observer for tw_stepping, whose `user` is a trace. */
tw_reply trace_add(void *user, const tw_iterate *iterate);

/* Writes the file, with the unknowns named as in `problem`. False after a message. */
bool trace_save(trace *log, const tw_problem *problem, bool quiet);

void trace_close(trace *log);

#endif
