/* Asymptotes that rounding hides. Far out, log(1 + exp(x)) - x is level but for the noise of its terms, and a
 * walk along the floor takes that noise for a minimum. So this test believes only slopes that persist from
 * one point to its neighbours, and reads the tail's shape further in, where they stand well above the noise.
 */
#include "base/random.h"
#include "check/floor.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>

static const double JITTER = 1e-7;      /* of the place: it changes every rounding, and no true slope much */
static const double CLEARANCE = 30;     /* above the noise */
static const double SPAN = 1e4;         /* the factor in the slope over which the shape is read */
static const double MOST_CONCAVE = 0.6; /* 0.5 for an exponential, and 0.64 for the 8th power of a distance */

enum {
    SAMPLES = 4,
    HALVINGS = 24,
    MOST_AXES = 8
};

/* A straight line from the site, with places that grow outwards: the lead's value times `sign`. */
typedef struct ray {
    tw_check *check;
    const double *direction;
    int64_t lead;
    int sign;
} ray;

typedef struct reading {
    bool defined, feasible;
    double value; /* the least of the samples */
    double fall;  /* the least downward slope if all of them fall, the same negated if all rise, or 0 */
    bool rises;   /* all slope upwards, and the slope changes the same way from each to the next */
} reading;

static double unit(const ray *line) {
    return line->check->site.typical[line->lead];
}

static double site_pace(const ray *line) {
    return asinh(line->sign * line->check->site.point.x[line->lead] / unit(line));
}

/* The slope outwards, with the others moved at random by `blur` of their sizes. NaN where undefined. */
static double slope_at(const ray *line, double place, double blur) {
    const tw_site *site = &line->check->site;
    tw_point *point = &line->check->scout.point;
    const double along = (line->sign * place - site->point.x[line->lead]) / line->direction[line->lead];
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double x = j == line->lead ? line->sign * place : site->point.x[j] + along * line->direction[j];
        if (x < tw_site_limit(site, j, -1) || x > tw_site_limit(site, j, 1)) {
            return NAN;
        }
        const double way = copysign(blur, tw_random_signed(line->check->seed, (uint64_t)j));
        point->x[j] = x + way * fmax(fabs(x), site->typical[j]);
    }
    tw_gate_project(site->gate, point->x);
    return tw_gate_gradient(site->gate, point) ? tw_dot(site->gate->size, point->gradient, line->direction) *
                                                     line->sign / line->direction[line->lead]
                                               : NAN;
}

static reading read_at(const ray *line, double pace) {
    tw_site *scout = &line->check->scout;
    const double place = unit(line) * sinh(pace);
    double least = INFINITY, most = -INFINITY, value = INFINITY, last = 0;
    int trend = 0;
    for (int k = 0; k < SAMPLES; k++) {
        const double slope = slope_at(line, place - JITTER * unit(line) * cosh(pace) * sqrt(k), 0);
        if (!isfinite(slope)) {
            return (reading){0};
        }
        trend += k == 0 ? 0 : (slope > last) - (slope < last);
        last = slope;
        least = fmin(least, slope);
        most = fmax(most, slope);
        value = fmin(value, scout->point.value);
    }
    const bool agree = most - least <= fmin(fabs(least), fabs(most)) / 2;
    return (reading){.defined = true,
                     .feasible = tw_gate_constraints(scout->gate, scout->point.x, scout->values) &&
                                 tw_gate_violation(scout->gate, scout->values) <=
                                     tw_gate_violation(scout->gate, line->check->site.values),
                     .value = value,
                     .fall = agree ? -(most < 0 ? most : least) : 0,
                     .rises = least > 0 && abs(trend) == SAMPLES - 1};
}

/* What is met on the way out, for as long as the numbers last. */
typedef struct outskirts {
    bool open; /* no true rise and no limit */
    double steepest, highest;
} outskirts;

static outskirts look_outwards(const ray *line) {
    outskirts seen = {true, 0, -INFINITY};
    for (int64_t j = 0; j < line->check->site.gate->size; j++) {
        const double way = line->direction[j] * line->sign / line->direction[line->lead];
        seen.open &= way == 0 || isinf(tw_site_limit(&line->check->site, j, way > 0 ? 1 : -1));
    }
    const double first = site_pace(line);
    double way = 10 * JITTER; /* short at first: far from 0, a whole valley may be narrow beside its place */
    while (seen.open && first + way < fmax(first, 0) + TW_LEVEL_STRETCH) {
        const reading there = read_at(line, first + way);
        way += fmin(4 * way, sqrt(way) / 2);
        if (!there.defined) {
            break;
        }
        seen.open = there.feasible && !there.rises;
        seen.steepest = fmax(seen.steepest, fabs(there.fall));
        seen.highest = fmax(seen.highest, there.value);
    }
    return seen;
}

