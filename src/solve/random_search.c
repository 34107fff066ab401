/* Each iteration tries a random step and, if that fails, its opposite. The radius grows after a success and
 * shrinks after a failure (Solis and Wets, 1981). Every other step moves one unknown alone, which gives each
 * a radius of its own. */
#include "solve/direct.h"

#include "base/random.h"
#include "linalg/vectors.h"
#include "solve/bounds.h"

#include <math.h>

static const double FIRST_RADIUS = 0.25, LEAST_RADIUS = 1e-12; /* relative to the unknown */
static const double GROWTH = 1.5, SHRINKAGE = 0.75;            /* they balance at two successes in five */

enum {
    PATIENCE = 100 /* for each unknown */
};

/* Most steps off a bound that binds go uphill, so an unknown leaves its bound only when it moves alone. */
static void draw_step(const tw_run *run, const double *radii, double *step) {
    const tw_gate *gate = run->gate;
    const uint64_t seed = tw_random_bits(run->seed, (uint64_t)run->iterations);
    for (int64_t i = 0; i < gate->size; i++) {
        const bool moves = run->iterations % 2 == 1
                               ? i == run->iterations / 2 % gate->size
                               : !(gate->bounded && tw_is_on_bound(gate, i, run->point.x[i]));
        step[i] = moves ? radii[i] * tw_random_signed(seed, (uint64_t)i) : 0;
    }
}

static void adapt(const tw_run *run, const double *step, double factor, double *radii) {
    for (int64_t i = 0; i < run->gate->size; i++) {
        if (step[i] != 0) {
            const double least = LEAST_RADIUS * (fabs(run->point.x[i]) + tw_gate_typical(run->gate, i));
            radii[i] = fmax(factor * radii[i], least);
        }
    }
}

static bool try_step(tw_run *run, double sign, const double *step) {
    tw_copy(run->gate->size, run->point.x, run->spare.x);
    tw_add_multiple(run->gate->size, sign, step, run->spare.x);
    tw_gate_project(run->gate, run->spare.x);
    return tw_gate_value(run->gate, run->spare.x, &run->spare.value) && run->spare.value < run->point.value;
}

tw_proposal tw_random_search_run(tw_run *run) {
    tw_gate *gate = run->gate;
    double *radii = tw_take(gate->workspace, gate->size);
    double *step = tw_take(gate->workspace, gate->size);
    if (gate->workspace->failed) {
        return TW_PROPOSAL_STOPPED;
    }
    for (int64_t i = 0; i < gate->size; i++) {
        radii[i] = FIRST_RADIUS * tw_gate_typical(gate, i);
    }
    run->course.patience = PATIENCE * (gate->size + 1);
    tw_move move = {.gradient_norm = NAN};
    do {
        draw_step(run, radii, step);
        const bool lower = try_step(run, 1, step) || try_step(run, -1, step);
        if (lower) {
            tw_run_swap(run);
        }
        adapt(run, step, lower ? GROWTH : SHRINKAGE, radii);
        move.step = lower ? tw_norm(gate->size, step) : 0;
        move.length = tw_norm(gate->size, radii);
        move.extent = tw_norm(gate->size, run->point.x);
    } while (tw_run_goes_on(run, move));
    return run->proposal;
}
