/* The history is pairs of a step s and z = P y, where y is the change in the gradient g over that step and P
 * is the preconditioner. An iteration applies P once and reads the history twice: for its inner products,
 * from which compact.c finds the direction's weights, and to add the direction up.
 *
 * Those reads are most of a large problem's time, so its history is rounded to float32. The pairs only shape
 * the direction, and the rounded ones are as sound a set as any, since every product is taken with them.
 *
 * Under bounds there is no P. An unknown that its gradient presses against a bound is held there and left
 * out of g, and one that stayed on its bound is left out of y. So once the held set settles, this is L-BFGS
 * on the others. */
#include "solve/lbfgs.h"

#include "base/integers.h"
#include "linalg/vectors.h"
#include "solve/bounds.h"
#include "solve/compact.h"
#include "solve/sweep.h"

#include <math.h>

/* What a sweep over the history sums: these, and then each pair's products. */
enum {
    STEP_SQUARED,
    POINT_SQUARED,
    GRADIENT_SQUARED,
    DECREMENT,
    NORMS
};

enum {
    LEAST_FOR_SINGLE = 100000 /* unknowns; a smaller history is more or less in cache */
};

struct tw_lbfgs {
    tw_run *run;
    tw_compact form;

    void *history; /* a line for s and a line for z in each slot */
    int64_t stride;
    bool single;
    double *units;   /* of the lines, which keep float32 cells in range */
    double *weights; /* of the lines, in the direction */
    double *sums;

    double *direction;
    double slope;    /* along it */
    double *steered; /* P g, or under bounds g without the held unknowns */
    double *earlier; /* P g at the point before */
};

tw_lbfgs *tw_lbfgs_create(tw_workspace *workspace, tw_lbfgs_shape shape) {
    const int lines = 2 * shape.memory;
    const int64_t cache_line = shape.single ? 16 : 8;
    const int64_t stride =
        (tw_divide_up(shape.size, cache_line) | 1) * cache_line; /* odd, to spread the sets */
    tw_lbfgs *solver = tw_take_items(workspace, 1, sizeof *solver);
    double *cells = tw_take(workspace, 3 * stride + 4 * lines + NORMS);
    void *history = tw_take_items(workspace, lines * stride, shape.single ? sizeof(float) : sizeof(double));
    if (workspace->failed) {
        return NULL;
    }
    *solver = (tw_lbfgs){.history = history,
                         .stride = stride,
                         .single = shape.single,
                         .direction = cells,
                         .steered = cells + stride,
                         .earlier = cells + 2 * stride,
                         .units = cells + 3 * stride,
                         .weights = cells + 3 * stride + lines,
                         .sums = cells + 3 * stride + 2 * lines};
    return tw_compact_open(&solver->form, shape.memory, shape.kernels, workspace) ? solver : NULL;
}

void tw_lbfgs_forget(tw_lbfgs *solver) {
    tw_compact_forget(&solver->form);
}

double tw_lbfgs_decrement(const tw_lbfgs *solver) {
    return solver->sums[DECREMENT];
}

static void *cell_of(const tw_lbfgs *solver, int line, int64_t unknown) {
    const int64_t cell = line * solver->stride + unknown;
    return solver->single ? (void *)((float *)solver->history + cell) : (double *)solver->history + cell;
}

static tw_bundle stretch_of(const tw_lbfgs *solver, int pairs, int64_t first, int64_t end) {
    return (tw_bundle){cell_of(solver, 0, first), solver->stride, end - first, 2 * pairs, solver->single};
}

static const tw_pair_products *products_of(const tw_lbfgs *solver) {
    return (const tw_pair_products *)(solver->sums + NORMS);
}

static bool is_preconditioned(const tw_gate *gate) {
    return gate->problem->precondition && !gate->bounded;
}

static const double *free_gradient(const tw_lbfgs *solver) {
    return solver->run->gate->bounded ? solver->steered : solver->run->point.gradient;
}

