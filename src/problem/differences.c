#include "problem/differences.h"

#include "linalg/vectors.h"
#include "problem/stencil.h"

#include <math.h>

static const double TINY = 1e-3;            /* a size in small units, or a start that is 0 but for rounding */
static const double FORWARD_STEP = 2e-8;    /* the square root of the rounding in the values */
static const double BARELY_VISIBLE = 2e-14; /* a relative change that keeps two digits */

/* Richardson's extrapolation from a step twice as long cancels the error of the second order. */
static bool meticulous_column(tw_stencil *at, int64_t j, double *slopes) {
    if (!tw_stencil_column(at, j, slopes)) {
        return false;
    }
    const double step = at->steps[1];
    double *coarse = at->near;
    if (at->steps[0] == -step && tw_stencil_central(at, 2 * step, coarse)) {
        for (int64_t i = 0; i < at->mapping.count; i++) {
            slopes[i] += (slopes[i] - coarse[i]) / 3;
        }
    }
    return true;
}

/* Keeps each value's largest change so far in `near`. */
static bool forward_column(tw_stencil *at, int64_t j, double *slopes) {
    const double size = tw_stencil_size(at->gate, at->x, j), length = tw_exact_step(FORWARD_STEP * size);
    const double step = tw_stencil_room(at, 1) >= length ? length : -length;
    if (tw_stencil_room(at, copysign(1, step)) < length || !tw_stencil_sample(at, step, at->far)) {
        return false;
    }
    for (int64_t i = 0; i < at->mapping.count; i++) {
        slopes[i] = (at->far[i] - at->centre[i]) / step;
        at->near[i] = fmax(at->near[i], fabs(at->far[i] - at->centre[i]));
    }
    return size >= TINY || tw_stencil_is_visible(at, BARELY_VISIBLE);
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
static bool fill_columns(tw_stencil *at, bool (*column)(tw_stencil *at, int64_t j, double *slopes),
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
        if ((tw_stencil_size(gate, at->x, j) < TINY) != (turn >= gate->size)) {
            continue;
        }
        double *own = pattern.rows ? slopes : entries + j;
        tw_zero(at->mapping.count, own);
        unit[j] = 1;
        defined = tw_is_fixed(gate, j) || column(at, j, own);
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
static bool fill_in_haste(tw_stencil *at, tw_pattern pattern, double *entries) {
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
    tw_stencil at = {.gate = gate, .mapping = mapping, .x = x};
    bool defined = tw_stencil_open(&at) && tw_stencil_need_centre(&at);
    if (defined) {
        gate->hasty = gate->hasty && fill_in_haste(&at, pattern, entries);
        defined = gate->hasty || fill_columns(&at, gate->meticulous ? meticulous_column : tw_stencil_column,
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
static bool twist(const tw_stencil *at, const arm *arms, int64_t i, int64_t j, int which, double *bend) {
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
static bool add_row(const tw_stencil *at, const arm *arms, int64_t i, double *row) {
    row[i] += bend_of(arms[i], *at->centre);
    for (int64_t j = 0; j < i; j++) {
        const int count = tw_is_fixed(at->gate, j) ? 0 : 1 + (is_central(arms[i]) && is_central(arms[j]));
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
    tw_stencil at = {.gate = gate, .mapping = mapping, .x = x, .direction = unit};
    bool defined = tw_stencil_open(&at) && tw_stencil_need_centre(&at);
    for (int64_t i = 0; defined && i < gate->size; i++) {
        double slope = 0;
        tw_zero(gate->size, unit);
        unit[i] = 1;
        if (!tw_is_fixed(gate, i)) {
            defined = tw_stencil_column(&at, i, &slope);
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
        fastest = fmax(fastest, fabs(direction[j]) / tw_stencil_size(gate, x, j));
    }
    return fastest > 0 ? mapping.step / fastest : 1;
}

/* A direction can leave the bounds both ways. So its parts that have more room ahead, and those that have
 * more behind, are differenced apart. */
static bool difference_in_parts(tw_stencil *at, const double *direction, double step, double *slopes) {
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
            const double ahead = tw_stencil_room_for(gate, at->x, j, direction[j]);
            const double behind = tw_stencil_room_for(gate, at->x, j, -direction[j]);
            part[j] = (ahead >= behind) == (sign > 0) && ahead + behind > 0 ? direction[j] : 0;
        }
        if (!tw_stencil_difference(at, step, part_slopes)) {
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
    tw_stencil at = {.gate = gate, .mapping = mapping, .x = x, .direction = direction};
    const bool cramped = fmax(tw_stencil_room(&at, 1), tw_stencil_room(&at, -1)) < 2 * step;
    const bool defined = tw_stencil_open(&at) && (cramped ? difference_in_parts(&at, direction, step, slopes)
                                                          : tw_stencil_difference(&at, step, slopes));
    gate->workspace->taken = mark;
    return defined;
}
