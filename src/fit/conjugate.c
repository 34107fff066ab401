#include "fit/conjugate.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "linalg/vectors.h"

#include <stdlib.h>

enum {
    MOST_STEPS = 3000,
    MOST_PROBES = 4
};

typedef struct iteration {
    double *x, *residual, *steered, *direction, *product;
} iteration;

static tw_code iterate(const tw_hessian *hessian, double accuracy, const iteration *now, bool *solved) {
    const tw_objective *objective = hessian->moments->objective;
    const int64_t size = objective->size;
    double first = 0, last = INFINITY; /* squared lengths of the residual */
    for (int step = 0; step < MOST_STEPS; step++) {
        tw_copy(size, now->residual, now->steered);
        const double squared = tw_moments_solve(hessian->moments, now->steered);
        first = step == 0 ? squared : first;
        *solved = squared <= accuracy * accuracy * first;
        if (*solved) {
            break;
        }
        for (int64_t j = 0; j < size; j++) {
            now->direction[j] = now->steered[j] + squared / last * now->direction[j];
        }
        last = squared;
        TW_TRY(tw_rows_hessian_product(objective->rows, &hessian->at, now->direction, now->product));
        for (int64_t j = 0; j < size; j++) {
            now->product[j] += objective->precisions[j] * now->direction[j];
        }
        const double length = squared / tw_dot(size, now->direction, now->product);
        if (!(length > 0 && length < INFINITY)) {
            break;
        }
        tw_add_multiple(size, length, now->direction, now->x);
        tw_add_multiple(size, -length, now->product, now->residual);
    }
    return TW_OK;
}

tw_code tw_conjugate_solve(const tw_hessian *hessian, double accuracy, double *vector, bool *solved) {
    const tw_objective *objective = hessian->moments->objective;
    const int64_t size = objective->size;
    double *work = tw_allocate_zeros(4 * size, sizeof *work);
    if (!work) {
        return tw_out_of_memory(objective->rows->error);
    }
    const iteration state = {vector, work, work + size, work + 2 * size, work + 3 * size};
    tw_copy(size, vector, state.residual);
    tw_zero(size, state.x);
    const tw_code code = iterate(hessian, accuracy, &state, solved);
    free(work);
    return code;
}

/* The freedom is the trace of M = I - Z inverse(H) Z', for the weighted rows Z. With random signs s, the mean
 * of s'Ms is that trace, and its variance is at most twice the lesser of the traces of M and of I - M
 * (Hutchinson, 1989). There are enough probes to make that a quarter of what the noise's estimate has anyway.
 */
static tw_code probe_freedom(const tw_hessian *hessian, uint64_t seed, double *work, double *freedom) {
    tw_rows *rows = hessian->moments->objective->rows;
    const int64_t size = rows->design->size;
    const double count = (double)rows->design->all_rows;
    double *sums = work, *solution = work + size;
    double effective = 0;
    for (int probes = 1; probes <= MOST_PROBES; probes++) {
        bool solved = false;
        TW_TRY(tw_rows_sum_at_random(rows, tw_random_bits(seed, (uint64_t)probes), false, sums));
        tw_copy(size, sums, solution);
        TW_TRY(tw_conjugate_solve(hessian, 1e-5, solution, &solved));
        effective += (tw_dot(size, sums, solution) - effective) / probes;
        *freedom = solved ? count - effective : 0;
        if (!solved || probes * *freedom >= MOST_PROBES * effective) {
            break;
        }
    }
    return TW_OK;
}

tw_code tw_conjugate_freedom(const tw_hessian *hessian, uint64_t seed, double *freedom) {
    const tw_objective *objective = hessian->moments->objective;
    double *work = tw_allocate(2 * objective->size, sizeof *work);
    const tw_code code =
        work ? probe_freedom(hessian, seed, work, freedom) : tw_out_of_memory(objective->rows->error);
    free(work);
    return code;
}
