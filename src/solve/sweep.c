#include "solve/sweep.h"

#include "base/integers.h"
#include "base/threads.h"

#include <math.h>

enum {
    CELLS_PER_THREAD = 1 << 22 /* a millisecond or two; on a busy machine a thread can take as long to come */
};

typedef struct sweep {
    tw_pass pass;
    int64_t size;
    double *shares; /* each stretch's sums */
} sweep;

static void run_stretch(void *context, int64_t stretch, int thread) {
    (void)thread;
    const sweep *s = context;
    const int64_t first = stretch * TW_STRETCH;
    s->pass.task(s->pass.context, first, tw_min(first + TW_STRETCH, s->size),
                 s->shares + stretch * s->pass.sums);
}

void tw_sweep_in_stretches(tw_gate *gate, tw_pass pass, double *sums) {
    const int64_t taken = gate->workspace->taken;
    const int64_t stretches = tw_divide_up(gate->size, TW_STRETCH);
    const int64_t threads =
        tw_clamp(gate->size * pass.vectors / CELLS_PER_THREAD, 1, tw_thread_count(gate->threads));
    sweep s = {pass, gate->size, tw_take(gate->workspace, stretches * pass.sums)};
    if (s.shares) {
        tw_parallel((int)threads, stretches, run_stretch, &s);
    } else {
        gate->watch->stopped = true;
    }
    for (int k = 0; k < pass.sums; k++) {
        sums[k] = s.shares ? 0 : NAN;
        for (int64_t stretch = 0; s.shares && stretch < stretches; stretch++) {
            sums[k] += s.shares[stretch * pass.sums + k];
        }
    }
    gate->workspace->taken = taken;
}