static void precondition(tw_lbfgs *solver) {
    const tw_gate *gate = solver->run->gate;
    if (is_preconditioned(gate)) {
        double *steered = solver->earlier;
        solver->earlier = solver->steered;
        solver->steered = steered;
        tw_copy(gate->size, solver->run->point.gradient, steered);
        gate->problem->precondition(gate->problem->user, steered);
    }
}

/* Takes the norms of g, and the products of the history with g and y. A NULL y is g again. */
static void project(const tw_lbfgs *solver, tw_bundle history, int64_t first, const double *y, double *sums) {
    const tw_gate *gate = solver->run->gate;
    const tw_point *point = &solver->run->point;
    for (int64_t i = first; gate->bounded && i < first + history.length; i++) {
        const double slope = point->gradient[i];
        solver->steered[i] = tw_is_blocked(gate, i, point->x[i], -slope) ? 0 : slope;
    }
    const double *g = free_gradient(solver) + first;
    sums[GRADIENT_SQUARED] = sums[DECREMENT] = tw_dot(history.length, g, g);
    if (is_preconditioned(gate)) {
        sums[DECREMENT] = tw_dot(history.length, g, solver->steered + first);
    }
    solver->form.kernels->project(&history, g, y ? y : g, sums + NORMS);
    for (int k = 0; solver->single && k < 2 * history.count; k++) {
        sums[NORMS + k] *= solver->units[k / 2];
    }
}

static void start_stretch(const void *context, int64_t first, int64_t end, double *sums) {
    const tw_lbfgs *solver = context;
    sums[STEP_SQUARED] = sums[POINT_SQUARED] = 0;
    project(solver, stretch_of(solver, solver->form.count, first, end), first, NULL, sums);
}

void tw_lbfgs_start(tw_lbfgs *solver, tw_run *run) {
    const int pairs = solver->form.count;
    solver->run = run;
    precondition(solver);
    tw_sweep(run->gate, (tw_pass){start_stretch, solver, 2 * pairs + 1, NORMS + 4 * pairs}, solver->sums);
}

static void aim_stretch(const void *context, int64_t first, int64_t end, double *slope) {
    const tw_lbfgs *solver = context;
    const tw_gate *gate = solver->run->gate;
    const tw_point *point = &solver->run->point;
    const tw_bundle history = stretch_of(solver, solver->form.count, first, end);
    const double *g = free_gradient(solver);
    const double *steered = is_preconditioned(gate) ? solver->steered : g;
    double *direction = solver->direction;
    solver->form.kernels->combine(&history, solver->weights, direction + first);
    tw_add_multiple(end - first, -tw_compact_scale(&solver->form), steered + first, direction + first);
    for (int64_t i = first; gate->bounded && i < end; i++) {
        const bool held = g[i] != point->gradient[i] || tw_is_blocked(gate, i, point->x[i], direction[i]);
        direction[i] = held ? 0 : direction[i];
    }
    *slope = tw_dot(end - first, g + first, direction + first);
}

bool tw_lbfgs_aim(tw_lbfgs *solver, tw_line *line) {
    const int lines = 2 * solver->form.count;
    tw_compact_weigh(&solver->form, products_of(solver), solver->weights);
    for (int k = 0; solver->single && k < lines; k++) {
        solver->weights[k] *= solver->units[k];
    }
    tw_sweep(solver->run->gate, (tw_pass){aim_stretch, solver, lines + 2, 1}, &solver->slope);
    line->direction = solver->direction;
    line->slope = solver->slope;
    return tw_compact_is_informed(&solver->form);
}

/* Writes a stretch of a line, and rounds `values` to what it holds. */
static void store_single(const tw_lbfgs *solver, int line, int64_t first, int64_t end, double *values) {
    float *cells = cell_of(solver, line, first);
    const double unit = solver->units[line];
    const double per_unit = 1 / unit;
    for (int64_t i = 0; i < end - first; i++) {
        cells[i] = (float)(values[i] * per_unit);
    }
    for (int64_t i = 0; i < end - first; i++) {
        values[i] = cells[i] * unit;
    }
}

