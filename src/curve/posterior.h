/* A loss on the rows, with a prior, bounds and constraints on its parameters, as a problem for tw_minimize.
 * Its objective is the fit's mean cost: the negative log-posterior, times 2 noise_sd^2 / rows for least
 * squares and 1 / rows otherwise. */
#ifndef TW_CURVE_POSTERIOR_H
#define TW_CURVE_POSTERIOR_H

#include "base/watch.h"
#include "curve/row_formula.h"
#include "curve/triangle.h"
#include "problem/gate.h"

#include <thalweg/fit.h>
#include <thalweg/formula.h>
#include <thalweg/minimize.h>

/* Half the weighted sum of squares, or the negative log-likelihood, at a point. */
typedef struct tw_loss_at {
    double value; /* not finite where the loss, or a slope that was asked for, is undefined */
    double *gradient;
    tw_matrix hessian; /* its upper triangle */
} tw_loss_at;

typedef struct tw_row_loss {
    void *context;
    const tw_loss_at *(*at)(void *context, const double *x, tw_row_order order); /* NULL ends the run */
    /* As in a tw_problem; either may be NULL. */
    void (*round_kinks)(void *context, const double *x, const double *lengths);
    bool (*explain)(void *context, const double *x, char text[TW_MESSAGE_SIZE]);
    bool least_squares;
    int64_t rows;
    double total_weight;
    double slope_error; /* relative, of slopes that come from differences; else 0 */
} tw_row_loss;

typedef struct tw_posterior {
    const tw_fit_options *options;
    const char *const *names; /* they end with NULL */
    int64_t size;
    tw_row_loss loss;
    /* The loss and its gradient on a few rows, for stochastic descent; or NULL. */
    double (*batch)(void *context, const double *x, tw_row_list rows, double *gradient);
    double noise_sd;       /* of least squares under a prior, or a first guess at it; else 1 */
    double least_noise_sd; /* residuals as small as this are only rounding */
    int64_t iterations, next_to_show;
    bool halted; /* by the observer */

    tw_journal *journal; /* the table's */
    tw_watch watch;
    tw_workspace workspace;
    tw_formula *formula;
    const tw_problem *prior; /* the log-prior, with the start, the bounds and the constraints */
    double *x;               /* the point in hand */
    double *work;            /* three vectors */
    tw_minimize_result found;
} tw_posterior;

/* Checks the options, and starts the clock. Close it whether this fails or not. */
tw_code tw_posterior_begin(tw_posterior *posterior, const tw_table *table, const tw_fit_options *options,
                           tw_error *error);
tw_code tw_posterior_name(tw_posterior *posterior, const char *const *names, tw_error *error);
void tw_posterior_close(tw_posterior *posterior);

static inline bool tw_has_prior(const tw_posterior *posterior) {
    return posterior->options->prior != TW_PRIOR_NONE;
}

static inline bool tw_is_loss_alone(const tw_posterior *posterior) {
    return !tw_has_prior(posterior) && posterior->prior->constraint_count == 0;
}

static inline bool tw_estimates_noise(const tw_posterior *posterior) {
    return tw_has_prior(posterior) && posterior->loss.least_squares && posterior->options->noise_sd == 0;
}

/* Whether the options leave the method open, and do not ask for one of the textbook's. */
bool tw_chooses_method(const tw_fit_options *options);

/* Adds the method that tw_minimize ran, in words, to the result's `solver`. */
void tw_posterior_name_method(const tw_posterior *posterior, tw_fit_result *result);

int64_t tw_posterior_iterations_left(const tw_posterior *posterior);

/* The negative log-posterior at x, where the loss has this value. */
double tw_posterior_value(const tw_posterior *posterior, const double *x, double loss);

/* Adds the Hessian of weight * log-prior + multipliers . constraints to an upper triangle. */
void tw_posterior_add_curvature(const tw_posterior *posterior, const double *x, double weight,
                                const double *multipliers, tw_matrix hessian);

/* Shows the observer x as the current iteration. If it says stop, so does the watch. */
void tw_posterior_show(tw_posterior *posterior, const double *x, const tw_loss_at *loss);

/* The options for tw_minimize that need no observer. */
tw_minimize_options tw_posterior_limits(const tw_posterior *posterior);

/* Minimises from the point in hand, and settles the noise level if that is not given. `typical` is the start
 * that gives the parameters their sizes; it is x itself if no method has run yet. Leaves x and `found`. */
tw_code tw_posterior_minimize(tw_posterior *posterior, const double *typical, tw_error *error);

#endif
