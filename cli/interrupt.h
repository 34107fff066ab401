/* What Ctrl-C does. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <signal.h>

/* From now on it ends the program at once, since there is no answer to save yet. */
void interrupt_by_exiting(void);

/* From now on it raises the flag that is returned, and a second Ctrl-C ends the program. */
const volatile sig_atomic_t *interrupt_by_flag(void);

/* SIGTERM counts as Ctrl-C, which is how mpirun passes that on. */
void interrupt_on_termination(void);

#endif
