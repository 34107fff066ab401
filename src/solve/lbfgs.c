/* The history is pairs of a step s and z = P y, where y is the change in the gradient g over that step and P
 * is the preconditioner. The two-loop recursion works on their inner products alone (Chen, Wang and Zhou,
 * 2014), so an iteration reads the history twice and applies P once.
 *
 * Under bounds there is no P. An unknown that its gradient presses against a bound is held there and left
 * out of g, and one that stayed on its bound is left out of y. So once the held set settles, this is L-BFGS
 * on the others. */
#include "solve/lbfgs.h"

#include "base/integers.h"
#include "kernels/history.h"
#include "linalg/vectors.h"
#include "solve/bounds.h"
#include "solve/sweep.h"

#include <assert.h>
#include <math.h>

/* What a sweep over the history sums: four squared norms, and then each pair's products. */
enum {
    STEP_SQUARED,
    POINT_SQUARED,
    GRADIENT_SQUARED,
    DECREMENT,
    NORMS
};
typedef struct pair_products {
    double sg, sy, zg, zy; /* with the point's g and the newest y */
} pair_products;

struct tw_lbfgs {
    tw_run *run;
    const tw_history_kernels *kernels;
    int memory, count;
    double scale; /* of P, from the newest pair */

    double **vectors; /* s and z of each pair, oldest first, and a place for P g after them */
    double *weights;  /* of the vectors, in the direction */
    double *sy, *zy;  /* s[i] . y[j] and z[i] . y[j] are at [j * memory + i], for i <= j */
    double *inverses; /* 1 / s[i] . y[i] */
    double *sums;

    double *direction; /* y takes its place once the step is made */
    double *steered;   /* P g, or under bounds g without the held unknowns */
    double *earlier;   /* P g at the point before */
};

tw_lbfgs *tw_lbfgs_create(tw_workspace *workspace, int64_t size, int memory) {
    assert(memory > 0 && memory <= TW_MOST_MEMORY);
    const int64_t stride = tw_round_up(size, 16) + 8; /* an odd number of cache lines, to spread the sets */
    const int64_t square = (int64_t)memory * memory;
    tw_lbfgs *solver = tw_take_items(workspace, 1, sizeof *solver);
    double **vectors = tw_take_items(workspace, 2 * memory + 1, sizeof *vectors);
    double *small = tw_take(workspace, 2 * square + 7 * memory + 1 + NORMS);
    double *large = tw_take(workspace, (2 * memory + 3) * stride);
    if (workspace->failed) {
        return NULL;
    }
    for (int k = 0; k < 2 * memory; k++) {
        vectors[k] = large + (3 + k) * stride;
    }
    *solver = (tw_lbfgs){.memory = memory,
                         .scale = 1,
                         .vectors = vectors,
                         .sy = small,
                         .zy = small + square,
                         .inverses = small + 2 * square,
                         .weights = small + 2 * square + memory,
                         .sums = small + 2 * square + 3 * memory + 1,
                         .direction = large,
                         .steered = large + stride,
                         .earlier = large + 2 * stride};
    return solver;
}

void tw_lbfgs_forget(tw_lbfgs *solver) {
    solver->count = 0;
    solver->scale = 1;
}

double tw_lbfgs_decrement(const tw_lbfgs *solver) {
    return solver->sums[DECREMENT];
}

static const pair_products *products_of(const tw_lbfgs *solver) {
    return (const pair_products *)(solver->sums + NORMS);
}

static bool is_preconditioned(const tw_gate *gate) {
    return gate->problem->precondition && !gate->bounded;
}

static double *free_gradient(const tw_lbfgs *solver) {
    return solver->run->gate->bounded ? solver->steered : solver->run->point.gradient;
}

