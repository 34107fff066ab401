/* What the steps of tw_analyze share. A point is a box of no width. */
#ifndef TW_PROVE_ANALYST_H
#define TW_PROVE_ANALYST_H

#include "prove/lagrangian.h"

#include <thalweg/analyze.h>

/* Allowances of work for one step. A million is some 20 ms. */
enum {
    TW_BRIEF_WORK = 500000,
    TW_SOME_WORK = 4000000,
    TW_MUCH_WORK = 20000000
};

typedef struct tw_boxes {
    tw_interval *sides;
    int64_t count, capacity;
} tw_boxes;

/* A proven critical point. */
typedef struct tw_found {
    tw_interval *z, *proof; /* as in tw_isolate_zero */
    tw_interval objective;
    tw_point_kind kind;
    bool feasible; /* if not, it is within rounding of a limit */
} tw_found;

typedef struct tw_analyst {
    tw_arena arena;
    const tw_problem *problem;
    tw_analysis *analysis;
    tw_flat *flat;
    int64_t size;
    tw_survey survey;
    bool dense; /* it is small enough to have derivatives, and `system` */
    tw_lagrangian system;

    tw_interval *domain;   /* holds the objective's domain within the bounds */
    tw_interval *feasible; /* and the feasible part of that */
    bool convex_constraints;

    /* The best point that is proven feasible. */
    double level; /* the objective is at most this there; infinite if there is none */
    tw_interval *best;
    bool tied; /* another has that level too */

    tw_found *found;
    int64_t found_count, found_capacity;

    tw_boxes queue, leftovers;
    tw_interval *core;    /* see tw_prove_far_out */
    tw_interval *culprit; /* the point at which the last proof on a box broke down */
    bool has_culprit;
    const tw_interval *hole; /* NULL, or a box on which the goal in hand is proven already */
} tw_analyst;

static inline void tw_allow(tw_analyst *self, int64_t work) {
    self->survey.work_left = work;
}

static inline bool tw_may_go_on(const tw_analyst *self) {
    return self->survey.work_left > 0;
}

/* The number that stands for a tight range in an answer. */
static inline double tw_shown(tw_interval range) {
    return tw_holds(range, 0) ? 0 : tw_middle(range);
}

/* boxes.c */

/* A copy of a box, or for NULL zeros, with room for multipliers. */
tw_interval *tw_new_box(tw_analyst *self, const tw_interval *box);
void tw_copy_box(const tw_analyst *self, const tw_interval *from, tw_interval *to);
bool tw_is_bounded_box(const tw_analyst *self, const tw_interval *box);
bool tw_box_is_within(const tw_analyst *self, const tw_interval *inner, const tw_interval *outer);
bool tw_boxes_meet(const tw_analyst *self, const tw_interval *a, const tw_interval *b);
bool tw_is_point(const tw_analyst *self, const tw_interval *box);
void tw_centre_of(const tw_analyst *self, const tw_interval *box, tw_interval *centre);

/* The part of a box within this distance of its point nearest to 0, on the sides that have no bound. */
tw_interval *tw_clipped(tw_analyst *self, const tw_interval *box, double distance);

/* cover.c: proofs by subdivision. */

typedef enum tw_fate {
    TW_SETTLED,
    TW_TO_SPLIT,
    TW_HOPELESS
} tw_fate;

/* May shrink the box. */
typedef tw_fate (*tw_visitor)(tw_analyst *self, tw_interval *box, void *context);

/* Halves a bounded box, largest pieces first, until all are settled. If not, the rest are in `leftovers`. */
bool tw_subdivide(tw_analyst *self, const tw_interval *box, tw_visitor visit, void *context);

/* A property of points. `holds` says whether the last survey proves it of a whole region. */
typedef struct tw_goal {
    tw_derivative_order order;
    bool (*holds)(tw_analyst *self);
} tw_goal;

bool tw_prove_within(tw_analyst *self, tw_region region, tw_goal goal);

/* Proves it for all of a box but a bounded `core`. */
bool tw_prove_far_out(tw_analyst *self, const tw_interval *box, tw_goal goal);
bool tw_prove_everywhere(tw_analyst *self, const tw_interval *box, tw_goal goal);

