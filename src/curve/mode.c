/* Finding the posterior's mode: the callbacks of its problem, and the run of tw_minimize. */
#include "base/error.h"
#include "curve/posterior.h"
#include "curve/uncertainty.h"
#include "linalg/vectors.h"
#include "minimize/solver.h"
#include "solve/methods.h"

#include <stdio.h>

enum {
    MOST_NOISE_ROUNDS = 100
};

typedef struct session {
    tw_posterior *posterior;
    tw_matrix curvature;
    tw_row_order with_gradient; /* a method that will want the Hessian gets it from the same pass */
} session;

static double loss_factor(const tw_posterior *posterior) {
    return (posterior->loss.least_squares ? 2 : 1) / posterior->loss.total_weight;
}

static double prior_factor(const tw_posterior *posterior) {
    return -loss_factor(posterior) * posterior->noise_sd * posterior->noise_sd;
}

static const tw_loss_at *loss_at(tw_posterior *posterior, const double *x, tw_row_order order) {
    tw_watch_poll(&posterior->watch, 0, 0);
    return posterior->loss.at(posterior->loss.context, x, order);
}

static double cost(const tw_posterior *posterior, const double *x, const tw_loss_at *loss, double *gradient) {
    const tw_problem *prior = posterior->prior;
    if (gradient) {
        prior->gradient(prior->user, x, &(double){0}, gradient);
        tw_scale(posterior->size, prior_factor(posterior), gradient);
        tw_add_multiple(posterior->size, loss_factor(posterior), loss->gradient, gradient);
    }
    return -prior_factor(posterior) * tw_posterior_value(posterior, x, loss->value);
}

static tw_reply gradient(void *user, const double *x, double *result, double *slopes) {
    const session *self = user;
    const tw_loss_at *loss = loss_at(self->posterior, x, slopes ? self->with_gradient : TW_ROW_VALUES);
    if (loss) {
        *result = cost(self->posterior, x, loss, slopes);
    }
    return loss ? TW_GO_ON : TW_STOP;
}

static tw_reply value(void *user, const double *x, double *result) {
    return gradient(user, x, result, NULL);
}

/* The rows' loss is scaled up to stand for all of them. */
static tw_reply batch(void *user, const double *x, int64_t count, const int64_t *rows, double *result,
                      double *slopes) {
    const tw_posterior *posterior = ((const session *)user)->posterior;
    const double factor = (double)posterior->loss.rows / (double)count;
    const bool alone = !tw_has_prior(posterior);
    tw_loss_at loss = {.gradient = alone ? slopes : posterior->work};
    loss.value =
        factor * posterior->batch(posterior->loss.context, x, (tw_row_list){count, rows}, loss.gradient);
    tw_scale(posterior->size, alone ? factor * loss_factor(posterior) : factor, loss.gradient);
    *result = alone ? loss_factor(posterior) * loss.value : cost(posterior, x, &loss, slopes);
    return TW_GO_ON;
}

static tw_reply hessian(void *user, const double *x, double weight, const double *multipliers,
                        double *entries) {
    const session *self = user;
    tw_posterior *posterior = self->posterior;
    const tw_loss_at *loss = loss_at(posterior, x, TW_ROW_CURVATURES);
    if (!loss) {
        return TW_STOP;
    }
    tw_zero(posterior->size * posterior->size, self->curvature.cells);
    tw_posterior_add_curvature(posterior, x, weight * prior_factor(posterior), multipliers, self->curvature);
    for (int64_t j = 0; j < posterior->size; entries += ++j) {
        tw_copy(j + 1, tw_cell(self->curvature, 0, j), entries);
        tw_add_multiple(j + 1, weight * loss_factor(posterior), tw_cell(loss->hessian, 0, j), entries);
    }
    return TW_GO_ON;
}

static tw_reply constraints(void *user, const double *x, double *values) {
    const tw_problem *prior = ((const session *)user)->posterior->prior;
    return prior->constraints(prior->user, x, values);
}

