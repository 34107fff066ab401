/* Constraints that are met by rounding alone. tanh(x) >= 1 holds in floating point from x = 19.1 on, with a
 * tiny slope and a huge multiplier that balance as well as true ones would. */
#include "base/random.h"
#include "check/check.h"
#include "linalg/vectors.h"

/* Moves uphill, into the room that the active constraints are said to leave, by about this share of each
 * size. */
static bool step_uphill(tw_check *check, double share, double *values) {
    const tw_site *site = &check->site;
    double *x = check->scout.point.x;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double slope = site->sides[j] ? 0 : site->point.gradient[j];
        const double move = share * (1 + tw_random_signed(check->seed, (uint64_t)j) / 2) *
                            fmax(fabs(site->point.x[j]), site->typical[j]);
        x[j] = site->point.x[j] + (slope == 0 ? 0 : copysign(move, slope));
    }
    tw_gate_project(site->gate, x);
    return tw_gate_constraints(site->gate, x, values);
}

/* An active constraint that holds the objective up, and whose value did not follow its slope. */
static bool is_suspect(const tw_check *check, int64_t i, double expected) {
    const tw_site *site = &check->site;
    return site->sides[site->gate->size + i] && fabs(site->multipliers[i] * expected) > 1e-6 * site->energy &&
           fabs(check->scout.values[i] - site->values[i] - expected) > fabs(expected) / 2;
}

/* A constraint that merely bends takes a new value at each point. Rounding has only a few to choose from. */
static int64_t find_repeating(tw_check *check, const double *expected, double *nearer) {
    const tw_site *site = &check->site;
    const double *farther = check->scout.values;
    for (int round = 1; round <= 3; round++) {
        bool stepped = false;
        for (int64_t i = 0; i < site->gate->constraint_count; i++) {
            if (!is_suspect(check, i, expected[i])) {
                continue;
            }
            if (!stepped && !step_uphill(check, 1e-3 * (1 - round / 8.0), nearer)) {
                return -1;
            }
            stepped = true;
            if (farther[i] == site->values[i] || nearer[i] == site->values[i] || nearer[i] == farther[i]) {
                return i;
            }
        }
    }
    return -1;
}

int64_t tw_check_find_saturated(tw_check *check) {
    const tw_site *site = &check->site;
    tw_gate *gate = site->gate;
    tw_site *scout = tw_site_has_linear_limits(site) ? NULL : tw_check_scout(check);
    if (!scout || !step_uphill(check, 1e-3, scout->values)) {
        return -1;
    }
    double *expected = scout->step; /* the change in each constraint */
    tw_zero(gate->constraint_count, expected);
    for (int64_t k = 0; k < gate->jacobian.count; k++) {
        const int64_t j = gate->jacobian.columns[k];
        expected[gate->jacobian.rows[k]] += site->jacobian[k] * (scout->point.x[j] - site->point.x[j]);
    }
    return find_repeating(check, expected, scout->residual);
}
