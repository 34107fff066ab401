/* The searches of Nocedal and Wright (2006), chapter 3. */
#include "solve/line_search.h"

#include "linalg/vectors.h"
#include "solve/bounds.h"
#include "solve/sweep.h"

#include <float.h>
#include <math.h>

static const double DECREASE = 1e-4;        /* Armijo's constant */
static const double FLATTENING = 0.9;       /* Wolfe's */
static const double VALUE_ROUNDING = 1e-13; /* relative; a sum over many unknowns is allowed more */
static const double MOST_NOISE = 1e-8;
static const double ENDLESS = 1e120; /* a growth of the step or of the value that nothing real needs */

enum {
    MOST_TRIALS = 100,
    MOST_HALVINGS = 1100, /* the whole range of a double */
    SMOOTH_TRIALS = 4     /* a bracket that outlasts these probably holds a kink */
};

/* An undefined point has an infinite value. */
typedef struct trial {
    double step, value, slope;
} trial;

typedef struct search {
    tw_gate *gate;
    const tw_point *origin;
    tw_line *line;
    tw_point *found;
    trial start;
    double doubt; /* values that differ by less cannot be told apart */
} search;

/* A minimum lies between `low`, which is lower than the start and still falling, and `high`. */
typedef struct bracket {
    trial earlier, low, high; /* `earlier` was `low` before it */
    double reach;             /* the factor by which to leap while one end is missing */
    double widths[2];         /* one and two trials ago */
    double least_change;      /* of the step that moves the point; 0 until it is worth a pass to know */
    int trials;               /* since `high` was found */
} bracket;

static void move_stretch(const void *context, int64_t first, int64_t end, double *sums) {
    (void)sums;
    const search *s = context;
    const double *origin = s->origin->x;
    const double *direction = s->line->direction;
    const double step = s->line->step;
    double *x = s->found->x;
    for (int64_t i = first; i < end; i++) {
        x[i] = origin[i] + step * direction[i];
    }
    for (int64_t i = first; s->gate->bounded && i < end; i++) {
        x[i] = tw_within_bounds(s->gate, i, x[i]);
    }
}

static void move(const search *s, double step) {
    s->line->step = step;
    tw_sweep(s->gate, (tw_pass){move_stretch, s, .vectors = 3}, NULL);
}

/* An unknown that has met its bound moves no further. */
static void slope_of_stretch(const void *context, int64_t first, int64_t end, double *slope) {
    const search *s = context;
    const double *direction = s->line->direction;
    const double *gradient = s->found->gradient;
    if (!s->gate->bounded) {
        *slope = tw_dot(end - first, gradient + first, direction + first);
        return;
    }
    double sum = 0;
    for (int64_t i = first; i < end; i++) {
        sum += tw_is_blocked(s->gate, i, s->found->x[i], direction[i]) ? 0 : gradient[i] * direction[i];
    }
    *slope = sum;
}

static trial try_step(const search *s, double step) {
    double slope = NAN, value = 0;
    move(s, step);
    /* A point that is plainly too high is not worth a call for each unknown. A parabola's slope stands in. */
    if (s->gate->hasty && tw_gate_value(s->gate, s->found->x, &value) &&
        value - s->start.value > MOST_NOISE * fabs(value)) {
        return (trial){step, value, 2 * (value - s->start.value) / step - s->start.slope};
    }
    if (tw_gate_gradient(s->gate, s->found)) {
        tw_sweep(s->gate, (tw_pass){slope_of_stretch, s, .vectors = 2, .sums = 1}, &slope);
    }
    return (trial){step, isfinite(slope) ? s->found->value : INFINITY, slope};
}

/* The least change of the step that moves the point. */
static double resolution(const search *s) {
    double least = INFINITY;
    for (int64_t i = 0; i < s->gate->size; i++) {
        const double share = fabs(s->origin->x[i] / s->line->direction[i]);
        least = share < least ? share : least;
    }
    return DBL_EPSILON / 2 * least;
}

/* Armijo's condition. Where the values drown in rounding, the mean of the two slopes stands in for their
 * difference (Hager and Zhang, 2005). On a path that bends, the first slope promises too much. */
static bool is_lower(const search *s, trial end) {
    const double change = end.value - s->start.value;
    const double mean_slope = fabs(change) > s->doubt ? change / end.step : (s->start.slope + end.slope) / 2;
    return s->gate->bounded ? mean_slope < 0 : mean_slope <= DECREASE * s->start.slope;
}

