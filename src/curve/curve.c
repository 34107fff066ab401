/* Fitting a curve or a likelihood: a proposal, the check that gives the status, and the result. */
#include "curve/curve.h"

#include "base/error.h"
#include "base/sentence.h"
#include "curve/proposal.h"
#include "curve/uncertainty.h"
#include "fit/fit.h"
#include "linalg/vectors.h"

#include <stdio.h>
#include <stdlib.h>

static const double LEAST_VOLUME = 0.03, MOST_NOISE = 1e-13;

enum {
    MOST_PRECISE_ROWS = 2048
};

typedef struct job {
    const tw_table *table;
    tw_posterior posterior;
    tw_passes passes;
    tw_proposer proposer;
    tw_proposal_made made;
} job;

/* The proposal knows nothing of a prior or of constraints, and a likelihood may have no maximum without them.
 * So it is dropped if it is worse than the start under the prior, or is only the place where a climb gave up.
 */
static bool is_misleading(job *self) {
    const tw_posterior *posterior = &self->posterior;
    const double *origin = self->made.origin;
    if (!tw_has_prior(posterior)) {
        return !self->passes.is_curve && !self->made.end.regular && posterior->prior->constraint_count > 0;
    }
    const double before =
        tw_posterior_value(posterior, origin, tw_passes_at(&self->passes, origin, TW_ROW_VALUES)->loss.value);
    return isfinite(before) && !(tw_posterior_value(posterior, posterior->x, self->made.end.value) <= before);
}

static void guess_noise(job *self) {
    tw_posterior *posterior = &self->posterior;
    const tw_sums *at = tw_passes_at(&self->passes, posterior->x, TW_ROW_SLOPES);
    const double rows = (double)posterior->loss.rows, freedom = rows - (double)posterior->size;
    const double level =
        freedom > 0 ? sqrt(2 * at->loss.value / freedom) : sqrt(self->passes.left_spread / rows);
    posterior->least_noise_sd = 100 * tw_passes_noise(&self->passes, at) / sqrt(rows);
    posterior->noise_sd = level > 0 ? fmax(level, posterior->least_noise_sd) : 1;
}

/* One with no bound ahead that is out of all proportion to its start, and if it is linear, to the data. Or
 * -1. */
static int64_t find_runaway(const job *self) {
    const tw_problem *limits = self->posterior.prior;
    const double height = sqrt(self->passes.left_squares / (double)self->posterior.loss.rows);
    for (int64_t j = 0; j < self->posterior.size; j++) {
        const double x = self->posterior.x[j], start = fabs(self->made.origin[j]);
        const double most = self->proposer.linear[j] ? 1e3 * height : 1e8 * fmax(start, 1);
        if (fabs(x) > most && isinf(x > 0 ? limits->upper[j] : limits->lower[j])) {
            return j;
        }
    }
    return -1;
}

/* A curve that tends to a simpler one as its parameters grow, as a logistic does to an exponential, ends on a
 * flat that may be too ill-conditioned for the check to trace. And differences cannot tell a flat direction
 * from a narrow valley that still falls, but the Gauss-Newton model can. */
static void doubt_flatness(job *self) {
    tw_minimize_result *found = &self->posterior.found;
    if (found->status != TW_CONVERGED || found->point != TW_POINT_DEGENERATE) {
        return;
    }
    self->proposer.watched = self->proposer.near = false;
    const tw_ending end = tw_descend(&self->proposer, self->posterior.x, 0);
    const int64_t runaway = end.regular ? -1 : find_runaway(self);
    if (runaway >= 0) {
        char name[TW_NAME_SIZE];
        self->posterior.prior->name(self->posterior.prior->user, TW_UNKNOWN, runaway, name);
        found->status = TW_STALLED;
        snprintf(
            found->reason, sizeof found->reason,
            "%s has run far out along a valley, where the fit may only tend to a limit; bound it, or use a "
            "simpler formula",
            name);
    } else if (self->passes.sampler && !end.level) {
        found->status = TW_STALLED;
        snprintf(found->reason, sizeof found->reason,
                 "the search ended in a valley too narrow to follow; give a nearer start, or a formula");
    }
}

