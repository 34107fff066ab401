#include "check/floor.h"

#include "linalg/vectors.h"

enum {
    HALVINGS = 36,
    MOST_STEPS_BACK = 80,
    MOST_TRIES = 6
};

tw_floor tw_floor_along(tw_check *check, double *direction) {
    const int64_t order = check->site.order;
    return (tw_floor){.check = check,
                      .direction = direction,
                      .last = direction + order,
                      .tangent = direction + 2 * order,
                      .powers = direction + 3 * order};
}

double tw_floor_pace(const tw_floor *walk, double place) {
    return asinh(place / walk->check->site.typical[walk->lead]);
}

double tw_floor_place(const tw_floor *walk, double pace) {
    return sinh(pace) * walk->check->site.typical[walk->lead];
}

static void read_slope(tw_floor *walk, const tw_site *at) {
    walk->slope =
        walk->straight ? tw_dot(at->gate->size, at->point.gradient, walk->tangent) : at->residual[walk->lead];
    walk->least_slope = fmax(tw_site_slope_noise(at) * at->terms[walk->lead], TW_UNDERFLOW);
}

void tw_floor_begin(tw_floor *walk) {
    const double *direction = walk->direction;
    const tw_site *site = &walk->check->site;
    tw_site *scout = tw_check_scout(walk->check);
    scout->pinned = walk->lead;
    scout->sides[walk->lead] = 1;
    tw_copy(site->gate->size, site->point.x, walk->last);
    tw_copy(site->gate->size, direction, walk->tangent);
    tw_scale(site->gate->size, 1 / direction[walk->lead], walk->tangent);
    for (int64_t j = 0; j < site->gate->size; j++) {
        walk->powers[j] = walk->tangent[j] * site->point.x[walk->lead] / site->point.x[j];
    }
    walk->last_value = site->point.value;
    read_slope(walk, site);
}

static tw_outing look(tw_check *check, double level) {
    tw_site *scout = &check->scout;
    if (!tw_site_evaluate(scout, true) || !tw_site_is_feasible(scout)) {
        return TW_GOT_LOST;
    }
    return scout->point.value < level - tw_site_value_noise(scout) ? TW_WENT_LOWER : TW_SETTLED;
}

/* The others move along the tangent or as powers of the lead, bent so that they stop short of their bounds.
 */
static void extrapolate(const tw_floor *walk, double place, bool by_powers) {
    tw_site *scout = &walk->check->scout;
    const double stride = place - walk->last[walk->lead], ratio = place / walk->last[walk->lead];
    for (int64_t j = 0; j < scout->gate->size; j++) {
        const double curved = by_powers ? walk->last[j] * pow(ratio, walk->powers[j]) - walk->last[j] : NAN;
        const double move = scout->sides[j] ? 0 : isfinite(curved) ? curved : stride * walk->tangent[j];
        const double room = fabs(tw_site_limit(scout, j, move > 0 ? 1 : -1) - walk->last[j]);
        scout->point.x[j] = walk->last[j] + (move == 0 ? 0 : move / (1 + fabs(move) / room));
    }
    scout->point.x[walk->lead] = place;
    tw_gate_project(scout->gate, scout->point.x);
}

static double value_ahead(const tw_floor *walk, double place, bool by_powers) {
    double value = 0;
    extrapolate(walk, place, by_powers);
    return tw_gate_value(walk->check->scout.gate, walk->check->scout.point.x, &value) ? value : INFINITY;
}

/* Along a b = 1 a tangent is soon too far off for the scout to find the floor again. */
static bool follows_powers(const tw_floor *walk, double place) {
    return !walk->straight && walk->check->site.gate->constraint_count == 0 &&
           walk->check->site.gate->size > 1 && place / walk->last[walk->lead] > 0 &&
           value_ahead(walk, place, true) < value_ahead(walk, place, false);
}

tw_outing tw_floor_visit(tw_floor *walk, double place, double level) {
    tw_site *scout = &walk->check->scout;
    const int64_t size = scout->gate->size;
    const double stride = place - walk->last[walk->lead];
    tw_zero(scout->order, scout->step);
    extrapolate(walk, place, follows_powers(walk, place));
    const tw_outing outing =
        walk->straight ? look(walk->check, level) : tw_check_send_scout(walk->check, level, true);
    if (outing == TW_GOT_LOST) {
        return outing;
    }
    for (int64_t j = 0; stride != 0 && !walk->straight && j < size; j++) {
        walk->tangent[j] = (scout->point.x[j] - walk->last[j]) / stride;
        walk->powers[j] = log(scout->point.x[j] / walk->last[j]) / log(place / walk->last[walk->lead]);
    }
    tw_copy(size, scout->point.x, walk->last);
    walk->last_value = scout->point.value;
    read_slope(walk, scout);
    return outing;
}

