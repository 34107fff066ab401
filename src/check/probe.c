/* Probing a critical point: step a little way off, and go downhill from there. The steps find the floor of
 * any valley, so a way down is seen even where it is curved, as that of (y - x^2) (y - 2 x^2) is. */
#include "base/random.h"
#include "check/check.h"
#include "linalg/vectors.h"

#include <math.h>

enum {
    DIRECTIONS = 2,
    MOST_AXES = 200,
    MOST_IN_PAIRS = 16
};

bool tw_check_weaken(tw_check *check, double *direction) {
    tw_site *site = &check->site;
    double *right = check->scout.step;
    tw_zero(site->order, right);
    for (int64_t j = 0; j < site->gate->size; j++) {
        right[j] = direction[j] * site->curvature.metric[j];
    }
    return tw_curvature_solve_convex(&site->curvature, 1e-10, right, direction) &&
           tw_curvature_weaken(&site->curvature, direction);
}

/* The first direction is that of least curvature. Curvature that vanishes along one unknown, as that of x^3
 * does, is not small beside that unknown's own terms, so the others are left as drawn. */
static void choose_direction(tw_check *check, int number, double *direction) {
    const tw_site *site = &check->site;
    const uint64_t seed = tw_random_bits(check->seed, (uint64_t)number);
    for (int attempt = 0; attempt < 2; attempt++) {
        for (int64_t j = 0; j < site->gate->size; j++) {
            const double random = tw_random_signed(seed, (uint64_t)j);
            direction[j] = site->sides[j] ? 0 : site->sizes[j] * (random + copysign(0.3, random));
        }
        if (number > 0 || attempt > 0 || tw_check_weaken(check, direction)) {
            return;
        }
    }
}

static bool place_scout(tw_check *check, const double *direction, double radius) {
    const tw_site *site = &check->site;
    tw_site *scout = tw_check_scout(check);
    double most = 0;
    tw_zero(site->order, scout->step);
    for (int64_t j = 0; j < site->gate->size; j++) {
        most = fmax(most, fabs(direction[j]) / site->sizes[j]);
        scout->step[j] = direction[j];
    }
    if (most > 0) {
        tw_site_move(scout, radius / most);
        tw_zero(site->order, scout->step);
    }
    return most > 0;
}

static bool finds_lower(tw_check *check, const double *direction, double level) {
    for (int sign = 1; sign >= -1; sign -= 2) {
        if (place_scout(check, direction, sign * TW_PROBE_RADIUS) &&
            tw_check_send_scout(check, level, false) == TW_WENT_LOWER) {
            return true;
        }
    }
    return false;
}

/* Move k goes down or up along unknown k / 2. */
static void move_along_axis(const tw_site *site, int64_t k, double *x) {
    x[k / 2] +=
        (k % 2 ? -TW_PROBE_RADIUS : TW_PROBE_RADIUS) * fmax(fabs(site->point.x[k / 2]), site->typical[k / 2]);
}

static bool falls_after(tw_check *check, int64_t first, int64_t second, double violation) {
    const tw_site *site = &check->site;
    tw_site *scout = &check->scout;
    const double level = site->point.value - 1e-14 * fabs(site->point.value) - 1e-12 * site->start_slope;
    tw_copy(site->gate->size, site->point.x, scout->point.x);
    move_along_axis(site, first, scout->point.x);
    if (second >= 0) {
        move_along_axis(site, second, scout->point.x);
    }
    tw_gate_project(site->gate, scout->point.x);
    return tw_gate_value(site->gate, scout->point.x, &scout->point.value) && scout->point.value < level &&
           tw_gate_constraints(site->gate, scout->point.x, scout->values) &&
           tw_gate_violation(site->gate, scout->values) <= violation;
}

bool tw_check_falls_along_an_axis(tw_check *check) {
    tw_gate *gate = check->site.gate;
    const bool defined = tw_gate_constraints(gate, check->site.point.x, check->scout.values);
    const double violation = defined ? tw_gate_violation(gate, check->scout.values) : 0;
    const bool in_pairs = gate->differences > 0 && gate->size <= MOST_IN_PAIRS;
    for (int64_t first = 0; gate->size <= MOST_AXES && first < 2 * gate->size; first++) {
        for (int64_t second = -1; second < (in_pairs ? first - first % 2 : 0); second++) {
            if (falls_after(check, first, second, violation)) {
                return true;
            }
        }
    }
    return false;
}

/* The unknowns move uphill, which is into the room that the active constraints are said to leave. */
int64_t tw_check_find_saturated(tw_check *check) {
    const tw_site *site = &check->site;
    tw_gate *gate = site->gate;
    tw_site *scout = tw_site_has_linear_limits(site) ? NULL : tw_check_scout(check);
    if (!scout) {
        return -1;
    }
    for (int64_t j = 0; j < gate->size; j++) {
        const double move = TW_PROBE_RADIUS * (2 + tw_random_signed(check->seed, (uint64_t)j)) / 20 *
                            fmax(fabs(site->point.x[j]), site->typical[j]);
        scout->point.x[j] +=
            site->sides[j] || site->point.gradient[j] == 0 ? 0 : copysign(move, site->point.gradient[j]);
    }
    tw_gate_project(gate, scout->point.x);
    if (!tw_gate_constraints(gate, scout->point.x, scout->values)) {
        return -1;
    }
    double *expected = scout->step; /* the change in each constraint */
    tw_zero(gate->constraint_count, expected);
    for (int64_t k = 0; k < gate->jacobian.count; k++) {
        const int64_t j = gate->jacobian.columns[k];
        expected[gate->jacobian.rows[k]] += site->jacobian[k] * (scout->point.x[j] - site->point.x[j]);
    }
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        const bool matters = fabs(site->multipliers[i] * expected[i]) > 1e-6 * site->energy;
        if (site->sides[gate->size + i] && matters && scout->values[i] == site->values[i]) {
            return i;
        }
    }
    return -1;
}

tw_finding tw_check_probe(tw_check *check, tw_point_kind kind) {
    tw_site *site = &check->site;
    tw_workspace *workspace = site->gate->workspace;
    const bool ready = tw_check_scout(check) != NULL;
    const int64_t mark = workspace->taken;
    double *direction = tw_take(workspace, site->order);
    const double gap = fabs(tw_dot(site->order, site->step, site->residual));
    const double level = site->point.value - tw_site_value_noise(site) - 10 * gap;
    bool lower = ready && site->gate->differences > 0 && tw_check_falls_along_an_axis(check);
    for (int number = 0; ready && direction && !lower && number < DIRECTIONS; number++) {
        choose_direction(check, number, direction);
        lower = finds_lower(check, direction, level) ||
                (kind != TW_POINT_DEGENERATE && place_scout(check, direction, TW_PROBE_RADIUS));
    }
    workspace->taken = mark;
    return (tw_finding){lower ? TW_FOUND_LOWER : TW_FOUND_NOTHING, 0, 0};
}
