/* The check behind a minimisation's status. Nothing else may call a point a minimum. docs/minimize.md gives
 * the reasoning. */
#ifndef TW_CHECK_CHECK_H
#define TW_CHECK_CHECK_H

#include "check/site.h"
#include "solve/run.h"

#include <thalweg/minimize.h>

#define TW_WEAK 1e-8   /* a multiplier's strength that may be a zero's error */
#define TW_STEADY 0.25 /* the change in curvature that is allowed near a minimum */

typedef struct tw_check {
    tw_site site;  /* the point that is judged */
    tw_site scout; /* points near it; opened when first needed */
    double start_value;
    double start_constraint; /* the largest value of any there */
    uint64_t seed;
    bool skips_curvature;
    char undefined[TW_MESSAGE_SIZE]; /* why the problem is, at the start or past an edge; or a wrong slope */
} tw_check;

/* An objective that has fallen to 0 is most likely a sum of squares, and can do no better. */
static inline bool tw_check_is_at_zero(const tw_check *check, double value) {
    return fabs(value) < 1e-14 * check->start_value;
}

/* The scout, at the site. NULL if there is no room. */
tw_site *tw_check_scout(tw_check *check);

/* Finds Newton's step from the site as it is. The bounds that hold it are read from the point. */
bool tw_check_measure(tw_check *check);

/* Takes Newton's steps on the active limits, from a guess at those in site.sides, to the last digits. That
 * leaves the inactive multipliers exactly zero. Where the steps do not shrink it gives up soon, or a little
 * later on the last chance. */
bool tw_check_polish(tw_check *check, bool last_chance);

/* Both tests at once and in far fewer calls, for a problem without second derivatives. True if the site, now
 * polished, is plainly a strict minimum. False says nothing of the point, and spoils the site. */
bool tw_check_confirm(tw_check *check);

/* The first-order test, after either. `exhausted` says that no better point is to be had, so that an unknown
 * near 0 is measured by its typical size, and a residual that is lost in rounding passes too. */
bool tw_check_is_critical(const tw_check *check, bool exhausted);

/* False where the multipliers grow without end, so that only Fritz John's conditions hold. */
bool tw_check_has_multipliers(const tw_check *check);

/* Whether a limit that is not held is within the tolerance, or one that is held only just touches. */
bool tw_check_is_borderline(const tw_check *check);

/* The second-order test, of a critical point. It spoils the site's step. */
tw_point_kind tw_check_classify(tw_check *check);

/* After a verdict of TW_POINT_MINIMUM along linear limits: whether the slope really grows as the Hessian
 * says, in the flattest direction. A Hessian that is all rounding error can be positive and steady. */
bool tw_check_shows_its_curvature(tw_check *check);

/* A random move of the free unknowns, each by about its size, in site.order entries. */
void tw_check_draw(const tw_check *check, double *vector);

/* What a look around the site found. */
typedef enum tw_finding_kind {
    TW_FOUND_NOTHING,
    TW_FOUND_LOWER,       /* the scout is at a point to go on from */
    TW_FOUND_NO_FLOOR,    /* the objective passes every bound as `unknown` heads for `goal` */
    TW_FOUND_ASYMPTOTE,   /* it keeps falling that way for as long as rounding lets it be followed */
    TW_FOUND_PLATEAU,     /* it is flat only because it underflows */
    TW_FOUND_NOISE,       /* `unknown` has run so far that rounding hides whether it still falls */
    TW_FOUND_EDGE,        /* it falls until it is undefined */
    TW_FOUND_SATURATED,   /* constraint number `unknown` is met by rounding alone */
    TW_FOUND_WRONG_SLOPE, /* the values refute a derivative that was given */
    TW_FOUND_KINK,        /* gradients within the tolerance of the point cancel */
} tw_finding_kind;

typedef struct tw_finding {
    tw_finding_kind kind;
    int64_t unknown;
    double goal;
} tw_finding;

