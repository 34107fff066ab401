#include "base/threads.h"

#include "base/integers.h"

#include <omp.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/* Since Linux 6.12 a thread with shorter slices goes first; earlier kernels ignore the length. The struct is
 * the first version of sched_attr, which older C libraries do not declare. */
void tw_thread_wake_promptly(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_nanoseconds, deadline, period;
    } settings = {0};
    if (syscall(SYS_sched_getattr, 0, &settings, sizeof settings, 0) == 0 && settings.policy == 0) {
        settings.slice_nanoseconds = 100000;
        syscall(SYS_sched_setattr, 0, &settings, 0);
    }
}
