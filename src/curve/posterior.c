#include "curve/posterior.h"

#include "base/error.h"
#include "base/sentence.h"
#include "lang/parameters.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"
#include "solve/methods.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_ITERATIONS = 10000,
    TERM_BYTES = 48 /* of a prior's term, beyond the name */
};

static const char *fault_in(const tw_fit_options *options) {
    const bool scaled = options->prior == TW_PRIOR_NORMAL || options->prior == TW_PRIOR_LAPLACE;
    if (options->method == TW_METHOD_NORMAL || options->method == TW_METHOD_QR) {
        return "the methods 'normal' and 'qr' do not take a formula; use auto";
    }
    if ((unsigned)options->prior > TW_PRIOR_FORMULA ||
        (options->prior == TW_PRIOR_FORMULA) != (options->log_prior != NULL)) {
        return "TW_PRIOR_FORMULA and log_prior go together";
    }
    if (options->scale_choice != TW_SCALE_GIVEN ||
        (scaled && !(options->prior_scale >= 1e-70 && options->prior_scale <= 1e70))) {
        return "with a formula, a prior's scale must be given, between 1e-70 and 1e70";
    }
    if (options->noise_sd != 0 &&
        !(options->prior != TW_PRIOR_NONE && options->noise_sd >= 1e-70 && options->noise_sd <= 1e70 &&
          (options->model == TW_LINEAR || options->model == TW_CURVE))) {
        return "the noise's standard deviation is for least squares under a prior, from 1e-70 to 1e70";
    }
    const bool sensible = options->tolerance >= 0 && options->tolerance < 1 && options->max_iterations >= 0 &&
                          options->max_seconds >= 0 && options->threads >= 0;
    return sensible ? NULL : "the tolerance must be between 0 and 1, and no limit can be negative";
}

tw_code tw_posterior_begin(tw_posterior *posterior, const tw_table *table, const tw_fit_options *options,
                           tw_error *error) {
    *posterior = (tw_posterior){.options = options,
                                .journal = table->journal,
                                .workspace.pager = table->pager,
                                .noise_sd = options->noise_sd > 0 ? options->noise_sd : 1,
                                .watch = {.cancel = options->cancel,
                                          .deadline = tw_deadline(tw_seconds(), options->max_seconds),
                                          .progress = options->progress,
                                          .user = options->user,
                                          .stage = "fitting"}};
    const char *fault = fault_in(options);
    return fault ? TW_FAIL(error, TW_ERROR_INPUT, "%s", fault) : TW_OK;
}

/* The log of a normal or a Laplace density on every parameter, as a formula. NULL if there is no room. */
static const char *write_log_prior(tw_posterior *posterior) {
    size_t room = TERM_BYTES;
    for (int64_t j = 0; j < posterior->size; j++) {
        room += strlen(posterior->names[j]) + TERM_BYTES;
    }
    char *text = tw_take_items(&posterior->workspace, (int64_t)room, 1);
    const tw_fit_options *options = posterior->options;
    int exponent = 0; /* the scale is written in whole numbers, which no locale spells otherwise */
    const double digits = ldexp(frexp(options->prior_scale, &exponent), 53);
    const bool normal = options->prior == TW_PRIOR_NORMAL;
    if (text) {
        snprintf(text, room, "(0");
        for (int64_t j = 0; j < posterior->size; j++) {
            tw_append(text, room, normal ? " - `%s`^2/2" : " - abs(`%s`)", posterior->names[j]);
        }
        tw_append(text, room, ")/(%.0f*2^%d)^%d", digits, exponent - 53, normal ? 2 : 1);
    }
    return text;
}

