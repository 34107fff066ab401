/* Each iteration tries a random step and, if that fails, its opposite. The radius grows after a success and
 * shrinks after a failure (Solis and Wets, 1981). */
#include "solve/direct.h"

#include "base/random.h"
#include "linalg/vectors.h"
#include "solve/bounds.h"

#include <math.h>

static const double FIRST_RADIUS = 0.25;            /* in each unknown's typical size */
static const double GROWTH = 1.5, SHRINKAGE = 0.75; /* they balance when two iterations in five succeed */

enum {
    PATIENCE = 200
};

/* Most steps off a bound that binds go uphill, so every other one leaves such unknowns where they are. */
static void draw_step(const tw_run *run, const double *typical, double radius, double *step) {
    const tw_gate *gate = run->gate;
    const uint64_t seed = tw_random_bits(run->seed, (uint64_t)run->iterations);
    const bool along_bounds = gate->bounded && run->iterations % 2 == 1;
    for (int64_t i = 0; i < gate->size; i++) {
        const bool stays = along_bounds && tw_is_on_bound(gate, i, run->point.x[i]);
        step[i] = stays ? 0 : radius * typical[i] * tw_random_signed(seed, (uint64_t)i);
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
    double *typical = tw_take(gate->workspace, gate->size);
    double *step = tw_take(gate->workspace, gate->size);
    if (gate->workspace->failed) {
        return TW_PROPOSAL_STOPPED;
    }
    for (int64_t i = 0; i < gate->size; i++) {
        typical[i] = tw_gate_typical(gate, i);
    }
    const double unit_length = tw_norm(gate->size, typical);
    run->course.patience = PATIENCE;
    double radius = FIRST_RADIUS;
    tw_move move = {.gradient_norm = NAN};
    do {
        draw_step(run, typical, radius, step);
        const bool lower = try_step(run, 1, step) || try_step(run, -1, step);
        if (lower) {
            tw_run_swap(run);
        }
        move.step = lower ? radius : 0;
        radius *= lower ? GROWTH : SHRINKAGE;
        move.length = radius * unit_length;
        move.extent = tw_norm(gate->size, run->point.x);
    } while (tw_run_goes_on(run, move));
    return run->proposal;
}
