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
    tw_copy(size, walk->last, scout->point.x);
    tw_zero(scout->order, scout->step);
    for (int64_t j = 0; j < size; j++) {
        scout->step[j] = scout->sides[j] ? 0 : walk->tangent[j];
    }
    tw_site_move(scout, stride);
    tw_zero(size, scout->step);
    scout->point.x[walk->lead] = place;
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
    TURNS_UP, /* or meets a bound */
    STAYS_LEVEL,
    FALLS_ON,
    FADES, /* it could not be followed */
} ending;

typedef struct journey {
    ending ending;
    bool fell;
    double sloping; /* the last place with a slope: where it fell, or where it turned up */
    double level;   /* the place after that one, or before */
    double *lowest; /* the last point that it fell to */
} journey;

/* Notes one stride, and returns whether the floor rose. */
static bool note_stride(const path *walk, int sign, tw_outing outing, double earlier_value, journey *trip) {
    const tw_site *scout = &walk->check->scout;
    const double rise = sign * walk->slope;
    if (outing == TW_SETTLED &&
        (rise > walk->least_slope || walk->last_value > earlier_value + 100 * tw_site_value_noise(scout))) {
        return true;
    }
    if (outing == TW_WENT_LOWER || rise < -walk->least_slope) {
        trip->fell = true;
        trip->sloping = walk->last[walk->lead];
        tw_copy(scout->gate->size, walk->last, trip->lowest);
    }
    return false;
}

/* Strides double while they succeed, except on a floor that is exactly level, where a narrow well may lie. */
static void travel(path *walk, int sign, journey *trip) {
    const double bound = tw_site_limit(&walk->check->site, walk->lead, sign);
    double stride = FIRST_STRIDE;
    trip->sloping = trip->level = walk->last[walk->lead];
    trip->ending = FADES;
    for (int strides = 0, setbacks = 0; strides < MOST_STRIDES && setbacks < MOST_SETBACKS; strides++) {
        const double from = walk->last[walk->lead], earlier_value = walk->last_value;
        const double free_place = to_place(walk, to_pace(walk, from) + sign * stride);
        const double place = sign * (free_place - bound) < 0 ? free_place : bound;
        const tw_outing outing = visit(walk, place, earlier_value);
        setbacks = outing == TW_GOT_LOST ? setbacks + (trip->fell ? 1 : 3) : 0;
        if (outing == TW_GOT_LOST) {
            stride /= 4;
            continue;
        }
        if (note_stride(walk, sign, outing, earlier_value, trip) || place == bound) {
            *trip = (journey){TURNS_UP, trip->fell, place, from, trip->lowest};
            return;
        }
        trip->level = place;
        if (place == trip->sloping && fabs(place) > END_OF_NUMBERS) {
            trip->ending = FALLS_ON;
            return;
        }
        if (fabs(to_pace(walk, place) - to_pace(walk, trip->sloping)) > LEVEL_STRETCH) {
            trip->ending = STAYS_LEVEL;
            return;
        }
        stride =
            fmin(stride * (walk->check->scout.terms[walk->lead] > 0 || trip->fell ? 2 : 1), LONGEST_STRIDE);
    }
    trip->ending = trip->fell && walk->last_value < BOTTOMLESS ? FALLS_ON : FADES;
}

/* The slope's size there; infinite if it cannot be had. */
static double steepness(path *walk, double place) {
    return visit(walk, place, -INFINITY) == TW_SETTLED ? fabs(walk->slope) : INFINITY;
}

/* A floor that ends, as max(0, -x)^2 does, loses its slope like a power of the distance to its edge. One
 * that never ends loses it at a steady rate, or slower. So close in on where the slope sinks into rounding,
 * and see how it grows from there. */