/* Where the slope is zero, if it is linear between two trials. */
static double secant_step(trial a, trial b) {
    return a.step + (b.step - a.step) * (a.slope / (a.slope - b.slope));
}

/* On a parabola, the change in value is the width times the mean of the two slopes. */
static double misfit(trial a, trial b) {
    return fabs(b.value - a.value - (b.step - a.step) * (a.slope + b.slope) / 2);
}

static bool is_parabola(const search *s, trial end) {
    if (!isfinite(end.value) || !(end.slope > s->start.slope)) {
        return false;
    }
    const double ratio = secant_step(s->start, end) / end.step;
    return s->gate->problem->quadratic ||
           (misfit(s->start, end) <= -0.01 * end.step * s->start.slope + s->doubt && ratio > 0.5 &&
            ratio < 2);
}

static void interpolate(const search *s, trial end) {
    const double step = secant_step(s->start, end);
    const double change = (step - end.step) * end.slope / 2;
    double *gradient = s->found->gradient;
    move(s, step);
    s->found->value += change;
    s->line->doubt = fabs(change);
    for (int64_t i = 0; i < s->gate->size; i++) {
        gradient[i] += (step / end.step - 1) * (gradient[i] - s->origin->gradient[i]);
    }
}

/* The lowest point of the cubic through two trials. After a rise it is drawn towards that of the parabola
 * which ignores the far slope (More and Thuente, 1994). NaN if there is none. */
static double cubic_step(trial a, trial b) {
    const double width = b.step - a.step;
    const double chord = (b.value - a.value) / width / -a.slope; /* in units of the first slope's size */
    const double last = b.slope / -a.slope;
    const double bend = 3 * chord + 1 - last;
    const double cubic = 1 / (1 + bend + sqrt(bend * bend + last));
    const double parabolic = 0.5 / (chord + 1);
    return a.step + width * (chord > 0 && !(cubic < parabolic) ? (cubic + parabolic) / 2 : cubic);
}

static double extrapolate(bracket *b) {
    const double guess = b->low.slope > b->earlier.slope ? secant_step(b->earlier, b->low) : INFINITY;
    const double step = fmin(fmax(guess, b->low.step * (1 + b->reach / 100)), b->low.step * b->reach);
    b->reach *= sqrt(b->reach);
    return step;
}

static double narrow(const search *s, bracket *b) {
    const trial low = b->low;
    const trial high = b->high;
    const double width = high.step - low.step;
    const bool slow = width > b->widths[1] / 2;
    b->widths[1] = b->widths[0];
    b->widths[0] = width;
    b->trials++;

    double guess = NAN;
    if (isfinite(high.value)) {
        guess = misfit(low, high) > s->doubt ? cubic_step(low, high) : secant_step(low, high);
    }
    if (low.step == 0 && (b->trials > 2 || !(guess > 0))) {
        guess = fmin(guess > 0 ? guess : INFINITY, high.step / b->reach);
        b->reach *= sqrt(b->reach);
    }
    if (guess > low.step && guess < high.step && !slow) {
        return guess;
    }
    return low.step > 0 && high.step > 10 * low.step ? sqrt(low.step) * sqrt(high.step)
                                                     : low.step + width / 2;
}

static bool is_endless(const search *s, trial end, double first_step) {
    return end.step > ENDLESS * first_step || end.value < -ENDLESS * (1 + fabs(s->start.value));
}

/* The parabola through `end` and the nearer end of the bracket is lowest at `end`, to within rounding. */
static bool is_lowest(const search *s, const bracket *b, trial end) {
    const trial near = end.step - b->low.step < b->high.step - end.step ? b->low : b->high;
    return end.slope == 0 ||
           (isfinite(near.value) && misfit(near, end) <= fabs(end.value - near.value) / 10 + s->doubt &&
            fabs(secant_step(end, near) - end.step) <= b->least_change + 4 * DBL_EPSILON * end.step);
}

/* Past a kink or a bend the slope never flattens, and it is enough that it has risen (Lewis and Overton,
 * 2013). */
static bool is_flat(const search *s, const bracket *b, trial end) {
    if (s->line->kind == TW_LINE_SEARCH_EXACT) {
        return is_lowest(s, b, end);
    }
    const double allowed = -(s->line->flattening > 0 ? s->line->flattening : FLATTENING) * s->start.slope;
    return end.slope >= -allowed && (end.slope <= allowed || b->trials >= SMOOTH_TRIALS || s->gate->bounded);
}

