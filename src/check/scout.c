/* The scout: a second site, which goes downhill from points near the one that is judged. */
#include "check/check.h"

enum {
    MOST_STEPS = 10
};

tw_site *tw_check_scout(tw_check *check) {
    const tw_site *site = &check->site;
    if (!check->scout.gate &&
        !tw_site_open(&check->scout, site->gate, site->typical, site->curvature.hessian != NULL)) {
        check->scout.gate = NULL;
        return NULL;
    }
    tw_site_copy(site, &check->scout);
    return &check->scout;
}

/* The objective where the next step would meet the constraints, with its error on the safe side. */
static double merit(const tw_site *scout) {
    const int64_t size = scout->gate->size;
    double sum = scout->point.value;
    for (int64_t k = size; k < scout->order; k++) {
        const double change = scout->step[k] * scout->residual[k];
        sum += scout->multipliers[k - size] * scout->residual[k] + change + 2 * fabs(change);
    }
    return sum;
}

/* A large constant in the objective hides a decrease from the values, but not from the slopes. */
static bool is_lower_by_slopes(const tw_check *check) {
    const tw_site *site = &check->site, *scout = &check->scout;
    double change = 0;
    for (int64_t j = 0; j < site->gate->size; j++) {
        change += (site->residual[j] + scout->residual[j]) * (scout->point.x[j] - site->point.x[j]) / 2;
    }
    return site->gate->constraint_count == 0 && change < -100 * tw_site_slope_noise(site) * site->energy &&
           fabs(scout->point.value - site->point.value) <= 1e-14 * fabs(site->point.value) &&
           change > -1e-13 * fabs(site->point.value);
}

static bool is_coming_back(const tw_check *check) {
    const tw_site *site = &check->site;
    for (int64_t j = 0; j < site->gate->size; j++) {
        if (fabs(check->scout.point.x[j] - site->point.x[j]) > TW_PROBE_RADIUS / 5 * site->sizes[j]) {
            return false;
        }
    }
    return true;
}

static bool is_lower(const tw_check *check, double level, bool feasibly) {
    const tw_site *site = &check->site, *scout = &check->scout;
    if (feasibly) {
        return scout->violation <= 10 * tw_site_slope_noise(scout) &&
               scout->point.value < level - tw_site_value_noise(scout);
    }
    const bool plainly =
        scout->violation == 0 && scout->point.value < site->point.value - tw_site_plain_change(site);
    return plainly || (tw_site_is_feasible(scout) && (merit(scout) < level || is_lower_by_slopes(check)));
}

/* The scout's last step. */
typedef struct stride {
    double share, distance;
    double value; /* before it; infinite where a rise says nothing: at a bound, or under constraints */
} stride;

/* Revises the active limits. Returns whether they stood, and only rounding is left of the residual. */
static bool is_at_rest(tw_site *scout, stride last) {
    const bool held = tw_site_hold_violated(scout);
    if (isinf(last.distance)) {
        return false;
    }
    const bool released = tw_site_release(scout, -fmax(1e-10, last.distance * last.distance)) > 0;
    return !held && !released && scout->backward <= tw_site_slope_noise(scout);
}

static stride advance(tw_site *scout, double reach) {
    stride next = {fmin(1, reach / scout->distance), scout->distance, scout->point.value};
    if (tw_site_move(scout, next.share) || scout->gate->constraint_count > 0) {
        next.value = INFINITY;
    }
    return next;
}

tw_outing tw_check_send_scout(tw_check *check, double level, bool feasibly) {
    tw_site *scout = &check->scout;
    stride last = {0, INFINITY, INFINITY};
    for (int steps = 0; steps < MOST_STEPS && tw_site_evaluate(scout, true); steps++) {
        if (is_lower(check, level, feasibly)) {
            return TW_WENT_LOWER;
        }
        if (scout->point.value > last.value + tw_site_value_noise(scout)) {
            last.share /= 2;
            tw_site_move(scout, -last.share);
            continue;
        }
        if ((!feasibly && is_coming_back(check)) || is_at_rest(scout, last)) {
            return TW_SETTLED;
        }
        if (!tw_site_find_step(scout, TW_DOWNHILL)) {
            break;
        }
        if (!feasibly && scout->violation <= TW_PROBE_RADIUS * TW_PROBE_RADIUS && merit(scout) < level) {
            return TW_WENT_LOWER;
        }
        if (steps > 0 && scout->strict <= 1e-10 && tw_site_is_feasible(scout)) {
            return TW_SETTLED;
        }
        last = advance(scout, feasibly ? 2 : 2 * TW_PROBE_RADIUS * (steps + 1));
    }
    return TW_GOT_LOST;
}