/* Rounding reaches the last digits of the answer where the columns are nearly dependent, and those of the
 * residuals where they are far smaller than the curve. The volume that the columns span, at unit length, is
 * at most about twice the inverse of their condition. */
static bool needs_precision(job *self) {
    tw_passes *passes = &self->passes;
    if (!self->made.end.regular) {
        return true;
    }
    const tw_sums *at = tw_passes_at(passes, self->posterior.x, TW_ROW_SLOPES);
    double volume = 1;
    for (int64_t j = 0; j < passes->size; j++) {
        volume *= fabs(*tw_cell(at->r, j, j)) / tw_triangle_norm(at->r, j);
    }
    return !(volume >= LEAST_VOLUME && tw_passes_noise(passes, at) <= MOST_NOISE * sqrt(2 * at->loss.value));
}

static tw_code solve(job *self, tw_error *error) {
    tw_posterior *posterior = &self->posterior;
    tw_passes *passes = &self->passes;
    TW_TRY(tw_propose(&self->proposer, &self->made, error));
    if (tw_estimates_noise(posterior)) {
        guess_noise(self);
    }
    const double *origin = self->made.origin;
    const bool chosen = tw_chooses_method(posterior->options);
    const bool plain = tw_is_loss_alone(posterior) && !posterior->loss.round_kinks;
    if (chosen && passes->is_curve && passes->in_hand <= MOST_PRECISE_ROWS && needs_precision(self)) {
        passes->precise = true;
        tw_passes_forget(passes);
    }
    bool checked = false;
    if (passes->is_curve && plain && self->made.end.regular && !posterior->watch.stopped) {
        TW_TRY(tw_check_whitened(&self->proposer, origin, &checked, error));
    }
    if (checked) {
        return TW_OK;
    }
    const bool restarts = chosen && is_misleading(self);
    if (restarts) {
        tw_copy(posterior->size, origin, posterior->x);
    }
    TW_TRY(tw_posterior_minimize(posterior, chosen && !restarts ? origin : posterior->x, error));
    if (plain) {
        doubt_flatness(self);
    }
    return TW_OK;
}

static tw_code make_robust(const job *self, tw_fit_result *result, tw_error *error) {
    const tw_passes *passes = &self->passes;
    tw_sandwich sandwich = {.size = passes->size,
                            .estimated = result->rows_used - result->residual_df,
                            .rows = (double)result->rows_used,
                            .least_squares = passes->is_curve,
                            .threads = result->threads};
    tw_code code =
        tw_clusters_find(self->table, self->posterior.options, passes->rows, &sandwich.clusters, error);
    code = code == TW_OK ? tw_sandwich_open(&sandwich, error) : code;
    if (code == TW_OK) {
        tw_passes_score(passes, self->posterior.x, &sandwich);
        const tw_matrix sums = sandwich.clusters.of_row ? sandwich.totals : sandwich.meat;
        code = tw_team_sum(self->table->team, sums.cells, sums.rows * sums.columns, error);
    }
    code = code == TW_OK ? tw_sandwich_finish(&sandwich, result->covariance, error) : code;
    tw_sandwich_close(&sandwich);
    tw_partition_free(&sandwich.clusters);
    return code;
}

/* Residuals that are only rounding count as zero. */
static void fill_curve_figures(const job *self, const tw_sums *at, tw_fit_result *result) {
    const tw_passes *passes = &self->passes;
    const double rows = (double)result->rows_used, degrees = (double)result->residual_df;
    if (result->status == TW_CONVERGED && sqrt(result->deviance) <= 2 * tw_passes_noise(passes, at)) {
        result->deviance = result->gap = 0;
    }
    result->null_deviance = passes->left_spread;
    result->r_squared = passes->left_spread > 0 ? 1 - result->deviance / passes->left_spread : NAN;
    if (tw_has_prior(&self->posterior)) {
        return;
    }
    if (self->posterior.options->curve.known_noise) {
        result->noise_sd = 1;
        result->log_likelihood = (passes->sum_of_log_weights - rows * log(2 * M_PI) - result->deviance) / 2;
        return;
    }
    if (degrees > 0) {
        result->noise_sd = sqrt(result->deviance / degrees);
        result->adjusted_r_squared = 1 - (1 - result->r_squared) * (rows - 1) / degrees;
    } else if (result->covariance) {
        result->std_errors_note = "there are as many parameters as rows, so the noise cannot be estimated";
        free(result->covariance);
        result->covariance = NULL;
    }
    if (result->deviance > 0 && result->status != TW_NO_MINIMUM) {
        result->log_likelihood =
            (passes->sum_of_log_weights - rows * (log(2 * M_PI * result->deviance / rows) + 1)) / 2;
    }
}

