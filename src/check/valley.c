/* Telling a minimum from a descent that never ends. One unknown, the lead, is pinned at value after value
 * while the others settle, which traces the valley's floor however it curves. The walk is even in
 * asinh(lead / typical size), so a few dozen strides reach the end of the floating-point numbers. */
#include "base/random.h"
#include "check/check.h"
#include "linalg/vectors.h"

#include <fenv.h>
#include <math.h>

static const double FIRST_STRIDE = 0.25, LONGEST_STRIDE = 16;
static const double LEVEL_STRETCH = 9; /* a factor of 8,000 in the lead */
static const double FAR = 1e6;         /* times the typical size */
static const double END_OF_NUMBERS = 1e140, UNDERFLOW = 1e-290;

enum {
    MOST_STRIDES = 150,
    MOST_SETBACKS = 6,
    HALVINGS = 36
};

typedef struct path {
    tw_check *check;
    int64_t lead;
    const double *direction; /* of the valley at the site */
    double *last;            /* the point last reached */
    double *tangent;         /* the others' change for each unit of the lead */
    double last_value;
    double slope, least_slope; /* along the lead at `last`, and what of it would be rounding */
} path;

static double start_of(const tw_site *site, int64_t j) {
    const double *start = site->gate->problem->start;
    return fmin(fmax(start ? start[j] : 0, tw_site_limit(site, j, -1)), tw_site_limit(site, j, 1));
}

static bool is_bottomless(const tw_check *check, double value) {
    return value < -1e60 * (fabs(check->start_value) + check->site.start_slope) && value < -1e20;
}

static double to_pace(const path *walk, double place) {
    return asinh(place / walk->check->site.typical[walk->lead]);
}

static double to_place(const path *walk, double pace) {
    return sinh(pace) * walk->check->site.typical[walk->lead];
}

static void read_slope(path *walk, const tw_site *at) {
    walk->slope = at->residual[walk->lead];
    walk->least_slope = fmax(tw_site_slope_noise(at) * at->terms[walk->lead], UNDERFLOW);
}

static void begin(path *walk) {
    const double *direction = walk->direction;
    const tw_site *site = &walk->check->site;
    tw_site *scout = tw_check_scout(walk->check);
    scout->pinned = walk->lead;
    scout->sides[walk->lead] = 1;
    tw_copy(site->gate->size, site->point.x, walk->last);
    tw_copy(site->gate->size, direction, walk->tangent);
    tw_scale(site->gate->size, 1 / direction[walk->lead], walk->tangent);
    walk->last_value = site->point.value;
    read_slope(walk, site);
}

/* Sends the scout to where the lead has this value. It stops early if it gets below `level`. */
static tw_outing visit(path *walk, double place, double level) {
    tw_site *scout = &walk->check->scout;
    const int64_t size = scout->gate->size;
    const double stride = place - walk->last[walk->lead];
    tw_zero(scout->order, scout->step);
    for (int64_t j = 0; j < size; j++) {
        const double move = scout->sides[j] ? 0 : stride * walk->tangent[j];
        const double room = fabs(tw_site_limit(scout, j, move > 0 ? 1 : -1) - walk->last[j]);
        scout->point.x[j] =
            walk->last[j] + (move == 0 ? 0 : move / (1 + fabs(move) / room)); /* short of a bound */
    }
    scout->point.x[walk->lead] = place;
    tw_gate_project(scout->gate, scout->point.x);
    const tw_outing outing = tw_check_send_scout(walk->check, level, true);
    if (outing == TW_GOT_LOST) {
        return outing;
    }
    for (int64_t j = 0; stride != 0 && j < size; j++) {
        walk->tangent[j] = (scout->point.x[j] - walk->last[j]) / stride;
    }
    tw_copy(size, scout->point.x, walk->last);
    walk->last_value = scout->point.value;
    read_slope(walk, scout);
    return outing;
}

typedef enum ending {
    TURNS_UP,
    STAYS_LEVEL, /* by its slope */
    FALLS_ON,
    MEETS_BOUND,
    FADES, /* it could not be followed */
} ending;

typedef struct spot {
    double place, value;
} spot;

typedef struct journey {
    ending ending;
    bool returning; /* towards the start, where a floor may rise too gently for its slope to show */
    bool fell;
    int rises;      /* strides in a row that ended on a rising slope */
    double sloping; /* the last place where it fell */
    spot end;
    double last_drop;
    double *lowest; /* the last point that it fell to */
} journey;

/* Notes a stride, and returns whether the floor has turned up. One rising slope that the values do not show
 * may be no more than cancellation. */
static bool note_stride(const path *walk, tw_outing outing, journey *trip) {
    const tw_site *scout = &walk->check->scout;
    const spot reached = {walk->last[walk->lead], walk->last_value};
    const double rise = reached.place > trip->end.place ? walk->slope : -walk->slope;
    const double noise = fmin(1e4 * tw_site_value_noise(scout),
                              trip->returning ? INFINITY : 1e3 * tw_site_plain_change(&walk->check->site));
    trip->last_drop = trip->end.value - reached.value;
    trip->end = reached;
    const bool higher = -trip->last_drop > noise + UNDERFLOW;
    if (outing == TW_SETTLED && (higher || rise > walk->least_slope)) {
        return ++trip->rises >= 3 || higher;
    }
    trip->rises = 0;
    if (outing == TW_WENT_LOWER || rise < -walk->least_slope) {
        trip->fell = true;
        trip->sloping = reached.place;
        tw_copy(scout->gate->size, walk->last, trip->lowest);
    }
    return false;
}

