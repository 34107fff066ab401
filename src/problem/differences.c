#include "problem/differences.h"

#include "linalg/vectors.h"

#include <math.h>

static const double VISIBLE = 1e-11; /* a relative change that keeps five digits */
static const double GROWTH = 30;
static const double TINY =
    1e-3; /* a size that may be an unknown's units, or else a start that is 0 but for rounding */
static const double FORWARD_STEP = 2e-8;    /* the square root of the rounding in the values */
static const double BARELY_VISIBLE = 2e-14; /* a relative change that keeps two digits */

typedef struct stencil {
    tw_gate *gate;
    tw_mapping mapping;
    const double *x, *direction;
    double *moved;
    double *centre, *near, *far; /* the mapping's values */
    double *terms;               /* what their rounding is a share of, as far as the columns so far show */
    double steps[2];             /* to `near` and to `far` */
    bool has_centre;
} stencil;

static bool open_stencil(stencil *at) {
    at->moved = tw_take(at->gate->workspace, at->gate->size);
    at->centre = tw_take(at->gate->workspace, at->mapping.count);
    at->near = tw_take(at->gate->workspace, at->mapping.count);
    at->far = tw_take(at->gate->workspace, at->mapping.count);
    at->terms = tw_take(at->gate->workspace, at->mapping.count);
    if (at->terms) {
        tw_zero(at->mapping.count, at->terms);
    }
    return !at->gate->workspace->failed;
}

/* An unknown that is heading for 0 keeps a share of the size that it began with. */
static double size_of(const tw_gate *gate, const double *x, int64_t j) {
    return fmax(fabs(x[j]), (x[j] == 0 ? 1 : 0.03) * tw_gate_typical(gate, j));
}

/* How far unknown j can move at this rate. */
static double room_for(const tw_gate *gate, const double *x, int64_t j, double rate) {
    if (!gate->bounded || rate == 0) {
        return INFINITY;
    }
    return ((rate > 0 ? gate->upper[j] : gate->lower[j]) - x[j]) / rate;
}

static double room(const stencil *at, double sign) {
    double least = INFINITY;
    for (int64_t j = 0; at->gate->bounded && j < at->gate->size; j++) {
        least = fmin(least, room_for(at->gate, at->x, j, sign * at->direction[j]));
    }
    return least;
}

static bool sample(const stencil *at, double step, double *values) {
    tw_copy(at->gate->size, at->x, at->moved);
    tw_add_multiple(at->gate->size, step, at->direction, at->moved);
    tw_gate_project(at->gate, at->moved);
    return at->mapping.evaluate(at->gate, at->mapping.context, at->moved, values);
}

static bool sample_both(stencil *at, double near, double far) {
    at->steps[0] = near;
    at->steps[1] = far;
    return sample(at, near, at->near) && sample(at, far, at->far);
}

static bool central(stencil *at, double step, double *slopes) {
    if (fmin(room(at, 1), room(at, -1)) < step || !sample_both(at, -step, step)) {
        return false;
    }
    for (int64_t i = 0; i < at->mapping.count; i++) {
        slopes[i] = (at->far[i] - at->near[i]) / (2 * step);
    }
    return true;
}

static bool need_centre(stencil *at) {
    at->has_centre = at->has_centre || at->mapping.evaluate(at->gate, at->mapping.context, at->x, at->centre);
    return at->has_centre;
}

static bool one_sided(stencil *at, double step, double *slopes) {
    step = copysign(fmin(fabs(step), room(at, copysign(1, step)) / 2), step);
    if (step == 0 || !need_centre(at) || !sample_both(at, step, 2 * step)) {
        return false;
    }
    for (int64_t i = 0; i < at->mapping.count; i++) {
        slopes[i] = (4 * (at->near[i] - at->centre[i]) - (at->far[i] - at->centre[i])) / (2 * step);
    }
    return true;
}

static bool difference(stencil *at, double step, double *slopes) {
    const double freer = room(at, 1) >= room(at, -1) ? step : -step;
    return central(at, step, slopes) || one_sided(at, freer, slopes) || one_sided(at, -freer, slopes);
}

static bool is_visible(const stencil *at, double share) {
    for (int64_t i = 0; i < at->mapping.count; i++) {
        if (fabs(at->far[i] - at->centre[i]) > share * (fabs(at->centre[i]) + at->terms[i])) {
            return true;
        }
    }
    return false;
}

static bool is_fixed(const tw_gate *gate, int64_t j) {
    return gate->bounded && gate->lower[j] == gate->upper[j];
}

/* Steps are powers of two, so that x + step is exact. */
static double exact(double step) {
    return exp2(logb(step));
}

