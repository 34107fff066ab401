/* Fitting a formula: a curve by least squares, or any likelihood. docs/curves.md describes both. */
#ifndef THALWEG_CURVE_H
#define THALWEG_CURVE_H

#include <thalweg/common.h>

/* In a formula a name is a column if the table has one by that name, else a parameter. Each list ends with
 * NULL, and its texts are as the command line takes them. */
typedef struct tw_curve_options {
    const char *formula;      /* "y ~ a*exp(-k*t)" for TW_CURVE; one row's log-likelihood for TW_LIKELIHOOD */
    const char *const *start; /* "a=1,k=0.1"; parameters that are left out are searched for */
    const char *const *bounds;     /* "k=0:inf" */
    const char *const *subject_to; /* "a + b <= 1" */
} tw_curve_options;

#endif
