/* Looking for a lower point by values alone. Newton's steps fail at a kink, and where an active constraint
 * has no slope; a way down often shows all the same along one unknown, or a few. */
#include "base/integers.h"
#include "base/random.h"
#include "check/check.h"
#include "linalg/vectors.h"

static const double FAR_OUT = 30; /* times an unknown's typical size */

enum {
    MOST_AXES = 200,
    MOST_IN_PAIRS = 16,
    MOST_SCATTERED = 256,
    MOST_AT_ONCE = 5
};

static double probe_length(const tw_site *site, int64_t j) {
    return TW_PROBE_RADIUS * fmax(fabs(site->point.x[j]), site->typical[j]);
}

/* Whether the scout's x is plainly lower than the site, and passes no limit by more than `violation`. */
static bool is_lower_here(tw_check *check, double violation) {
    const tw_site *site = &check->site;
    tw_site *scout = &check->scout;
    const double level = site->point.value - 1e-14 * fabs(site->point.value) - 1e-12 * site->start_slope;
    tw_gate_project(site->gate, scout->point.x);
    return tw_gate_value(site->gate, scout->point.x, &scout->point.value) && scout->point.value < level &&
           tw_gate_constraints(site->gate, scout->point.x, scout->values) &&
           tw_gate_violation(site->gate, scout->values) <= violation;
}

/* Move k goes up or down along unknown k / 2. */
static void move_along_axis(const tw_site *site, int64_t k, double *x) {
    x[k / 2] += (k % 2 ? -1 : 1) * probe_length(site, k / 2);
}

static bool falls_along_axes(tw_check *check, double violation) {
    const tw_site *site = &check->site;
    const bool in_pairs = site->gate->differences > 0 && site->gate->size <= MOST_IN_PAIRS;
    for (int64_t first = 0; first < 2 * site->gate->size; first++) {
        for (int64_t second = -1; second < (in_pairs ? first - first % 2 : 0); second++) {
            tw_copy(site->gate->size, site->point.x, check->scout.point.x);
            move_along_axis(site, first, check->scout.point.x);
            if (second >= 0) {
                move_along_axis(site, second, check->scout.point.x);
            }
            if (is_lower_here(check, violation)) {
                return true;
            }
        }
    }
    return false;
}

/* Constraints without a slope leave wedges and cusps, which moves of unlike lengths can enter. They begin
 * where the unknowns that are as good as 0 are exactly so, since the way may lead along x y <= 0. */
static bool falls_when_scattered(tw_check *check) {
    const tw_site *site = &check->site;
    const int64_t size = site->gate->size;
    double *x = check->scout.point.x;
    uint64_t draws = 0;
    for (int64_t trial = 0; trial < tw_min(48 * size, MOST_SCATTERED); trial++) {
        for (int64_t j = 0; j < size; j++) {
            x[j] = fabs(site->point.x[j]) < 1e-2 * probe_length(site, j) ? 0 : site->point.x[j];
        }
        for (int64_t moves = 0; moves <= trial % MOST_AT_ONCE; moves++) {
            const int64_t j = (int64_t)(tw_random_bits(check->seed, draws++) % (uint64_t)size);
            const double shrinkage = tw_random_bits(check->seed, draws++) % 4 == 0 ? TW_PROBE_RADIUS : 1;
            x[j] += shrinkage * tw_random_signed(check->seed, draws++) * probe_length(site, j);
        }
        if (is_lower_here(check, 0)) {
            return true;
        }
    }
    return false;
}

bool tw_check_falls_by_values(tw_check *check) {
    tw_gate *gate = check->site.gate;
    const bool defined = tw_gate_constraints(gate, check->site.point.x, check->scout.values);
    return gate->size <= MOST_AXES &&
           (falls_along_axes(check, defined ? tw_gate_violation(gate, check->scout.values) : 0) ||
            (tw_gate_has_curved_constraint(gate) && falls_when_scattered(check)));
}

static double rise_along(tw_check *check, int64_t j, double length) {
    const tw_site *site = &check->site;
    double *x = check->scout.point.x, value = INFINITY;
    tw_copy(site->gate->size, site->point.x, x);
    x[j] += length;
    tw_gate_project(site->gate, x);
    tw_gate_value(site->gate, x, &value);
    return value - site->point.value;
}

/* The objective climbs at once on both sides and then levels off, as around a pole. */
static bool is_in_a_spike(tw_check *check) {
    const tw_site *site = &check->site;
    const double plain = 1e-3 * fabs(check->start_value - site->point.value) + tw_site_plain_change(site);
    bool found = false;
    for (int64_t j = 0; !found && j < tw_min(site->gate->size, MOST_AXES); j++) {
        found = true;
        for (int sign = -1; found && sign <= 1; sign += 2) {
            const double length = sign * probe_length(site, j), near = rise_along(check, j, length / 100);
            found = near > plain && rise_along(check, j, length) < 3 * near;
        }
    }
    return found;
}

/* An unknown that has come far still slopes onwards, and twice as far out it is no higher. */
static bool leans_outwards(tw_check *check) {
    const tw_site *site = &check->site;
    bool found = false;
    for (int64_t j = 0; !found && j < tw_min(site->gate->size, MOST_AXES); j++) {
        const double x = site->point.x[j], slope = site->point.gradient[j];
        found = fabs(x) > FAR_OUT * site->typical[j] && (x > 0 ? slope < 0 : slope > 0) &&
                isinf(tw_site_limit(site, j, x > 0 ? 1 : -1)) && rise_along(check, j, x) <= 0;
    }
    return found;
}

bool tw_check_doubts_differences(tw_check *check) {
    const tw_gate *gate = check->site.gate;
    return gate->differences > 0 && tw_check_scout(check) &&
           ((!tw_problem_has_gradient(gate->problem) && is_in_a_spike(check)) ||
            (gate->constraint_count == 0 && leans_outwards(check)));
}

bool tw_check_falls_off_its_bounds(tw_check *check) {
    const tw_site *site = &check->site;
    if (!site->gate->bounded || !tw_check_scout(check)) {
        return false;
    }
    bool held = false;
    for (int64_t j = 0; j < site->gate->size; j++) {
        check->scout.point.x[j] = site->point.x[j] - site->sides[j] * probe_length(site, j) / 100;
        held |= site->sides[j] != 0;
    }
    return held && is_lower_here(check, 0);
}

bool tw_check_falls_off_a_weak_bound(tw_check *check) {
    const tw_site *site = &check->site;
    const double weak = 1e-3 * fmax(site->start_slope, site->energy);
    for (int64_t j = 0; j < tw_min(site->gate->size, MOST_AXES); j++) {
        if (site->sides[j] && !tw_site_is_equality(site, j) &&
            fabs(site->residual[j]) * site->sizes[j] < weak && tw_check_scout(check)) {
            check->scout.point.x[j] -= site->sides[j] * probe_length(site, j);
            if (is_lower_here(check, tw_gate_violation(site->gate, site->values))) {
                return true;
            }
        }
    }
    return false;
}
