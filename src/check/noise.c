/* Values that are mostly rounding. Far out, lgamma(v + 1/2) - lgamma(v) has no right digit, and a method that
 * goes there finds minima in the noise. No derivative shows that, so the scatter is measured. */
#include "base/random.h"
#include "check/floor.h"
#include "linalg/vectors.h"

static const double FAR = 1e4; /* times the typical size */

enum {
    JITTERS = 8,
    MOST_AXES = 8
};

double tw_check_scatter(tw_check *check, int64_t only, double share) {
    const tw_site *site = &check->site;
    double *x = check->scout.point.x, most = 0;
    for (int64_t k = 0; k < JITTERS; k++) {
        for (int64_t j = 0; j < site->gate->size; j++) {
            const bool moves = only < 0 ? !site->sides[j] : j == only;
            const double random = tw_random_signed(check->seed, (uint64_t)(k * site->gate->size + j));
            x[j] = site->point.x[j] + (moves ? share * random * site->sizes[j] : 0);
        }
        tw_gate_project(site->gate, x);
        double value = 0;
        most = tw_gate_value(site->gate, x, &value) ? fmax(most, fabs(value - site->point.value)) : INFINITY;
    }
    return most;
}

/* A move of 1e-7 should change the value by no more than that share of the unknown's terms. */
static bool is_lost(tw_check *check, int64_t j) {
    const tw_site *site = &check->site;
    const double scatter = tw_check_scatter(check, j, 1e-7);
    return isfinite(scatter) &&
           scatter > 1e-3 * site->terms[j] * site->sizes[j] + 1e-12 * fabs(site->point.value);
}

static bool came_down_a_tail(tw_check *check, int64_t lead) {
    tw_workspace *workspace = check->site.gate->workspace;
    const int64_t order = check->site.order, mark = workspace->taken;
    double *direction = tw_take(workspace, TW_FLOOR_ARRAYS * order);
    bool tail = false;
    if (direction) {
        tw_zero(order, direction);
        direction[lead] = 1;
        tw_floor walk = tw_floor_along(check, direction);
        walk.lead = lead;
        tail = tw_floor_descends_as_a_power(&walk);
    }
    workspace->taken = mark;
    return tail;
}

tw_finding tw_check_find_noise(tw_check *check) {
    const tw_site *site = &check->site;
    for (int64_t j = 0, tried = 0; isfinite(site->violation) && j < site->gate->size && tried < MOST_AXES;
         j++) {
        const double x = site->point.x[j];
        if (site->sides[j] || !(fabs(x) > FAR * site->typical[j])) {
            continue;
        }
        tried++;
        if (tw_check_scout(check) && is_lost(check, j)) {
            const double goal = tw_site_limit(site, j, x > 0 ? 1 : -1);
            return (tw_finding){
                isinf(goal) && came_down_a_tail(check, j) ? TW_FOUND_ASYMPTOTE : TW_FOUND_NOISE, j, goal};
        }
    }
    return (tw_finding){TW_FOUND_NOTHING, 0, 0};
}
