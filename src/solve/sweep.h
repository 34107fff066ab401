/* One pass over the unknowns, in stretches that stay in cache while several loops work on them. A long pass
 * is shared among the threads, and its sums have the same bits for any number. */
#ifndef TW_SOLVE_SWEEP_H
#define TW_SOLVE_SWEEP_H

#include "problem/gate.h"

enum {
    TW_STRETCH = 4096
};

typedef struct tw_pass {
    /* Works on the unknowns from `first` up to `end`, and writes its share of each sum. */
    void (*task)(const void *context, int64_t first, int64_t end, double *sums);
    const void *context;
    int vectors; /* about how many it reads and writes */
    int sums;
} tw_pass;

void tw_sweep_in_stretches(tw_gate *gate, tw_pass pass, double *sums);

/* If memory runs out the sums are NaN, and the run is stopped. */
static inline void tw_sweep(tw_gate *gate, tw_pass pass, double *sums) {
    if (gate->size <= TW_STRETCH) {
        pass.task(pass.context, 0, gate->size, sums);
    } else {
        tw_sweep_in_stretches(gate, pass, sums);
    }
}

#endif
