#include "base/threads.h"

#include "base/integers.h"

#include <omp.h>

enum {
    MOST_THREADS = 256
};

int tw_thread_count(int requested) {
    return (int)tw_min(requested > 0 ? requested : omp_get_max_threads(), MOST_THREADS);
}

void tw_parallel(int threads, int64_t count, tw_task run, void *context) {
#pragma omp parallel num_threads(threads) if (count > 1)
    {
        omp_set_num_threads(1); /* OpenBLAS follows this, and it lapses with the region */
#pragma omp for schedule(dynamic) nowait
        for (int64_t task = 0; task < count; task++) {
            run(context, task, omp_get_thread_num());
        }
    }
}
