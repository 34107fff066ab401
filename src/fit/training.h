/* Fitting a built-in model by stochastic descent. */
#ifndef TW_FIT_TRAINING_H
#define TW_FIT_TRAINING_H

#include "fit/fitter.h"

#include <math.h>

/* What a Laplace prior changes. */
typedef struct tw_lesson {
    double lasso; /* the objective has this times each |theta[j]| times the frame's scale */

    /* The check, which sets the verdict on the fit's point, and may overwrite its value and gradient. */
    tw_code (*judge)(void *context);
    void *context;
} tw_lesson;

/* Whether the check is made. Its matrix would take far longer than the steps if there are many terms, so then
 * only a tolerance asks for it. */
bool tw_fit_checks_training(const tw_fitter *fit);

/* The subgradient nearest zero of a function with this slope, plus weight * |x|. */
static inline double tw_shortest_subgradient(double slope, double weight, double x) {
    return slope + (x != 0 ? copysign(weight, x) : fmax(-weight, fmin(-slope, weight)));
}

/* Trains from zero, or from the options' warm start. Leaves the point evaluated, the verdict, the status, and
 * fit->training. */
tw_code tw_fit_train(tw_fitter *fit, tw_lesson lesson);

/* Puts the run's own words in a result that is filled in. */
void tw_fit_explain_training(const tw_fitter *fit, tw_fit_result *result);

#endif