/* The floor's height there; infinite if it cannot be had. */
static double height(tw_floor *walk, double place) {
    if (tw_floor_visit(walk, place, -INFINITY) == TW_SETTLED) {
        return walk->last_value;
    }
    tw_floor_begin(walk); /* the tangent may have been drawn over a far shorter stride */
    return tw_floor_visit(walk, place, -INFINITY) == TW_SETTLED ? walk->last_value : INFINITY;
}

/* Where the floor comes down to this much above its end, past a place. NaN if it jumps by that height, as
 * it does when the scout slips into another valley. */
static double find_height(tw_floor *walk, double above, tw_spot floor, double rise) {
    double below = floor.place, reached = INFINITY;
    for (int count = 0; count < HALVINGS && !isnan(above); count++) {
        const double middle =
            tw_floor_place(walk, (tw_floor_pace(walk, above) + tw_floor_pace(walk, below)) / 2);
        const double found = height(walk, middle) - floor.value;
        reached = found > rise ? found : reached;
        *(found > rise ? &above : &below) = middle;
    }
    return reached <= 1.1 * rise ? above : NAN;
}

/* Whether the last of two equal factors, down to `least` above the floor, takes about as long as the first.
 */
static bool keeps_pace(tw_floor *walk, tw_spot top, tw_spot floor, double least) {
    const double factor = fmin(100, cbrt((top.value - floor.value) / least));
    const double first = find_height(walk, top.place, floor, least * factor * factor);
    const double second = find_height(walk, first, floor, least * factor);
    const double third = find_height(walk, second, floor, least);
    return (third - second) / (second - first) >= pow(factor, -0.11);
}

/* The floor where the run began, or as near there as the scout can settle, if that is above the wall. */
static tw_spot find_top(tw_floor *walk, tw_spot wall, tw_spot floor) {
    tw_spot top = {tw_site_start(&walk->check->site, walk->lead), INFINITY};
    const bool behind = (top.place - wall.place) * (floor.place - wall.place) <= 0;
    for (int count = 0; behind && count < 4 && isinf(top.value); count++) {
        const double pace = tw_floor_pace(walk, top.place);
        top.place = count == 0 ? top.place
                               : tw_floor_place(walk, pace + (tw_floor_pace(walk, wall.place) - pace) / 4);
        top.value = height(walk, top.place);
    }
    return isfinite(top.value) && top.value > wall.value ? top : wall;
}

/* A floor that ends, as max(0, -x)^2 does, comes down like a power of the distance to its edge, so ever
 * faster. One that never ends, as exp(-x) and 1/x, takes as long for each factor, or longer. That may show
 * only near the floor, or only well above the noise of cancellation. */
bool tw_floor_never_ends(tw_floor *walk, tw_spot wall, tw_spot floor) {
    const tw_spot top = find_top(walk, wall, floor);
    const double drop = top.value - floor.value, rounding = 1e-14 * fabs(floor.value);
    const bool rounded = walk->check->site.gate->problem->round_kinks; /* which blurs an edge */
    return drop > 100 * tw_site_value_noise(&walk->check->site) &&
           (keeps_pace(walk, top, floor, fmax(1e-6 * drop, rounding)) ||
            (!rounded && keeps_pace(walk, top, floor, fmax(1e-20 * drop, rounding))));
}

/* The height at a place of the same sign as the last, reached in shorter steps where a long one loses the
 * floor. */
static double height_by_steps(tw_floor *walk, double place) {
    double share = 1;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const double from = walk->last[walk->lead],
                     goal = share < 1 ? from * pow(place / from, share) : place;
        const bool settled = tw_floor_visit(walk, goal, -INFINITY) == TW_SETTLED;
        if (settled && goal == place) {
            return walk->last_value;
        }
        share *= settled ? 4 : 0.2;
    }
    return NAN;
}

bool tw_floor_descends_as_a_power(tw_floor *walk) {
    const tw_site *site = &walk->check->site;
    double place = site->point.x[walk->lead], last = site->point.value, last_rise = NAN, last_growth = NAN;
    const double paces = fabs(tw_floor_pace(walk, place));
    const double factor = exp(fmax(fmin(paces / 10, 1), paces / MOST_STEPS_BACK));
    tw_floor_begin(walk);
    for (int steady = 0, losses = 0; steady < 3;) {
        place /= factor;
        if (fabs(place) < site->typical[walk->lead] || losses == MOST_TRIES) {
            return false;
        }
        const double value = height_by_steps(walk, place);
        losses += isnan(value);
        const double rise = value - last, growth = rise / last_rise;
        steady = rise > 0 && growth > sqrt(factor) && fabs(growth / last_growth - 1) < 0.1 ? steady + 1 : 0;
        last = value;
        last_rise = rise;
        last_growth = growth;
    }
    return true;
}
