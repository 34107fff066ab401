/* Telling a minimum from a descent that never ends, by walking both ways along the valley's floor. */
#include "base/random.h"
#include "check/floor.h"
#include "linalg/vectors.h"

#include <fenv.h>
#include <math.h>

static const double FIRST_STRIDE = 0.25, LONGEST_STRIDE = 16;
static const double FAR = 1e6; /* times the typical size */
static const double END_OF_NUMBERS = 1e140;

enum {
    MOST_STRIDES = 150,
    MOST_SETBACKS = 6
};

static bool is_bottomless(const tw_check *check, double value) {
    return value < -1e60 * (fabs(check->start_value) + check->site.start_slope) && value < -1e20;
}

typedef enum ending {
    TURNS_UP,
    STAYS_LEVEL, /* by its slope */
    FALLS_ON,
    MEETS_BOUND,
    FADES, /* it could not be followed */
} ending;

typedef struct journey {
    ending ending;
    bool returning; /* towards the start, where a floor may rise too gently for its slope to show */
    bool fell;
    int rises;      /* strides in a row that ended on a rising slope */
    double sloping; /* the last place where it fell */
    tw_spot end;
    double last_stride, last_drop;
    double *lowest; /* the last point that it fell to */
} journey;

/* Notes a stride, and returns whether the floor has turned up. One rising slope that the values do not show
 * may be no more than cancellation. */
static bool note_stride(const tw_floor *walk, tw_outing outing, journey *trip) {
    const tw_site *scout = &walk->check->scout;
    const tw_spot reached = {walk->last[walk->lead], walk->last_value};
    const double rise = reached.place > trip->end.place ? walk->slope : -walk->slope;
    const double noise = fmin(1e4 * tw_site_value_noise(scout),
                              trip->returning ? INFINITY : 1e3 * tw_site_plain_change(&walk->check->site));
    trip->last_drop = trip->end.value - reached.value;
    trip->last_stride = reached.place - trip->end.place;
    trip->end = reached;
    const bool higher = -trip->last_drop > noise + TW_UNDERFLOW;
    if (outing == TW_SETTLED && (higher || rise > walk->least_slope)) {
        return ++trip->rises >= 3 || higher;
    }
    trip->rises = 0;
    const tw_site *site = &walk->check->site;
    const bool no_higher = reached.value <= site->point.value + tw_site_plain_change(site);
    if (no_higher && (outing == TW_WENT_LOWER || rise < -walk->least_slope)) {
        trip->fell = true;
        trip->sloping = reached.place;
        tw_copy(scout->gate->size, walk->last, trip->lowest);
    }
    return false;
}

/* It has been level for long, and the start, which the method came down from, does not lie ahead. */
static bool stays_level(const tw_floor *walk, int sign, const journey *trip) {
    const double place = trip->end.place;
    return trip->rises == 0 &&
           fabs(tw_floor_pace(walk, place) - tw_floor_pace(walk, trip->sloping)) > TW_LEVEL_STRETCH &&
           sign * (tw_site_start(&walk->check->site, walk->lead) - place) <= 0;
}

/* Strides double while they succeed, except on a floor that is exactly level, where a narrow well may lie. */
static double next_stride(const tw_floor *walk, const journey *trip, double stride) {
    const double place = trip->end.place;
    if (!trip->fell && walk->check->scout.terms[walk->lead] == 0 &&
        fabs(tw_floor_pace(walk, place)) < TW_LEVEL_STRETCH) {
        return FIRST_STRIDE;
    }
    return fmin(2 * stride, trip->sloping == place ? LONGEST_STRIDE : 2);
}

