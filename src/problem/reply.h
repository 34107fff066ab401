/* What the gate does around every callback. */
#ifndef TW_PROBLEM_REPLY_H
#define TW_PROBLEM_REPLY_H

#include "linalg/vectors.h"
#include "problem/gate.h"

#include <math.h>

static inline bool tw_may_call(const tw_gate *gate) {
    return !tw_watch_poll(gate->watch, 0, 0);
}

/* Whether the callback's outputs may be used. */
static inline bool tw_heed(tw_gate *gate, tw_reply reply) {
    if (reply == TW_STOP) {
        gate->halted = true;
        gate->watch->stopped = true;
    }
    return reply == TW_GO_ON;
}

static inline bool tw_touches_bound(const tw_gate *gate, const double *x, int64_t j) {
    return gate->lower && (x[j] == gate->lower[j] || x[j] == gate->upper[j]);
}

/* A sum is finite only if its terms are, or if it overflows, and then a closer look follows. */
static inline bool tw_looks_finite(int64_t count, const double *values) {
    return isfinite(tw_sum(count, values));
}

#endif
