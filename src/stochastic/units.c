#include "stochastic/units.h"

#include "base/integers.h"
#include "base/random.h"
#include "linalg/vectors.h"

enum {
    MOST_WHITENED = 32, /* unknowns */
    SAMPLE_ROWS = 512,
    PROBES = 32,
    POWER_STEPS = 3,
    DAMPINGS = 5
};

static const double PROBE = 1e-5; /* the share of a row's cost that a probe's move changes */

bool tw_units_open(tw_units *units, tw_gate *gate, bool tunable) {
    tw_workspace *workspace = gate->workspace;
    const int64_t size = gate->size;
    *units = (tw_units){.gate = gate,
                        .origin = tw_take(workspace, size),
                        .scale = tw_take(workspace, size),
                        .lower = gate->bounded ? tw_take(workspace, size) : NULL,
                        .upper = gate->bounded ? tw_take(workspace, size) : NULL,
                        .x = tw_take(workspace, size),
                        .work = tw_take(workspace, 3 * size)};
    if (tunable && !gate->bounded && size <= MOST_WHITENED && size <= gate->problem->row_count) {
        units->factor = (tw_factor){{tw_take(workspace, size * size), size, size, size},
                                    tw_take_items(workspace, size, sizeof(bool)),
                                    tw_take(workspace, size)};
        units->gram = (tw_matrix){tw_take(workspace, size * size), size, size, size};
    }
    for (int64_t j = 0; !workspace->failed && j < size; j++) {
        units->origin[j] = 0;
        units->scale[j] = 1;
        if (gate->bounded) {
            units->lower[j] = gate->lower[j];
            units->upper[j] = gate->upper[j];
        }
        for (int64_t i = 0; units->factor.r.cells && i < size; i++) {
            *tw_cell(units->factor.r, i, j) = i == j;
        }
    }
    return !workspace->failed;
}

void tw_units_hold(const tw_units *units, tw_journal_memo *memo) {
    const int64_t size = units->gate->size;
    double *const vectors[] = {units->origin, units->scale, units->lower, units->upper, units->factor.norms};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
        tw_journal_hold_numbers(memo, vectors[k], size);
    }
    tw_journal_hold_numbers(memo, units->factor.r.cells, size * size);
    tw_journal_hold(memo, units->factor.left_out, size * (int64_t)sizeof(bool));
}

void tw_units_place(const tw_units *units, const double *u) {
    const tw_gate *gate = units->gate;
    double *x = units->x;
    tw_copy(gate->size, u, x);
    if (units->factor.r.cells) {
        tw_blas_solve(units->factor.r, false, x);
    }
    for (int64_t j = 0; j < gate->size; j++) {
        x[j] = units->origin[j] + units->scale[j] * x[j];
    }
    for (int64_t j = 0; gate->bounded && j < gate->size; j++) {
        x[j] = u[j] <= units->lower[j] ? gate->lower[j] : x[j];
        x[j] = u[j] >= units->upper[j] ? gate->upper[j] : x[j];
    }
    tw_gate_project(gate, x);
}

bool tw_units_batch(const tw_units *units, tw_row_list rows, tw_point *at) {
    tw_point point = {.x = units->x, .gradient = at->gradient};
    tw_units_place(units, at->x);
    if (!tw_gate_batch(units->gate, rows, &point)) {
        return false;
    }
    at->value = point.value;
    for (int64_t j = 0; j < units->gate->size; j++) {
        at->gradient[j] *= units->scale[j];
    }
    if (units->factor.r.cells) {
        tw_blas_solve(units->factor.r, true, at->gradient);
    }
    return true;
}

/* One row from each of equal stretches, in random order. Returns how many. */
static int64_t draw_sample(int64_t rows, uint64_t seed, int64_t sample[SAMPLE_ROWS]) {
    const int64_t count = tw_min(rows, SAMPLE_ROWS), stretch = rows / count, rest = rows % count;
    for (int64_t i = 0; i < count; i++) {
        sample[i] =
            i * stretch + i * rest / count + (int64_t)(tw_random_bits(seed, (uint64_t)i) % (uint64_t)stretch);
    }
    tw_shuffle(count, sample, ~seed);
    return count;
}

/* Leaves each unknown's sum of squared slopes, and the rows in which it has one, in the first two vectors of
 * `work`, and their products in `gram`. Returns the mean size of a row's cost. */
static double sum_slopes(const tw_units *units, tw_row_list sample) {
    const int64_t size = units->gate->size;
    const tw_matrix gram = units->gram;
    double *squares = units->work, *counts = squares + size, sizes = 0;
    tw_point at = {.x = units->origin, .gradient = counts + size};
    tw_zero(2 * size, squares);
    for (int64_t j = 0; j < gram.columns; j++) {
        tw_zero(size, tw_cell(gram, 0, j));
    }
    for (int64_t i = 0; i < sample.count; i++) {
        if (!tw_gate_batch(units->gate, (tw_row_list){1, sample.rows + i}, &at)) {
            continue;
        }
        sizes += fabs(at.value);
        for (int64_t j = 0; j < size; j++) {
            squares[j] += at.gradient[j] * at.gradient[j];
            counts[j] += at.gradient[j] != 0;
        }
        for (int64_t j = 0; j < gram.columns; j++) {
            tw_add_multiple(j + 1, at.gradient[j], at.gradient, tw_cell(gram, 0, j));
        }
    }
    return sizes / (double)sample.count;
}

/* An unknown with no slope in the sample gets the others' geometric mean. Without R, the rows where it has
 * none do not count, or a rare unknown would have huge steps. */