static ending travel(tw_floor *walk, int sign, journey *trip) {
    const double bound = tw_site_limit(&walk->check->site, walk->lead, sign);
    double stride = FIRST_STRIDE;
    trip->end = (tw_spot){walk->last[walk->lead], walk->last_value};
    trip->sloping = trip->end.place;
    for (int strides = 0, setbacks = 0; strides < MOST_STRIDES && setbacks < MOST_SETBACKS; strides++) {
        const double free_place = tw_floor_place(walk, tw_floor_pace(walk, trip->end.place) + sign * stride);
        const double place = sign * (free_place - bound) < 0 ? free_place : bound;
        const tw_outing outing = tw_floor_visit(walk, place, trip->end.value - TW_UNDERFLOW);
        if (outing == TW_GOT_LOST) {
            setbacks += trip->fell ? 1 : 3;
            stride /= 4;
            continue;
        }
        setbacks = 0;
        if (note_stride(walk, outing, trip) || place == bound) {
            return trip->rises > 0 ? TURNS_UP : MEETS_BOUND;
        }
        if (place == trip->sloping && fabs(place) > END_OF_NUMBERS) {
            return FALLS_ON;
        }
        if (stays_level(walk, sign, trip)) {
            return STAYS_LEVEL;
        }
        stride = next_stride(walk, trip, stride);
    }
    return trip->fell && is_bottomless(walk->check, walk->last_value) ? FALLS_ON : FADES;
}

static tw_finding go_on_from(const tw_floor *walk, const double *lowest) {
    tw_site *scout = &walk->check->scout;
    tw_copy(scout->gate->size, lowest, scout->point.x);
    scout->sides[walk->lead] = 0;
    scout->pinned = -1;
    return (tw_finding){TW_FOUND_LOWER, walk->lead, 0};
}

static bool underflows(tw_site *site) {
    feclearexcept(FE_UNDERFLOW);
    tw_gate_gradient(site->gate, &site->point);
    return fetestexcept(FE_UNDERFLOW) != 0;
}

static bool is_beyond(const tw_floor *walk, double place, double factor) {
    return fabs(place) > factor * walk->check->site.typical[walk->lead];
}

/* Out along a valley, rounding alone can make the floor rise, or lose the scout. A true rise comes with a
 * slope that accounts for it. */
static bool ends_in_noise(const tw_floor *walk, const journey *trip) {
    const double rise = -trip->last_drop, by_slope = walk->slope * trip->last_stride;
    const bool false_rise =
        trip->ending == TURNS_UP && trip->rises == 1 &&
        (rise <= tw_site_value_noise(&walk->check->scout) || by_slope < rise / 2 || by_slope > 20 * rise);
    return is_beyond(walk, trip->end.place, 10) && !trip->returning && (false_rise || trip->ending == FADES);
}

static bool is_endless(tw_floor *walk, const journey *trip) {
    const tw_site *site = &walk->check->site;
    const tw_spot wall = {site->point.x[walk->lead], site->point.value};
    const double start_value = walk->check->start_value;
    if (trip->ending == STAYS_LEVEL) {
        const bool falling =
            fmin(trip->last_drop, wall.value - trip->end.value) > tw_site_plain_change(&walk->check->site);
        return falling || (trip->fell && tw_floor_never_ends(walk, wall, trip->end));
    }
    if (!ends_in_noise(walk, trip)) {
        return false;
    }
    const bool deep =
        trip->end.value + trip->last_drop < start_value - 1e3 * (fabs(start_value) + site->start_slope);
    if (trip->ending == TURNS_UP && deep && is_beyond(walk, trip->end.place, FAR) &&
        -trip->last_drop <= tw_site_value_noise(&walk->check->scout)) {
        return true;
    }
    const tw_spot floor = trip->ending == TURNS_UP ? (tw_spot){trip->end.place - trip->last_stride,
                                                               trip->end.value + trip->last_drop}
                                                   : trip->end;
    const bool level = trip->ending == TURNS_UP ? -trip->last_drop <= 1e-3 * (start_value - floor.value)
                                                : fabs(trip->last_drop) <= tw_site_plain_change(site);
    return level && tw_floor_never_ends(walk, wall, floor);
}

/* To four digits, or to a whole number: a constant as a formula would have it. */
static double shortened(double x) {
    const double scale = pow(10, fmin(fmax(3 - floor(log10(fabs(x))), 0), 22));
    return round(x * scale) / scale;
}

/* The site's value with the lead at this place, the unknowns that are as good as 0 exactly so, and perhaps
 * the others shortened. */
static double value_on_axis(const tw_floor *walk, double place, bool shorten) {
    const tw_site *site = &walk->check->site;
    tw_point *point = &walk->check->scout.point;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double x = shorten ? shortened(site->point.x[j]) : site->point.x[j];
        point->x[j] = fabs(x) < site->tolerance * site->typical[j] ? 0 : x;
    }
    point->x[walk->lead] = place;
    tw_gate_project(site->gate, point->x);
    tw_gate_value(site->gate, point->x, &point->value);
    return point->value;
}

