/* A built-in model as stochastic descent sees it: the units in which it steps (pupil.c), for the run that
 * training.c makes of it.
 *
 * With a learning rate the parameters are the raw coefficients, and the cost is the textbooks'. Without one,
 * the dense terms are centred, and scaled to a curvature of 1 at the null model. */
#ifndef TW_FIT_PUPIL_H
#define TW_FIT_PUPIL_H

#include "fit/fitter.h"
#include "fit/staging.h"

typedef struct tw_pupil {
    tw_fitter *fit;
    double lasso; /* a Laplace prior adds this times each |theta[j]| times the frame's scale */
    tw_staging staging;
    tw_linear_model model;

    double cost; /* the mean cost of the steps, over the fit's objective */
    double
        *curvatures; /* of the objective in each term's theta, at the null model and with the term centred */
    double *means;   /* of the terms, in the frame's units */
    double trace;    /* of the cost's Hessian there, in the standardised parameters */
    double slope;    /* the root mean square of a row's gradient in one of those */
} tw_pupil;

/* Measures the terms for a pupil that has its `fit` and `lasso`, with arrays from the fit's workspace. It
 * leaves the fit's point at the null model. */
tw_code tw_pupil_open(tw_pupil *pupil);

/* Chooses the staging's units for the fit's settled training, and sets up the model in them. */
tw_code tw_pupil_choose_units(tw_pupil *pupil);

/* Between the parameters and the fit's theta. */
void tw_pupil_to_theta(const tw_pupil *pupil, const double *x, double *theta);
void tw_pupil_from_theta(const tw_pupil *pupil, const double *theta, double *x);

/* The greatest curvature of the mean cost of a typical batch. `work` has room for 2 of the model's width. */
double tw_pupil_batch_curvature(const tw_pupil *pupil, int64_t batch_size, double *work);

/* The factor of |theta[j]| in the objective. */
static inline double tw_pupil_lasso(const tw_pupil *pupil, int64_t term) {
    return term > 0 ? pupil->lasso * pupil->fit->rows.frame.scale[term] : 0;
}

#endif