static double *steered_gradient(const tw_lbfgs *solver) {
    return is_preconditioned(solver->run->gate) ? solver->steered : free_gradient(solver);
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
static void project(const tw_lbfgs *solver, int64_t first, int64_t end, const double *y, double *sums) {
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
    solver->kernels->project(&(tw_bundle){solver->vectors, 2 * solver->count, first, end - first}, g, y,
                             sums + NORMS);
}

static void start_stretch(const void *context, int64_t first, int64_t end, double *sums) {
    const tw_lbfgs *solver = context;
    sums[STEP_SQUARED] = sums[POINT_SQUARED] = 0;
    project(solver, first, end, free_gradient(solver), sums);
}

void tw_lbfgs_start(tw_lbfgs *solver, tw_run *run) {
    solver->run = run;
    solver->kernels = tw_history_kernels_like(tw_kernels_find(run->gate->kernels));
    precondition(solver);
    tw_sweep(run->gate, start_stretch, solver, NORMS + 4 * solver->count, solver->sums);
}

/* The two-loop recursion. The direction is -scale P g, plus scale alpha[i] z[i] and (beta[i] - alpha[i]) s[i]
 * for each pair. */
static void find_weights(const tw_lbfgs *solver) {
    const int count = solver->count;
    const pair_products *products = products_of(solver);
    double alpha[TW_MOST_MEMORY];
    double zq[TW_MOST_MEMORY]; /* z[i] . q, where q is g less alpha[j] y[j] for every j */
    for (int i = 0; i < count; i++) {
        alpha[i] = products[i].sg;
    }
    for (int j = count - 1; j >= 0; j--) {
        alpha[j] *= solver->inverses[j];
        tw_add_multiple(j, -alpha[j], solver->sy + j * solver->memory, alpha);
    }
    for (int j = 0; j < count; j++) {
        const double *zy = solver->zy + j * solver->memory;
        double sum = products[j].zg - alpha[j] * zy[j];
        for (int i = 0; i < j; i++) {
            sum -= alpha[i] * zy[i];
            zq[i] -= alpha[j] * zy[i];
        }
        zq[j] = sum;
    }
    for (int j = 0; j < count; j++) {
        double yr = solver->scale * zq[j];
        for (int i = 0; i < j; i++) {
            yr -= solver->weights[2 * i] * solver->sy[j * solver->memory + i];
        }
        solver->weights[2 * j] = yr * solver->inverses[j] - alpha[j];
        solver->weights[2 * j + 1] = solver->scale * alpha[j];
    }
    solver->weights[2 * count] = -solver->scale;
}

static void aim_stretch(const void *context, int64_t first, int64_t end, double *slope) {
    const tw_lbfgs *solver = context;
    const tw_gate *gate = solver->run->gate;
    const double *x = solver->run->point.x;
    const double *g = free_gradient(solver);
    double *direction = solver->direction;
    solver->kernels->combine(&(tw_bundle){solver->vectors, 2 * solver->count + 1, first, end - first},
                             solver->weights, direction);
    for (int64_t i = first; gate->bounded && i < end; i++) {
        const bool held =
            tw_is_blocked(gate, i, x[i], g[i] == 0 ? -solver->run->point.gradient[i] : direction[i]);
        direction[i] = held ? 0 : direction[i];
    }
    *slope = tw_dot(end - first, g + first, direction + first);
}

bool tw_lbfgs_aim(tw_lbfgs *solver, tw_line *line) {
    double **place = &solver->vectors[2 * solver->count];
    double *unused = *place;
    *place = steered_gradient(solver);
    find_weights(solver);
    tw_sweep(solver->run->gate, aim_stretch, solver, 1, &line->slope);
    *place = unused;
    line->direction = solver->direction;
    return solver->count > 0;
}

/* Its vectors become the spare ones at the end. */
static void drop_oldest(tw_lbfgs *solver) {
    const int count = --solver->count;
    const size_t cells = (size_t)tw_max(0, count * solver->memory - 1);
    double *s = solver->vectors[0];
    double *z = solver->vectors[1];
    memmove(solver->vectors, solver->vectors + 2, 2 * (size_t)count * sizeof *solver->vectors);
    solver->vectors[2 * count] = s;
    solver->vectors[2 * count + 1] = z;
    memmove(solver->sy, solver->sy + solver->memory + 1, cells * sizeof(double));
    memmove(solver->zy, solver->zy + solver->memory + 1, cells * sizeof(double));
    memmove(solver->inverses, solver->inverses + 1, (size_t)count * sizeof(double));
}

static void learn_stretch(const void *context, int64_t first, int64_t end, double *sums) {
    const tw_lbfgs *solver = context;
    const tw_run *run = solver->run;
    const int64_t length = end - first;
    const double *x = run->point.x;
    double *s = solver->vectors[2 * solver->count - 2];
    double *z = solver->vectors[2 * solver->count - 1];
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
    project(solver, first, end, y, sums);
}

tw_move tw_lbfgs_learn(tw_lbfgs *solver, double step) {
    if (solver->count == solver->memory) {
        drop_oldest(solver);
    }
    const int newest = solver->count++;
    precondition(solver);
    tw_sweep(solver->run->gate, learn_stretch, solver, NORMS + 4 * solver->count, solver->sums);

    const pair_products *products = products_of(solver);
    for (int i = 0; i <= newest; i++) {
        solver->sy[newest * solver->memory + i] = products[i].sy;
        solver->zy[newest * solver->memory + i] = products[i].zy;
    }
    const double scale = products[newest].sy / products[newest].zy;
    solver->inverses[newest] = 1 / products[newest].sy;
    if (products[newest].sy > 0 && scale > 0 && isfinite(scale + solver->inverses[newest])) {
        solver->scale = scale;
    } else {
        solver->count--; /* no convex model passes through this step */
    }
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
    tw_lbfgs *solver = tw_lbfgs_create(gate->workspace, gate->size, memory);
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
