#include "base/error.h"
#include "linalg/vectors.h"
#include "prior/subproblem.h"

/* A pivot must stand this far above the Hessian's rounding for its log to be of use. */
static const double MARGIN = 16;

static tw_code factor_hessian(tw_subproblem *problem, int threads, tw_watch *watch) {
    const tw_factor *factor = &problem->factor;
    double *least = problem->work;
    for (int64_t j = 0; j < problem->size; j++) {
        tw_copy(j + 1, tw_cell(problem->at.hessian, 0, j), tw_cell(factor->r, 0, j));
        *tw_cell(factor->r, j, j) += problem->weights[j];
        factor->left_out[j] = false;
        least[j] = sqrt(MARGIN * problem->least_pivot) * problem->lengths[j];
    }
    TW_TRY(tw_factor_cholesky_watched(factor, least, threads, watch));
    problem->factored = true;
    return TW_OK;
}

tw_code tw_normal_minimise(tw_subproblem *problem, int threads, tw_watch *watch) {
    const tw_factor *factor = &problem->factor;
    double *step = problem->residual;
    TW_TRY(problem->factored ? TW_OK : factor_hessian(problem, threads, watch));
    for (int64_t j = 0; j < problem->size; j++) {
        step[j] = problem->at.gradient[j] + problem->weights[j] * problem->at.x[j];
    }
    tw_factor_solve(factor, step);
    for (int64_t j = 0; j < problem->size; j++) {
        problem->lost_pivot |= factor->left_out[j] && problem->lengths[j] > 0;
        problem->guess[j] = problem->at.x[j] - step[j];
    }
    tw_paraboloid_move(&problem->at, problem->guess);
    return tw_watch_poll(watch, 0, 1) ? TW_STOPPED : TW_OK;
}

double tw_normal_log_determinant(const tw_subproblem *problem) {
    double sum = 0;
    for (int64_t j = 0; j < problem->size; j++) {
        if (!problem->factor.left_out[j]) {
            const double weight = problem->weights[j] > 0 ? problem->weights[j] : 1;
            sum += 2 * log(*tw_cell(problem->factor.r, j, j)) - log(weight);
        }
    }
    return sum;
}

double tw_normal_effective_terms(const tw_subproblem *problem, int threads) {
    if (!tw_factor_inverse_diagonal(&problem->factor, threads, problem->work)) {
        return NAN;
    }
    double count = 0;
    for (int64_t j = 0; j < problem->size; j++) {
        count += problem->factor.left_out[j] ? 0 : 1 - problem->weights[j] * problem->work[j];
    }
    return count;
}
