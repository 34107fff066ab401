/* Sharing out tasks among threads. A result stays the same for any number of threads as long as the
 * tasks are cut by the size of the work alone, and their sums are added in the order of the tasks. */
#ifndef TW_BASE_THREADS_H
#define TW_BASE_THREADS_H

#include <stdint.h>

/* `thread` is below the number of threads, and is 0 on the caller's own. */
typedef void (*tw_task)(void *context, int64_t task, int thread);

/* The number of threads that a request stands for: 0 is all cores. */
int tw_thread_count(int requested);

/* Runs tasks 0 to count - 1, handed out in that order. BLAS and LAPACK are single-threaded inside. */
void tw_parallel(int threads, int64_t count, tw_task run, void *context);

/* For a thread that sleeps and does little: asks not to wait for its turn on a busy machine. */
void tw_thread_wake_promptly(void);

#endif
