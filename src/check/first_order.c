/* The first-order test: Newton's step is the distance to the critical point. Unlike the gradient's norm, it
 * is not fooled by the units, nor by the floor of a narrow valley. */
#include "check/check.h"
#include "linalg/vectors.h"

#include <float.h>
#include <math.h>

static const double FARTHEST = 0.3; /* a step that polishing would dare */

static const double INFLATED = 1e5;

enum {
    MOST_STEPS = 120,
    MOST_REVISIONS = 8
};

/* A multiplier's sign is in doubt by about the square of the step that led to it. */
static double wrong_way(const tw_site *site, double last_distance) {
    return -fmax(10 * tw_site_slope_noise(site), fmin(last_distance * last_distance, 1e-6));
}

bool tw_check_measure(tw_check *check) {
    tw_site *site = &check->site;
    const tw_gate *gate = site->gate;
    memset(site->sides, 0, (size_t)gate->size);
    for (int64_t j = 0; gate->lower && j < gate->size; j++) {
        const double x = site->point.x[j];
        const double near =
            gate->constraint_count > 0 ? 0 : site->tolerance * fmax(fabs(x), site->typical[j]);
        const signed char side = gate->upper[j] - x < x - gate->lower[j] ? 1 : -1;
        site->sides[j] = (signed char)(fabs(tw_site_limit(site, j, side) - x) <= near ? side : 0);
    }
    site->curvature.dual_shift = 0;
    if (!tw_site_evaluate(site, true)) {
        return false;
    }
    tw_site_hold_violated(site);
    tw_site_release(site, wrong_way(site, 0));
    return tw_site_find_step(site, TW_TO_CRITICAL_POINT);
}

/* Puts the held unknowns on their bounds, unless the problem is undefined there, as x log(x) is at 0. */
static bool evaluate_on_bounds(tw_site *site) {
    const tw_gate *gate = site->gate;
    double *inside = site->step;
    tw_copy(gate->size, site->point.x, inside);
    tw_site_snap(site);
    if (tw_site_evaluate(site, true)) {
        return true;
    }
    tw_copy(gate->size, inside, site->point.x);
    return gate->bounded && tw_site_evaluate(site, true);
}

static double largest_slope(const tw_site *site) {
    double slope = site->start_slope;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double worth = fabs(site->point.gradient[j]) * site->sizes[j];
        slope = worth > slope ? worth : slope;
    }
    return slope;
}

static double largest_push(const tw_site *site) {
    double push = 0;
    for (int64_t i = 0; i < site->gate->constraint_count; i++) {
        const double own = fabs(site->multipliers[i]) * site->terms[site->gate->size + i];
        push = own > push ? own : push;
    }
    return push;
}

/* Constraints that depend on each other can have huge multipliers that cancel, beside which any slope looks
 * like rounding. From zero, Newton's step finds the least that will do. */
static bool deflate_multipliers(tw_site *site) {
    if (site->gate->constraint_count == 0 ||
        fmax(largest_push(site), site->energy / INFLATED) <= INFLATED * largest_slope(site)) {
        return true;
    }
    tw_zero(site->gate->constraint_count, site->multipliers);
    if (!tw_site_evaluate(site, true) || !tw_site_find_step(site, TW_TO_CRITICAL_POINT)) {
        return false;
    }
    tw_copy(site->gate->constraint_count, site->step + site->gate->size, site->multipliers);
    return tw_site_evaluate(site, true);
}

/* Dependent limits that disagree inflate the multipliers again: the wrong ones are held. Only curved limits
 * can need multipliers that grow from step to step, so only for those does `usual` follow. */
static bool multipliers_explode(const tw_site *site, double *usual) {
    const double push = fmax(largest_push(site), largest_slope(site));
    const bool exploded = site->curvature.dual_shift > 0 && *usual > 0 && push > INFLATED * *usual;
    *usual = *usual > 0 && tw_site_has_linear_limits(site) ? *usual : push;
    return exploded;
}