/* How a run ended, and what the first-order test made of its point. */
typedef struct tw_hearing {
    tw_proposal proposal;
    bool critical;
    bool confirmed; /* by tw_check_confirm */
    bool asks_why;  /* look for the reason if it is not, since no limit of the caller's is the reason */
    bool unpolished;
} tw_hearing;

typedef struct tw_ruling {
    tw_status status; /* TW_CONVERGED, TW_NO_MINIMUM or TW_STALLED */
    tw_point_kind kind;
    tw_finding finding;
    double distance;
    bool critical, feasible;
    bool at_kink, lacks_multipliers;
    bool surely_not_minimum; /* a point beside it is lower, and no less feasible */
    bool adrift;             /* it converged on a flat, far from the start */
} tw_ruling;

/* The rest of the check, from the parts below. */
tw_ruling tw_check_rule(tw_check *check, tw_hearing hearing);

#define TW_PROBE_RADIUS 1e-2 /* of the unknowns' sizes */

/* Looks for lower points close to a critical point that is not plainly a minimum. */
tw_finding tw_check_probe(tw_check *check, tw_point_kind kind);

/* A slope may be as small as its terms' rounding and still be true. Takes Newton's steps from such a point,
 * and leaves the scout at the lowest if that is lower by far more than the values are seen to scatter. */
bool tw_check_falls_along_its_step(tw_check *check);

/* Moves the scout along one unknown, or a few, and leaves it at the first point that is lower and feasible.
 */
bool tw_check_falls_by_values(tw_check *check);

/* Whether a flat point shows signs of a pole or of an asymptote, which differences cannot resolve. */
bool tw_check_doubts_differences(tw_check *check);

/* Whether it is lower a little inside the bounds that hold it. On a kink, the slope that a callback gives may
 * be that of the side which is out of bounds. */
bool tw_check_falls_off_its_bounds(tw_check *check);

/* The same for one bound that barely pushes, as the error of a difference does for -x^3 at 0. */
bool tw_check_falls_off_a_weak_bound(tw_check *check);

/* Follows the floor of the valley that the site lies in, to see whether it ever turns upwards. */
tw_finding tw_check_follow_valley(tw_check *check, bool critical);

/* Looks along the flat directions for a tail that never ends, where noise hides it from that walk. */
tw_finding tw_check_read_tails(tw_check *check);

/* How far the value strays as one unknown, or with -1 every free one, moves by up to this share of its size.
 */
double tw_check_scatter(tw_check *check, int64_t only, double share);

/* Looks for an unknown that has run to where its effect is less than that scatter, and for a tail behind it.
 */
tw_finding tw_check_find_noise(tw_check *check);

/* Where only first derivatives are given: whether the values show one of them to be wrong. */
bool tw_check_refutes_derivatives(tw_check *check);

/* An active constraint that holds only because its value no longer changes, as tanh(x) >= 1 does; or -1. */
int64_t tw_check_find_saturated(tw_check *check);

/* Follows the steepest unknown a short way down, to see whether it ends in a pole or at the domain's edge. */
tw_finding tw_check_approach_edge(tw_check *check);

/* The first-order test at a kink of a function that cannot round its own, with no limits and few unknowns. */
tw_finding tw_check_straddle(tw_check *check);

typedef enum tw_outing {
    TW_WENT_LOWER,
    TW_SETTLED, /* at a critical point, but for a pinned unknown */
    TW_GOT_LOST,
} tw_outing;

/* Takes a few downhill Newton steps with the scout, until it is below `level`. With `feasibly` the point
 * must meet the constraints; without, the Lagrangian stands in for the objective where it nearly does. */
tw_outing tw_check_send_scout(tw_check *check, double level, bool feasibly);

/* Leaves in `direction`, of site.order entries, its part along the site's least curvature. */
bool tw_check_weaken(tw_check *check, double *direction);

#endif
