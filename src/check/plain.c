/* Confirming a plain minimum in few calls, where second derivatives have to come from differences.
 *
 * A sketch of the curvature polishes the point. It is rough, so it is believed only if it then foretells the
 * slopes on the side that its differences did not see. Whatever is in doubt is left to the full check. */
#include "base/random.h"
#include "check/check.h"
#include "check/sketch.h"
#include "linalg/vectors.h"

/* Relative to the unknowns' sizes. */
typedef struct scale {
    double span;       /* of a difference */
    double probe;      /* the way to where the curvature is tested */
    double last_digit; /* a step that is not worth taking */
} scale;

static const scale BY_GRADIENTS = {1e-7, 1e-6, 1e-13}, BY_VALUES = {2e-5, 6e-5, 1e-10};
static const double INWARDS = 2e-5;  /* from the active limits */
static const double FARTHEST = 3e-3; /* a step over which the curvature may last */
static const double UNSEEN = 1e-3;   /* the share of a probe that may lie where the curvature is unsteady */

enum {
    MOST_STEPS = 8,
    MOST_PROBES = 4
};

typedef struct inquiry {
    tw_check *check;
    tw_site *site;
    scale scale;
    tw_sketch sketch;
    double *moves, *changes; /* of a probe, and in the slopes over it, along each axis */
    double *vector;          /* of site->order entries */
} inquiry;

/* With a new factorisation, which must show positive curvature along independent limits. */
static bool find_step(tw_site *site) {
    return tw_site_find_step(site, TW_TO_CRITICAL_POINT) && site->inertia == TW_INERTIA_RIGHT &&
           site->curvature.dual_shift == 0;
}

static bool find_first_step(inquiry *at) {
    tw_site *site = at->site;
    tw_gate *gate = site->gate;
    tw_site_snap(site);
    tw_zero(gate->hessian.count, site->curvature.hessian);
    site->curvature.dual_shift = 0;
    gate->hasty = gate->differences == 2;
    const bool defined = tw_site_evaluate(site, false);
    gate->hasty = false;
    if (!defined) {
        return false;
    }
    tw_site_hold_violated(site);
    if (!tw_sketch_curvature(&at->sketch, site, at->scale.span)) {
        return false;
    }
    tw_site_measure(site);
    return find_step(site);
}

/* An unknown that is small but not 0 gets digits of its own. Steps that no longer shrink are noise. */
static bool is_polished(const inquiry *at, double last_distance) {
    const tw_site *site = at->site;
    return (site->distance <= at->scale.last_digit && site->strict <= site->tolerance / 100) ||
           (site->distance <= site->tolerance / 100 && site->distance > last_distance / 4);
}

/* The first step may rest on hasty slopes, and the second makes up for the curvature across the limits. The
 * multipliers lag a step behind for the same reason, and catch up without a call. */
static bool polish(inquiry *at) {
    tw_site *site = at->site;
    double last = INFINITY;
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        if ((steps > 0 || site->gate->differences < 2) && is_polished(at, steps > 1 ? last : INFINITY)) {
            tw_add_multiple(site->gate->constraint_count, 1, site->step + site->gate->size,
                            site->multipliers);
            tw_site_measure(site);
            return tw_site_find_step(site, TW_AS_BEFORE);
        }
        const bool shrinks = site->distance <= (steps > 1 ? last / 2 : FARTHEST);
        last = site->distance;
        if (!shrinks || tw_site_move(site, 1) || !tw_site_evaluate(site, false) ||
            !(at->sketch.frame.rank > 0 ? find_step(site) : tw_site_find_step(site, TW_AS_BEFORE))) {
            return false;
        }
    }
    return false;
}

/* Between a half and 1. */
static double draw(const inquiry *at, int64_t axis) {
    return (3 + tw_random_signed(at->check->seed, (uint64_t)axis)) / 4;
}

static double largest(int64_t count, const double *values) {
    double most = 0;
    for (int64_t k = 0; k < count; k++) {
        most = fabs(values[k]) > most || isnan(values[k]) ? fabs(values[k]) : most;
    }
    return most;
}