static void learn_stretch(const void *context, int64_t first, int64_t end, double *sums) {
    const tw_lbfgs *solver = context;
    const tw_run *run = solver->run;
    const int64_t length = end - first;
    const int line = 2 * solver->form.next;
    const double *x = run->point.x + first;
    double passing[TW_STRETCH]; /* for what the history will not hold as it is */
    double *s = solver->single ? passing : cell_of(solver, line, first);
    double *y = solver->single || is_preconditioned(run->gate) ? passing : cell_of(solver, line + 1, first);

    tw_subtract(length, x, run->spare.x + first, s);
    sums[STEP_SQUARED] = tw_dot(length, s, s);
    sums[POINT_SQUARED] = tw_dot(length, x, x);
    if (solver->single) {
        store_single(solver, line, first, end, s);
    }
    tw_subtract(length, run->point.gradient + first, run->spare.gradient + first, y);
    for (int64_t i = 0; run->gate->bounded && i < length; i++) {
        y[i] = x[i] == run->spare.x[first + i] && tw_is_on_bound(run->gate, first + i, x[i]) ? 0 : y[i];
    }
    if (solver->single) {
        store_single(solver, line + 1, first, end, y);
    } else if (is_preconditioned(run->gate)) {
        tw_subtract(length, solver->steered + first, solver->earlier + first,
                    cell_of(solver, line + 1, first));
    }
    project(solver, stretch_of(solver, tw_compact_next_count(&solver->form), first, end), first, y, sums);
}

tw_move tw_lbfgs_learn(tw_lbfgs *solver, double step) {
    const int pairs = tw_compact_next_count(&solver->form);
    if (solver->single) {
        const double gradient_norm = sqrt(solver->sums[GRADIENT_SQUARED]);
        solver->units[2 * solver->form.next] = step * -solver->slope / gradient_norm; /* s along g */
        solver->units[2 * solver->form.next + 1] = gradient_norm;
    }
    precondition(solver);
    tw_sweep(solver->run->gate, (tw_pass){learn_stretch, solver, 2 * pairs + 4, NORMS + 4 * pairs},
             solver->sums);
    tw_compact_add(&solver->form, products_of(solver));
    return (tw_move){.step = step,
                     .length = sqrt(solver->sums[STEP_SQUARED]),
                     .extent = sqrt(solver->sums[POINT_SQUARED]),
                     .gradient_norm = sqrt(solver->sums[GRADIENT_SQUARED])};
}

/* A longer history saves evaluations, and costs little while it fits in cache. */
static tw_lbfgs_shape shape_for(const tw_run *run) {
    const tw_gate *gate = run->gate;
    const int usual_memory = gate->size <= 10000 ? 20 : 10;
    return (tw_lbfgs_shape){.size = gate->size,
                            .memory = run->stepping.memory > 0 ? run->stepping.memory : usual_memory,
                            .single = gate->size >= LEAST_FOR_SINGLE && !is_preconditioned(gate),
                            .kernels = gate->kernels};
}

tw_proposal tw_lbfgs_run(tw_run *run) {
    tw_lbfgs *solver = tw_lbfgs_create(run->gate->workspace, shape_for(run));
    if (!solver) {
        return TW_PROPOSAL_STOPPED;
    }
    tw_line line = {.kind = tw_run_line_search(run, TW_LINE_SEARCH_WOLFE)};
    tw_lbfgs_start(solver, run);
    for (;;) {
        const bool informed = tw_lbfgs_aim(solver, &line);
        line.step = tw_run_newton_step(run, &line, informed || is_preconditioned(run->gate));
        if (tw_run_search(run, &line)) {
            if (!tw_run_goes_on(run, tw_lbfgs_learn(solver, line.step))) {
                return run->proposal;
            }
        } else if (informed && run->proposal == TW_PROPOSAL_STUCK) {
            tw_lbfgs_forget(solver);
        } else {
            return run->proposal;
        }
    }
}