static void set_scales(const tw_units *units, int64_t sample_rows) {
    const tw_gate *gate = units->gate;
    const double *squares = units->work, *counts = squares + gate->size;
    double logs = 0, known = 0;
    for (int64_t j = 0; j < gate->size; j++) {
        const double scale = sqrt((units->factor.r.cells ? (double)sample_rows : counts[j]) / squares[j]);
        units->scale[j] = isnormal(scale) ? scale : 0;
        logs += isnormal(scale) ? log(scale) : 0;
        known += isnormal(scale);
    }
    for (int64_t j = 0; j < gate->size; j++) {
        units->scale[j] = units->scale[j] > 0 ? units->scale[j] : exp(logs / fmax(known, 1));
        if (gate->bounded) {
            units->lower[j] = (gate->lower[j] - units->origin[j]) / units->scale[j];
            units->upper[j] = (gate->upper[j] - units->origin[j]) / units->scale[j];
        }
    }
}

/* What the probes share. */
typedef struct survey {
    const tw_units *units;
    tw_row_list sample;
    int64_t batch_size;
    double *zero;     /* u */
    double cost_size; /* of a row */
} survey;

/* R'R becomes the correlations with a larger diagonal. An unknown that the cost hardly feels would leap many
 * times its own size, so it is damped the more, unless a start of 0 hides that size. */
static void factor_correlations(const survey *self, double damping) {
    const tw_units *units = self->units;
    const tw_factor *factor = &units->factor;
    const double *start = units->gate->problem->start;
    for (int64_t j = 0; j < factor->r.columns; j++) {
        for (int64_t i = 0; i < j; i++) {
            const double correlation =
                *tw_cell(units->gram, i, j) * units->scale[i] * units->scale[j] / (double)self->sample.count;
            *tw_cell(factor->r, i, j) = fabs(correlation) < 1 + damping ? correlation : 0;
        }
        const double size = start && start[j] != 0 ? fmax(fabs(start[j]), fabs(units->origin[j])) : INFINITY;
        const double leap = units->scale[j] * self->cost_size / size;
        *tw_cell(factor->r, j, j) = 1 + damping * fmin(1 + leap * leap, 1e100);
        factor->left_out[j] = false;
    }
    tw_zero(factor->r.columns, units->work);
    tw_factor_cholesky(factor, units->work, 1);
}

/* The greatest curvature of one batch's cost, in units of cost_size, by the power method on differences of
 * its gradient. A cost with kinks shows none, so a step must also not promise more than the cost, after
 * Polyak. */
static double probe(const survey *self, tw_row_list batch) {
    const tw_units *units = self->units;
    const int64_t size = units->gate->size;
    tw_point here = {.x = self->zero, .gradient = units->work};
    tw_point there = {.x = units->work + size, .gradient = units->work + 2 * size};
    if (!tw_units_batch(units, batch, &here)) {
        return 0;
    }
    tw_copy(size, here.gradient, there.gradient);
    double curvature = 0;
    for (int step = 0; step < POWER_STEPS; step++) {
        const double norm = tw_norm(size, there.gradient);
        for (int64_t j = 0; j < size; j++) {
            there.x[j] = -PROBE * self->cost_size * there.gradient[j] / norm;
        }
        if (!isnormal(norm) || !tw_units_batch(units, batch, &there)) {
            break;
        }
        tw_subtract(size, there.gradient, here.gradient, there.gradient);
        curvature = tw_norm(size, there.gradient) / PROBE;
    }
    const double least = tw_dot(size, here.gradient, here.gradient) * self->cost_size /
                         (4 * fmax(self->cost_size, fabs(here.value)));
    return fmax(isfinite(curvature) ? curvature : 0, least);
}

/* Batches of great curvature count for more, since they decide what is stable. */
static double batch_curvature(const survey *self) {
    const int64_t count = tw_min(self->batch_size, self->sample.count);
    double sum = 0, squares = 0;
    for (int64_t k = 0; k < tw_min(PROBES, self->sample.count / count); k++) {
        const double curvature = probe(self, (tw_row_list){count, self->sample.rows + k * count});
        sum += curvature;
        squares += curvature * curvature;
    }
    return (sum > 0 ? squares / sum : 1) / self->cost_size;
}

/* Whitening lengthens the steps along a narrow valley, and if that is curved, all steps must be shorter. So,
 * as in Levenberg's method, it is damped: as little as keeps half of the best fall that a step promises. */
static void whiten(const survey *self) {
    const tw_units *units = self->units;
    double best = 0, chosen = 1;
    for (int k = 0; k < DAMPINGS; k++) {
        const double damping = pow(100, -k);
        factor_correlations(self, damping);
        tw_point at = {.x = self->zero, .gradient = units->work};
        const bool defined = tw_units_batch(units, self->sample, &at);
        const double squares = defined ? tw_dot(units->gate->size, at.gradient, at.gradient) : 0;
        const double fall = squares / batch_curvature(self);
        best = fmax(best, fall);
        chosen = fall > best / 2 ? damping : chosen;
    }
    factor_correlations(self, chosen);
}

double tw_units_tune(const tw_units *units, const tw_training *training, double *u) {
    const tw_gate *gate = units->gate;
    int64_t rows[SAMPLE_ROWS];
    const tw_row_list sample = {draw_sample(gate->problem->row_count, training->seed, rows), rows};
    tw_units_place(units, u);
    tw_copy(gate->size, units->x, units->origin);
    tw_zero(gate->size, u);
    const double cost_size = sum_slopes(units, sample);
    const survey self = {units, sample, training->stepping.batch_size, u,
                         isnormal(cost_size) ? cost_size : 1};
    set_scales(units, sample.count);
    if (units->factor.r.cells) {
        whiten(&self);
    }
    return tw_training_rate(training, batch_curvature(&self), 1);
}
