/* A fold's fits at every strength of a normal prior, for a linear model. With the intercept eliminated and
 * the terms in their own units, they solve (A + strength I) b = -g, so one reduction of A serves them all. */
#include "base/error.h"
#include "linalg/tridiagonal.h"
#include "linalg/vectors.h"
#include "prior/descent.h"

static const double LEAST_EIGENVALUE =
    1e-8; /* over the trace, which leaves about eight digits at the least */

typedef struct shifted_system {
    const tw_descent *training;
    double per_weight; /* of the intercept's curvature; 0 without one */
    tw_reflections reduced;
    tw_matrix pull; /* -g', as one row */
    double trace;
} shifted_system;

static void pose(shifted_system *self) {
    const tw_matrix hessian = self->training->model.at.hessian, a = self->reduced.a;
    const double *scale = self->training->rows->frame.scale + 1, *sums = tw_cell(hessian, 1, 0);
    const double *gradient = self->training->gradient;
    for (int64_t j = 0; j < a.columns; j++) {
        const double *from = tw_cell(hessian, 1, j + 1), mean = sums[j] * self->per_weight;
        for (int64_t i = 0; i <= j; i++) {
            *tw_cell(a, i, j) = (from[i] - sums[i] * mean) / scale[i] / scale[j];
        }
        self->pull.cells[j] = (mean * gradient[0] - gradient[j + 1]) / scale[j];
        self->trace += from[j] / scale[j] / scale[j];
    }
}

/* Fills a row of `solutions` for each strength, until one is too low. Returns how many. */
static int64_t solve_reduced(const shifted_system *self, const double *strengths, tw_tridiagonal factor,
                             tw_matrix solutions) {
    const tw_tridiagonal t = self->reduced.t;
    int64_t k = 0;
    for (; k < solutions.rows &&
           tw_tridiagonal_factor(t, strengths[k] - LEAST_EIGENVALUE * self->trace, factor);
         k++) {
        tw_tridiagonal_factor(t, strengths[k], factor);
        double carried = 0;
        for (int64_t j = 0; j < t.size; j++) {
            *tw_cell(solutions, k, j) = self->pull.cells[j] - carried;
            carried = factor.beside[j] * *tw_cell(solutions, k, j);
        }
        for (int64_t j = t.size - 1; j >= 0; j--) {
            carried = *tw_cell(solutions, k, j) / factor.diagonal[j] - factor.beside[j] * carried;
            *tw_cell(solutions, k, j) = carried;
        }
    }
    return k;
}

/* From b to the steps from the null model, in standard units. */
static void find_steps(const shifted_system *self, tw_matrix solutions, tw_vectors steps) {
    const tw_descent *training = self->training;
    for (int64_t k = 0; k < steps.count; k++) {
        double *step = tw_member(steps, k);
        for (int64_t j = 0; j < solutions.columns; j++) {
            step[j + 1] = *tw_cell(solutions, k, j) / training->rows->frame.scale[j + 1];
        }
        const double lean = tw_dot(solutions.columns, tw_cell(training->model.at.hessian, 1, 0), step + 1);
        step[0] = -(training->gradient[0] + lean) * self->per_weight;
    }
}

/* `bends` has room for as many vectors as `steps`. */
static void find_losses(const tw_descent *held_out, tw_vectors steps, tw_vectors bends, double *losses) {
    const tw_matrix hessian = held_out->model.at.hessian;
    const int64_t size = held_out->size;
    tw_zero(bends.count * size, bends.cells);
    held_out->rows->kernels->multiply_many(&(tw_block){hessian.cells, size, size, .stride = hessian.stride},
                                           false, steps, bends);
    for (int64_t k = 0; k < steps.count; k++) {
        const double *step = tw_member(steps, k);
        const double loss = held_out->loss + tw_dot(size, step, held_out->gradient) +
                            tw_dot(size, step, tw_member(bends, k)) / 2;
        losses[k] = isnan(loss) ? INFINITY : fmax(0, loss);
    }
}

tw_code tw_descent_hold_out(tw_descent *training, const tw_descent *held_out, const double *strengths,
                            int64_t *count, double *losses) {
    tw_rows *rows = training->rows;
    tw_workspace *memory = &training->memory;
    const int64_t size = training->size, slopes = size - 1;
    shifted_system self = {.training = training,
                           .per_weight = rows->design->intercept ? 1 / *training->model.at.hessian.cells : 0,
                           .reduced = {.threads = rows->threads, .watch = rows->watch}};
    self.reduced.a =
        (tw_matrix){training->model.factor.r.cells, slopes, slopes, training->model.factor.r.stride};
    self.pull = (tw_matrix){tw_take(memory, slopes), 1, slopes, 1};
    const tw_tridiagonal factor = {slopes, tw_take(memory, slopes), tw_take(memory, slopes)};
    tw_matrix solutions = {tw_take(memory, *count * size), *count, slopes, *count};
    double *steps = tw_take(memory, *count * size);
    TW_TRY(memory->failed ? tw_out_of_memory(rows->error) : TW_OK);
    pose(&self);
    TW_TRY(tw_tridiagonalise(&self.reduced, memory, rows->error));
    TW_TRY(tw_reflect(&self.reduced, self.pull, false));
    solutions.rows = *count = isnormal(self.trace) ? solve_reduced(&self, strengths, factor, solutions) : 0;
    TW_TRY(tw_reflect(&self.reduced, solutions, true));
    find_steps(&self, solutions, (tw_vectors){steps, *count, size});
    find_losses(held_out, (tw_vectors){steps, *count, size}, (tw_vectors){solutions.cells, *count, size},
                losses);
    return TW_OK;
}
