/* The terms of a sum, one at a time. A loop's turns are visited in place, so nothing is unrolled. */
#ifndef TW_PROVE_SUMMANDS_H
#define TW_PROVE_SUMMANDS_H

#include "prove/shape.h"

/* weight * a node, which in a loop is summed over the turns from `turn` to `last_turn`. */
typedef struct tw_summand {
    tw_node_id node;
    int32_t turn, last_turn;
    tw_interval weight;
} tw_summand;

/* Sums that are being taken apart. One may be begun and finished within another. */
typedef struct tw_summands {
    const tw_shaper *shaper;
    tw_summand *waiting;
    int64_t count, capacity;
    struct tw_writer *writers;
    int32_t *last_writers; /* of each array */
    int64_t steps_left;    /* bounds the work, which shared nodes could make exponential */
} tw_summands;

tw_summands tw_summands_start(const tw_shaper *shaper);

/* Begins the sum that a node is on one turn. Returns its mark. */
int64_t tw_summands_open(tw_summands *sums, tw_node_id node, int32_t turn);

/* The next term of that sum which is no sum itself, and is a polynomial of at least this degree. False when
 * there are no more, or no steps are left. */
bool tw_summands_next(tw_summands *sums, int64_t mark, int least_degree, tw_summand *found);

/* Of a node without unknowns. */
tw_interval tw_value_on_turn(const tw_shaper *shaper, tw_node_id id, int32_t turn);

/* Most weights are 1, and a product of intervals is slow. */
static inline tw_interval tw_weighted(tw_interval a, tw_interval b) {
    if (a.low == 1 && a.high == 1) {
        return b;
    }
    return b.low == 1 && b.high == 1 ? a : tw_interval_multiply(a, b);
}

#endif