static bool is_level_on_axis(const tw_floor *walk, const journey *trip, bool shorten) {
    const tw_site *site = &walk->check->site;
    const double here = value_on_axis(walk, site->point.x[walk->lead], shorten);
    return here < site->point.value && here <= trip->end.value &&
           value_on_axis(walk, trip->end.place, shorten) == here &&
           value_on_axis(walk, tw_site_start(site, walk->lead), shorten) == here;
}

/* exp(-x) (y - 1)^4 falls along x only while y is short of 1, where it is level and as low as it gets. This
 * leaves the scout there if so, and otherwise where the journey ended. */
static bool falls_for_want_of_settling(const tw_floor *walk, const journey *trip) {
    const tw_site *site = &walk->check->site;
    tw_site *scout = &walk->check->scout;
    const bool level = is_level_on_axis(walk, trip, false) || is_level_on_axis(walk, trip, true);
    if (!level) {
        tw_copy(site->gate->size, walk->last, scout->point.x);
        scout->point.value = walk->last_value;
    }
    return level;
}

/* The floor has come far, and nothing but noise stops it. */
static bool is_a_power_tail(tw_floor *walk, int sign, const journey *trip) {
    const double place = walk->check->site.point.x[walk->lead];
    return !walk->straight && sign * place > 0 && is_beyond(walk, place, 30) &&
           (trip->ending == STAYS_LEVEL || ends_in_noise(walk, trip)) && tw_floor_descends_as_a_power(walk);
}

static tw_finding judge_journey(tw_floor *walk, int sign, const journey *trip) {
    const tw_site *site = &walk->check->site;
    if (site->gate->constraint_count == 0 && falls_for_want_of_settling(walk, trip)) {
        tw_copy(site->gate->size, walk->check->scout.point.x, trip->lowest);
        return go_on_from(walk, trip->lowest);
    }
    const double goal = sign * (double)INFINITY;
    if (trip->ending == FALLS_ON || is_endless(walk, trip) || is_a_power_tail(walk, sign, trip)) {
        const bool deep =
            is_bottomless(walk->check, trip->end.value) ||
            (trip->ending == FALLS_ON && trip->last_drop > tw_site_plain_change(&walk->check->site));
        return (tw_finding){deep ? TW_FOUND_NO_FLOOR : TW_FOUND_ASYMPTOTE, walk->lead, goal};
    }
    return trip->fell ? go_on_from(walk, trip->lowest) : (tw_finding){TW_FOUND_NOTHING, walk->lead, 0};
}

static tw_finding explore(tw_floor *walk, bool critical, double *lowest) {
    tw_site *site = &walk->check->site;
    const int onwards = walk->direction[walk->lead] > 0 ? 1 : -1;
    const int signs[2] = {onwards, -onwards};
    journey trips[2] = {{.lowest = lowest}, {.lowest = lowest, .returning = true}};
    for (int way = 0; way < 2; way++) {
        journey *trip = &trips[way];
        tw_floor_begin(walk);
        trip->ending = travel(walk, signs[way], trip);
        const tw_finding finding = judge_journey(walk, signs[way], trip);
        if (finding.kind != TW_FOUND_NOTHING) {
            return finding;
        }
    }
    for (int way = 0; way < 2; way++) {
        if (trips[way].ending == STAYS_LEVEL && trips[1 - way].ending == TURNS_UP) {
            tw_floor_begin(walk);
            const bool endless = tw_floor_never_ends(walk, trips[1 - way].end, trips[way].end);
            return (tw_finding){endless ? TW_FOUND_ASYMPTOTE : TW_FOUND_NOTHING, walk->lead,
                                signs[way] * (double)INFINITY};
        }
    }
    const bool about_to_overflow = trips[0].ending == FADES && is_bottomless(walk->check, site->point.value);
    if (!critical && about_to_overflow) {
        return (tw_finding){TW_FOUND_NO_FLOOR, walk->lead, onwards * (double)INFINITY};
    }
    const bool at_zero = tw_check_is_at_zero(walk->check, site->point.value);
    if (critical && !walk->straight && is_beyond(walk, site->point.x[walk->lead], FAR) && !at_zero &&
        (trips[0].ending == FADES || trips[1].ending == FADES)) {
        return (tw_finding){TW_FOUND_NOISE, walk->lead, 0};
    }
    const bool plateau =
        critical && trips[0].ending == STAYS_LEVEL && site->terms[walk->lead] == 0 && underflows(site);
    return (tw_finding){plateau ? TW_FOUND_PLATEAU : TW_FOUND_NOTHING, walk->lead, 0};
}

