/* Fits as descents of their mean cost, which is posed as a problem in the raw coefficients for its contours.
 */
#include "base/error.h"
#include "base/threads.h"
#include "curve/passes.h"
#include "infer/surface.h"
#include "plot/scene.h"
#include "terms/terms.h"

static const double MOST_CELLS =
    1e7; /* of rows times terms, for contours, which take about a hundred passes */

typedef struct cost {
    const tw_fit_result *result;
    tw_terms terms;
    tw_watch unwatched;
    tw_design design; /* these three for a built-in model */
    tw_surface surface;
    double *slopes;
    tw_passes passes; /* for a formula */
    tw_posterior
        posterior; /* for a formula, or a prior that is one: it has the bounds and the constraints too */
    double penalty_weight, least;
    tw_code failure;
} cost;

static double mean_loss(cost *self, const double *x) {
    if (tw_model_is_formula(self->terms.options.model)) {
        const double loss = tw_passes_at(&self->passes, x, TW_ROW_VALUES)->loss.value;
        return (self->passes.is_curve ? 2 : 1) * loss / self->passes.total_weight;
    }
    const tw_response *response = &self->design.response;
    tw_request request = {.theta = self->surface.theta, .gradient = self->slopes};
    tw_surface_standardise(&self->surface, x, self->surface.theta);
    self->failure = tw_rows_evaluate(&self->surface.rows, &request);
    const double unit = response->family == TW_GAUSSIAN ? 2 / response->scale / response->scale : 1;
    return unit * (request.value + response->saturated) / response->total_weight;
}

/* The prior's penalty, up to a factor. */
static double penalty(const cost *self, const double *x) {
    const tw_problem *prior = self->posterior.prior;
    double sum = 0;
    if (prior) {
        prior->value(prior->user, x, &sum);
        return -sum;
    }
    for (int64_t k = 0; self->terms.options.prior != TW_PRIOR_NONE && k < self->result->term_count; k++) {
        if (tw_surface_place(&self->surface, k) % self->design.size != 0) {
            sum += self->terms.options.prior == TW_PRIOR_NORMAL ? x[k] * x[k] : fabs(x[k]);
        }
    }
    return sum;
}

static tw_reply value(void *user, const double *x, double *result) {
    cost *self = user;
    *result = mean_loss(self, x) + self->penalty_weight * penalty(self, x);
    return self->failure == TW_OK ? TW_GO_ON : TW_STOP;
}

static tw_reply constraints(void *user, const double *x, double *values) {
    const tw_problem *limits = ((const cost *)user)->posterior.prior;
    return limits->constraints(limits->user, x, values);
}

static void name(void *user, tw_item item, int64_t index, char text[TW_NAME_SIZE]) {
    const cost *self = user;
    if (item == TW_UNKNOWN) {
        snprintf(text, TW_NAME_SIZE, "%s", self->result->terms[index].name);
    } else {
        self->posterior.prior->name(self->posterior.prior->user, item, index, text);
    }
}

static tw_code open_built_in(cost *self, tw_error *error) {
    const tw_fit_options *options = &self->terms.options;
    const int threads = tw_thread_count(options->threads);
    TW_TRY(tw_design_create(self->terms.table, options, threads, &self->design, error));
    self->surface.rows = (tw_rows){.design = &self->design,
                                   .kernels = tw_kernels_find(options->kernels),
                                   .loss = tw_rows_loss(&self->design),
                                   .threads = threads,
                                   .watch = &self->unwatched,
                                   .error = error,
                                   .frame.largest_scale = INFINITY};
    TW_TRY(tw_surface_open(&self->surface, self->result));
    self->slopes = tw_take(&self->surface.workspace, self->surface.size);
    return self->slopes ? TW_OK : tw_out_of_memory(error);
}

static tw_code open_cost(cost *self, const tw_table *table, const tw_fit_options *options, tw_error *error) {
    TW_TRY(tw_terms_create(table, options, &self->terms, error));
    const bool is_formula = tw_model_is_formula(options->model);
    tw_posterior *posterior = &self->posterior;
    posterior->options = &self->terms.options;
    TW_TRY(is_formula ? tw_passes_open(&self->passes, self->terms.table, posterior->options,
                                       &posterior->workspace, error)
                      : open_built_in(self, error));
    if (!is_formula && options->prior != TW_PRIOR_FORMULA) {
        return TW_OK;
    }
    const int64_t count = self->result->term_count;
    const char **names = (const char **)tw_take_items(&posterior->workspace, count + 1, sizeof *names);
    for (int64_t k = 0; names && k <= count; k++) {
        names[k] = k < count ? self->result->terms[k].name : NULL;
    }
    return names ? tw_posterior_name(posterior, names, error) : tw_out_of_memory(error);
}

