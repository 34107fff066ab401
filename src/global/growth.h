/* A lower bound on a box without end. There intervals give inf - inf for x^4 - x^2, but orders of growth do
 * not. */
#ifndef TW_GLOBAL_GROWTH_H
#define TW_GLOBAL_GROWTH_H

#include "expr/flat.h"

/* factor * r^power, where r is the largest absolute value of the unknowns that have no end. */
typedef struct tw_monomial {
    double factor;
    int power;
} tw_monomial;

/* A node is at least `below`, and its negative at least `above`. */
typedef struct tw_envelope {
    tw_monomial below, above;
} tw_envelope;

/* Of the objective, given the nodes' ranges on the box. `work` has an element for each node. */
double tw_bound_by_growth(const tw_flat *flat, const tw_interval *ranges, tw_envelope *work);

#endif
