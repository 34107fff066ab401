#include "solve/run.h"

#include "base/integers.h"
#include "linalg/vectors.h"
#include "solve/bounds.h"

#include <float.h>
#include <math.h>

static const double FIRST_SHARE = 0.25;
static const double FIRST_MARK = 1e-6;
static const double FAR = 1e60;      /* growth of the point that counts as leaving for infinity */
static const double DEEP = 1e100;    /* and of the value */
static const double AT_REST = 1e-10; /* a relative step */

enum {
    PATIENCE = 30
};

bool tw_run_record(tw_run *run, double step, double gradient_norm, double violation) {
    tw_gate *gate = run->gate;
    run->iterations++;
    if (run->stepping.observe) {
        const double objective = gate->problem->maximize ? -run->point.value : run->point.value;
        const tw_iterate iterate = {run->iterations, gate->size, run->point.x, objective,
                                    gradient_norm,   step,       violation};
        if (run->stepping.observe(run->user, &iterate) == TW_STOP) {
            gate->halted = true;
            gate->watch->stopped = true;
        }
    }
    return !gate->watch->stopped;
}

tw_line_search tw_run_line_search(const tw_run *run, tw_line_search own) {
    if (run->stepping.line_search != TW_LINE_SEARCH_AUTO) {
        return run->stepping.line_search;
    }
    return run->stepping.learning_rate > 0 ? TW_LINE_SEARCH_NONE : own;
}

static double own_length(double extent) {
    return extent > 0 ? extent : 1;
}

double tw_run_first_step(const tw_run *run, const double *direction) {
    const int64_t size = run->gate->size;
    return FIRST_SHARE * own_length(tw_norm(size, run->point.x)) / tw_norm(size, direction);
}

double tw_run_newton_step(const tw_run *run, const tw_line *line, bool informed) {
    if (run->stepping.learning_rate > 0) {
        return run->stepping.learning_rate;
    }
    return informed || line->kind == TW_LINE_SEARCH_NONE ? 1 : tw_run_first_step(run, line->direction);
}

static bool end_with(tw_run *run, tw_proposal proposal) {
    run->proposal =
        run->gate->watch->stopped || run->gate->workspace->failed ? TW_PROPOSAL_STOPPED : proposal;
    return false;
}

/* A search that began in haste may fail for that alone, so it is made again with a careful gradient. */
static bool search(tw_run *run, tw_line *line) {
    tw_gate *gate = run->gate;
    tw_line again = *line;
    const bool hasty = gate->hasty || run->course.hasty;
    const bool found = tw_search_line(gate, &run->point, line, &run->spare);
    run->course.hasty = found && gate->hasty;
    if (found || !hasty) {
        return found;
    }
    gate->hasty = false;
    tw_point careful = {.x = run->point.x, .gradient = run->spare.gradient};
    if (!tw_gate_gradient(gate, &careful)) {
        return false;
    }
    tw_copy(gate->size, careful.gradient, run->point.gradient);
    again.slope = tw_dot(gate->size, careful.gradient, line->direction);
    *line = again;
    return tw_search_line(gate, &run->point, line, &run->spare);
}

bool tw_run_search(tw_run *run, tw_line *line) {
    const bool fixed = run->course.fixed_steps = line->kind == TW_LINE_SEARCH_NONE;
    if (!search(run, line)) {
        return end_with(run, fixed ? TW_PROPOSAL_UNSTABLE : TW_PROPOSAL_STUCK);
    }
    tw_point *best = &run->course.best;
    if (fixed && run->point.value < fmin(run->spare.value, best->value)) {
        tw_point_copy(run->gate->size, &run->point, best);
    }
    tw_run_swap(run);
    return true;
}

static double free_gradient_norm(const tw_gate *gate, const tw_point *point) {
    if (!gate->bounded) {
        return tw_norm(gate->size, point->gradient);
    }
    double squares = 0;
    for (int64_t i = 0; i < gate->size; i++) {
        const double slope = point->gradient[i];
        squares += tw_is_blocked(gate, i, point->x[i], -slope) ? 0 : slope * slope;
    }
    return sqrt(squares);
}

tw_move tw_run_measure(const tw_run *run, double step) {
    const int64_t size = run->gate->size;
    return (tw_move){.step = step,
                     .length = tw_distance(size, run->point.x, run->spare.x),
                     .extent = tw_norm(size, run->point.x),
                     .gradient_norm = free_gradient_norm(run->gate, &run->point)};
}

/* Random steps and simplices close in on a bound that binds, but seldom land on it. */
static void try_near_bounds(tw_run *run) {
    tw_gate *gate = run->gate;
    bool moved = false;
    for (int64_t i = 0; i < gate->size; i++) {
        const double x = run->point.x[i];
        const double bound = x - gate->lower[i] < gate->upper[i] - x ? gate->lower[i] : gate->upper[i];
        run->spare.x[i] = fabs(x - bound) <= FIRST_MARK * (fabs(x) + tw_gate_typical(gate, i)) ? bound : x;
        moved |= run->spare.x[i] != x;
    }
    if (moved && tw_gate_value(gate, run->spare.x, &run->spare.value) &&
        run->spare.value <= run->point.value + 4 * DBL_EPSILON * fabs(run->point.value)) {
        tw_run_swap(run);
    }
}