/* The bracket can shrink no more. Its lower end is taken, if that is a real move. */
static bool settle(const search *s, const bracket *b) {
    const bool past = is_lower(s, b->high) && b->high.value <= b->low.value;
    const double step = past ? b->high.step : b->low.step;
    return step > b->least_change && (step == s->line->step || isfinite(try_step(s, step).value));
}

/* A small change in value that the slopes come nowhere near explaining is rounding that was not foreseen.
 * Then the doubt is raised, and the search has to start again. */
static bool reveals_noise(search *s, trial a, trial b) {
    const double change = fabs(b.value - a.value);
    const bool noise = change > s->doubt && change < MOST_NOISE * fabs(a.value) &&
                       change > 10 * (b.step - a.step) * (fabs(a.slope) + fabs(b.slope));
    s->doubt = noise ? 10 * change : s->doubt;
    return noise;
}

/* Slopes from forward differences may not fit the values, and then the bracket would shrink in vain. */
static bool must_start_again(search *s, const bracket *b, trial end) {
    return reveals_noise(s, b->low, end) || (s->gate->hasty && b->trials >= SMOOTH_TRIALS);
}

/* Brackets a step that is lower and flat enough, and closes in on it. */
static bool find_flat_step(search *s) {
    const double first_step = s->line->step;
    bracket b = {s->start, s->start, {INFINITY, INFINITY, NAN}, 4, {INFINITY, INFINITY}, 0, 0};
    double step = first_step;
    for (int count = 0; count < MOST_TRIALS && !s->gate->watch->stopped; count++) {
        const trial end = try_step(s, step);
        if (s->line->interpolate && is_parabola(s, end)) {
            interpolate(s, end);
            return true;
        }
        if (s->line->interpolate && s->gate->problem->quadratic && isfinite(end.value)) {
            return false; /* the step is lost in rounding */
        }
        if (must_start_again(s, &b, end)) {
            return false;
        }
        const bool lower = is_lower(s, end) && end.value <= b.low.value + s->doubt;
        if (lower && (is_flat(s, &b, end) || is_endless(s, end, first_step))) {
            return true;
        }
        if (lower && end.slope < 0) {
            b.earlier = b.low;
            b.low = end;
        } else {
            b.high = end;
        }
        if (count == (s->line->kind == TW_LINE_SEARCH_EXACT ? 0 : 2)) {
            b.least_change = resolution(s);
        }
        if (b.high.step - b.low.step <= b.least_change + 4 * DBL_EPSILON * b.low.step) {
            break;
        }
        step = isinf(b.high.step) ? extrapolate(&b) : narrow(s, &b);
    }
    return settle(s, &b);
}

static bool backtrack(search *s) {
    double least_change = 0;
    double step = s->line->step;
    for (int count = 0; count < MOST_HALVINGS && step > least_change && !s->gate->watch->stopped; count++) {
        const trial end = try_step(s, step);
        if (reveals_noise(s, s->start, end)) {
            return false;
        }
        if (is_lower(s, end)) {
            return end.value != s->start.value || step > resolution(s);
        }
        least_change = count == 2 ? resolution(s) : least_change;
        step /= 2;
    }
    return false;
}

bool tw_search_line(tw_gate *gate, const tw_point *origin, tw_line *line, tw_point *found) {
    const double rounding = VALUE_ROUNDING + DBL_EPSILON * (double)gate->size;
    search s = {.gate = gate,
                .origin = origin,
                .line = line,
                .found = found,
                .start = {0, origin->value, line->slope},
                .doubt = line->doubt + rounding * fabs(origin->value)};
    line->doubt = 0;
    if (line->kind == TW_LINE_SEARCH_NONE) {
        return isfinite(try_step(&s, line->step).value);
    }
    if (!(line->slope < 0 && isfinite(line->slope) && line->step > 0 && isfinite(line->step))) {
        return false;
    }
    const double first_step = line->step;
    double doubt = -1;
    while (s.doubt > doubt) {
        doubt = s.doubt;
        line->step = first_step;
        if (line->kind == TW_LINE_SEARCH_BACKTRACKING ? backtrack(&s) : find_flat_step(&s)) {
            return true;
        }
    }
    return false;
}