static tw_reply jacobian(void *user, const double *x, double *entries) {
    const tw_problem *prior = ((const session *)user)->posterior->prior;
    return prior->jacobian(prior->user, x, entries);
}

static void round_kinks(void *user, const double *x, const double *lengths) {
    const tw_posterior *posterior = ((const session *)user)->posterior;
    if (posterior->prior->round_kinks) {
        posterior->prior->round_kinks(posterior->prior->user, x, lengths);
    }
    if (posterior->loss.round_kinks) {
        posterior->loss.round_kinks(posterior->loss.context, x, lengths);
    }
}

static void name(void *user, tw_item item, int64_t index, char text[TW_NAME_SIZE]) {
    const tw_problem *prior = ((const session *)user)->posterior->prior;
    prior->name(prior->user, item, index, text);
}

static void explain(void *user, const double *x, char text[TW_MESSAGE_SIZE]) {
    const tw_posterior *posterior = ((const session *)user)->posterior;
    if (!posterior->loss.explain || !posterior->loss.explain(posterior->loss.context, x, text)) {
        posterior->prior->explain(posterior->prior->user, x, text);
    }
}

static tw_problem problem_of(session *self, const double *typical) {
    const tw_posterior *posterior = self->posterior;
    const tw_problem *prior = posterior->prior;
    const bool constrained = prior->constraint_count > 0;
    return (tw_problem){.size = posterior->size,
                        .start = typical,
                        .lower = prior->lower,
                        .upper = prior->upper,
                        .user = self,
                        .value = value,
                        .gradient = gradient,
                        .constraint_count = prior->constraint_count,
                        .constraint_lower = prior->constraint_lower,
                        .constraint_upper = prior->constraint_upper,
                        .constraints = constrained ? constraints : NULL,
                        .jacobian = constrained ? jacobian : NULL,
                        .jacobian_pattern = prior->jacobian_pattern,
                        .hessian = hessian,
                        .linear_constraints = prior->linear_constraints,
                        .round_kinks = prior->round_kinks || posterior->loss.round_kinks ? round_kinks : NULL,
                        .name = name,
                        .explain = explain,
                        .row_count = posterior->batch ? posterior->loss.rows : 0,
                        .batch = posterior->batch ? batch : NULL};
}

static tw_reply show(tw_posterior *posterior, tw_iterate iterate) {
    const tw_fit_options *options = posterior->options;
    iterate.iteration += posterior->iterations;
    posterior->next_to_show = iterate.iteration + 1;
    posterior->halted = posterior->halted || options->stepping.observe(options->user, &iterate) == TW_STOP;
    posterior->watch.stopped = posterior->watch.stopped || posterior->halted;
    return posterior->halted ? TW_STOP : TW_GO_ON;
}

void tw_posterior_show(tw_posterior *posterior, const double *x, const tw_loss_at *loss) {
    if (posterior->options->stepping.observe && posterior->iterations >= posterior->next_to_show) {
        const double objective = cost(posterior, x, loss, posterior->work);
        show(posterior,
             (tw_iterate){0, posterior->size, x, objective, tw_norm(posterior->size, posterior->work),
                          .step = posterior->iterations > 0});
    }
}

static tw_reply observe(void *user, const tw_iterate *iterate) {
    tw_posterior *posterior = user;
    if (posterior->halted || posterior->iterations + iterate->iteration < posterior->next_to_show) {
        return posterior->halted ? TW_STOP : TW_GO_ON;
    }
    return show(posterior, *iterate);
}

