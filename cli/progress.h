/* A line of progress on standard error, for work that keeps a person waiting. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <thalweg/method.h>

/* Not if `quiet`, or if standard error is not a terminal. */
bool progress_wanted(bool quiet);

/* The callback that draws it as a bar, or NULL if it is not wanted. */
tw_progress progress_bar(bool quiet);

/* Draws it for a search, whose end is not known. */
void progress_show_iterate(const tw_iterate *iterate);

/* Takes it off the screen, if it is there. Safe in a signal handler. */
void progress_erase(void);

#endif
