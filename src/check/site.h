/* A point under examination, on the problem as the user wrote it: its derivatives, the limits that hold it,
 * and Newton's step to the critical point nearby. Every measure here is a ratio of like to like, so none
 * changes with the units of the objective, of a constraint or of an unknown. */
#ifndef TW_CHECK_SITE_H
#define TW_CHECK_SITE_H

#include "solve/curvature.h"

#include <math.h>

/* Arrays of `order` entries have the unknowns first, and then the constraints. */
typedef struct tw_site {
    tw_gate *gate;
    int64_t order;
    double tolerance;
    double *typical;    /* each unknown's size at the start */
    double start_slope; /* the most that one of those was worth there, in the objective's units */

    tw_point point;
    double *multipliers;
    signed char *sides; /* order: -1 where the lower limit holds it, 1 for the upper, else 0 */
    int64_t pinned;     /* an unknown that is held where it is, or -1 */

    /* From tw_site_evaluate. */
    double *values, *jacobian;
    tw_curvature curvature;
    double *sizes;    /* of the unknowns: |x|, or more for one that is as good as 0 */
    double *residual; /* order: the Lagrangian's gradient; an active constraint's excess over its limit */
    double *terms;    /* order: the size of what each residual is the sum of */
    double energy;    /* the largest change in the Lagrangian that one unknown's terms stand for */
    double backward;  /* the largest residual over its terms */
    double imbalance; /* the largest of the gradient's, times its size, over the largest terms */
    double violation; /* the same for the constraints alone, active or not */
    double shortfall; /* the same, with less credit for large terms: 1e9 does not pass for 1e9 + 1 */

    /* From tw_site_find_step. */
    double *step;       /* order: in the unknowns and the multipliers */
    tw_inertia inertia; /* before any shift */
    double distance;    /* the largest part of the step, over its unknown's size */
    double strict;      /* the same, with little credit for the typical size */
} tw_site;

/* `entries` asks for the Hessian's, where the gate has them. */
bool tw_site_open(tw_site *site, tw_gate *gate, double *typical, bool entries);

/* Takes the other's point, multipliers and sides. */
void tw_site_copy(const tw_site *from, tw_site *to);

/* The limit on one side of an unknown or a constraint. */
double tw_site_limit(const tw_site *site, int64_t index, int side);

/* Where the problem starts an unknown. */
double tw_site_start(const tw_site *site, int64_t j);

/* Whether both limits are the same. */
static inline bool tw_site_is_equality(const tw_site *site, int64_t index) {
    return site->gate->lower && tw_site_limit(site, index, -1) == tw_site_limit(site, index, 1);
}

/* The multiplier of a bound or a constraint. */
static inline double tw_site_multiplier(const tw_site *site, int64_t index) {
    const int64_t size = site->gate->size;
    return index < size ? -site->residual[index] : site->multipliers[index - size];
}

/* False where something is undefined. Without `anew`, it keeps the Hessian and its factorisation. */
bool tw_site_evaluate(tw_site *site, bool anew);

/* The part of that which calls nothing, for when only the multipliers or the Hessian have changed. */
void tw_site_measure(tw_site *site);

/* Puts the held unknowns on their bounds, and holds the fixed ones. */
void tw_site_snap(tw_site *site);

/* Holds what has passed its limit. Returns whether there was any. */
bool tw_site_hold_violated(tw_site *site);

/* Lets go of each inequality whose multiplier pushes, relative to the terms that it acts on, with less than
 * `least`. A negative `least` picks those that plainly pull the wrong way. Returns how many. */
int64_t tw_site_release(tw_site *site, double least);

typedef enum tw_heading {
    TW_TO_CRITICAL_POINT,
    TW_DOWNHILL,
    TW_AS_BEFORE, /* with the last factorisation */
} tw_heading;

bool tw_site_find_step(tw_site *site, tw_heading heading);

/* Takes a share of the step. An unknown that meets a bound is held there; returns whether any was. */
bool tw_site_move(tw_site *site, double share);

static inline bool tw_site_is_feasible(const tw_site *site) {
    return site->shortfall <= site->tolerance / 100;
}

/* The share of its terms below which a residual is rounding error. */
static inline double tw_site_slope_noise(const tw_site *site) {
    return site->gate->differences == 2 && !site->gate->meticulous ? 1e-9 : 1e-13;
}

/* Whether every active constraint is known to be linear. */
bool tw_site_has_linear_limits(const tw_site *site);

/* Whether the objective is quadratic and the active constraints linear, so that the model is exact. */
bool tw_site_is_quadratic(const tw_site *site);

/* Whether some unknown is held short of its bound, because the problem is undefined on it. */
bool tw_site_has_loose_bound(const tw_site *site);

/* Whether some unknown has grown to this many times its typical size. */
bool tw_site_has_run(const tw_site *site, double factor);

/* A change in the objective that rounding could account for. */
double tw_site_value_noise(const tw_site *site);

/* One that is plain, whatever the terms may say of rounding. */
static inline double tw_site_plain_change(const tw_site *site) {
    return 1e-9 * (fabs(site->point.value) + site->start_slope);
}

#endif