/* Steps that shrink fast go on to the last digit. Slow ones, at a degenerate point, stop sooner. */
static bool is_polished(const tw_site *site, double last_distance, bool revised) {
    if (revised && site->imbalance > site->tolerance) {
        return false;
    }
    const double last_digit = site->gate->differences == 2 ? site->tolerance / 1e4 : 2 * DBL_EPSILON;
    if (site->strict <= last_digit && tw_site_is_feasible(site)) {
        return true;
    }
    const double shrinkage = site->distance / last_distance;
    const bool enough = site->strict <= site->tolerance / 100 && tw_site_is_feasible(site);
    return enough ? shrinkage > 0.01 : shrinkage > 0.95 && !revised;
}

/* A Hessian that takes many calls is kept over a longer step, as long as the steps shrink fast. */
static bool needs_new_hessian(const tw_site *site, double last_distance) {
    const bool lasts = !site->gate->problem->hessian && site->distance < last_distance / 100;
    return site->strict > (lasts ? 3e-5 : 1e-7) || site->inertia != TW_INERTIA_RIGHT;
}

bool tw_check_polish(tw_check *check, bool last_chance) {
    tw_site *site = &check->site;
    site->curvature.dual_shift = 0;
    if (!evaluate_on_bounds(site) || !deflate_multipliers(site)) {
        return false;
    }
    const int most_revisions = (last_chance ? 4 : 1) * MOST_REVISIONS;
    double last_distance = INFINITY, usual_push = 0;
    bool revised = false, anew = true;
    for (int steps = 0, revisions = 0;; steps++) {
        revised |= tw_site_hold_violated(site);
        revised |= tw_site_release(site, steps > 0 ? wrong_way(site, last_distance) : -1e-3) > 0;
        revisions += revised;
        if (revisions > most_revisions || multipliers_explode(site, &usual_push) ||
            !tw_site_find_step(site, anew || revised ? TW_TO_CRITICAL_POINT : TW_AS_BEFORE)) {
            return false;
        }
        const bool first = steps == 0 && site->gate->lower; /* the multipliers are still only a guess */
        if ((site->distance > FARTHEST && (!last_chance || steps > MOST_REVISIONS)) || steps == MOST_STEPS ||
            (!first && is_polished(site, last_distance, revised))) {
            return true;
        }
        anew = needs_new_hessian(site, last_distance);
        last_distance = site->distance;
        revised = tw_site_move(site, fmin(1, FARTHEST / site->distance)) || site->distance > FARTHEST;
        if (!tw_site_evaluate(site, anew)) {
            return false;
        }
    }
}

/* An unknown's size may be no guide: it may have begun at 0, or be a time in seconds since 1970. So the gap
 * that is left must also be this share of the gain that was made. */
static bool has_gained_enough(const tw_check *check, double share) {
    const tw_site *site = &check->site;
    const double gap = fabs(tw_dot(site->gate->size, site->step, site->residual)) / 2;
    const double gain = fabs(check->start_value - site->point.value);
    return site->gate->constraint_count > 0 || gap <= share * gain + 1e-14 * fabs(site->point.value);
}

bool tw_check_is_critical(const tw_check *check, bool exhausted) {
    const tw_site *site = &check->site;
    /* Where the constraints alone fix the point, the step is small whatever the multipliers are. */
    const bool balanced = site->gate->constraint_count == 0 || site->imbalance <= site->tolerance;
    if (!tw_site_is_feasible(site) || !isfinite(site->distance) || !balanced) {
        return false;
    }
    if (site->backward <= tw_site_slope_noise(site) && (exhausted || site->strict <= site->tolerance)) {
        return true;
    }
    return exhausted ? site->distance <= site->tolerance && has_gained_enough(check, site->tolerance)
                     : site->strict <= site->tolerance &&
                           has_gained_enough(check, site->tolerance * site->tolerance);
}