static void name_solver(const job *self, tw_fit_result *result) {
    const size_t room = sizeof result->solver;
    if (!tw_chooses_method(self->posterior.options)) {
        tw_posterior_name_method(&self->posterior, result);
    } else if (self->proposer.nonlinear_count == 0) {
        tw_append(result->solver, room, "Householder QR");
    } else if (self->passes.is_curve) {
        tw_append(result->solver, room, "Levenberg-Marquardt%s",
                  self->proposer.nonlinear_count < self->passes.size ? " with variable projection" : "");
    } else {
        tw_append(result->solver, room, "damped Newton steps");
    }
    if (!self->made.whole_start || self->made.rescued) {
        tw_append(result->solver, room, ", from a seeded search");
    }
    if (self->made.rescued) {
        TW_SAY(result, ". The start led to no proper optimum, so another was searched for");
    }
}

static tw_code report(job *self, tw_fit_result *result, tw_error *error) {
    tw_posterior *posterior = &self->posterior;
    tw_passes *passes = &self->passes;
    const bool solved = tw_status_is_success(posterior->found.status), prior = tw_has_prior(posterior);
    const tw_sums *at = tw_passes_at(passes, posterior->x, solved ? TW_ROW_CURVATURES : TW_ROW_VALUES);
    TW_TRY(
        tw_posterior_report(posterior, &at->loss, passes->is_curve && !prior ? &at->r : NULL, result, error));
    result->rows_dropped = tw_table_all_rows(self->table) - result->rows_used;
    result->passes = passes->count;
    name_solver(self, result);
    if (passes->is_curve) {
        fill_curve_figures(self, at, result);
    } else if (!prior && result->status != TW_NO_MINIMUM) {
        result->log_likelihood = -at->loss.value;
    }
    const tw_inference_options *asked = &posterior->options->inference;
    if (result->covariance && !prior && (asked->robust || asked->cluster)) {
        TW_TRY(make_robust(self, result, error));
    } else if (result->covariance && !prior && passes->is_curve) {
        tw_scale(passes->size * passes->size, result->noise_sd * result->noise_sd, result->covariance);
    }
    tw_fill_std_errors(result);
    result->target = strdup(passes->is_curve ? passes->formula->left_text : passes->formula->right_text);
    return result->target ? TW_OK : tw_out_of_memory(error);
}

static tw_code run(job *self, const tw_fit_options *options, tw_fit_result *result, tw_error *error) {
    tw_posterior *posterior = &self->posterior;
    TW_TRY(tw_posterior_begin(posterior, self->table, options, error));
    TW_TRY(tw_passes_open(&self->passes, self->table, options, &posterior->workspace, error));
    TW_TRY(tw_posterior_name(posterior, self->passes.formula->parameters, error));
    posterior->loss = tw_passes_loss(&self->passes);
    posterior->batch = tw_passes_batch;
    TW_TRY(tw_proposer_open(&self->proposer, posterior, &self->passes, error));
    TW_TRY(solve(self, error));
    return report(self, result, error);
}

tw_code tw_fit_curve(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                     tw_error *error) {
    job self = {.table = table};
    *result = (tw_fit_result){0};
    const tw_code code = run(&self, options, result, error);
    tw_posterior_close(&self.posterior);
    tw_passes_close(&self.passes);
    if (code != TW_OK) {
        tw_fit_release(result);
    }
    return code;
}
