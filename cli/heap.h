/* How the program's heap gets its memory. */
#ifndef CLI_HEAP_H
#define CLI_HEAP_H

/* For a command that works in many arrays of middling size, and then ends. From here on freed memory is kept
 * for the next array, and all but the first few hundred kilobytes lie on huge pages. */
void prepare_heap(void);

#endif
