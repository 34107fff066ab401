/* The program's own allocations are small, so it ends when one fails. */
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

_Noreturn void out_of_memory(void);

/* Returns the result of an allocation, or ends the program if it is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *pointer);

#endif
