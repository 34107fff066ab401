#include "base/error.h"
#include "base/memory.h"
#include "base/sentence.h"
#include "fit/training.h"
#include "linalg/vectors.h"
#include "prior/run.h"

#include <inttypes.h>
#include <stdio.h>

double tw_prior_scale_of(const tw_prior_run *run, double strength) {
    const double ratio = strength > 0 ? run->walk.dispersion / strength : NAN;
    return (run->fit.options->prior == TW_PRIOR_LAPLACE ? ratio : sqrt(ratio)) /
           run->fit.design.response.scale;
}

double tw_prior_noise_sd(const tw_prior_run *run) {
    const tw_response *response = &run->fit.design.response;
    const double given = run->fit.options->noise_sd;
    return given > 0 ? given : sqrt(run->walk.dispersion / response->weight_scale) / response->scale;
}

/* A run that was stopped early may have no point but the null model. */
static void take_point(tw_prior_run *run) {
    tw_fitter *fit = &run->fit;
    const tw_descent *descent = &run->walk.descent;
    fit->verdict = (tw_verdict){.gap = INFINITY};
    if (descent->rows == &fit->rows && descent->strength > 0) {
        tw_copy(fit->objective.size, tw_descent_theta(descent, descent->x, fit->design.size), fit->point.x);
        fit->point.value = tw_descent_objective(descent);
        fit->objective.loss = descent->loss - tw_descent_ridge_value(descent, descent->x);
    }
    if (fit->status == TW_CONVERGED || fit->status == TW_STALLED) {
        fit->verdict.gap = descent->gap;
    }
    if (run->walk.dispersion == 0) {
        run->walk.dispersion =
            fit->objective.loss > 0 ? 2 * fit->objective.loss / (double)fit->design.all_rows : 1;
    }
    fit->iterations = descent->iterations;
}

tw_code tw_prior_fill_result(tw_prior_run *run, tw_fit_result *result) {
    tw_fitter *fit = &run->fit;
    const bool laplace = fit->options->prior == TW_PRIOR_LAPLACE;
    const bool trained = fit->training.reason[0] != '\0';
    if (!trained) {
        take_point(run);
    }
    fit->noise_sd = tw_prior_noise_sd(run);
    fit->objective.ridge = 1; /* all that the result asks of it is whether there is a prior */
    TW_TRY(tw_fit_fill_result(fit, result));
    for (int64_t k = 0; laplace && k < fit->objective.size; k++) {
        result->residual_df += k % fit->design.size > 0 && fit->point.x[k] == 0;
    }
    if (fit->options->scale_choice != TW_SCALE_GIVEN) {
        result->prior_scale = tw_prior_scale_of(run, run->walk.descent.strength);
    }
    result->std_errors_note = laplace
                                  ? "a Laplace prior has a kink at zero, so no normal curve describes the "
                                    "posterior there"
                                  : "the fit did not finish";
    const char *method =
        laplace ? "an active set, with updates of its Cholesky factor" : "Cholesky of the normal equations";
    if (run->walk.descent.iterative) {
        snprintf(result->solver, sizeof result->solver, "%sL-BFGS with diagonal scaling",
                 laplace ? "orthant-wise " : "");
    } else {
        snprintf(result->solver, sizeof result->solver, "%s%s",
                 tw_fit_is_quadratic(fit) ? "" : "proximal Newton's method on ", method);
    }
    if (trained) {
        tw_fit_explain_training(fit, result);
    }
    return TW_OK;
}

static void explain_choice(const tw_prior_run *run, tw_fit_result *result) {
    const tw_walk *walk = &run->walk;
    if (!run->has_chosen) {
        TW_SAY(result, "; no scale had been chosen yet");
        return;
    }
    if (!walk->by_evidence) {
        TW_SAY(result, "; the prior's scale is by %" PRId64 "-fold cross-validation", run->folds.count);
    } else if (walk->descent.prior == TW_PRIOR_LAPLACE) {
        TW_SAY(result,
               "; the prior's scale is by Schwarz's approximation (BIC) to the evidence for its terms");
    } else {
        TW_SAY(result, "; the prior's scale is by %sthe evidence",
               tw_fit_is_quadratic(&run->fit) ? "" : "Laplace's approximation to ");
    }
    if (walk->chosen == 0) {
        TW_SAY(result, ", and is the tightest of the path: the features add nothing that shows");
    } else if (walk->chosen == walk->count - 1) {
        TW_SAY(result, ", and is the widest of the path, where the prior all but ceases to matter");
    }
    if (walk->descent.unsettled > 0) {
        TW_SAY(result, "; %" PRId64 " fits on the way fell short of their tolerance",
               walk->descent.unsettled);
    }
}

tw_code tw_prior_fill_path(const tw_prior_run *run, tw_fit_result *result) {
    const tw_walk *walk = &run->walk;
    const tw_fitter *fit = &run->fit;
    explain_choice(run, result);
    if (!run->has_chosen) {
        return TW_OK;
    }
    result->path = (tw_path){tw_allocate(walk->count, sizeof(tw_path_step)), walk->count, walk->chosen};
    if (!result->path.steps) {
        return tw_out_of_memory(fit->rows.error);
    }
    const int64_t all = fit->objective.size - fit->rows.outputs;
    for (int64_t k = 0; k < walk->count; k++) {
        const tw_station *station = &walk->stations[k];
        result->path.steps[k] = (tw_path_step){.scale = tw_prior_scale_of(run, station->strength),
                                               .nonzeros = station->x ? station->nonzeros : all,
                                               .deviance = tw_walk_deviance(walk, station->loss),
                                               .score = station->score,
                                               .std_error = station->std_error};
    }
    return TW_OK;
}
