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
static const double END_OF_NUMBERS = 1e140, BOTTOMLESS = -1e100, UNDERFLOW = 1e-290;

enum {
    MOST_STRIDES = 150,
    MOST_SETBACKS = 6,
    MOST_HALVINGS = 70
};

typedef struct path {
    tw_check *check;
    int64_t lead;
    double *last;    /* the point last reached */
    double *tangent; /* the others' change for each unit of the lead */
    double last_value;
    double slope, least_slope; /* along the lead at `last`, and what of it would be rounding */
} path;

static double start_of(const tw_site *site, int64_t j) {
    const double *start = site->gate->problem->start;
    return fmin(fmax(start ? start[j] : 0, tw_site_limit(site, j, -1)), tw_site_limit(site, j, 1));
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

static void begin(path *walk, const double *direction) {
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
    STAYS_LEVEL,
    FALLS_ON,
    FADES, /* it meets a bound, or could not be followed */
} ending;

typedef struct journey {
    ending ending;
    bool returning; /* towards the start, where a floor may rise too gently for its slope to show */
    bool fell;
    int rises;      /* strides in a row that ended on a rising slope */
    double sloping; /* the last place where it fell, or the first where it rose */
    double level;   /* a place beside that one with no slope */
    double *lowest; /* the last point that it fell to */
} journey;

/* Notes a stride from the place `from`, and returns whether the floor has turned up. One rising slope that
 * the values do not show may be no more than cancellation. */
static bool note_stride(const path *walk, double from, tw_outing outing, double earlier_value,
                        journey *trip) {
    const tw_site *scout = &walk->check->scout;
    const double place = walk->last[walk->lead];
    const double rise = place > from ? walk->slope : -walk->slope;
    const double scale = fabs(earlier_value) + scout->start_slope;
    const double noise =
        trip->returning ? tw_site_value_noise(scout) : fmin(tw_site_value_noise(scout), 1e-10 * scale);
    const bool higher = walk->last_value > earlier_value + 1e4 * (noise + UNDERFLOW);
    if (outing == TW_SETTLED && (higher || rise > walk->least_slope)) {
        if (trip->rises++ == 0 && !trip->fell) {
            trip->sloping = place;
            trip->level = from;
        }
        return higher || trip->rises >= 3;
    }
    trip->rises = 0;
    trip->level = place;
    if (outing == TW_WENT_LOWER || rise < -walk->least_slope) {
        trip->sloping = rise < -walk->least_slope ? place : from;
        trip->fell = true;
        tw_copy(scout->gate->size, walk->last, trip->lowest);
    }
    return false;
}

/* It has been level for long, and the start, which the method came down from, does not lie ahead. */
static bool stays_level(const path *walk, int sign, const journey *trip) {
    const tw_site *site = &walk->check->site;
    const double place = walk->last[walk->lead];
    const double since = trip->fell ? trip->sloping : site->point.x[walk->lead];
    return trip->rises == 0 && fabs(to_pace(walk, place) - to_pace(walk, since)) > LEVEL_STRETCH &&
           sign * (start_of(site, walk->lead) - place) <= 0;
}

/* Strides double while they succeed, except on a floor that is exactly level, where a narrow well may lie. */
static ending travel(path *walk, int sign, journey *trip) {
    const double bound = tw_site_limit(&walk->check->site, walk->lead, sign);
    double stride = FIRST_STRIDE;
    for (int strides = 0, setbacks = 0; strides < MOST_STRIDES && setbacks < MOST_SETBACKS; strides++) {
        const double from = walk->last[walk->lead], earlier_value = walk->last_value;
        const double free_place = to_place(walk, to_pace(walk, from) + sign * stride);
        const double place = sign * (free_place - bound) < 0 ? free_place : bound;
        const tw_outing outing = visit(walk, place, earlier_value - UNDERFLOW);
        setbacks = outing == TW_GOT_LOST ? setbacks + (trip->fell ? 1 : 3) : 0;
        if (outing == TW_GOT_LOST) {
            stride /= 4;
            continue;
        }
        if (note_stride(walk, from, outing, earlier_value, trip) || place == bound) {
            return trip->rises > 0 ? TURNS_UP : FADES;
        }
        if (trip->fell && place == trip->sloping && fabs(place) > END_OF_NUMBERS) {
            return FALLS_ON;
        }
        if (stays_level(walk, sign, trip)) {
            return STAYS_LEVEL;
        }
        const bool blank =
            walk->check->scout.terms[walk->lead] == 0 && fabs(to_pace(walk, place)) < LEVEL_STRETCH;
        stride = blank && !trip->fell ? FIRST_STRIDE : fmin(2 * stride, LONGEST_STRIDE);
    }
    return trip->fell && walk->last_value < BOTTOMLESS ? FALLS_ON : FADES;
}

/* The slope there, in the direction `up`; infinite if it cannot be had. */
static double steepness(path *walk, double place, double up) {
    return visit(walk, place, -INFINITY) == TW_SETTLED ? up * walk->slope : INFINITY;
}

/* Whether the slope grows from here as an exponential does, or more slowly. */
static bool grows_steadily(path *walk, double place, double up) {
    const double slope = steepness(walk, place, up);
    const double farthest = fmax(fabs(place), walk->check->site.typical[walk->lead]) / 16;
    double back = 1e-12 * farthest, growth = 0;
    while (!(growth >= 2) && back < farthest) {
        back *= 1.5;
        growth = log(steepness(walk, place + up * back, up) / slope);
    }
    const bool steady = back >= farthest
                            ? growth > -1
                            : log(steepness(walk, place + up * 8 * back, up) / slope) >= fmin(5 * growth, 13);
    return steady && isfinite(growth);
}

/* A floor that ends, as max(0, -x)^2 does, loses its slope like a power of the distance to its edge. One
 * that never ends loses it at a steady rate, or slower. So close in on where the slope sinks into rounding,
 * and see how it grows from there. */
static bool fades_steadily(path *walk, double sloping, double level) {
    const double typical = walk->check->site.typical[walk->lead];
    const double up = sloping > level ? 1 : -1;
    double slope = steepness(walk, sloping, up), least = walk->least_slope;
    const double wall = walk->last_value;
    if (!(slope > least)) {
        return false;
    }
    for (int count = 0; count < MOST_HALVINGS && !(slope <= 1e3 * least); count++) {
        const bool apart = fabs(sloping - level) > fmax(fmax(fabs(sloping), fabs(level)), typical) / 2;
        const double middle = apart ? to_place(walk, (to_pace(walk, sloping) + to_pace(walk, level)) / 2)
                                    : (sloping + level) / 2;
        const double found = steepness(walk, middle, up);
        if (found <= walk->least_slope) {
            level = middle;
        } else {
            sloping = middle;
            slope = found;
            least = walk->least_slope;
        }
    }
    const double floor = walk->last_value;
    if (!grows_steadily(walk, sloping, up)) {
        return false;
    }
    /* The values must bear the slopes out. Cancellation may cut off a slope that is above its own rounding,
     * but then it is tiny beside the one at the start. */
    const double first = steepness(walk, start_of(&walk->check->site, walk->lead), up);
    const double top = isfinite(first) ? fmax(wall, walk->last_value) : wall;
    return top - floor > 1e-14 * fabs(floor) &&
           (slope <= fmax(1e3 * least, 1e-100) || (slope <= 1e-10 * first && isfinite(first)));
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

/* What a journey that fell has shown. */
static tw_finding judge_fall(path *walk, int sign, const journey *trip) {
    const double gain = walk->check->site.point.value - walk->last_value + walk->check->site.start_slope;
    const bool deep =
        walk->last_value < BOTTOMLESS || fabs(walk->slope * walk->last[walk->lead]) > 1e-6 * gain;
    const bool fades = trip->ending == STAYS_LEVEL &&
                       (fades_steadily(walk, trip->sloping, trip->level) ||
                        fades_steadily(walk, walk->check->site.point.x[walk->lead], trip->level));
    if (trip->ending == FALLS_ON || fades) {
        const tw_finding_kind kind =
            trip->ending == FALLS_ON && deep ? TW_FOUND_NO_FLOOR : TW_FOUND_ASYMPTOTE;
        return (tw_finding){kind, walk->lead, sign * (double)INFINITY};
    }
    return go_on_from(walk, trip->lowest);
}

static tw_finding explore(path *walk, const double *direction, bool critical, double *lowest) {
    tw_site *site = &walk->check->site;
    const int onwards = direction[walk->lead] > 0 ? 1 : -1;
    journey trips[2] = {{.lowest = lowest}, {.lowest = lowest, .returning = true}};
    for (int way = 0; way < 2; way++) {
        const int sign = way == 0 ? onwards : -onwards;
        begin(walk, direction);
        trips[way].ending = travel(walk, sign, &trips[way]);
        if (trips[way].fell) {
            return judge_fall(walk, sign, &trips[way]);
        }
    }
    for (int way = 0; way < 2; way++) {
        const journey *wall = &trips[1 - way];
        if (trips[way].ending == STAYS_LEVEL && wall->ending == TURNS_UP) {
            if (way == 1) {
                begin(walk, direction);
            }
            const bool endless = fades_steadily(walk, wall->sloping, wall->level);
            const double goal = (way == 0 ? onwards : -onwards) * (double)INFINITY;
            return (tw_finding){endless ? TW_FOUND_ASYMPTOTE : TW_FOUND_NOTHING, walk->lead, goal};
        }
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
        path walk = {.check = check, .last = direction + site->order, .tangent = direction + 2 * site->order};
        double fastest = 0;
        for (int64_t j = 0; j < site->gate->size; j++) {
            const bool unbounded = isinf(tw_site_limit(site, j, direction[j] > 0 ? 1 : -1));
            const double rate =
                site->sides[j] ? 0 : (unbounded ? 1 : 0.1) * fabs(direction[j]) / site->sizes[j];
            walk.lead = rate > fastest ? j : walk.lead;
            fastest = fmax(fastest, rate);
        }
        finding =
            isnormal(fastest) ? explore(&walk, direction, critical, direction + 3 * site->order) : finding;
    }
    workspace->taken = mark;
    return finding;
}
