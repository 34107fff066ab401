/* Sharing out tasks among the library's threads. */
#ifndef THALWEG_THREADS_H
#define THALWEG_THREADS_H

#include <stdint.h>
#include <thalweg/common.h>

/* `thread` is below the number of threads, and is 0 on the caller's own. */
typedef void (*tw_task)(void *context, int64_t task, int thread);

/* Runs tasks 0 to count - 1, handed out in that order, on at most `threads` threads: 0 is all cores. The
 * caller may run every one of them, and always does within another such loop. BLAS and LAPACK are
 * single-threaded inside. */
TW_API void tw_parallel(int threads, int64_t count, tw_task run, void *context);

#endif
