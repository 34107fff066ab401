/* The noise level of a linear model, which weighs its rows against a prior.
 *
 * The level that maximises the evidence has variance RSS / (rows - effective terms), where term j counts as
 * 1 - precision[j] * inverse(H)[j][j] (MacKay, 1992). That equation is solved by repeated fits. */
#include "base/error.h"
#include "fit/conjugate.h"
#include "fit/fitter.h"
#include "linalg/vectors.h"

#include <math.h>

enum {
    MOST_ROUNDS = 200
};

static const double LEAST_FREEDOM =
    0.01; /* with less, the terms explain everything and no noise is left to see */

double tw_fit_ridge(const tw_fitter *fit) {
    const double ratio = fit->options->prior == TW_PRIOR_NONE ? 0 : fit->noise_sd / fit->options->prior_scale;
    return ratio * ratio * fit->design.response.weight_scale;
}

static double noise_sd_of(const tw_response *response, double standard_variance) {
    return sqrt(standard_variance / response->weight_scale) / response->scale;
}

void tw_fit_guess_noise(tw_fitter *fit) {
    const tw_response *response = &fit->design.response;
    if (response->sum_of_squares > 0) {
        fit->noise_sd = noise_sd_of(response, response->sum_of_squares / (double)fit->design.all_rows);
    }
}

static tw_code ask_for_noise(const tw_fitter *fit) {
    return TW_FAIL(
        fit->rows.error, TW_ERROR_INPUT,
        "the noise level, which weighs the rows against the prior, cannot be estimated with so many "
        "terms; give it with --noise-sd");
}

/* The rows, less the effective terms. In the dual form that is the trace of inverse(I + A A'). */
static tw_code count_freedom(const tw_fitter *fit, double *freedom) {
    const bool dual = fit->plan.dual;
    if (fit->plan.matrix_free && !dual) {
        return tw_conjugate_freedom(&(tw_hessian){&fit->moments, {.theta = fit->point.x}}, fit->options->seed,
                                    freedom);
    }
    double *diagonal = dual ? fit->moments.dual.work : fit->metric.work;
    if (!tw_factor_inverse_diagonal(dual ? &fit->moments.dual.factor : &fit->metric.factor, fit->rows.threads,
                                    diagonal)) {
        return tw_out_of_memory(fit->rows.error);
    }
    const int64_t size = fit->design.size;
    *freedom = dual ? tw_sum(fit->design.all_rows, diagonal)
                    : (double)(fit->design.all_rows - (size - 1)) +
                          tw_dot(size, fit->objective.precisions, diagonal);
    *freedom -= fit->design.intercept;
    return TW_OK;
}

tw_code tw_fit_search_with_noise(tw_fitter *fit) {
    const double tolerance = fit->plan.polish ? 1e-11 : 1e-4;
    double last_change = 0; /* of log(noise_sd), as the equation asked for it */
    double last_move = 0;   /* as it was made */
    TW_TRY(tw_fit_search(fit, true));
    for (int round = 0; fit->status == TW_CONVERGED && fit->objective.loss > fit->verdict.rounding; round++) {
        double freedom = 0;
        TW_TRY(count_freedom(fit, &freedom));
        if (round == MOST_ROUNDS || !(freedom > LEAST_FREEDOM)) {
            return ask_for_noise(fit);
        }
        const double change =
            log(noise_sd_of(&fit->design.response, 2 * fit->objective.loss / freedom) / fit->noise_sd);
        const double slope = round > 0 ? (last_change - change) / last_move : 1;
        const double move =
            change / fmin(fmax(slope, fmin(1, fabs(change))), 1); /* a secant step, kept short */
        if (fabs(move) <= tolerance || change == 0) {
            break;
        }
        last_change = change;
        last_move = move;
        fit->noise_sd *= exp(move);
        tw_objective_set_ridge(&fit->objective, tw_fit_ridge(fit));
        TW_TRY(tw_fit_search(fit, false));
    }
    return TW_OK;
}