/* A step whose effect drowns in rounding grows. */
static bool difference_column(stencil *at, int64_t j, double *slopes) {
    const double size = size_of(at->gate, at->x, j), longest = 0.01 * fmax(size, 1);
    double step = at->mapping.step * size;
    bool defined = difference(at, exact(step), slopes);
    while (defined && !is_visible(at, VISIBLE) && 2 * step < longest) {
        step = fmin(GROWTH * step, longest);
        defined = difference(at, exact(step), slopes);
    }
    return defined;
}

/* Richardson's extrapolation from a step twice as long cancels the error of the second order. */
static bool meticulous_column(stencil *at, int64_t j, double *slopes) {
    if (!difference_column(at, j, slopes)) {
        return false;
    }
    const double step = at->steps[1];
    double *coarse = at->near;
    if (at->steps[0] == -step && central(at, 2 * step, coarse)) {
        for (int64_t i = 0; i < at->mapping.count; i++) {
            slopes[i] += (slopes[i] - coarse[i]) / 3;
        }
    }
    return true;
}

/* Keeps each value's largest change so far in `near`. */
static bool forward_column(stencil *at, int64_t j, double *slopes) {
    const double size = size_of(at->gate, at->x, j), length = exact(FORWARD_STEP * size);
    const double step = room(at, 1) >= length ? length : -length;
    if (room(at, copysign(1, step)) < length || !sample(at, step, at->far)) {
        return false;
    }
    for (int64_t i = 0; i < at->mapping.count; i++) {
        slopes[i] = (at->far[i] - at->centre[i]) / step;
        at->near[i] = fmax(at->near[i], fabs(at->far[i] - at->centre[i]));
    }
    return size >= TINY || is_visible(at, BARELY_VISIBLE);
}

/* Chains the entries of each column: first[column], next[first[column]], ..., -1. An entry that repeats a
 * place is met after the one that gets the value. */
static void chain_columns(tw_pattern pattern, int64_t columns, int64_t *first, int64_t *next) {
    for (int64_t j = 0; j < columns; j++) {
        first[j] = -1;
    }
    for (int64_t k = 0; k < pattern.count; k++) {
        next[k] = first[pattern.columns[k]];
        first[pattern.columns[k]] = k;
    }
}

/* Tiny unknowns come last, when the others have shown what rounding their effect must stand out from. */
static bool fill_columns(stencil *at, bool (*column)(stencil *at, int64_t j, double *slopes),
                         tw_pattern pattern, double *entries) {
    tw_gate *gate = at->gate;
    double *unit = tw_take(gate->workspace, gate->size);
    double *slopes = tw_take(gate->workspace, at->mapping.count);
    int64_t *first = tw_take_items(gate->workspace, gate->size + pattern.count, sizeof *first);
    bool defined = !gate->workspace->failed;
    if (defined) {
        tw_zero(gate->size, unit);
        chain_columns(pattern, gate->size, first, first + gate->size);
    }
    at->direction = unit;
    for (int64_t turn = 0; defined && turn < 2 * gate->size; turn++) {
        const int64_t j = turn % gate->size;
        if ((size_of(gate, at->x, j) < TINY) != (turn >= gate->size)) {
            continue;
        }
        double *own = pattern.rows ? slopes : entries + j;
        tw_zero(at->mapping.count, own);
        unit[j] = 1;
        defined = is_fixed(gate, j) || column(at, j, own);
        unit[j] = 0;
        for (int64_t i = 0; defined && i < at->mapping.count; i++) {
            at->terms[i] += fabs(own[i] * at->x[j]);
        }
        for (int64_t k = first[j]; defined && pattern.rows && k >= 0; k = first[gate->size + k]) {
            entries[k] = slopes[pattern.rows[k]];
            slopes[pattern.rows[k]] = 0;
        }
    }
    return defined;
}

/* False unless each row has a slope that stands out from rounding. */
static bool fill_in_haste(stencil *at, tw_pattern pattern, double *entries) {
    tw_zero(at->mapping.count, at->near);
    bool usable = fill_columns(at, forward_column, pattern, entries);
    for (int64_t i = 0; usable && i < at->mapping.count; i++) {
        usable = at->near[i] > BARELY_VISIBLE * fabs(at->centre[i]);
    }
    return usable;
}

bool tw_difference_matrix(tw_gate *gate, tw_mapping mapping, const double *x, tw_pattern pattern,
                          double *entries) {
    const int64_t mark = gate->workspace->taken;
    stencil at = {.gate = gate, .mapping = mapping, .x = x};
    bool defined = open_stencil(&at) && need_centre(&at);
    if (defined) {
        gate->hasty = gate->hasty && fill_in_haste(&at, pattern, entries);
        defined = gate->hasty || fill_columns(&at, gate->meticulous ? meticulous_column : difference_column,
                                              pattern, entries);
    }
    gate->workspace->taken = mark;
    return defined;
}

/* Where an unknown was sampled for its slope, and what was found there. */
typedef struct arm {
    double steps[2], values[2];
} arm;