/* It has been level for long, and the start, which the method came down from, does not lie ahead. */
static bool stays_level(const path *walk, int sign, const journey *trip) {
    const double place = trip->end.place;
    return trip->rises == 0 && fabs(to_pace(walk, place) - to_pace(walk, trip->sloping)) > LEVEL_STRETCH &&
           sign * (start_of(&walk->check->site, walk->lead) - place) <= 0;
}

/* Strides double while they succeed, except on a floor that is exactly level, where a narrow well may lie. */
static ending travel(path *walk, int sign, journey *trip) {
    const double bound = tw_site_limit(&walk->check->site, walk->lead, sign);
    double stride = FIRST_STRIDE;
    trip->end = (spot){walk->last[walk->lead], walk->last_value};
    trip->sloping = trip->end.place;
    for (int strides = 0, setbacks = 0; strides < MOST_STRIDES && setbacks < MOST_SETBACKS; strides++) {
        const double free_place = to_place(walk, to_pace(walk, trip->end.place) + sign * stride);
        const double place = sign * (free_place - bound) < 0 ? free_place : bound;
        const tw_outing outing = visit(walk, place, trip->end.value - UNDERFLOW);
        setbacks = outing == TW_GOT_LOST ? setbacks + (trip->fell ? 1 : 3) : 0;
        if (outing == TW_GOT_LOST) {
            stride /= 4;
            continue;
        }
        if (note_stride(walk, outing, trip) || place == bound) {
            return trip->rises > 0 ? TURNS_UP : MEETS_BOUND;
        }
        if (place == trip->sloping && fabs(place) > END_OF_NUMBERS) {
            return FALLS_ON;
        }
        if (stays_level(walk, sign, trip)) {
            return STAYS_LEVEL;
        }
        const bool blank =
            walk->check->scout.terms[walk->lead] == 0 && fabs(to_pace(walk, place)) < LEVEL_STRETCH;
        stride = blank && !trip->fell ? FIRST_STRIDE
                                      : fmin(2 * stride, trip->sloping == place ? LONGEST_STRIDE : 2);
    }
    return trip->fell && is_bottomless(walk->check, walk->last_value) ? FALLS_ON : FADES;
}

/* The floor's height there; infinite if it cannot be had. */
static double height(path *walk, double place) {
    if (visit(walk, place, -INFINITY) == TW_SETTLED) {
        return walk->last_value;
    }
    begin(walk); /* the tangent may have been drawn over a far shorter stride */
    return visit(walk, place, -INFINITY) == TW_SETTLED ? walk->last_value : INFINITY;
}

/* Where the floor comes down to this much above its end, past a place. NaN if it jumps by that height, as
 * it does when the scout slips into another valley. */
static double find_height(path *walk, double above, spot floor, double rise) {
    double below = floor.place, reached = INFINITY;
    for (int count = 0; count < HALVINGS && !isnan(above); count++) {
        const double middle = to_place(walk, (to_pace(walk, above) + to_pace(walk, below)) / 2);
        const double found = height(walk, middle) - floor.value;
        reached = found > rise ? found : reached;
        *(found > rise ? &above : &below) = middle;
    }
    return reached <= 1.1 * rise ? above : NAN;
}

/* Whether the last of two equal factors, down to `least` above the floor, takes about as long as the first.
 */
static bool keeps_pace(path *walk, spot top, spot floor, double least) {
    const double factor = fmin(100, cbrt((top.value - floor.value) / least));
    const double first = find_height(walk, top.place, floor, least * factor * factor);
    const double second = find_height(walk, first, floor, least * factor);
    const double third = find_height(walk, second, floor, least);
    return (third - second) / (second - first) >= pow(factor, -0.11);
}

/* A floor that ends, as max(0, -x)^2 does, comes down like a power of the distance to its edge, so ever
 * faster. One that never ends, as exp(-x) and 1/x, takes as long for each factor, or longer. That may show
 * only near the floor, or only well above the noise of cancellation. */
static bool never_ends(path *walk, spot wall, spot floor) {
    const double start = start_of(&walk->check->site, walk->lead);
    const bool behind = (start - wall.place) * (floor.place - wall.place) <= 0;
    const double start_value = behind ? height(walk, start) : INFINITY;
    const spot top = isfinite(start_value) && start_value > wall.value ? (spot){start, start_value} : wall;
    const double drop = top.value - floor.value, rounding = 1e-14 * fabs(floor.value);
    const bool rounded = walk->check->site.gate->problem->round_kinks; /* which blurs an edge */
    return drop > 100 * tw_site_value_noise(&walk->check->site) &&
           (keeps_pace(walk, top, floor, fmax(1e-6 * drop, rounding)) ||
            (!rounded && keeps_pace(walk, top, floor, fmax(1e-20 * drop, rounding))));
}