/* Sharpening a kink at zero can leave a parameter beside it, by less than the objective's rounding. */
static void snap_to_zero(tw_posterior *posterior) {
    const tw_loss_at *loss = loss_at(posterior, posterior->x, TW_ROW_CURVATURES);
    for (int64_t j = 0; loss && j < posterior->size; j++) {
        const double x = posterior->x[j], before = tw_posterior_value(posterior, posterior->x, 0);
        const double worth = fabs(loss->gradient[j] * x) + fabs(*tw_cell(loss->hessian, j, j)) * x * x;
        if (worth <= 1e-14 * fabs(loss->value) && posterior->prior->lower[j] <= 0 &&
            posterior->prior->upper[j] >= 0) {
            posterior->x[j] = 0;
            const bool harmless = tw_posterior_value(posterior, posterior->x, 0) <= before;
            posterior->x[j] = harmless ? 0 : x;
        }
    }
}

/* A warm start tells tw_minimize that polishing may be enough. */
static tw_code minimize_once(session *self, const double *typical, tw_error *error) {
    tw_posterior *posterior = self->posterior;
    const tw_problem problem = problem_of(self, typical);
    tw_minimize_result earlier = posterior->found;
    earlier.x = posterior->x;
    tw_minimize_options options = tw_posterior_limits(posterior);
    options.method = posterior->options->method;
    options.stepping = posterior->options->stepping;
    options.stepping.observe = options.stepping.observe ? observe : NULL;
    options.user = posterior;
    if (tw_asks_for_training(options.method, &options.stepping)) {
        options.max_iterations = posterior->options->max_iterations; /* neither has a default there */
        options.tolerance = posterior->options->tolerance > 0 ? options.tolerance : 0;
    }
    options.warm_start = typical == posterior->x ? NULL : &earlier;
    const tw_journal_memo memo = {.journal = posterior->journal,
                                  .key = tw_journal_next_key(posterior->journal)};
    const tw_code code = tw_minimize_with_memo(&problem, &options, &memo, &posterior->found, error);
    tw_minimize_result_free(&earlier);
    if (code == TW_OK) {
        tw_copy(posterior->size, posterior->found.x, posterior->x);
        posterior->iterations += posterior->found.iterations;
    }
    if (code == TW_OK && posterior->found.status == TW_CONVERGED && posterior->prior->round_kinks &&
        posterior->prior->constraint_count == 0) {
        snap_to_zero(posterior);
    }
    return code;
}

/* The level that maximises the evidence has variance RSS / (rows - effective parameters) (MacKay, 1992). At
 * a kink that count jumps, and the level may swing about it. */
static tw_code settle_noise(session *self, const double *typical, tw_error *error) {
    tw_posterior *posterior = self->posterior;
    double last_change = 0;
    for (int round = 0; posterior->found.status == TW_CONVERGED; round++) {
        const tw_loss_at *loss = loss_at(posterior, posterior->x, TW_ROW_CURVATURES);
        double effective = 0;
        if (!loss) {
            break;
        }
        TW_TRY(tw_count_effective(posterior, loss, &effective, error));
        const double freedom = (double)posterior->loss.rows - effective;
        const double level = sqrt(2 * loss->value / freedom);
        if (round == MOST_NOISE_ROUNDS || !(freedom > 0.01)) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "the noise level, which weighs the rows against the prior, cannot be estimated "
                           "with so many parameters; give it with --noise-sd");
        }
        const double change = log(level / posterior->noise_sd);
        const bool swings = round > 2 && change * last_change < -0.9 * last_change * last_change;
        if (fabs(change) <= 1e-9 || swings || level <= posterior->least_noise_sd) {
            break;
        }
        last_change = change;
        posterior->noise_sd = level;
        TW_TRY(minimize_once(self, typical, error));
    }
    return TW_OK;
}

tw_code tw_posterior_minimize(tw_posterior *posterior, const double *typical, tw_error *error) {
    const bool newton = tw_chooses_method(posterior->options);
    session self = {posterior, tw_take_square(&posterior->workspace, posterior->size),
                    newton ? TW_ROW_CURVATURES : TW_ROW_SLOPES};
    if (!self.curvature.cells) {
        return tw_out_of_memory(error);
    }
    TW_TRY(minimize_once(&self, typical, error));
    return tw_estimates_noise(posterior) ? settle_noise(&self, typical, error) : TW_OK;
}
