#include "check/sketch.h"

#include "base/integers.h"
#include "linalg/vectors.h"

typedef struct axis_range {
    int64_t first, end;
} axis_range;

static bool is_within_bounds(const tw_gate *gate, const double *x) {
    for (int64_t j = 0; gate->bounded && j < gate->size; j++) {
        if (!(x[j] >= gate->lower[j] && x[j] <= gate->upper[j])) {
            return false;
        }
    }
    return true;
}

/* The terms that have exact gradients, or the others, at sketch->x. */
static tw_lagrangian part_of(const tw_sketch *sketch, bool exact) {
    const tw_site *site = sketch->site;
    const tw_lagrangian whole = {sketch->x, 1, sketch->frame.rank > 0 ? site->multipliers : NULL};
    return tw_gate_part(site->gate, whole, exact);
}

static bool has_part(const tw_sketch *sketch, bool exact) {
    return !tw_lagrangian_is_empty(part_of(sketch, exact));
}

static void step_along(const tw_sketch *sketch, const double *from, int64_t axis, double *to) {
    tw_copy(sketch->site->gate->size, from, to);
    tw_frame_move(&sketch->frame, axis, sketch->span, to);
}

static void add_slopes_of_gradient(const tw_sketch *sketch, axis_range axes, double *slopes) {
    for (int64_t k = axes.first; k < axes.end; k++) {
        slopes[k] += tw_frame_slope(&sketch->frame, k, sketch->gradient);
    }
}

static bool add_exact_slopes(const tw_sketch *sketch, axis_range axes, double *slopes) {
    tw_gate *gate = sketch->site->gate;
    const tw_lagrangian part = part_of(sketch, true);
    if (!is_within_bounds(gate, part.x) || !tw_gate_lagrangian_gradient(gate, part, sketch->gradient)) {
        return false;
    }
    add_slopes_of_gradient(sketch, axes, slopes);
    return true;
}

/* Of the other terms. NaN where there is none. */
static double rough_value(const tw_sketch *sketch, const double *x) {
    tw_gate *gate = sketch->site->gate;
    tw_lagrangian part = part_of(sketch, false);
    double value = 0;
    part.x = x;
    return is_within_bounds(gate, x) && tw_gate_lagrangian_value(gate, part, &value) ? value : NAN;
}

/* `centre` is their value at sketch->x. */
static bool add_rough_slopes(const tw_sketch *sketch, axis_range axes, double centre, double *slopes) {
    bool defined = !isnan(centre);
    for (int64_t k = axes.first; defined && k < axes.end; k++) {
        step_along(sketch, sketch->x, k, sketch->beside);
        slopes[k] += (rough_value(sketch, sketch->beside) - centre) / sketch->span;
        defined = !isnan(slopes[k]);
    }
    return defined;
}

bool tw_sketch_changes(const tw_sketch *sketch, int64_t count, const double *moves, double *changes) {
    const tw_site *site = sketch->site;
    const axis_range axes = {0, count};
    tw_copy(site->gate->size, site->point.x, sketch->x);
    for (int64_t k = 0; k < count; k++) {
        tw_frame_move(&sketch->frame, k, moves[k], sketch->x);
        changes[k] = -tw_frame_slope(&sketch->frame, k, site->residual) - sketch->bias[k];
    }
    return (!has_part(sketch, true) || add_exact_slopes(sketch, axes, changes)) &&
           (!has_part(sketch, false) ||
            add_rough_slopes(sketch, axes, rough_value(sketch, sketch->x), changes));
}

static double slope_at_site(const tw_site *site, tw_lagrangian part, int64_t j) {
    const double own = site->point.gradient[j];
    return part.weight * own + (part.multipliers ? site->residual[j] - own : 0);
}

/* What the site knows of a part's slopes along the active limits. */
static void read_slopes(const tw_sketch *sketch, tw_lagrangian part, double *slopes) {
    for (int64_t j = 0; j < sketch->site->gate->size; j++) {
        sketch->gradient[j] = slope_at_site(sketch->site, part, j);
    }
    tw_zero(sketch->frame.tangents, slopes);
    add_slopes_of_gradient(sketch, (axis_range){0, sketch->frame.tangents}, slopes);
}

