#include "solve/smooth_search.h"

#include "linalg/vectors.h"

#include <math.h>

static const double DECREASE = 1e-4;  /* Armijo's constant */
static const double FLATTENING = 0.7; /* Wolfe's */
static const double VALUE_ROUNDING = 1e-13;
enum {
    MOST_TRIALS = 30
};

typedef struct trial {
    double step, value, slope;
} trial;

/* Where the slope is zero, if it is linear between two trials. */
static double secant_step(trial a, trial b) {
    return a.step - a.slope * (b.step - a.step) / (b.slope - a.slope);
}

/* On a parabola, the change in value is the step times the mean of the two slopes. */
static bool is_parabola(const tw_smooth *problem, trial start, trial end, double doubt) {
    if (!isfinite(end.value) || !(end.slope > start.slope)) {
        return false;
    }
    const double misfit = end.value - start.value - end.step * (start.slope + end.slope) / 2;
    const double ratio = secant_step(start, end) / end.step;
    return problem->quadratic ||
           (fabs(misfit) <= -0.01 * end.step * start.slope + doubt && ratio > 0.5 && ratio < 2);
}

static void move(const tw_smooth *problem, const tw_smooth_line *line, tw_point *point) {
    tw_copy(problem->size, line->origin->x, point->x);
    tw_add_multiple(problem->size, line->step, line->direction, point->x);
}

static void interpolate(const tw_smooth *problem, tw_smooth_line *line, trial start, trial end,
                        tw_point *point) {
    line->step = secant_step(start, end);
    const double share = line->step / end.step;
    const double change = (line->step - end.step) * end.slope / 2;
    move(problem, line, point);
    point->value += change;
    line->doubt = fabs(change);
    for (int64_t i = 0; i < problem->size; i++) {
        point->gradient[i] += (share - 1) * (point->gradient[i] - line->origin->gradient[i]);
    }
}

/* The next step to try, given one that is too short and perhaps one that is too long. */
static double next_step(trial start, trial low, trial high) {
    if (isinf(high.step)) {
        const double guess = low.slope > start.slope ? secant_step(start, low) : INFINITY;
        return fmin(fmax(guess, 1.5 * low.step), 4 * low.step);
    }
    const double width = high.step - low.step;
    const double guess = isfinite(high.value) && high.slope > 0 ? secant_step(low, high) : low.step;
    return fmin(fmax(guess, low.step + 0.1 * width), low.step + 0.6 * width);
}

tw_smooth_search tw_search_smooth(const tw_smooth *problem, tw_smooth_line *line, tw_point *found) {
    const trial start = {0, line->origin->value,
                         tw_dot(problem->size, line->origin->gradient, line->direction)};
    /* Near the minimum the values drown in rounding, and the slopes alone decide (Hager and Zhang, 2005). */
    const double doubt = line->doubt + VALUE_ROUNDING * fabs(start.value);
    trial low = start;
    trial high = {INFINITY, INFINITY, 0};
    for (int count = 0; count < MOST_TRIALS; count++) {
        move(problem, line, found);
        if (!problem->evaluate(problem->context, found)) {
            return TW_SMOOTH_STOPPED;
        }
        const trial end = {line->step, found->value, tw_dot(problem->size, found->gradient, line->direction)};
        if (is_parabola(problem, start, end, doubt)) {
            interpolate(problem, line, start, end, found);
            return TW_SMOOTH_FOUND;
        }
        if (problem->quadratic && isfinite(end.value)) {
            break; /* the step is lost in rounding */
        }
        const bool lower = end.value <= start.value + DECREASE * end.step * start.slope + doubt;
        if (lower && fabs(end.slope) <= -FLATTENING * start.slope) {
            line->doubt = 0;
            return TW_SMOOTH_FOUND;
        }
        *(lower && end.slope < 0 ? &low : &high) = end;
        line->step = next_step(start, low, high);
    }
    return TW_SMOOTH_FAILED;
}
