#include "problem/stencil.h"

#include "linalg/vectors.h"

static const double VISIBLE = 1e-11; /* a relative change that keeps five digits */
static const double GROWTH = 30;

bool tw_stencil_open(tw_stencil *at) {
    at->moved = tw_take(at->gate->workspace, at->gate->size);
    at->centre = tw_take(at->gate->workspace, at->mapping.count);
    at->near = tw_take(at->gate->workspace, at->mapping.count);
    at->far = tw_take(at->gate->workspace, at->mapping.count);
    at->terms = tw_take(at->gate->workspace, at->mapping.count);
    if (at->terms) {
        tw_zero(at->mapping.count, at->terms);
    }
    return !at->gate->workspace->failed;
}

double tw_stencil_size(const tw_gate *gate, const double *x, int64_t j) {
    return fmax(fabs(x[j]), (x[j] == 0 ? 1 : 0.03) * tw_gate_typical(gate, j));
}

double tw_stencil_room_for(const tw_gate *gate, const double *x, int64_t j, double rate) {
    if (!gate->bounded || rate == 0) {
        return INFINITY;
    }
    return ((rate > 0 ? gate->upper[j] : gate->lower[j]) - x[j]) / rate;
}

double tw_stencil_room(const tw_stencil *at, double sign) {
    double least = INFINITY;
    for (int64_t j = 0; at->gate->bounded && j < at->gate->size; j++) {
        least = fmin(least, tw_stencil_room_for(at->gate, at->x, j, sign * at->direction[j]));
    }
    return least;
}

bool tw_stencil_sample(const tw_stencil *at, double step, double *values) {
    tw_copy(at->gate->size, at->x, at->moved);
    tw_add_multiple(at->gate->size, step, at->direction, at->moved);
    tw_gate_project(at->gate, at->moved);
    return at->mapping.evaluate(at->gate, at->mapping.context, at->moved, values);
}

static bool sample_both(tw_stencil *at, double near, double far) {
    at->steps[0] = near;
    at->steps[1] = far;
    return tw_stencil_sample(at, near, at->near) && tw_stencil_sample(at, far, at->far);
}

bool tw_stencil_central(tw_stencil *at, double step, double *slopes) {
    if (fmin(tw_stencil_room(at, 1), tw_stencil_room(at, -1)) < step || !sample_both(at, -step, step)) {
        return false;
    }
    for (int64_t i = 0; i < at->mapping.count; i++) {
        slopes[i] = (at->far[i] - at->near[i]) / (2 * step);
    }
    return true;
}

bool tw_stencil_need_centre(tw_stencil *at) {
    at->has_centre = at->has_centre || at->mapping.evaluate(at->gate, at->mapping.context, at->x, at->centre);
    return at->has_centre;
}

static bool one_sided(tw_stencil *at, double step, double *slopes) {
    step = copysign(fmin(fabs(step), tw_stencil_room(at, copysign(1, step)) / 2), step);
    if (step == 0 || !tw_stencil_need_centre(at) || !sample_both(at, step, 2 * step)) {
        return false;
    }
    for (int64_t i = 0; i < at->mapping.count; i++) {
        slopes[i] = (4 * (at->near[i] - at->centre[i]) - (at->far[i] - at->centre[i])) / (2 * step);
    }
    return true;
}

bool tw_stencil_difference(tw_stencil *at, double step, double *slopes) {
    const double freer = tw_stencil_room(at, 1) >= tw_stencil_room(at, -1) ? step : -step;
    return tw_stencil_central(at, step, slopes) || one_sided(at, freer, slopes) ||
           one_sided(at, -freer, slopes);
}

bool tw_stencil_is_visible(const tw_stencil *at, double share) {
    for (int64_t i = 0; i < at->mapping.count; i++) {
        if (fabs(at->far[i] - at->centre[i]) > share * (fabs(at->centre[i]) + at->terms[i])) {
            return true;
        }
    }
    return false;
}

bool tw_stencil_column(tw_stencil *at, int64_t j, double *slopes) {
    const double size = tw_stencil_size(at->gate, at->x, j), longest = 0.01 * fmax(size, 1);
    double step = at->mapping.step * size;
    bool defined = tw_stencil_difference(at, tw_exact_step(step), slopes);
    while (defined && !tw_stencil_is_visible(at, VISIBLE) && 2 * step < longest) {
        step = fmin(GROWTH * step, longest);
        defined = tw_stencil_difference(at, tw_exact_step(step), slopes);
    }
    return defined;
}
