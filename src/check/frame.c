#include "check/frame.h"

#include "base/integers.h"
#include "linalg/vectors.h"

static const double LEAST_PIVOT = 1e-5; /* of the largest term that its row began with */

static double size_of(const tw_site *site, int64_t j) {
    return fmax(fabs(site->point.x[j]), site->typical[j] / 3);
}

static void fill_row(const tw_site *site, int64_t constraint, double *row) {
    const tw_pattern pattern = site->gate->jacobian;
    tw_zero(site->order, row);
    for (int64_t k = 0; k < pattern.count; k++) {
        row[pattern.columns[k]] += pattern.rows[k] == constraint ? site->jacobian[k] : 0;
    }
    row[site->gate->size + constraint] = -1;
}

/* The unknown with the largest term in a row, among the free ones or among all; or -1. */
static int64_t find_largest(const tw_site *site, const double *row, bool held_too, double *term) {
    int64_t largest = -1;
    *term = 0;
    for (int64_t j = 0; j < site->gate->size; j++) {
        const double own = held_too || !site->sides[j] ? fabs(row[j]) * size_of(site, j) : 0;
        if (own > *term) {
            *term = own;
            largest = j;
        }
    }
    return largest;
}

/* One step of Gauss and Jordan's elimination. */
static bool add_row(tw_frame *frame, int64_t constraint) {
    const tw_site *site = frame->site;
    double *row = tw_frame_row(frame, frame->rank), whole = 0, pivot = 0;
    fill_row(site, constraint, row);
    find_largest(site, row, true, &whole);
    for (int64_t r = 0; r < frame->rank; r++) {
        tw_add_multiple(site->order, -row[frame->basics[r]], tw_frame_row(frame, r), row);
    }
    const int64_t basic = find_largest(site, row, false, &pivot);
    if (!(pivot > LEAST_PIVOT * whole)) {
        return false;
    }
    tw_scale(site->order, 1 / row[basic], row);
    row[basic] = 1;
    for (int64_t r = 0; r < frame->rank; r++) {
        tw_add_multiple(site->order, -tw_frame_row(frame, r)[basic], row, tw_frame_row(frame, r));
    }
    frame->basics[frame->rank++] = basic;
    return true;
}

static void add_axis(tw_frame *frame, int64_t index) {
    const tw_site *site = frame->site;
    double fastest = index < site->gate->size ? 1 / size_of(site, index) : 0;
    for (int64_t r = 0; r < frame->rank; r++) {
        if (frame->basics[r] == index) {
            return;
        }
        fastest = fmax(fastest, fabs(tw_frame_row(frame, r)[index]) / size_of(site, frame->basics[r]));
    }
    frame->axes[frame->count++] = (tw_axis){index, (site->sides[index] > 0 ? -1 : 1) / fastest};
}

bool tw_frame_open(tw_frame *frame, const tw_site *site) {
    const tw_gate *gate = site->gate;
    const int64_t size = gate->size, most = tw_min(gate->constraint_count, size);
    *frame = (tw_frame){.site = site};
    frame->basics = tw_take_items(gate->workspace, most, sizeof *frame->basics);
    frame->tableau = tw_take(gate->workspace, most * site->order);
    frame->axes = tw_take_items(gate->workspace, size, sizeof *frame->axes);
    if (gate->workspace->failed) {
        return false;
    }
    for (int64_t i = 0; i < gate->constraint_count; i++) {
        if (site->sides[size + i] && (frame->rank == most || !add_row(frame, i))) {
            return false;
        }
    }
    for (int64_t j = 0; j < size; j++) {
        if (!site->sides[j]) {
            add_axis(frame, j);
        }
    }
    frame->tangents = frame->count;
    for (int64_t k = 0; k < site->order; k++) {
        if (site->sides[k] && (k >= size || !tw_site_is_equality(site, k))) {
            add_axis(frame, k);
        }
    }
    return true;
}

void tw_frame_move(const tw_frame *frame, int64_t axis, double multiple, double *x) {
    const tw_axis own = frame->axes[axis];
    if (own.index < frame->site->gate->size) {
        x[own.index] += multiple * own.length;
    }
    for (int64_t r = 0; r < frame->rank; r++) {
        x[frame->basics[r]] -= multiple * own.length * tw_frame_row(frame, r)[own.index];
    }
}

double tw_frame_slope(const tw_frame *frame, int64_t axis, const double *gradient) {
    const tw_axis own = frame->axes[axis];
    double slope = own.index < frame->site->gate->size ? gradient[own.index] : 0;
    for (int64_t r = 0; r < frame->rank; r++) {
        slope -= tw_frame_row(frame, r)[own.index] * gradient[frame->basics[r]];
    }
    return slope * own.length;
}