/* Takes from the moves those that the sketch reads out of the slopes' changes. */
static void keep_unexplained(inquiry *at) {
    const tw_frame *frame = &at->sketch.frame;
    tw_zero(at->site->order, at->vector);
    for (int64_t k = 0; k < frame->tangents; k++) {
        at->vector[frame->axes[k].index] = at->changes[k] / frame->axes[k].length;
    }
    tw_curvature_solve(&at->site->curvature, at->vector);
    for (int64_t k = 0; k < frame->tangents; k++) {
        at->moves[k] -= at->vector[frame->axes[k].index] / frame->axes[k].length;
    }
}

/* Power iteration on inverse(H) times its error. A direction in which H is wrong by its own size would not
 * shrink, so it was at most the share of the first probe that is left at the end. */
static bool foretells_slopes(inquiry *at) {
    const int64_t count = at->sketch.frame.tangents;
    const double length = fmax(at->scale.probe, 20 * at->site->distance);
    for (int64_t k = 0; k < count; k++) {
        at->moves[k] = -draw(at, k);
    }
    double left = count > 0;
    for (int probes = 0; probes < MOST_PROBES && left > UNSEEN; probes++) {
        tw_scale(count, length / largest(count, at->moves), at->moves);
        if (!tw_sketch_changes(&at->sketch, count, at->moves, at->changes)) {
            return false;
        }
        keep_unexplained(at);
        const double growth = largest(count, at->moves) / length;
        if (!(growth <= TW_STEADY)) {
            return false;
        }
        left *= growth;
    }
    return left <= UNSEEN;
}

/* A little way off the active limits, each inequality must still push about as hard. No other slope may have
 * changed much either, as it would where a constraint has next to no slope and a huge multiplier. */
static bool holds_firmly(inquiry *at) {
    const tw_site *site = at->site;
    const tw_frame *frame = &at->sketch.frame;
    if (frame->count == frame->tangents) {
        return true;
    }
    for (int64_t k = 0; k < frame->count; k++) {
        at->moves[k] = k < frame->tangents ? 0 : INWARDS * draw(at, k);
    }
    bool firm = tw_sketch_changes(&at->sketch, frame->count, at->moves, at->changes);
    const double terms = fmax(site->energy, TW_WEAK * site->start_slope);
    for (int64_t k = 0; firm && k < frame->count; k++) {
        const tw_axis axis = frame->axes[k];
        const double push = -tw_site_multiplier(site, axis.index) * axis.length;
        const bool pushes = k >= frame->tangents && !tw_site_is_equality(site, axis.index);
        firm = pushes ? push > fmax(2 * fabs(at->changes[k]), TW_WEAK * terms)
                      : fabs(at->changes[k]) <= terms / 100;
    }
    return firm;
}

static bool confirm(inquiry *at) {
    const tw_site *site = at->site;
    return find_first_step(at) && tw_check_find_saturated(at->check) < 0 && polish(at) &&
           site->distance <= site->tolerance && tw_check_is_critical(at->check, true) &&
           !tw_check_is_borderline(at->check) && foretells_slopes(at) && holds_firmly(at) &&
           !(site->gate->differences == 1 && tw_check_falls_off_its_bounds(at->check));
}

bool tw_check_confirm(tw_check *check) {
    tw_site *site = &check->site;
    tw_gate *gate = site->gate;
    const tw_problem *problem = gate->problem;
    if (problem->hessian || problem->hessian_product || problem->round_kinks || !site->curvature.hessian) {
        return false;
    }
    const int64_t mark = gate->workspace->taken;
    const tw_site scout = check->scout; /* if it is opened here, its memory is given back */
    inquiry at = {.check = check, .site = site, .scale = gate->differences == 2 ? BY_VALUES : BY_GRADIENTS};
    at.moves = tw_take(gate->workspace, gate->size);
    at.changes = tw_take(gate->workspace, gate->size);
    at.vector = tw_take(gate->workspace, site->order);
    const bool confirmed = !gate->workspace->failed && confirm(&at);
    check->scout = scout;
    gate->workspace->taken = mark;
    return confirmed;
}
