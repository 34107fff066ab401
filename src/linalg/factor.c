#include "linalg/factor.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "linalg/vectors.h"

#include <math.h>
#include <stdlib.h>

static void zero_left_out(const tw_factor *factor, int64_t size, double *x) {
    for (int64_t j = 0; j < size; j++) {
        x[j] = factor->left_out[j] ? 0 : x[j];
    }
}

void tw_factor_whiten(const tw_factor *factor, double *x) {
    tw_blas_solve(factor->r, true, x);
    zero_left_out(factor, factor->r.rows, x);
}

void tw_factor_solve(const tw_factor *factor, double *x) {
    tw_factor_whiten(factor, x);
    tw_blas_solve(factor->r, false, x);
}

void tw_factor_dependency(const tw_factor *factor, int64_t column, double *v) {
    tw_zero(factor->r.rows, v);
    tw_add_multiple(column, -1, tw_cell(factor->r, 0, column), v);
    tw_blas_solve(tw_submatrix(factor->r, 0, 0, column, column), false, v);
    v[column] = 1;
}

double tw_factor_tolerance(const tw_factor *factor, const double *noise, const double *v) {
    double tolerance = 0;
    for (int64_t j = 0; j < factor->r.rows; j++) {
        tolerance += fabs(v[j]) * noise[j];
    }
    return tolerance;
}

/* Rotates what row `gone` holds of the later columns into the rows below it. */
static void dissolve_row(tw_matrix r, int64_t gone) {
    for (int64_t i = gone + 1; i < r.rows; i++) {
        if (*tw_cell(r, gone, i) == 0) {
            continue;
        }
        const double length = hypot(*tw_cell(r, i, i), *tw_cell(r, gone, i));
        const double cosine = *tw_cell(r, i, i) / length;
        const double sine = *tw_cell(r, gone, i) / length;
        for (int64_t j = i; j < r.columns; j++) {
            const double kept = *tw_cell(r, i, j);
            *tw_cell(r, i, j) = cosine * kept + sine * *tw_cell(r, gone, j);
            *tw_cell(r, gone, j) = cosine * *tw_cell(r, gone, j) - sine * kept;
        }
        *tw_cell(r, gone, i) = 0;
    }
    *tw_cell(r, gone, gone) = 1;
}

void tw_factor_prune(const tw_factor *factor, const double *noise, double *work) {
    for (int64_t j = 0; j < factor->r.columns; j++) {
        const double distance = fabs(*tw_cell(factor->r, j, j));
        if (!factor->left_out[j] && distance <= 1e-3 * factor->norms[j] + 64 * noise[j]) {
            tw_factor_dependency(factor, j, work);
            factor->left_out[j] = distance <= tw_factor_tolerance(factor, noise, work);
        }
        if (factor->left_out[j]) {
            dissolve_row(factor->r, j);
        }
    }
}

/* Inverse iteration from a random start. An eigenvalue small enough to matter stands far below the rest,
 * so three steps find it. */
double tw_factor_least_eigenvalue(const tw_factor *factor, double *work) {
    const int64_t size = factor->r.rows;
    for (int64_t j = 0; j < size; j++) {
        work[j] = tw_random_signed(0, (uint64_t)j);
    }
    double length = sqrt(tw_dot(size, work, work));
    for (int step = 0; step < 3 && length > 0; step++) {
        for (int64_t j = 0; j < size; j++) {
            work[j] *= factor->norms[j] / length;
        }
        tw_factor_solve(factor, work);
        for (int64_t j = 0; j < size; j++) {
            work[j] *= factor->norms[j];
        }
        length = sqrt(tw_dot(size, work, work));
    }
    return 1 / length;
}

enum {
    INVERSE_BAND = 128
};

typedef struct inversion {
    const tw_factor *factor;
    double *work, *diagonal;
    int64_t stride;
} inversion;

/* `units` becomes a band of columns of inverse(R'), from the diagonal down; they are zero above it. Returns
 * the part of R that those rows concern. */
static tw_matrix whiten_units(const tw_factor *factor, int64_t first, tw_matrix units) {
    const tw_matrix corner = tw_submatrix(factor->r, first, first, units.rows, units.rows);
    const tw_factor rest = {corner, factor->left_out + first, NULL};
    for (int64_t j = 0; j < units.columns; j++) {
        tw_zero(units.rows, tw_cell(units, 0, j));
        *tw_cell(units, j, j) = 1;
    }
    tw_blas_solve_many(corner, units);
    for (int64_t j = 0; j < units.columns; j++) {
        zero_left_out(&rest, units.rows, tw_cell(units, 0, j));
    }
    return corner;
}

/* Entry j is the squared length of inverse(R') e_j. */
static void measure_band(void *context, int64_t band, int thread) {
    const inversion *job = context;
    const int64_t first = band * INVERSE_BAND;
    const int64_t rows = job->factor->r.rows - first;
    const tw_matrix units = {job->work + thread * job->stride * INVERSE_BAND, rows,
                             tw_min(rows, INVERSE_BAND), job->stride};
    whiten_units(job->factor, first, units);
    for (int64_t j = 0; j < units.columns; j++) {
        job->diagonal[first + j] = tw_dot(rows, tw_cell(units, 0, j), tw_cell(units, 0, j));
    }
}

/* The band's columns from the diagonal down, and their mirror image. */
static void invert_band(void *context, int64_t band, int thread) {
    (void)thread;
    const inversion *job = context;
    const int64_t first = band * INVERSE_BAND;
    const int64_t rows = job->factor->r.rows - first;
    const tw_matrix units = {job->work + first * (job->stride + 1), rows, tw_min(rows, INVERSE_BAND),
                             job->stride};
    tw_blas_back_solve_many(whiten_units(job->factor, first, units), units);
    for (int64_t i = 1; i < rows; i++) {
        for (int64_t j = 0; j < tw_min(i, units.columns); j++) {
            *tw_cell(units, j, i) = *tw_cell(units, i, j);
        }
    }
}

void tw_factor_inverse(const tw_factor *factor, int threads, tw_matrix inverse) {
    tw_parallel(threads, tw_divide_up(factor->r.rows, INVERSE_BAND), invert_band,
                &(inversion){.factor = factor, .work = inverse.cells, .stride = inverse.stride});
}

bool tw_factor_inverse_diagonal(const tw_factor *factor, int threads, double *diagonal) {
    const int64_t stride = tw_round_up(factor->r.rows, 8);
    inversion job = {factor, tw_allocate(threads * stride * INVERSE_BAND, sizeof(double)), diagonal, stride};
    if (!job.work) {
        return false;
    }
    tw_parallel(threads, tw_divide_up(factor->r.rows, INVERSE_BAND), measure_band, &job);
    free(job.work);
    return true;
}