static tw_finding go_on_from(const path *walk, const double *lowest) {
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

static bool is_far(const path *walk, double place) {
    return fabs(place) > FAR * walk->check->site.typical[walk->lead];
}

/* Far down a curved valley, rounding alone makes the floor rise, or loses the scout. */
static bool ends_in_noise(const path *walk, const journey *trip) {
    const bool rose = trip->ending == TURNS_UP && trip->rises == 1 &&
                      -trip->last_drop <= tw_site_value_noise(&walk->check->scout);
    return is_far(walk, trip->end.place) && !trip->returning && (rose || trip->ending == FADES);
}

static bool is_endless(path *walk, const journey *trip) {
    const tw_site *site = &walk->check->site;
    const spot wall = {site->point.x[walk->lead], site->point.value};
    const double start_value = walk->check->start_value;
    if (trip->ending == STAYS_LEVEL) {
        const bool falling =
            fmin(trip->last_drop, wall.value - trip->end.value) > tw_site_plain_change(&walk->check->site);
        return falling || (trip->fell && never_ends(walk, wall, trip->end));
    }
    if (!ends_in_noise(walk, trip)) {
        return false;
    }
    const bool deep =
        trip->end.value + trip->last_drop < start_value - 1e3 * (fabs(start_value) + site->start_slope);
    return trip->ending == TURNS_UP && deep
               ? true
               : fabs(trip->last_drop) <= tw_site_plain_change(&walk->check->site) &&
                     never_ends(walk, wall, trip->end);
}

static tw_finding judge_journey(path *walk, int sign, const journey *trip) {
    const double goal = sign * (double)INFINITY;
    if (trip->ending == FALLS_ON && trip->last_drop > tw_site_plain_change(&walk->check->site)) {
        return (tw_finding){TW_FOUND_NO_FLOOR, walk->lead, goal};
    }
    if (trip->ending == FALLS_ON || is_endless(walk, trip)) {
        return (tw_finding){TW_FOUND_ASYMPTOTE, walk->lead, goal};
    }
    return trip->fell ? go_on_from(walk, trip->lowest) : (tw_finding){TW_FOUND_NOTHING, walk->lead, 0};
}

static tw_finding explore(path *walk, bool critical, double *lowest) {
    tw_site *site = &walk->check->site;
    const int onwards = walk->direction[walk->lead] > 0 ? 1 : -1;
    const int signs[2] = {onwards, -onwards};
    journey trips[2] = {{.lowest = lowest}, {.lowest = lowest, .returning = true}};
    for (int way = 0; way < 2; way++) {
        journey *trip = &trips[way];
        begin(walk);
        trip->ending = travel(walk, signs[way], trip);
        const tw_finding finding = judge_journey(walk, signs[way], trip);
        if (finding.kind != TW_FOUND_NOTHING) {
            return finding;
        }
    }
    for (int way = 0; way < 2; way++) {
        if (trips[way].ending == STAYS_LEVEL && trips[1 - way].ending == TURNS_UP) {
            begin(walk);
            const bool endless = never_ends(walk, trips[1 - way].end, trips[way].end);
            return (tw_finding){endless ? TW_FOUND_ASYMPTOTE : TW_FOUND_NOTHING, walk->lead,
                                signs[way] * (double)INFINITY};
        }
    }
    if (!critical && trips[0].ending == FADES && is_bottomless(walk->check, site->point.value)) {
        return (tw_finding){TW_FOUND_NO_FLOOR, walk->lead,
                            onwards * (double)INFINITY}; /* it is about to overflow */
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
            const double way = site->point.x[j] - start_of(site, j);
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
        direction[j] = site->point.x[j] - start_of(site, j) + nudge;
    }
    return tw_check_weaken(check, direction);
}

tw_finding tw_check_follow_valley(tw_check *check, bool critical) {
    const tw_site *site = &check->site;
    tw_workspace *workspace = site->gate->workspace;
    tw_finding finding = {TW_FOUND_NOTHING, 0, 0};
    const bool ready = tw_check_scout(check) != NULL;
    const int64_t mark = workspace->taken;
    double *direction = tw_take(workspace, 4 * site->order);
    if (ready && direction && choose_direction(check, critical, direction)) {
        path walk = {.check = check,
                     .direction = direction,
                     .last = direction + site->order,
                     .tangent = direction + 2 * site->order};
        double fastest = 0;
        for (int64_t j = 0; j < site->gate->size; j++) {
            const bool unbounded = isinf(tw_site_limit(site, j, direction[j] > 0 ? 1 : -1));
            const double rate =
                site->sides[j] ? 0 : (unbounded ? 1 : 0.1) * fabs(direction[j]) / site->sizes[j];
            walk.lead = rate > fastest ? j : walk.lead;
            fastest = fmax(fastest, rate);
        }
        finding = isnormal(fastest) ? explore(&walk, critical, direction + 3 * site->order) : finding;
    }
    workspace->taken = mark;
    return finding;
}
