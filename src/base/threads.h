/* Sharing out tasks among threads. A result stays the same for any number of threads as long as the
 * tasks are cut by the size of the work alone, and their sums are added in the order of the tasks. */
#ifndef TW_BASE_THREADS_H
#define TW_BASE_THREADS_H

#include <thalweg/threads.h>

/* The number of threads that a request stands for: 0 is all cores. */
int tw_thread_count(int requested);

/* For a thread that sleeps and does little: asks not to wait for its turn on a busy machine. */
void tw_thread_wake_promptly(void);

#endif
