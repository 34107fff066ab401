#include "solve/sweep.h"

#include "base/integers.h"
#include "base/threads.h"

#include <math.h>

enum {
    STRETCHES_PER_THREAD = 2 /* with fewer, waking a thread costs more than it saves */
};

typedef struct sweep {
    tw_stretch_task task;
    const void *context;
    int64_t size;
    int count;
    double *shares; /* `count` for each stretch */
} sweep;

static void run_stretch(void *context, int64_t stretch, int thread) {
    (void)thread;
    const sweep *s = context;
    const int64_t first = stretch * TW_STRETCH;
    s->task(s->context, first, tw_min(first + TW_STRETCH, s->size), s->shares + stretch * s->count);
}

void tw_sweep_in_stretches(tw_gate *gate, tw_stretch_task task, const void *context, int count,
                           double *sums) {
    const int64_t taken = gate->workspace->taken;
    const int64_t stretches = tw_divide_up(gate->size, TW_STRETCH);
    sweep s = {task, context, gate->size, count, tw_take(gate->workspace, stretches * count)};
    if (s.shares) {
        tw_parallel((int)tw_clamp(stretches / STRETCHES_PER_THREAD, 1, tw_thread_count(gate->threads)),
                    stretches, run_stretch, &s);
    } else {
        gate->watch->stopped = true;
    }
    for (int k = 0; k < count; k++) {
        sums[k] = s.shares ? 0 : NAN;
        for (int64_t stretch = 0; s.shares && stretch < stretches; stretch++) {
            sums[k] += s.shares[stretch * count + k];
        }
    }
    gate->workspace->taken = taken;
}