/* The first pace inwards from `outer` at which the objective falls outwards this steeply, or NaN. */
static double find_fall(const ray *line, double outer, double level) {
    double inner = outer, stride = 1e-3;
    for (reading there = {.defined = true}; !(there.fall >= level); there = read_at(line, inner)) {
        if (!there.defined || !(inner > fmin(site_pace(line), 0) - TW_LEVEL_STRETCH)) {
            return NAN;
        }
        outer = inner;
        inner -= stride;
        stride = fmin(2 * stride, fmax(1, fabs(inner)) / 8);
    }
    for (int count = 0; count < HALVINGS; count++) {
        const double middle = (inner + outer) / 2;
        *(read_at(line, middle).fall >= level ? &inner : &outer) = middle;
    }
    return inner;
}

/* A slope that dies at an edge goes like a power of the distance to it, so its logarithm is concave. That of
 * an exponential is straight, and that of a power of the place is convex. The tail must not hang on another
 * unknown's being not quite 0, as that of exp(-x) y^2 does. */
static bool has_endless_tail(const ray *line) {
    const outskirts beyond = look_outwards(line);
    if (!beyond.open) {
        return false;
    }
    const double edge = find_fall(line, site_pace(line), fmax(2 * beyond.steepest, TW_UNDERFLOW));
    const double low = isnan(edge) ? NAN : find_fall(line, edge, CLEARANCE * read_at(line, edge).fall);
    if (isnan(low)) {
        return false;
    }
    const double gentle = read_at(line, low).fall, high = find_fall(line, low, SPAN * gentle);
    if (isnan(high)) {
        return false;
    }
    const reading top = read_at(line, high);
    const double midway = -slope_at(line, unit(line) * (sinh(low) + sinh(high)) / 2, 0);
    const double blurred = -slope_at(line, unit(line) * sinh(high), 1e-5);
    return top.fall < 2 * SPAN * gentle && log(midway / gentle) <= MOST_CONCAVE * log(top.fall / gentle) &&
           fabs(blurred - top.fall) < top.fall / 2 &&
           beyond.highest <= line->check->site.point.value + top.fall * unit(line) * cosh(high) * SPAN;
}

static tw_finding try_both_ways(tw_check *check, double *direction) {
    const tw_site *site = &check->site;
    int64_t lead = 0;
    for (int64_t j = 0; j < site->gate->size; j++) {
        lead = fabs(direction[j]) / site->sizes[j] > fabs(direction[lead]) / site->sizes[lead] ? j : lead;
    }
    for (int64_t j = 0; j < site->gate->size; j++) {
        const bool still =
            fabs(direction[j]) / site->sizes[j] < 1e-9 * fabs(direction[lead]) / site->sizes[lead];
        direction[j] = still ? 0 : direction[j];
    }
    for (int sign = 1; sign >= -1 && isnormal(direction[lead]); sign -= 2) {
        if (has_endless_tail(&(ray){check, direction, lead, sign})) {
            return (tw_finding){TW_FOUND_ASYMPTOTE, lead, sign * (double)INFINITY};
        }
    }
    return (tw_finding){TW_FOUND_NOTHING, 0, 0};
}

static bool is_idle(const tw_site *site, int64_t j) {
    return !site->sides[j] && site->terms[j] * site->sizes[j] <= 1e-5 * fmax(site->start_slope, site->energy);
}

tw_finding tw_check_read_tails(tw_check *check) {
    const tw_site *site = &check->site;
    tw_workspace *workspace = site->gate->workspace;
    tw_finding finding = {TW_FOUND_NOTHING, 0, 0};
    if (site->gate->problem->round_kinks || !tw_check_scout(check)) {
        return finding; /* a rounded kink has a tail of its own */
    }
    const int64_t mark = workspace->taken;
    double *direction = tw_take(workspace, site->order);
    for (int64_t j = 0, tried = 0; direction && j < site->gate->size && tried < MOST_AXES; j++) {
        if (finding.kind == TW_FOUND_NOTHING && (is_idle(site, j) || site->gate->size <= 2)) {
            tw_zero(site->order, direction);
            direction[j] = 1;
            finding = try_both_ways(check, direction);
            tried++;
        }
    }
    if (direction && finding.kind == TW_FOUND_NOTHING && site->gate->size > 1) {
        tw_check_draw(check, direction);
        finding = tw_check_weaken(check, direction) ? try_both_ways(check, direction) : finding;
    }
    workspace->taken = mark;
    return finding;
}