static void add_entry(const tw_sketch *sketch, int64_t i, int64_t j, double bend) {
    const int64_t row = tw_max(i, j);
    sketch->site->curvature.hessian[row * (row + 1) / 2 + tw_min(i, j)] += bend;
}

/* The basic unknowns follow the others, so all the curvature can be laid on those. */
static void add_column(const tw_sketch *sketch, int64_t column, const double *before, const double *after) {
    const tw_axis along = sketch->frame.axes[column];
    for (int64_t row = column; row < sketch->frame.tangents; row++) {
        const tw_axis of = sketch->frame.axes[row];
        add_entry(sketch, of.index, along.index,
                  (after[row] - before[row]) / sketch->span / along.length / of.length);
    }
}

/* A whole gradient also shows how the basic unknowns' slopes change, which spares polishing a step. That part
 * of the curvature is moved from the others to them. */
static void add_coupling(const tw_sketch *sketch, int64_t column) {
    const tw_frame *frame = &sketch->frame;
    const tw_axis along = frame->axes[column];
    for (int64_t r = 0; r < frame->rank; r++) {
        const int64_t basic = frame->basics[r];
        const double change =
            sketch->gradient[basic] - slope_at_site(sketch->site, part_of(sketch, true), basic);
        const double bend = change / sketch->span / along.length;
        add_entry(sketch, basic, along.index, bend);
        for (int64_t k = 0; k < frame->tangents; k++) {
            const int64_t j = frame->axes[k].index;
            add_entry(sketch, j, along.index, (k == column ? 2 : 1) * bend * tw_frame_row(frame, r)[j]);
        }
    }
}

static bool add_exact_curvature(const tw_sketch *sketch, double *before, double *after) {
    const int64_t count = sketch->frame.tangents;
    read_slopes(sketch, part_of(sketch, true), before);
    for (int64_t column = 0; column < count; column++) {
        step_along(sketch, sketch->site->point.x, column, sketch->x);
        tw_zero(count, after);
        if (!add_exact_slopes(sketch, (axis_range){column, count}, after)) {
            return false;
        }
        add_column(sketch, column, before, after);
        add_coupling(sketch, column);
    }
    return true;
}

/* The same values give slopes of the second order, which take the place of the site's hasty ones. */
static bool add_rough_curvature(const tw_sketch *sketch, double *before, double *after) {
    tw_site *site = sketch->site;
    const int64_t count = sketch->frame.tangents;
    const tw_lagrangian part = part_of(sketch, false);
    const double centre =
        part.weight * site->point.value +
        (part.multipliers ? tw_dot(site->gate->constraint_count, part.multipliers, site->values) : 0);
    tw_copy(site->gate->size, site->point.x, sketch->x);
    tw_zero(count, before);
    if (!add_rough_slopes(sketch, (axis_range){0, count}, centre, before)) {
        return false;
    }
    for (int64_t column = 0; column < count; column++) {
        step_along(sketch, site->point.x, column, sketch->x);
        tw_zero(count, after);
        if (!add_rough_slopes(sketch, (axis_range){column, count}, centre + sketch->span * before[column],
                              after)) {
            return false;
        }
        add_column(sketch, column, before, after);
        sketch->bias[column] = (after[column] - before[column]) / 2;
    }
    read_slopes(sketch, part, after);
    for (int64_t k = 0; k < count; k++) {
        const tw_axis axis = sketch->frame.axes[k];
        site->point.gradient[axis.index] += (before[k] - sketch->bias[k] - after[k]) / axis.length;
    }
    return true;
}

bool tw_sketch_curvature(tw_sketch *sketch, tw_site *site, double span) {
    tw_workspace *workspace = site->gate->workspace;
    const int64_t size = site->gate->size;
    *sketch = (tw_sketch){.site = site, .span = span};
    sketch->x = tw_take(workspace, size);
    sketch->beside = tw_take(workspace, size);
    sketch->gradient = tw_take(workspace, size);
    sketch->bias = tw_take(workspace, size);
    double *before = tw_take(workspace, size);
    double *after = tw_take(workspace, size);
    if (!tw_frame_open(&sketch->frame, site)) {
        return false;
    }
    tw_zero(size, sketch->bias);
    return (!has_part(sketch, true) || add_exact_curvature(sketch, before, after)) &&
           (!has_part(sketch, false) || add_rough_curvature(sketch, before, after));
}