/* Cuts off an unbounded side of a box wherever the goal holds beyond the cut, whatever the other unknowns
 * are. */
void tw_cut_off_slabs(tw_analyst *self, tw_interval *box, tw_goal goal);

/* Proves it for a box around a point, which it returns, but for the point itself. NULL if it fails. */
const tw_interval *tw_prove_around(tw_analyst *self, const tw_interval *point, tw_goal goal);

/* Whether all of a box but a bounded `core` is infeasible. */
bool tw_prove_bounded(tw_analyst *self, const tw_interval *box);

/* points.c */

/* Number k of a fixed series of points in a box, most of them with few digits. */
void tw_sample(const tw_analyst *self, const tw_interval *box, int64_t k, tw_interval *point);

/* Keeps a tight box as the best if it is. `meets_equalities` says that some point of it is known to. Returns
 * whether it is proven feasible. */
bool tw_offer_point(tw_analyst *self, const tw_interval *point, bool meets_equalities);

/* Looks for good feasible points. False if there are proven to be none. */
bool tw_find_feasible_points(tw_analyst *self);

/* words.c */

typedef struct tw_phrase {
    char text[320];
} tw_phrase;

void tw_conclude(tw_claim *claim, tw_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
tw_phrase tw_name_of(const tw_analyst *self, int64_t unknown);
tw_phrase tw_point_text(const tw_analyst *self, const tw_interval *point); /* "x = 1, y = 2" */
tw_phrase tw_box_text(const tw_analyst *self, const tw_interval *box);     /* "-1 <= x <= 1" */
tw_phrase tw_path_text(const tw_analyst *self, tw_region path);            /* "x = 1 + t, y = 1/t" */

/* witness.c: these fill in the analysis if they find one. */

bool tw_find_witness(tw_analyst *self);
bool tw_find_witness_near(tw_analyst *self, const tw_interval *point);

/* paths.c: follows simple paths, for the claims that are still open. Returns a number that the objective
 * comes arbitrarily near, or passes, on the feasible set, and describes the path. */
double tw_follow_paths(tw_analyst *self, tw_phrase *approach);

/* The steps, in their order, each in the file of its subject. */

void tw_judge_convexity(tw_analyst *self);
void tw_find_critical_points(tw_analyst *self);
void tw_judge_coercivity(tw_analyst *self);
void tw_judge_minimum(tw_analyst *self);

/* exclude.c */

/* By the last survey, of slopes. */
bool tw_has_no_critical_point(tw_analyst *self);

/* If not, it sets the multipliers of z, or says that they are not `bounded`. */
bool tw_is_ruled_out(tw_analyst *self, tw_interval *z, bool *bounded);

/* critical.c */
tw_point_kind tw_kind_at(tw_analyst *self, const tw_interval *point);

/* existence.c: fills in the analysis if it proves that there is one. */
void tw_prove_minimum(tw_analyst *self);

/* geometric.c: a critical point that is a global minimum, since the problem is convex in logarithms; or NULL.
 */
const tw_found *tw_geometric_minimum(tw_analyst *self);

/* factor.c: a positive node that may be taken for 1 in asking where slopes vanish; TW_ONE if there is no
 * other. */
tw_node_id tw_common_factor(tw_analyst *self);

/* period.c: the number of an unknown in which the whole problem is periodic, or -1. The bounds of all such
 * unknowns in `box` become one period or more. */
int64_t tw_fold_periods(tw_analyst *self, tw_interval *box);

static inline const tw_flat_function *tw_objective_of(const tw_analyst *self) {
    return self->flat->functions;
}

/* The node of a first derivative. */
static inline tw_node_id tw_slope_node(const tw_flat_function *function, int64_t unknown) {
    for (int64_t k = 0; k < function->slope_count; k++) {
        if (function->slopes[k].by == unknown) {
            return function->slopes[k].node;
        }
    }
    return TW_ZERO;
}

/* A critical point that convexity makes a global minimum, or NULL. */
static inline const tw_found *tw_convex_minimum(const tw_analyst *self) {
    const bool convex = self->analysis->convex.verdict == TW_YES && self->convex_constraints;
    for (int64_t k = 0; k < self->found_count && convex; k++) {
        if (self->found[k].feasible) {
            return &self->found[k];
        }
    }
    return NULL;
}

#endif
