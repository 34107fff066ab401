/* A built-in model under a prior that is written as a formula in its raw coefficients.
 *
 * The rows work in standard units, theta = T b - shift, where T scales each coefficient and moves the
 * columns' centres into the intercept. So the gradient in b is T'g, and the Hessian T'HT. A fit without the
 * prior checks the table, names the terms and gives the start. */
#include "base/error.h"
#include "base/sentence.h"
#include "base/threads.h"
#include "curve/curve.h"
#include "curve/uncertainty.h"
#include "fit/fit.h"
#include "linalg/vectors.h"
#include "rows/rows.h"

#include <float.h>
#include <inttypes.h>

enum {
    MOST_COEFFICIENTS = 2000 /* each of Newton's steps factors a dense Hessian */
};

typedef struct job {
    tw_posterior posterior;
    tw_fit_result pilot;
    tw_design design;
    tw_watch unwatched; /* tw_minimize stops between passes */
    tw_rows rows;
    int64_t size; /* in standard units, with a place for each intercept */
    double *theta, *slopes;
    tw_matrix gram;

    tw_loss_at at;
    double *x; /* where that is */
    bool evaluated, has_hessian;
    tw_code failure;
} job;

/* Where raw coefficient k is, in standard units. */
static int64_t place_of(const job *self, int64_t k) {
    return self->design.intercept ? k : k + k / (self->design.size - 1) + 1;
}

/* Column k of T has this in its own place, and `lift` in that of its intercept. */
typedef struct column {
    int64_t place, intercept;
    double own, lift;
} column;

static column column_of(const job *self, int64_t k) {
    const int64_t place = place_of(self, k), j = place % self->design.size;
    const double unit = self->design.response.scale;
    return j == 0 ? (column){place, place, unit, 0}
                  : (column){place, place - j, unit / self->rows.frame.scale[j],
                             unit * self->rows.frame.centre[j]};
}

/* What turns the rows' sums into the loss. */
static double loss_unit(const job *self) {
    const tw_response *response = &self->design.response;
    return 1 / (response->scale * response->scale * response->weight_scale);
}

static double gram_times(const job *self, int64_t i, column by) {
    return by.own * *tw_cell(self->gram, tw_min(i, by.place), tw_max(i, by.place)) +
           by.lift * *tw_cell(self->gram, tw_min(i, by.intercept), tw_max(i, by.intercept));
}

static void convert_hessian(const job *self) {
    for (int64_t k = 0; k < self->posterior.size; k++) {
        const column by = column_of(self, k);
        for (int64_t j = 0; j <= k; j++) {
            const column other = column_of(self, j);
            *tw_cell(self->at.hessian, j, k) =
                loss_unit(self) * (other.own * gram_times(self, other.place, by) +
                                   other.lift * gram_times(self, other.intercept, by));
        }
    }
}

static const tw_loss_at *loss_at(void *context, const double *x, tw_row_order order) {
    job *self = context;
    const tw_response *response = &self->design.response;
    const int64_t count = self->posterior.size;
    const bool known = self->evaluated && memcmp((const void *)x, self->x, (size_t)count * sizeof *x) == 0;
    self->has_hessian &= known || self->posterior.loss.least_squares;
    const bool summarise = order == TW_ROW_CURVATURES && !self->has_hessian;
    if (known && !summarise) {
        return &self->at;
    }
    tw_copy(count, x, self->x);
    tw_zero(self->size, self->theta);
    self->theta[0] = -response->centre * response->scale;
    for (int64_t k = 0; k < count; k++) {
        const column by = column_of(self, k);
        self->theta[by.place] += by.own * x[k];
        self->theta[by.intercept] += by.lift * x[k];
    }
    tw_request request = {.theta = self->theta, .gradient = self->slopes};
    self->failure = summarise ? tw_rows_summarise(&self->rows, &request, (tw_summary){TW_GRAM64, .copies = 1},
                                                  0, self->gram)
                              : tw_rows_evaluate(&self->rows, &request);
    self->evaluated = self->failure == TW_OK;
    self->at.value = (request.value + response->saturated) * loss_unit(self);
    for (int64_t k = 0; k < count; k++) {
        const column by = column_of(self, k);
        self->at.gradient[k] =
            loss_unit(self) * (by.own * self->slopes[by.place] + by.lift * self->slopes[by.intercept]);
    }
    if (summarise) {
        convert_hessian(self);
        self->has_hessian = true;
    }
    return self->evaluated ? &self->at : NULL;
}

