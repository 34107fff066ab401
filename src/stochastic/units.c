#include "stochastic/units.h"

#include "base/integers.h"
#include "base/random.h"
#include "linalg/vectors.h"

enum {
    MOST_WHITENED = 32, /* unknowns */
    SAMPLE_ROWS = 512,
    PROBES = 32,
    POWER_STEPS = 3
};

static const double DAMPING = 1e-8; /* of the correlations, which may be singular */
static const double PROBE = 1e-5;   /* the share of a row's cost that a probe's move changes */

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
 * `work`, and their products in R's place. Returns the mean size of a row's cost. */
static double sum_slopes(const tw_units *units, tw_row_list sample) {
    const int64_t size = units->gate->size;
    const tw_matrix gram = units->factor.r;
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

static void factor_correlations(const tw_units *units, int64_t sample_rows) {
    const tw_factor *factor = &units->factor;
    for (int64_t j = 0; j < factor->r.columns; j++) {
        for (int64_t i = 0; i < j; i++) {
            double *cell = tw_cell(factor->r, i, j);
            *cell = *cell * units->scale[i] * units->scale[j] / (double)sample_rows;
            *cell = fabs(*cell) < 1 + DAMPING ? *cell : 0;
        }
        *tw_cell(factor->r, j, j) = 1 + DAMPING;
        factor->left_out[j] = false;
    }
    tw_zero(factor->r.columns, units->work);
    tw_factor_cholesky(factor, units->work, 1);
}

/* The greatest curvature of one batch's cost at u = 0, by the power method on differences of its gradient.
 * Adds the gradient's squared length to `squares`. */
static double probe(const tw_units *units, tw_row_list batch, double *zero, double cost_size,
                    double *squares) {
    const int64_t size = units->gate->size;
    tw_point here = {.x = zero, .gradient = units->work};
    tw_point there = {.x = units->work + size, .gradient = units->work + 2 * size};
    if (!tw_units_batch(units, batch, &here)) {
        return 0;
    }
    *squares += tw_dot(size, here.gradient, here.gradient);
    tw_copy(size, here.gradient, there.gradient);
    double curvature = 0;
    for (int step = 0; step < POWER_STEPS; step++) {
        const double length = PROBE * cost_size, norm = tw_norm(size, there.gradient);
        for (int64_t j = 0; j < size; j++) {
            there.x[j] = -length * there.gradient[j] / norm;
        }
        if (!isnormal(norm) || !tw_units_batch(units, batch, &there)) {
            break;
        }
        tw_subtract(size, there.gradient, here.gradient, there.gradient);
        curvature = tw_norm(size, there.gradient) / length;
    }
    return isfinite(curvature) ? curvature : 0;
}

/* Batches of great curvature count for more, since they decide what is stable. A cost with kinks shows none,
 * so a step is also kept from promising more than twice the cost, after Polyak. */
static double find_rate(const tw_units *units, const tw_training *training, tw_row_list sample, double *zero,
                        double cost_size) {
    const int64_t count = tw_min(training->stepping.batch_size, sample.count);
    const int64_t probes = tw_min(PROBES, sample.count / count);
    double sum = 0, weighted = 0, squares = 0;
    for (int64_t k = 0; k < probes; k++) {
        const double curvature =
            probe(units, (tw_row_list){count, sample.rows + k * count}, zero, cost_size, &squares);
        sum += curvature * cost_size;
        weighted += curvature * cost_size * curvature * cost_size;
    }
    squares = squares > 0 ? squares / (double)probes : 1;
    const double curvature = fmax(sum > 0 ? weighted / sum : 0, squares / 4) / cost_size;
    return tw_training_rate(training, curvature, sqrt(squares / (double)units->gate->size));
}

double tw_units_tune(const tw_units *units, const tw_training *training, double *u) {
    const tw_gate *gate = units->gate;
    int64_t rows[SAMPLE_ROWS];
    const tw_row_list sample = {draw_sample(gate->problem->row_count, training->seed, rows), rows};
    tw_units_place(units, u);
    tw_copy(gate->size, units->x, units->origin);
    tw_zero(gate->size, u);
    const double cost_size = sum_slopes(units, sample);
    set_scales(units, sample.count);
    if (units->factor.r.cells) {
        factor_correlations(units, sample.count);
    }
    return find_rate(units, training, sample, u, isnormal(cost_size) ? cost_size : 1);
}