/* After a long run, the way that it came. Otherwise the flattest part of that way from a critical point, and
 * the way down from another. */
static bool choose_direction(tw_check *check, bool critical, double *direction) {
    tw_site *site = &check->site;
    const int64_t size = site->gate->size;
    if (tw_site_has_run(site, FAR)) {
        for (int64_t j = 0; j < size; j++) {
            const double way = site->point.x[j] - tw_site_start(site, j);
            direction[j] = fabs(way) > FAR / 1e3 * site->typical[j] ? way : 0;
        }
        return true;
    }
    if (!critical) {
        const bool stepped = tw_site_find_step(site, TW_DOWNHILL);
        for (int64_t j = 0; j < size; j++) {
            direction[j] = stepped ? site->step[j] : -site->residual[j] * site->sizes[j] * site->sizes[j];
        }
        return true;
    }
    for (int64_t j = 0; j < size; j++) {
        const double nudge = 1e-3 * site->sizes[j] * tw_random_signed(check->seed, (uint64_t)j);
        direction[j] = site->point.x[j] - tw_site_start(site, j) + nudge;
    }
    return tw_check_weaken(check, direction);
}

/* The lead is the unknown that moves most, and by preference one that has come far and has no bound ahead. */
static tw_finding explore_along(tw_floor *walk, bool critical, double *lowest) {
    const tw_site *site = &walk->check->site;
    double fastest = 0;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const bool unbounded = isinf(tw_site_limit(site, j, walk->direction[j] > 0 ? 1 : -1));
        const bool far = fabs(site->point.x[j]) > 100 * site->typical[j];
        const double rate = site->sides[j] ? 0
                                           : (unbounded ? 1 : 0.1) * (far ? 10 : 1) *
                                                 fabs(walk->direction[j]) / site->sizes[j];
        walk->lead = rate > fastest ? j : walk->lead;
        fastest = fmax(fastest, rate);
    }
    return isnormal(fastest) ? explore(walk, critical, lowest) : (tw_finding){TW_FOUND_NOTHING, 0, 0};
}

/* Where several unknowns can each run off, the others make up for a pinned one, and the floor looks level.
 * A straight line still shows the descent: the valley's own, or the whole way from the start. */
static tw_finding explore_straight(tw_floor *walk, double *direction, double *lowest) {
    const tw_site *site = &walk->check->site;
    walk->straight = true;
    const tw_finding finding = explore_along(walk, false, lowest);
    for (int64_t j = 0; j < site->gate->size; j++) {
        direction[j] = site->sides[j] ? 0 : site->point.x[j] - tw_site_start(site, j);
    }
    return finding.kind == TW_FOUND_NOTHING ? explore_along(walk, false, lowest) : finding;
}

tw_finding tw_check_follow_valley(tw_check *check, bool critical) {
    const tw_site *site = &check->site;
    tw_workspace *workspace = site->gate->workspace;
    tw_finding finding = {TW_FOUND_NOTHING, 0, 0};
    const bool ready = tw_check_scout(check) != NULL;
    const int64_t mark = workspace->taken;
    double *direction = tw_take(workspace, (TW_FLOOR_ARRAYS + 1) * site->order);
    if (ready && direction && choose_direction(check, critical, direction)) {
        double *lowest = direction + TW_FLOOR_ARRAYS * site->order;
        tw_floor walk = tw_floor_along(check, direction);
        finding = explore_along(&walk, critical, lowest);
        if (critical &&
            (finding.kind == TW_FOUND_NOTHING || finding.kind == TW_FOUND_PLATEAU ||
             finding.kind == TW_FOUND_NOISE) &&
            site->gate->size > 1 && tw_site_has_run(site, 3)) {
            const tw_finding straight = explore_straight(&walk, direction, lowest);
            finding = straight.kind == TW_FOUND_NOTHING ? finding : straight;
        }
    }
    workspace->taken = mark;
    return finding;
}
