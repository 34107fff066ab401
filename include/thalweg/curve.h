/* Fitting a formula: a curve by least squares, or any likelihood. docs/curves.md describes both. */
#ifndef THALWEG_CURVE_H
#define THALWEG_CURVE_H

#include <thalweg/method.h>

/* In a formula a name is a column if the table has one by that name, else a parameter. Each list ends with
 * NULL, and its texts are as the command line takes them. */
typedef struct tw_curve_options {
    const char *formula;      /* "y ~ a*exp(-k*t)" for TW_CURVE; one row's log-likelihood for TW_LIKELIHOOD */
    const char *const *start; /* "a=1,k=0.1"; parameters that are left out are searched for */
    const char *const *bounds;     /* "k=0:inf" */
    const char *const *subject_to; /* "a + b <= 1" */
    bool known_noise; /* a curve's weights are 1 / variance, so the residuals do not scale its standard errors
                       */
    struct tw_sampler *sampler; /* set by tw_fit_function */
} tw_curve_options;

/* A curve that has no formula, for tw_fit_function. */
typedef struct tw_curve_function {
    const char *const *parameters; /* their names, as a formula could have them; ends with NULL */
    /* Gives the curve's value on each row of the table. It runs on the caller's thread, within the bounds. */
    tw_reply (*values)(void *user, const double *parameters, double *values);
    void *user;
} tw_curve_function;

#endif
