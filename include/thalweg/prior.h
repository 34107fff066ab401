/* Priors on a fit's coefficients, and choosing their scale. docs/priors.md describes them. */
#ifndef THALWEG_PRIOR_H
#define THALWEG_PRIOR_H

#include <thalweg/common.h>

/* The first two are on every raw coefficient but the intercept, about 0. */
typedef enum tw_prior {
    TW_PRIOR_NONE = 0,
    TW_PRIOR_NORMAL,
    TW_PRIOR_LAPLACE, /* which gives exact zeros */
    TW_PRIOR_FORMULA, /* tw_fit_options.log_prior */
} tw_prior;

typedef enum tw_scale_choice {
    TW_SCALE_GIVEN = 0,
    TW_SCALE_BY_CROSS_VALIDATION,
    TW_SCALE_BY_EVIDENCE, /* under a Laplace prior, by Schwarz's approximation (BIC) */
} tw_scale_choice;

/* One of the scales that were tried, from the tightest to the widest. Those of a linear model all go with
 * the result's noise_sd. A number that does not exist is NaN. */
typedef struct tw_path_step {
    double scale;
    int64_t nonzeros;        /* coefficients, without the intercept */
    double deviance;         /* on all the rows */
    double score, std_error; /* the held-out deviance for each row, or the log of the evidence */
} tw_path_step;

typedef struct tw_path {
    tw_path_step *steps;
    int64_t count, chosen;
} tw_path;

#endif
