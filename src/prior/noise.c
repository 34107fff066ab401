/* The noise's variance is RSS / (rows - effective terms), as in src/fit/noise.c. Under a Laplace prior the
 * effective terms are those that are not zero (Zou, Hastie and Tibshirani, 2007). */
#include "base/error.h"
#include "prior/walk.h"

enum {
    MOST_ROUNDS = 200
};

static tw_code ask_for_noise(const tw_walk *walk) {
    return TW_FAIL(walk->descent.rows->error, TW_ERROR_INPUT,
                   "so wide a prior fits every row, and leaves no noise to estimate; give its level with "
                   "--noise-sd, or choose the scale with laplace:cv");
}

static double laplace_freedom(const tw_descent *descent) {
    const tw_design *design = descent->rows->design;
    return (double)(design->all_rows - design->intercept - tw_descent_nonzeros(descent));
}

tw_code tw_walk_estimate_noise(tw_walk *walk) {
    tw_descent *descent = &walk->descent;
    double loss = descent->loss, freedom = fmax(laplace_freedom(descent), 1);
    tw_ridge_fit fit;
    if (walk->space.rows && tw_row_space_fit(&walk->space, descent->strength, &fit)) {
        loss = fit.loss;
        freedom = fit.freedom;
    } else if (descent->prior == TW_PRIOR_NORMAL && descent->iterative) {
        TW_TRY(tw_descent_freedom(descent, &freedom));
    } else if (descent->prior == TW_PRIOR_NORMAL) {
        TW_TRY(tw_descent_look(descent));
        freedom = (double)descent->rows->design->all_rows -
                  tw_normal_effective_terms(&descent->model, descent->rows->threads);
    }
    if (isnan(freedom)) {
        return tw_out_of_memory(descent->rows->error);
    }
    walk->dispersion = loss > 0 && freedom > 0 ? 2 * loss / freedom : 1;
    return TW_OK;
}

/* The search for the root of log(estimate / dispersion), in the log of the dispersion. */
typedef struct bracket {
    double low, high;
    double last, last_change;
    bool low_is_saturated;
} bracket;

/* A secant step, kept short, or else the bracket's middle. */
static double next_guess(bracket *search, double at, double change) {
    *(change > 0 ? &search->low : &search->high) = at;
    const double slope = isnan(search->last) ? 1 : (search->last_change - change) / (at - search->last);
    const double next = at + change / fmin(fmax(slope, fmin(1, fabs(change))), 1);
    const bool gaining = !(fabs(change) > fabs(search->last_change) / 2);
    search->last = at;
    search->last_change = change;
    const bool closed = isfinite(search->high - search->low);
    return !closed || (gaining && next > search->low && next < search->high)
               ? next
               : (search->low + search->high) / 2;
}

/* The estimate jumps where a coefficient leaves zero. If it jumps over the dispersion, the answer is the
 * point just before. */
tw_code tw_walk_settle_noise(tw_walk *walk, double scale) {
    tw_descent *descent = &walk->descent;
    const double tolerance = tw_descent_is_small(descent) ? 1e-10 : 1e-4;
    bracket search = {-INFINITY, INFINITY, NAN, NAN, false};
    TW_TRY(tw_walk_estimate_noise(walk));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        tw_descent_set_strength(descent, walk->dispersion / scale);
        TW_TRY(tw_descent_solve(descent, tolerance * tolerance, false));
        const double freedom = laplace_freedom(descent), noise = tw_descent_noise(descent);
        const double change = freedom > 0 ? log(2 * descent->loss / freedom / walk->dispersion) : 1;
        if (fabs(change) <= tolerance || (freedom > 0 && descent->loss <= noise * noise)) {
            return TW_OK;
        }
        search.low_is_saturated = change > 0 ? freedom <= 0 : search.low_is_saturated;
        walk->dispersion = exp(next_guess(&search, log(walk->dispersion), change));
        if (search.high - search.low <= 100 * tolerance) {
            walk->dispersion = exp(search.high + tolerance);
            return search.low_is_saturated ? ask_for_noise(walk) : TW_OK;
        }
    }
    return ask_for_noise(walk);
}