static tw_code open_rows(job *self, const tw_table *table, tw_error *error) {
    const tw_fit_options *options = self->posterior.options;
    const int threads = tw_thread_count(options->threads);
    TW_TRY(tw_design_create(table, options, threads, &self->design, error));
    self->size = self->design.size * tw_max(self->design.response.classes - 1, 1);
    if (self->size > MOST_COEFFICIENTS) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "--logprior takes at most %d coefficients, and there are %" PRId64 "; use --prior",
                       MOST_COEFFICIENTS, self->size);
    }
    tw_fit_options plain = *options;
    plain.prior = TW_PRIOR_NONE;
    plain.prior_scale = plain.noise_sd = 0;
    plain.method = TW_METHOD_AUTO;
    plain.stepping = (tw_stepping){0};
    plain.std_errors = TW_OFF;
    plain.inference = (tw_inference_options){0};
    TW_TRY(tw_fit_design(table, &plain, &self->pilot, error));
    self->rows = (tw_rows){&self->design,
                           tw_kernels_find(options->kernels),
                           tw_rows_loss(&self->design),
                           threads,
                           &self->unwatched,
                           error,
                           .frame.largest_scale = INFINITY};
    return tw_rows_open(&self->rows);
}

static tw_code open_posterior(job *self, tw_error *error) {
    tw_posterior *posterior = &self->posterior;
    tw_workspace *workspace = &posterior->workspace;
    const int64_t count = self->pilot.term_count;
    const char **names = (const char **)tw_take_items(workspace, count + 1, sizeof *names);
    self->theta = tw_take(workspace, self->size);
    self->slopes = tw_take(workspace, self->size);
    self->x = tw_take(workspace, count);
    self->at.gradient = tw_take(workspace, count);
    self->at.hessian = tw_take_square(workspace, count);
    if (workspace->failed || !tw_rows_allocate_matrix(self->size, &self->gram)) {
        return tw_out_of_memory(error);
    }
    for (int64_t k = 0; k <= count; k++) {
        names[k] = k < count ? self->pilot.terms[k].name : NULL;
    }
    const tw_response *response = &self->design.response;
    posterior->loss = (tw_row_loss){self, loss_at, .least_squares = response->family == TW_GAUSSIAN,
                                    self->design.all_rows, response->total_weight / response->weight_scale};
    return tw_posterior_name(posterior, names, error);
}

/* A method that is chosen by name starts from zero, as it does without a prior. */
static void choose_start(job *self) {
    tw_posterior *posterior = &self->posterior;
    const tw_fit_result *pilot = &self->pilot;
    const double *warm = posterior->options->warm_start;
    const bool useful = pilot->status == TW_CONVERGED && tw_chooses_method(posterior->options);
    for (int64_t k = 0; k < posterior->size; k++) {
        const double estimate = useful ? pilot->terms[k].estimate : 0, start = warm ? warm[k] : estimate;
        posterior->x[k] = isfinite(start) ? start : 0;
    }
    if (tw_estimates_noise(posterior)) {
        const double spread = sqrt(pilot->null_deviance / (double)pilot->rows_used);
        posterior->least_noise_sd = 100 * DBL_EPSILON * spread;
        posterior->noise_sd = pilot->noise_sd > 0 ? pilot->noise_sd : (spread > 0 ? spread : 1);
    }
}

static tw_code report(job *self, tw_fit_result *result, tw_error *error) {
    tw_posterior *posterior = &self->posterior;
    tw_fit_result *pilot = &self->pilot;
    const tw_loss_at *at = loss_at(self, posterior->x, TW_ROW_CURVATURES);
    TW_TRY(self->failure);
    TW_TRY(tw_posterior_report(posterior, at, NULL, result, error));
    tw_fill_std_errors(result);
    result->deviance -= 2 * self->design.response.saturated * loss_unit(self);
    result->null_deviance = pilot->null_deviance;
    if (posterior->loss.least_squares && result->null_deviance > 0) {
        result->r_squared = 1 - result->deviance / result->null_deviance;
    }
    result->rows_dropped = pilot->rows_dropped;
    result->passes = pilot->passes + self->rows.passes;
    tw_posterior_name_method(posterior, result);
    result->target = pilot->target;
    result->positive_class = pilot->positive_class;
    result->classes = pilot->classes;
    result->class_count = pilot->class_count;
    *pilot = (tw_fit_result){.terms = pilot->terms, .term_count = pilot->term_count};
    return TW_OK;
}

static tw_code run(job *self, const tw_table *table, tw_fit_result *result, tw_error *error) {
    TW_TRY(open_rows(self, table, error));
    TW_TRY(open_posterior(self, error));
    choose_start(self);
    TW_TRY(tw_posterior_minimize(&self->posterior, self->posterior.x, error));
    TW_TRY(self->failure);
    return report(self, result, error);
}

tw_code tw_fit_with_log_prior(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                              tw_error *error) {
    job self = {0};
    *result = (tw_fit_result){0};
    tw_code code = tw_posterior_begin(&self.posterior, table, options, error);
    code = code == TW_OK ? run(&self, table, result, error) : code;
    tw_posterior_close(&self.posterior);
    tw_rows_free_matrix(self.gram);
    tw_rows_close(&self.rows);
    tw_design_free(&self.design);
    tw_fit_release(&self.pilot);
    if (code != TW_OK) {
        tw_fit_release(result);
    }
    return code;
}
