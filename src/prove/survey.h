/* Enclosing a flat formula on a region, which may reach to infinity. */
#ifndef TW_PROVE_SURVEY_H
#define TW_PROVE_SURVEY_H

#include "expr/flat.h"
#include "prove/envelope.h"

/* A box, or with `weights` the points x[j] = origin[j] + u[j] * s^weights[j], for u in the box and s >= 1. */
typedef struct tw_region {
    const tw_interval *box;
    const double *origin, *weights;
    bool expanded; /* powers of sums are multiplied out, which pays where terms cancel exactly */
    bool interior; /* without the sides of the box */
} tw_region;

/* What holds for each node, at the points of the last region where it is defined. */
typedef struct tw_survey {
    const tw_flat *flat;
    tw_interval *ranges;
    bool *nonzero;  /* it is never 0, though its range may end at 0 */
    bool unbounded; /* the region has weights, and so the nodes have envelopes */
    tw_envelope *envelopes;
    tw_node_id unit;   /* this node is taken for 1 */
    int64_t work_left; /* in about the time of one operation on intervals */
} tw_survey;

void tw_survey_region(tw_survey *survey, tw_region region, tw_derivative_order order);

static inline void tw_survey_box(tw_survey *survey, const tw_interval *box, tw_derivative_order order) {
    tw_survey_region(survey, (tw_region){.box = box}, order);
}

/* The part of that which gives an operator's node its envelope, and narrows its range by it. */
void tw_envelop(tw_survey *survey, tw_node_id id, bool expanded);

/* Of any region. */
tw_envelope tw_envelope_at(const tw_survey *survey, tw_node_id id);

/* How the values of a node depend on its arguments. Each level includes those before it. */
typedef enum tw_manner {
    TW_ERRATIC,
    TW_CLOSED_DOMAIN,  /* continuous on a domain that is closed, like sqrt(x) */
    TW_UNBROKEN,       /* defined and continuous everywhere */
    TW_DIFFERENTIABLE, /* as TW_SMOOTH, and so analytic */
} tw_manner;

tw_manner tw_manner_of_node(const tw_survey *survey, tw_node_id id);

/* The least of these nodes'. */
tw_manner tw_manner_of(const tw_survey *survey, const tw_node_list *nodes);

/* Whether they are smooth on an open domain, like log(x) and 1/x. */
bool tw_is_smooth_where_defined(const tw_survey *survey, const tw_node_list *nodes);

static inline tw_interval tw_objective_range(const tw_survey *survey) {
    return survey->ranges[survey->flat->functions[0].value];
}

/* Whether the region is proven to have no feasible point where the objective is defined. */
bool tw_is_barred(const tw_survey *survey);

/* Whether all constraints, or all inequalities, are proven to be defined and to hold all over the region. */
bool tw_is_feasible(const tw_survey *survey, bool with_equalities);

static inline bool tw_is_equality(const tw_flat_function *function) {
    return function->limits.low == function->limits.high;
}

/* What the points of interest meet. They are always in the objective's domain. */
typedef struct tw_demands {
    bool feasible, stationary; /* the latter implies the former */
    double level;              /* the objective is at most this */
} tw_demands;

/* Shrinks a box around the points that meet the demands. False if there are none. */
bool tw_narrow_box(tw_survey *survey, tw_interval *box, tw_demands demands);

#endif
