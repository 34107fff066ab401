/* One pass over the unknowns, in stretches that stay in cache while several loops work on them. Long vectors
 * are shared among the threads, and the sums have the same bits for any number. */
#ifndef TW_SOLVE_SWEEP_H
#define TW_SOLVE_SWEEP_H

#include "problem/gate.h"

enum {
    TW_STRETCH = 8192
};

/* Works on the unknowns from `first` up to `end`, and writes its share of each sum. */
typedef void (*tw_stretch_task)(const void *context, int64_t first, int64_t end, double *sums);

void tw_sweep_in_stretches(tw_gate *gate, tw_stretch_task task, const void *context, int count, double *sums);

/* There are `count` sums. If memory runs out they are NaN, and the run is stopped. */
static inline void tw_sweep(tw_gate *gate, tw_stretch_task task, const void *context, int count,
                            double *sums) {
    if (gate->size <= TW_STRETCH) {
        task(context, 0, gate->size, sums);
    } else {
        tw_sweep_in_stretches(gate, task, context, count, sums);
    }
}

#endif
