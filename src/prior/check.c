/* The check behind a status under a Laplace prior.
 *
 * The gradient at x comes from the rows in float64, and the Hessian is measured at x too. The model's minimum
 * meets the subgradient conditions, so the residuals there are a feasible point of the dual problem, and the
 * model's fall is the duality gap: exactly for a quadratic loss, and to second order for the others. A term
 * outside the working set is feasible too if its slope is further from its weight than the step can move it,
 * which by Cauchy and Schwarz is its length times the square root of twice the fall. */
#include "base/error.h"
#include "prior/descent.h"

enum {
    MOST_ROUNDS = 20,
    PRECISE_CELLS = 100000 /* up to which sums are in twice the precision; softmax has no such sums */
};

static const double SLACK = 2; /* for the Hessian's rounding, and its change along the step */

/* For columns of length 1, these stand well clear of a Gram matrix's rounding. */
static const double LEAST_ROUGH_EIGENVALUE = 2e-5, LEAST_EXACT_EIGENVALUE = 1e-13;

static bool is_safe(const tw_descent *descent) {
    const double least = descent->rough ? LEAST_ROUGH_EIGENVALUE : LEAST_EXACT_EIGENVALUE;
    return tw_laplace_least_eigenvalue(&descent->model) >= least;
}

/* Sets the gap. If it cannot be told but could with a better model, makes that model and sets `again`. */
static tw_code check(tw_descent *descent, bool *again) {
    if (descent->iterative) {
        *again = false;
        return tw_descent_certify(descent);
    }
    if (!descent->complete) {
        TW_TRY(tw_descent_evaluate(descent));
    }
    TW_TRY(tw_descent_look(descent));
    const bool safe = is_safe(descent);
    const int64_t outsiders = tw_descent_outsiders(descent, sqrt(2 * SLACK * descent->gap));
    descent->gap = safe && outsiders == 0 ? SLACK * descent->gap : INFINITY;
    descent->exact |= !safe;
    *again = outsiders > 0 || (!safe && descent->rough);
    return *again ? tw_descent_measure(descent, tw_descent_model_terms(descent) + outsiders) : TW_OK;
}

static bool is_close(const tw_descent *descent, double tolerance) {
    const double noise = descent->iterative ? 0 : tw_descent_noise(descent);
    return descent->gap <= tolerance * tw_descent_objective(descent) + noise * noise;
}

tw_code tw_descent_judge(tw_descent *descent, const double *x, double tolerance, bool *converged) {
    TW_TRY(tw_descent_jump(descent, x, descent->loss));
    bool again = true;
    for (int round = 0; again && round < MOST_ROUNDS; round++) {
        TW_TRY(check(descent, &again));
    }
    *converged = is_close(descent, tolerance);
    return TW_OK;
}

tw_code tw_descent_finish(tw_descent *descent, double tolerance, bool *converged) {
    const bool small = tw_descent_is_small(descent);
    descent->precise =
        descent->rows->outputs == 1 && descent->rows->design->all_rows * descent->size <= PRECISE_CELLS;
    if (descent->precise) {
        TW_TRY(tw_descent_evaluate(descent));
    }
    double last_gap = INFINITY;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool again = false;
        TW_TRY(tw_descent_solve(descent, small ? 0 : tolerance / (4 * SLACK), false));
        TW_TRY(descent->iterative ? tw_descent_iterate(descent, tolerance, true) : TW_OK);
        TW_TRY(check(descent, &again));
        *converged = is_close(descent, tolerance);
        if (*converged || !(again || descent->gap < last_gap / 2)) {
            break;
        }
        last_gap = descent->gap;
    }
    return TW_OK;
}