static bool is_central(arm own) {
    return own.steps[0] == -own.steps[1];
}

/* The mixed difference over the rectangle that one step of each arm spans. */
static bool twist(const stencil *at, const arm *arms, int64_t i, int64_t j, int which, double *bend) {
    double corner = 0;
    tw_copy(at->gate->size, at->x, at->moved);
    at->moved[i] += arms[i].steps[which];
    at->moved[j] += arms[j].steps[which];
    tw_gate_project(at->gate, at->moved);
    const bool defined = at->mapping.evaluate(at->gate, at->mapping.context, at->moved, &corner);
    *bend = ((corner - arms[i].values[which]) - (arms[j].values[which] - *at->centre)) /
            (arms[i].steps[which] * arms[j].steps[which]);
    return defined;
}

/* The second derivative of the parabola through the centre and the arm. */
static double bend_of(arm own, double centre) {
    const double chords[] = {(own.values[0] - centre) / own.steps[0],
                             (own.values[1] - centre) / own.steps[1]};
    return 2 * (chords[1] - chords[0]) / (own.steps[1] - own.steps[0]);
}

/* The errors of two opposite rectangles cancel. Beside a bound none are opposite, so one must do. */
static bool add_row(const stencil *at, const arm *arms, int64_t i, double *row) {
    row[i] += bend_of(arms[i], *at->centre);
    for (int64_t j = 0; j < i; j++) {
        const int count = is_fixed(at->gate, j) ? 0 : 1 + (is_central(arms[i]) && is_central(arms[j]));
        for (int which = 0; which < count; which++) {
            double bend = 0;
            if (!twist(at, arms, i, j, which, &bend)) {
                return false;
            }
            row[j] += bend / count;
        }
    }
    return true;
}

bool tw_add_second_differences(tw_gate *gate, tw_mapping mapping, const double *x, double *triangle) {
    const int64_t mark = gate->workspace->taken;
    double *unit = tw_take(gate->workspace, gate->size);
    arm *arms = tw_take_items(gate->workspace, gate->size, sizeof *arms);
    stencil at = {.gate = gate, .mapping = mapping, .x = x, .direction = unit};
    bool defined = open_stencil(&at) && need_centre(&at);
    for (int64_t i = 0; defined && i < gate->size; i++) {
        double slope = 0;
        tw_zero(gate->size, unit);
        unit[i] = 1;
        if (!is_fixed(gate, i)) {
            defined = difference_column(&at, i, &slope);
            arms[i] = (arm){{at.steps[0], at.steps[1]}, {*at.near, *at.far}};
            defined = defined && add_row(&at, arms, i, triangle + i * (i + 1) / 2);
        }
    }
    gate->workspace->taken = mark;
    return defined;
}

/* The step that moves no unknown by more than its share of its size. */
static double step_along(const tw_gate *gate, tw_mapping mapping, const double *x, const double *direction) {
    double fastest = 0;
    for (int64_t j = 0; j < gate->size; j++) {
        fastest = fmax(fastest, fabs(direction[j]) / size_of(gate, x, j));
    }
    return fastest > 0 ? mapping.step / fastest : 1;
}

/* A direction can leave the bounds both ways. So its parts that have more room ahead, and those that have
 * more behind, are differenced apart. */
static bool difference_in_parts(stencil *at, const double *direction, double step, double *slopes) {
    tw_gate *gate = at->gate;
    double *part = tw_take(gate->workspace, gate->size);
    double *part_slopes = tw_take(gate->workspace, at->mapping.count);
    if (!part || !part_slopes) {
        return false;
    }
    at->direction = part;
    tw_zero(at->mapping.count, slopes);
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int64_t j = 0; j < gate->size; j++) {
            const double ahead = room_for(gate, at->x, j, direction[j]);
            const double behind = room_for(gate, at->x, j, -direction[j]);
            part[j] = (ahead >= behind) == (sign > 0) && ahead + behind > 0 ? direction[j] : 0;
        }
        if (!difference(at, step, part_slopes)) {
            return false;
        }
        tw_add_multiple(at->mapping.count, 1, part_slopes, slopes);
    }
    return true;
}

bool tw_difference_along(tw_gate *gate, tw_mapping mapping, const double *x, const double *direction,
                         double *slopes) {
    const int64_t mark = gate->workspace->taken;
    const double step = step_along(gate, mapping, x, direction);
    stencil at = {.gate = gate, .mapping = mapping, .x = x, .direction = direction};
    const bool cramped = fmax(room(&at, 1), room(&at, -1)) < 2 * step;
    const bool defined = open_stencil(&at) && (cramped ? difference_in_parts(&at, direction, step, slopes)
                                                       : difference(&at, step, slopes));
    gate->workspace->taken = mark;
    return defined;
}
