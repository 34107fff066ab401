/* Moving one unknown of a problem that has bounds. */
#ifndef TW_SOLVE_BOUNDS_H
#define TW_SOLVE_BOUNDS_H

#include "problem/gate.h"

static inline double tw_within_bounds(const tw_gate *gate, int64_t unknown, double x) {
    const double raised = x < gate->lower[unknown] ? gate->lower[unknown] : x;
    return raised > gate->upper[unknown] ? gate->upper[unknown] : raised;
}

static inline bool tw_is_on_bound(const tw_gate *gate, int64_t unknown, double x) {
    return x == gate->lower[unknown] || x == gate->upper[unknown];
}

/* Whether a bound keeps it from moving from x in this direction. */
static inline bool tw_is_blocked(const tw_gate *gate, int64_t unknown, double x, double direction) {
    return x == (direction > 0 ? gate->upper[unknown] : gate->lower[unknown]);
}

#endif
