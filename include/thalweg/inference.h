/* Judging a fit. docs/inference.md describes each figure. */
#ifndef THALWEG_INFERENCE_H
#define THALWEG_INFERENCE_H

#include <thalweg/common.h>

/* All zeros are the defaults: the model's own standard errors, and 95% intervals from them. */
typedef struct tw_inference_options {
    bool robust;         /* sandwich standard errors */
    const char *cluster; /* the same, for rows that are correlated within each value of this column */
    bool profile;        /* intervals from the profile likelihood */
    double level;        /* of the intervals; 0 is 0.95 */
    const char *const
        *test; /* features or parameters to test together, by the likelihood ratio; ends with NULL */
    bool cross_validate; /* measure the error on held-out rows */
} tw_inference_options;

/* A number that does not exist, or was not asked for, is NaN. */
typedef struct tw_inference {
    double degrees; /* of Student's t behind the p-values and the intervals; infinite for z */
    double aic, bic;
    double test_statistic, test_df, test_p_value;
    double held_out_deviance, held_out_std_error; /* for each row */
} tw_inference;

struct tw_fit_options;

/* Refuses options that mean nothing together, as tw_fit does, but before there is a table. */
TW_API tw_code tw_fit_check_options(const struct tw_fit_options *options, tw_error *error);

#endif
