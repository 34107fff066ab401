/* --warm-start: an earlier answer's JSON, as a result of the problem at hand. */
#ifndef CLI_WARM_START_H
#define CLI_WARM_START_H

#include <thalweg/minimize.h>

/* Matches unknowns and constraints by name. What the file lacks keeps the problem's own start, with a
 * multiplier of 0. False after a message. */
bool read_warm_start(const char *path, const tw_problem *problem, tw_minimize_result *earlier);

/* Safe on all zeros, and after a failed read. */
void warm_start_free(tw_minimize_result *earlier);

#endif