static bool fades_steadily(path *walk, double sloping, double level) {
    const double typical = walk->check->site.typical[walk->lead];
    double slope = INFINITY, least = 0;
    for (int count = 0; count < MOST_HALVINGS && !(slope <= 1e3 * least); count++) {
        const bool apart = fabs(sloping - level) > fmax(fmax(fabs(sloping), fabs(level)), typical) / 2;
        const double middle = apart ? to_place(walk, (to_pace(walk, sloping) + to_pace(walk, level)) / 2)
                                    : (sloping + level) / 2;
        const double found = steepness(walk, middle);
        if (found <= walk->least_slope) {
            level = middle;
        } else {
            sloping = middle;
            slope = found;
            least = walk->least_slope;
        }
    }
    if (!(slope <= 1e3 * least)) {
        return false;
    }
    double back = copysign(1e-13 * fmax(fabs(sloping), typical), sloping - level), growth = 0;
    while (growth < 2) {
        back *= 1.5;
        if (fabs(back) > fmax(fabs(sloping), typical) / 16) {
            return true;
        }
        growth = log(steepness(walk, sloping + back) / slope);
    }
    return isfinite(growth) && log(steepness(walk, sloping + 8 * back) / slope) >= fmin(5 * growth, 13);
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

static tw_finding explore(path *walk, const double *direction, bool critical, double *lowest) {
    tw_site *site = &walk->check->site;
    const int sign = direction[walk->lead] > 0 ? 1 : -1;
    tw_finding finding = {TW_FOUND_NOTHING, walk->lead, sign * (double)INFINITY};
    journey out = {.lowest = lowest}, back = {.lowest = lowest};
    begin(walk, direction);
    travel(walk, sign, &out);
    if (out.ending == FALLS_ON) {
        const bool deep =
            walk->last_value < BOTTOMLESS ||
            fabs(walk->slope * walk->last[walk->lead]) > 1e-6 * fabs(walk->last_value - site->point.value);
        finding.kind = deep ? TW_FOUND_NO_FLOOR : TW_FOUND_ASYMPTOTE;
        return finding;
    }
    if (out.fell && out.ending == STAYS_LEVEL && fades_steadily(walk, out.sloping, out.level)) {
        finding.kind = TW_FOUND_ASYMPTOTE;
        return finding;
    }
    if (out.fell) {
        return go_on_from(walk, lowest);
    }
    if (out.ending != STAYS_LEVEL) {
        return finding;
    }
    begin(walk, direction);
    travel(walk, -sign, &back);
    if (back.fell) {
        return go_on_from(walk, lowest);
    }
    if (back.ending == TURNS_UP && fades_steadily(walk, back.sloping, back.level)) {
        finding.kind = TW_FOUND_ASYMPTOTE;
    } else if (critical && back.ending == STAYS_LEVEL && site->terms[walk->lead] == 0 && underflows(site)) {
        finding.kind = TW_FOUND_PLATEAU;
    }
    return finding;
}

/* From a critical point, the flattest part of the way that it came. From another, the way down. */
static bool choose_direction(tw_check *check, bool critical, double *direction) {
    tw_site *site = &check->site;
    const double *start = site->gate->problem->start;
    const int64_t size = site->gate->size;
    if (!critical) {
        const bool stepped = tw_site_find_step(site, TW_DOWNHILL);
        for (int64_t j = 0; j < size; j++) {
            direction[j] = stepped ? site->step[j] : -site->residual[j] * site->sizes[j] * site->sizes[j];
        }
        return true;
    }
    for (int64_t j = 0; j < size; j++) {
        const double nudge = 1e-3 * site->sizes[j] * tw_random_signed(check->seed, (uint64_t)j);
        direction[j] = site->point.x[j] - (start ? start[j] : 0) + nudge;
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
            const double rate = site->sides[j] ? 0 : fabs(direction[j]) / site->sizes[j];
            walk.lead = rate > fastest ? j : walk.lead;
            fastest = fmax(fastest, rate);
        }
        finding =
            isnormal(fastest) ? explore(&walk, direction, critical, direction + 3 * site->order) : finding;
    }
    workspace->taken = mark;
    return finding;
}