static void close_cost(cost *self) {
    tw_posterior_close(&self->posterior);
    tw_passes_close(&self->passes);
    tw_surface_close(&self->surface);
    tw_design_free(&self->design);
    tw_terms_free(&self->terms);
}

/* The penalty's factor depends on a scale and a noise level that the fit may have chosen. An iterate tells
 * it, as the part of its cost that is not loss. The latest that can is taken. */
static void weigh_penalty(cost *self, const tw_route *route) {
    for (int64_t row = route->points.count - 1; row >= 0; row--) {
        const double *x = tw_route_x(route, row);
        const double total = tw_series_row(&route->points, row)[TW_AT_OBJECTIVE];
        if (isnormal(penalty(self, x)) && isfinite(total)) {
            self->penalty_weight = (total - mean_loss(self, x)) / penalty(self, x);
            return;
        }
    }
}

static tw_code add_scene(tw_figure *figure, tw_scene *scene, cost *self, const tw_route *best,
                         tw_error *error) {
    const int64_t size = self->result->term_count;
    double *answer = tw_take(&self->posterior.workspace, size);
    if (!answer) {
        return tw_out_of_memory(error);
    }
    for (int64_t k = 0; k < size; k++) {
        answer[k] = isnan(self->result->terms[k].estimate) ? 0 : self->result->terms[k].estimate;
    }
    if (best->status != TW_NO_MINIMUM) {
        tw_add_landmark(
            scene,
            (tw_landmark){answer, tw_answer_style(best->status == TW_CONVERGED ? "best fit" : NULL), false});
    }
    weigh_penalty(self, best);
    if (best->status == TW_CONVERGED && value(self, answer, &self->least) == TW_GO_ON) {
        scene->routes.optimum = &self->least; /* the check refines the last iterate */
    }
    const tw_problem *limits = self->posterior.prior ? self->posterior.prior : &(tw_problem){0};
    const tw_problem problem = {.size = size,
                                .lower = limits->lower,
                                .upper = limits->upper,
                                .user = self,
                                .value = value,
                                .constraint_count = limits->constraint_count,
                                .constraint_lower = limits->constraint_lower,
                                .constraint_upper = limits->constraint_upper,
                                .constraints = limits->constraint_count > 0 ? constraints : NULL,
                                .name = name};
    return tw_add_scene(figure, scene, &problem, error);
}

static const char *cost_name(const tw_fit_options *options) {
    const bool squares = options->model == TW_LINEAR || options->model == TW_CURVE;
    if (options->model == TW_MLP) {
        return "mean loss";
    }
    if (options->prior != TW_PRIOR_NONE) {
        return "penalised mean cost";
    }
    return squares ? "mean squared error" : "mean negative log-likelihood";
}

tw_code tw_add_fit_descents(tw_figure *figure, const tw_table *table, const tw_fit_options *options,
                            const tw_fit_run *runs, int64_t run_count, tw_error *error) {
    tw_scene scene = {.routes.value_name = cost_name(options)};
    int64_t best = 0;
    /* One rank's share of the rows would give other contours than the fit's. */
    bool has_contours = run_count > 0 && options->model != TW_MLP && !options->communicator &&
                        tw_table_rows(table) >= runs->result->rows_used;
    for (int64_t k = 0; k < run_count; k++) {
        const tw_fit_result *result = runs[k].result;
        TW_TRY(tw_add_route(&scene.routes, runs[k].label, runs[k].history, result->status, error));
        const int lead = (result->status == TW_CONVERGED) - (runs[best].result->status == TW_CONVERGED);
        best = lead > 0 || (lead == 0 && result->objective < runs[best].result->objective) ? k : best;
        has_contours = has_contours && result->term_count > 0 &&
                       (double)result->rows_used * (double)result->term_count <= MOST_CELLS;
    }
    if (!has_contours) {
        figure->step_name = options->model == TW_MLP ? "epoch" : figure->step_name;
        tw_add_convergence(figure, &scene.routes);
        return TW_OK;
    }
    cost self = {.result = runs[best].result};
    tw_code code = open_cost(&self, table, options, error);
    code = code == TW_OK ? add_scene(figure, &scene, &self, &scene.routes.each[best], error) : code;
    close_cost(&self);
    return code;
}
