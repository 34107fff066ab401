/* A progress bar on standard error, for work that keeps a person waiting. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <thalweg/common.h>

/* The callback that draws it, or NULL if `quiet` or if standard error is not a terminal. */
tw_progress progress_bar(bool quiet);

/* Takes it off the screen, if it is there. Safe in a signal handler. */
void progress_erase(void);

#endif