tw_code tw_posterior_name(tw_posterior *posterior, const char *const *names, tw_error *error) {
    const tw_fit_options *options = posterior->options;
    posterior->names = names;
    while (names[posterior->size]) {
        posterior->size++;
    }
    const char *log_prior = options->log_prior ? options->log_prior : "0";
    if (options->prior == TW_PRIOR_NORMAL || options->prior == TW_PRIOR_LAPLACE) {
        log_prior = write_log_prior(posterior);
    }
    posterior->x = tw_take(&posterior->workspace, posterior->size);
    posterior->work = tw_take(&posterior->workspace, 3 * posterior->size);
    if (posterior->workspace.failed) {
        return tw_out_of_memory(error);
    }
    const tw_formula_options limits = {options->curve.start, options->curve.bounds, options->curve.subject_to,
                                       .threads = 1, .kernels = options->kernels};
    TW_TRY(tw_formula_of_parameters(names, log_prior, &limits, &posterior->formula, error));
    posterior->prior = tw_formula_problem(posterior->formula);
    return TW_OK;
}

void tw_posterior_close(tw_posterior *posterior) {
    tw_minimize_result_free(&posterior->found);
    tw_formula_free(posterior->formula);
    tw_workspace_free(&posterior->workspace);
}

bool tw_chooses_method(const tw_fit_options *options) {
    const tw_stepping *stepping = &options->stepping;
    return options->method == TW_METHOD_AUTO && stepping->line_search == TW_LINE_SEARCH_AUTO &&
           stepping->learning_rate == 0 && stepping->momentum == 0 && stepping->memory == 0 &&
           !tw_asks_for_training(options->method, stepping);
}

void tw_posterior_name_method(const tw_posterior *posterior, tw_fit_result *result) {
    const tw_method_traits *traits = tw_method_find(posterior->found.method);
    if (tw_method_is_stochastic(posterior->found.method)) {
        tw_training_describe(&posterior->found.owner->training, result->solver, sizeof result->solver);
    } else {
        const char *constrained =
            posterior->found.method == TW_METHOD_SQP ? "SQP" : "the interior point method";
        tw_append(result->solver, sizeof result->solver, "%s", traits ? traits->title : constrained);
    }
}

static double tolerance_of(const tw_posterior *posterior) {
    return posterior->options->tolerance > 0 ? posterior->options->tolerance : 1e-10;
}

int64_t tw_posterior_iterations_left(const tw_posterior *posterior) {
    const int64_t most = posterior->options->max_iterations;
    return (most > 0 ? most : DEFAULT_ITERATIONS) - posterior->iterations;
}

double tw_posterior_value(const tw_posterior *posterior, const double *x, double loss) {
    double log_prior = 0;
    posterior->prior->value(posterior->prior->user, x, &log_prior);
    return loss / (posterior->noise_sd * posterior->noise_sd) - log_prior;
}

void tw_posterior_add_curvature(const tw_posterior *posterior, const double *x, double weight,
                                const double *multipliers, tw_matrix hessian) {
    const tw_problem *prior = posterior->prior;
    double *unit = posterior->work, *column = unit + posterior->size;
    tw_zero(posterior->size, unit);
    for (int64_t j = 0; j < posterior->size && !tw_is_loss_alone(posterior); j++) {
        unit[j] = 1;
        prior->hessian_product(prior->user, x, weight, multipliers, unit, column);
        tw_add_multiple(j + 1, 1, column, tw_cell(hessian, 0, j));
        unit[j] = 0;
    }
}

/* Near a minimum the gap is the square of the distance. */
tw_minimize_options tw_posterior_limits(const tw_posterior *posterior) {
    const tw_fit_options *options = posterior->options;
    const tw_watch *watch = &posterior->watch;
    const double seconds_left = watch->deadline > 0 ? fmax(watch->deadline - tw_seconds(), 1e-12) : 0;
    return (tw_minimize_options){.tolerance = sqrt(tolerance_of(posterior)) / 10,
                                 .max_iterations = tw_max(tw_posterior_iterations_left(posterior), 1),
                                 .max_seconds = seconds_left,
                                 .seed = options->seed,
                                 .threads = options->threads,
                                 .kernels = options->kernels,
                                 .cancel = options->cancel};
}
