/* What can be learnt of one box. It depends on the box and the incumbent alone, so any thread may do it. */
#ifndef TW_GLOBAL_EXAMINE_H
#define TW_GLOBAL_EXAMINE_H

#include "global/growth.h"
#include "global/parts.h"
#include "global/relax.h"
#include "global/taylor.h"

/* The best point of a part so far. */
typedef struct tw_incumbent {
    double value;  /* infinite if there is none */
    double cutoff; /* points above this are of no interest */
    double *x;
    double *multipliers; /* by function */
} tw_incumbent;

typedef struct tw_box {
    double bound;  /* on the objective, at those of its feasible points that may be global minima */
    double sample; /* the objective at one of its points; infinite if that is not proven feasible */
    int64_t split; /* the side to cut next; -1 if none can be */
    tw_interval sides[];
} tw_box;

/* One thread's working memory. */
typedef struct tw_examiner {
    const tw_part *part;
    const tw_incumbent *incumbent;
    double work; /* a running estimate in nanoseconds, which is the same on every machine */

    tw_interval *ranges;                  /* by node, on the box */
    tw_interval *narrowed;                /* the same, at its feasible points below the cutoff */
    tw_interval *at_point, *first_ranges; /* the same at a point, and on the part's own bounds */
    double *relaxed_values, *blame;       /* by node */
    tw_envelope *envelopes;
    tw_interval *before, *point;
    bool *held; /* by unknown: a constraint that may be active depends on it */

    double *multipliers; /* by function */
    double *scores;
    bool relaxed; /* the linear program was solved */
    tw_relaxation relaxation;
    tw_taylor taylor;
} tw_examiner;

/* Check memory->failed. */
void tw_examiner_open(tw_examiner *examiner, const tw_part *part, const tw_lifting *lifting,
                      const tw_incumbent *incumbent, tw_workspace *memory);

/* Narrows a box, raises its bound, and fills in the rest. `x` gets the point of the sample. A box that can be
 * dropped gets an infinite bound. */
void tw_examine(tw_examiner *examiner, tw_box *box, double *x);

/* The objective's range at a point. */
tw_interval tw_enclose_at(tw_examiner *examiner, const double *x, tw_derivative_order order);

/* From propagate.c. Each narrows the sides, and returns false if nothing is left of them. */

/* By the constraints and the cutoff. Fills in `ranges` and `narrowed` for the values. */
bool tw_propagate(tw_examiner *examiner, tw_interval *sides);

/* By the objective's slopes in `ranges`, where no constraint holds an unknown. Fills in `held`. */
bool tw_follow_slopes(tw_examiner *examiner, tw_interval *sides, tw_regularity regularity);

/* By the expansion in `taylor`, likewise. */
bool tw_keep_stationary(tw_examiner *examiner, tw_interval *sides);

/* Whether a constraint may be on a limit, or beyond it, somewhere in the box. */
static inline bool tw_may_be_active(const tw_flat_function *function, const tw_interval *ranges) {
    const tw_interval range = ranges[function->value], limits = function->limits;
    return !((range.low > limits.low || limits.low == -INFINITY) &&
             (range.high < limits.high || limits.high == INFINITY));
}

/* From split.c. `at_point` is that of the sample. */
int64_t tw_choose_split(tw_examiner *examiner, const tw_interval *sides);

/* Where a side is cut. Not strictly inside it, if it is too narrow or too far out to go on. */
double tw_split_point(tw_interval side);

/* How the work is counted. */
enum {
    TW_NODE_WORK = 12
};

#endif
