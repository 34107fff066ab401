/* The history is pairs of a step s and z = P y, where y is the change in the gradient g over that step and P
 * is the preconditioner. An iteration applies P once and reads the history twice: for its inner products,
 * from which compact.c finds the direction's weights, and to add the direction up.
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

/* What a sweep over the history sums: four squared norms, and then each pair's products. */
enum {
    STEP_SQUARED,
    POINT_SQUARED,
    GRADIENT_SQUARED,
    DECREMENT,
    NORMS
};

struct tw_lbfgs {
    tw_run *run;
    tw_compact form;
    double **vectors; /* P g, and then s and z of each slot */
    double *weights;  /* of the vectors, in the direction */
    double *sums;

    double *direction; /* y takes its place once the step is made */
    double *steered;   /* P g, or under bounds g without the held unknowns */
    double *earlier;   /* P g at the point before */
};

tw_lbfgs *tw_lbfgs_create(tw_workspace *workspace, int64_t size, int memory, const char *kernels) {
    const int64_t stride = tw_round_up(size, 16) + 8; /* an odd number of cache lines, to spread the sets */
    tw_lbfgs *solver = tw_take_items(workspace, 1, sizeof *solver);
    double **vectors = tw_take_items(workspace, 2 * memory + 1, sizeof *vectors);
    double *cells = tw_take(workspace, (2 * memory + 3) * stride + 6 * memory + 1 + NORMS);
    if (workspace->failed) {
        return NULL;
    }
    for (int k = 1; k <= 2 * memory; k++) {
        vectors[k] = cells + (2 + k) * stride;
    }
    double *weights = cells + (2 * memory + 3) * stride;
    *solver = (tw_lbfgs){.vectors = vectors,
                         .weights = weights,
                         .sums = weights + 2 * memory + 1,
                         .direction = cells,
                         .steered = cells + stride,
                         .earlier = cells + 2 * stride};
    return tw_compact_open(&solver->form, memory, kernels, workspace) ? solver : NULL;
}

void tw_lbfgs_forget(tw_lbfgs *solver) {
    tw_compact_forget(&solver->form);
}

double tw_lbfgs_decrement(const tw_lbfgs *solver) {
    return solver->sums[DECREMENT];
}

static const tw_pair_products *products_of(const tw_lbfgs *solver) {
    return (const tw_pair_products *)(solver->sums + NORMS);
}

static bool is_preconditioned(const tw_gate *gate) {
    return gate->problem->precondition && !gate->bounded;
}

static double *free_gradient(const tw_lbfgs *solver) {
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

/* Takes the products of the history with g and y, and the norms of g. */
static void project(const tw_lbfgs *solver, int64_t first, int64_t end, const double *y, int pairs,
                    double *sums) {
    const tw_gate *gate = solver->run->gate;
    const tw_point *point = &solver->run->point;
    for (int64_t i = first; gate->bounded && i < end; i++) {
        solver->steered[i] =
            tw_is_blocked(gate, i, point->x[i], -point->gradient[i]) ? 0 : point->gradient[i];
    }
    const double *g = free_gradient(solver);
    sums[GRADIENT_SQUARED] = sums[DECREMENT] = tw_dot(end - first, g + first, g + first);
    if (is_preconditioned(gate)) {
        sums[DECREMENT] = tw_dot(end - first, g + first, solver->steered + first);
    }
    solver->form.kernels->project(&(tw_bundle){solver->vectors + 1, 2 * pairs, first, end - first}, g, y,
                                  sums + NORMS);
}

static void start_stretch(const void *context, int64_t first, int64_t end, double *sums) {
    const tw_lbfgs *solver = context;
    sums[STEP_SQUARED] = sums[POINT_SQUARED] = 0;
    project(solver, first, end, free_gradient(solver), solver->form.count, sums);
}

void tw_lbfgs_start(tw_lbfgs *solver, tw_run *run) {
    solver->run = run;
    precondition(solver);
    tw_sweep(run->gate,
             (tw_pass){start_stretch, solver, 2 * solver->form.count + 1, NORMS + 4 * solver->form.count},
             solver->sums);
}

static void aim_stretch(const void *context, int64_t first, int64_t end, double *slope) {
    const tw_lbfgs *solver = context;
    const tw_gate *gate = solver->run->gate;
    const double *x = solver->run->point.x;
    const double *g = free_gradient(solver);
    double *direction = solver->direction;
    solver->form.kernels->combine(
        &(tw_bundle){solver->vectors, 2 * solver->form.count + 1, first, end - first}, solver->weights,
        direction);
    for (int64_t i = first; gate->bounded && i < end; i++) {
        const bool held =
            tw_is_blocked(gate, i, x[i], g[i] == 0 ? -solver->run->point.gradient[i] : direction[i]);
        direction[i] = held ? 0 : direction[i];
    }
    *slope = tw_dot(end - first, g + first, direction + first);
}

bool tw_lbfgs_aim(tw_lbfgs *solver, tw_line *line) {
    tw_gate *gate = solver->run->gate;
    solver->vectors[0] = is_preconditioned(gate) ? solver->steered : free_gradient(solver);
    tw_compact_weigh(&solver->form, products_of(solver), solver->weights);
    tw_sweep(gate, (tw_pass){aim_stretch, solver, 2 * solver->form.count + 2, 1}, &line->slope);
    line->direction = solver->direction;
    return tw_compact_is_informed(&solver->form);
}

static void learn_stretch(const void *context, int64_t first, int64_t end, double *sums) {
    const tw_lbfgs *solver = context;
    const tw_run *run = solver->run;
    const int64_t length = end - first;
    const double *x = run->point.x;
    double *s = solver->vectors[2 * solver->form.next + 1];
    double *z = solver->vectors[2 * solver->form.next + 2];
    double *y = is_preconditioned(run->gate) ? solver->direction : z;
    tw_subtract(length, x + first, run->spare.x + first, s + first);
    tw_subtract(length, run->point.gradient + first, run->spare.gradient + first, y + first);
    if (is_preconditioned(run->gate)) {
        tw_subtract(length, solver->steered + first, solver->earlier + first, z + first);
    }
    for (int64_t i = first; run->gate->bounded && i < end; i++) {
        y[i] = s[i] == 0 && tw_is_on_bound(run->gate, i, x[i]) ? 0 : y[i];
    }
    sums[STEP_SQUARED] = tw_dot(length, s + first, s + first);
    sums[POINT_SQUARED] = tw_dot(length, x + first, x + first);
    project(solver, first, end, y, tw_compact_next_count(&solver->form), sums);
}

tw_move tw_lbfgs_learn(tw_lbfgs *solver, double step) {
    const int pairs = tw_compact_next_count(&solver->form);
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
static int usual_memory(int64_t size) {
    return size <= 10000 ? 20 : 10;
}

tw_proposal tw_lbfgs_run(tw_run *run) {
    tw_gate *gate = run->gate;
    const int memory = run->stepping.memory > 0 ? run->stepping.memory : usual_memory(gate->size);
    tw_lbfgs *solver = tw_lbfgs_create(gate->workspace, gate->size, memory, gate->kernels);
    if (!solver) {
        return TW_PROPOSAL_STOPPED;
    }
    tw_line line = {.kind = tw_run_line_search(run, TW_LINE_SEARCH_WOLFE)};
    tw_lbfgs_start(solver, run);
    for (;;) {
        const bool informed = tw_lbfgs_aim(solver, &line);
        line.step = tw_run_newton_step(run, &line, informed || is_preconditioned(gate));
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