/* Readies the point of a method on values alone to be judged. An undefined gradient leaves it its value. */
static void complete_point(tw_run *run) {
    if (!run->course.values_only) {
        return;
    }
    if (run->gate->bounded) {
        try_near_bounds(run);
    }
    tw_point point = run->point;
    if (!tw_gate_gradient(run->gate, &point)) {
        for (int64_t i = 0; i < run->gate->size; i++) {
            point.gradient[i] = NAN;
        }
    }
}

/* Each refusal lowers the mark that led to it, by more each time. */
static bool is_close(tw_run *run, tw_move move) {
    tw_course *course = &run->course;
    if (run->gradient_goal > 0 && !course->values_only) {
        return move.gradient_norm <= run->gradient_goal;
    }
    /* Without a gradient to watch, a point that closes in on zero needs another yardstick than itself. */
    const double least_extent = course->values_only ? 1e-3 * own_length(course->first_extent) : 0;
    const double length = move.length / (move.extent + least_extent);
    if (!(move.gradient_norm <= course->gradient_mark || length <= course->length_mark)) {
        return false;
    }
    course->gradient_mark = fmin(course->gradient_mark, move.gradient_norm / course->back_off);
    course->length_mark = fmin(course->length_mark, length / course->back_off);
    course->back_off *= 2;
    run->gate->hasty = false;
    complete_point(run);
    return !run->judge || run->judge(run->context, run);
}

static bool runs_away(const tw_run *run, tw_move move) {
    const tw_course *course = &run->course;
    return run->point.value < course->least_value &&
           (move.extent > FAR * (1 + course->first_extent) ||
            run->point.value < -DEEP * (1 + fabs(course->first_value)));
}

/* The gradient still shows progress when the values no longer do. A long run is allowed long plateaus. */
static bool is_gaining(tw_run *run, tw_move move) {
    tw_course *course = &run->course;
    if (run->point.value < course->least_value) {
        course->least_value = run->point.value;
        course->last_gain = run->iterations;
    }
    if (move.gradient_norm < course->least_gradient) {
        course->least_gradient = move.gradient_norm;
        course->last_gain = run->iterations;
    }
    return run->iterations - course->last_gain <
           course->patience + (course->last_gain - course->first_iteration) / 4;
}

bool tw_run_goes_on(tw_run *run, tw_move move) {
    run->course.descending = run->point.value <= run->spare.value;
    if (!tw_run_record(run, move.step, move.gradient_norm, 0)) {
        return end_with(run, TW_PROPOSAL_STOPPED);
    }
    if (runs_away(run, move)) {
        return end_with(run, TW_PROPOSAL_RUNAWAY);
    }
    if (is_close(run, move)) {
        return end_with(run, TW_PROPOSAL_CLOSE);
    }
    if (move.length == 0 || move.gradient_norm == 0) {
        return end_with(run, TW_PROPOSAL_STUCK);
    }
    if (!is_gaining(run, move)) {
        const bool restless = run->course.fixed_steps && !(move.length <= AT_REST * move.extent);
        return end_with(run, restless ? TW_PROPOSAL_UNSTABLE : TW_PROPOSAL_STUCK);
    }
    const bool may_go_on = run->iterations < run->most_iterations && !run->gate->watch->stopped;
    return may_go_on || end_with(run, TW_PROPOSAL_UNFINISHED);
}

bool tw_run_begin(tw_run *run, bool values_only) {
    tw_gate *gate = run->gate;
    const double gradient_norm = values_only ? NAN : free_gradient_norm(gate, &run->point);
    const int64_t stride = tw_round_up(gate->size, 8); /* whole cache lines */
    double *cells = tw_take(gate->workspace, 4 * stride);
    if (!cells) {
        run->course = (tw_course){.best.value = INFINITY};
        return end_with(run, TW_PROPOSAL_STOPPED);
    }
    const double mark = run->first_mark > 0 ? run->first_mark : FIRST_MARK;
    run->spare = (tw_point){cells, INFINITY, cells + stride};
    run->course = (tw_course){.values_only = values_only,
                              .first_iteration = run->iterations,
                              .first_value = run->point.value,
                              .first_extent = tw_norm(gate->size, run->point.x),
                              .gradient_mark = mark * gradient_norm,
                              .length_mark = mark,
                              .back_off = 10,
                              .least_value = run->point.value,
                              .least_gradient = gradient_norm,
                              .last_gain = run->iterations,
                              .patience = PATIENCE,
                              .best = {cells + 2 * stride, INFINITY, cells + 3 * stride}};
    if (run->gradient_goal > 0 && gradient_norm <= run->gradient_goal) {
        return end_with(run, TW_PROPOSAL_CLOSE);
    }
    return run->iterations < run->most_iterations || end_with(run, TW_PROPOSAL_UNFINISHED);
}

void tw_run_end(tw_run *run, tw_point home) {
    const tw_course *course = &run->course;
    const bool cut_short = run->proposal == TW_PROPOSAL_UNFINISHED || run->proposal == TW_PROPOSAL_STOPPED;
    const bool astray = run->proposal == TW_PROPOSAL_UNSTABLE || (cut_short && !course->descending);
    if (astray && course->best.value < run->point.value) {
        run->point = course->best;
    }
    if (run->proposal != TW_PROPOSAL_CLOSE) {
        complete_point(run);
    }
    if (run->point.x != home.x) {
        tw_point_copy(run->gate->size, &run->point, &home);
        run->point = home;
    }
}
