/* Running the library without the GIL, in a way that Ctrl-C can stop. */
#ifndef THALWEG_PYTHON_RUN_H
#define THALWEG_PYTHON_RUN_H

#include "module.h"

typedef struct library_run {
    const volatile sig_atomic_t *cancel; /* for the library's options */
    PyThreadState *python;
    bool catches_interrupt;
} library_run;

/* Releases the GIL. Runs may nest. */
library_run begin_run(void);

/* A callback calls Python between these two. If that raises, it leaves the exception set and answers TW_STOP.
 * enter_python says whether Python may still be called, and is followed by leave_python either way. */
bool enter_python(library_run *run);
void leave_python(library_run *run);

/* Takes the GIL back, and says whether the library's call gave an answer. If not, the exception is a
 * callback's, or else Ctrl-C's, or else the one for `error`. */
bool end_run(library_run *run, tw_code code, const tw_error *error);

#endif
