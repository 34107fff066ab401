#include "solve/trust_region.h"

#include "base/random.h"
#include "linalg/vectors.h"
#include "solve/newton.h"

#include <math.h>

static const double NEAR = 0.1; /* a step this close to the radius will do */
static const double VALUE_ROUNDING = 1e-13;

enum {
    MOST_SHIFTS = 40,
    MOST_REFUSALS = 60
};

typedef struct region {
    tw_quadratic model;
    double radius;
    double length;     /* of the model's step */
    double most_shift; /* enough to make the model convex */
    double *spare;
} region;

static double metric_dot(const region *at, const double *a, const double *b) {
    const tw_curvature *curvature = &at->model.curvature;
    double sum = 0;
    for (int64_t j = 0; j < curvature->gate->size; j++) {
        sum += a[j] * curvature->metric[j] * b[j];
    }
    return sum;
}

static void move_region(region *at, const tw_run *run) {
    tw_quadratic *model = &at->model;
    tw_quadratic_move(model, run);
    at->most_shift = 0;
    for (int64_t j = 0; j < run->gate->size; j++) {
        model->curvature.metric[j] = 1 / model->sizes[j] / model->sizes[j];
        at->most_shift = fmax(at->most_shift, 2 * model->terms[j] * model->sizes[j]);
    }
}

static bool solve_shifted(region *at, double shift) {
    tw_quadratic *model = &at->model;
    tw_copy(model->curvature.gate->size, model->downhill, model->step);
    const bool convex = tw_curvature_factor(&model->curvature, shift, false) == TW_INERTIA_RIGHT &&
                        tw_curvature_solve(&model->curvature, model->step);
    at->length = convex ? sqrt(metric_dot(at, model->step, model->step)) : NAN;
    return isfinite(at->length);
}

/* Newton's step on 1 / length - 1 / radius, which is nearly linear in the shift (More and Sorensen, 1983). */
static double next_shift(region *at, double shift) {
    tw_quadratic *model = &at->model;
    for (int64_t j = 0; j < model->curvature.gate->size; j++) {
        at->spare[j] = model->curvature.metric[j] * model->step[j];
    }
    tw_curvature_solve(&model->curvature, at->spare);
    const double rate = metric_dot(at, model->step, at->spare) / (at->length * at->length);
    return shift + (at->length / at->radius - 1) / rate;
}

/* The hard case: the gradient has no part along the most negative curvature, so no shift reaches the radius.
 * The step goes the rest of the way along that curvature. */
static void follow_curvature(region *at) {
    tw_quadratic *model = &at->model;
    const int64_t size = model->curvature.gate->size;
    for (int64_t j = 0; j < size; j++) {
        at->spare[j] = model->sizes[j] * tw_random_signed(0, (uint64_t)j);
    }
    if (tw_curvature_weaken(&model->curvature, at->spare)) {
        const double along = metric_dot(at, model->step, at->spare);
        const double rest = sqrt(along * along + at->radius * at->radius - at->length * at->length);
        tw_add_multiple(size, copysign(rest, along) - along, at->spare, model->step);
        at->length = at->radius;
    }
}

static bool find_step(region *at) {
    const bool convex = solve_shifted(at, 0);
    if (convex && at->length <= (1 + NEAR) * at->radius) {
        return true;
    }
    const double rounding = 1e-14 * at->most_shift;
    double low = 0;
    double high = at->most_shift * (1 + sqrt((double)at->model.curvature.gate->size) / at->radius);
    double shift = convex ? next_shift(at, 0) : 0;
    for (int count = 0; count < MOST_SHIFTS && high - low > 0.01 * high && (convex || high > rounding);
         count++) {
        shift = shift > low && shift < high ? shift : fmax(sqrt(low) * sqrt(high), 1e-3 * high);
        const bool solved = solve_shifted(at, shift);
        if (solved && fabs(at->length - at->radius) <= NEAR * at->radius) {
            return true;
        }
        *(solved && at->length < at->radius ? &high : &low) = shift;
        shift = solved ? next_shift(at, shift) : low;
    }
    const bool solved = solve_shifted(at, high);
    if (solved && !convex && low > rounding && at->length < at->radius) {
        follow_curvature(at);
    }
    return solved;
}

/* The decrease that the step brings, over the one that the model foretells. Where the values drown in
 * rounding, the decrease comes from the slopes. */
static double try_step(region *at, tw_run *run) {
    const int64_t size = run->gate->size;
    const double *step = at->model.step;
    tw_copy(size, run->point.x, run->spare.x);
    tw_add_multiple(size, 1, step, run->spare.x);
    if (!tw_curvature_multiply(&at->model.curvature, step, at->spare) ||
        !tw_gate_gradient(run->gate, &run->spare)) {
        return 0;
    }
    const double slope = tw_dot(size, run->point.gradient, step);
    const double foretold = slope + tw_dot(size, step, at->spare) / 2;
    const double by_values = run->spare.value - run->point.value;
    const double by_slopes = (slope + tw_dot(size, run->spare.gradient, step)) / 2;
    const bool drowned = fabs(by_values) <= VALUE_ROUNDING * fabs(run->point.value);
    return foretold < 0 && isfinite(by_slopes) ? (drowned ? by_slopes : by_values) / foretold : 0;
}

static bool take_step(region *at, tw_run *run) {
    move_region(at, run);
    for (int count = 0; count < MOST_REFUSALS && !run->gate->watch->stopped && find_step(at); count++) {
        const double agreement = try_step(at, run);
        if (agreement < 0.25) {
            at->radius = at->length / 4;
        } else if (agreement > 0.75) {
            at->radius = fmax(at->radius, 2 * at->length);
        }
        if (agreement > 1e-4) {
            tw_run_swap(run);
            return true;
        }
    }
    return false;
}

tw_proposal tw_trust_region_run(tw_run *run) {
    region at = {.radius = 1, .spare = tw_take(run->gate->workspace, run->gate->size)};
    if (!tw_quadratic_open(&at.model, run->gate)) {
        return TW_PROPOSAL_STOPPED;
    }
    while (take_step(&at, run)) {
        if (!tw_run_goes_on(run, tw_run_measure(run, 1))) {
            return run->proposal;
        }
    }
    return TW_PROPOSAL_STUCK;
}
