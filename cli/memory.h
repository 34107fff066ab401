/* The program's own allocations are small, so it ends when one fails. */
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

_Noreturn void out_of_memory(void);

/* Returns the result of an allocation, or ends the program if it is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *pointer);

/* For a command that goes through many arrays, and then ends. What is handed back to the system would cost a
 * fault for each page when it is taken again. */
void keep_freed_memory(void);

#endif
