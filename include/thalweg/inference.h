/* Judging a fit. docs/inference.md describes each figure. */
#ifndef THALWEG_INFERENCE_H
#define THALWEG_INFERENCE_H

#include <thalweg/common.h>

/* All zeros are the defaults: the model's own standard errors, and 95% intervals from them. */
typedef struct tw_inference_options {
    bool robust;         /* sandwich standard errors */
    const char *cluster; /* the same, for rows that are correlated within each value of this column */
    bool profile;        /* intervals from the profile likelihood, whose ends may be infinite */
    double level;        /* of the intervals; 0 is 0.95 */
    /* Features or terms to test together for being 0, or for a value as in "k=1"; ends with NULL. The test is
     * by the likelihood ratio, or Wald's with sandwich standard errors. */
    const char *const *test;
    bool cross_validate; /* measure the error on held-out rows */
} tw_inference_options;

typedef struct tw_test {
    double statistic;   /* F for least squares, else chi-squared */
    double df;          /* the parameters that the smaller model lacks */
    double residual_df; /* F's second degrees of freedom; infinite for chi-squared */
    double p_value;
} tw_test;

/* Weighted means over the rows, each of which is predicted by the fit that did not see its fold. */
typedef struct tw_held_out {
    int64_t folds;
    double deviance, std_error; /* of one row; for least squares it is the squared error */
    double rmse;                /* of least squares, and of a Poisson model */
    double accuracy;            /* of a logistic model: the share in the likeliest class */
} tw_held_out;

/* A number that does not exist, or was not asked for, is NaN. */
typedef struct tw_inference {
    bool global;      /* the fit converged and its objective is convex, so no other point is better */
    double level;     /* of the intervals */
    double degrees;   /* of Student's t behind the p-values and the intervals; infinite for z */
    int64_t clusters; /* behind the standard errors; else 0 */

    int64_t parameters; /* estimated, with the noise level of least squares */
    double aic, bic;
    tw_test test;
    tw_held_out held_out;
    char note[TW_MESSAGE_SIZE]; /* why something that was asked for is missing; else empty */

    uint64_t sample; /* a hash of the kind of likelihood, the rows used, their targets and their weights */
} tw_inference;

struct tw_fit_options;
struct tw_fit_result;

/* Refuses options that mean nothing together, as tw_fit does, but before there is a table. */
TW_API tw_code tw_fit_check_options(const struct tw_fit_options *options, tw_error *error);

/* The likelihood-ratio test of a model against a larger one that it is a special case of. Both must have
 * converged, without a prior, on the same rows. That they are nested is for the caller to know. */
TW_API tw_code tw_fit_compare(const struct tw_fit_result *smaller, const struct tw_fit_result *larger,
                              tw_test *test, tw_error *error);

#endif
