/* Fitting a model to a table. docs/fit.md gives the conventions. */
#ifndef THALWEG_FIT_H
#define THALWEG_FIT_H

#include <signal.h>
#include <thalweg/communicator.h>
#include <thalweg/curve.h>
#include <thalweg/inference.h>
#include <thalweg/method.h>
#include <thalweg/network.h>
#include <thalweg/prior.h>
#include <thalweg/table.h>

typedef enum tw_model {
    TW_LINEAR = 0, /* least squares: the Gaussian likelihood */
    TW_LOGISTIC,   /* two classes, of which the later is 1; more, by softmax; or counts out of `trials` */
    TW_POISSON,    /* counts, with a log link */
    TW_CURVE,      /* least squares on curve.formula */
    TW_LIKELIHOOD, /* curve.formula is one row's log-likelihood */
    TW_MLP,        /* a neural network, for numbers or classes */
} tw_model;

/* All zeros are the defaults, so `tw_fit_options options = {.target = "price"}` is complete. A list of
 * names ends with NULL. A name that matches no column exactly may match one in another letter case. */
typedef struct tw_fit_options {
    const char *target;             /* a column, or a formula of columns */
    const char *const *features;    /* columns, formulas of them, or "a:b"; NULL is every other column */
    const char *const *exclude;     /* taken out of the features */
    const char *const *categorical; /* columns of numbers to treat as categories */
    const char *weights;            /* relative precisions (linear), or else counts of rows */
    const char *trials;             /* of a binomial target */
    const char *offset;             /* added to the linear predictor: a column, or a formula of columns */
    const char *const *baselines;   /* "column=level", in place of the first level */
    const char *positive_class;     /* the target's value that counts as 1, against all others */
    bool no_intercept;

    tw_model model;
    tw_curve_options curve;
    tw_prior prior;
    double prior_scale; /* a normal prior's standard deviation, or a Laplace prior's scale */
    tw_scale_choice scale_choice;
    const char *log_prior; /* a formula in the terms' names */
    double noise_sd;       /* of a linear model under a prior; 0 estimates it */

    tw_inference_options inference;
    int folds; /* of any cross-validation; 0 is 10 */

    tw_method method;
    const double *warm_start; /* a guess at each term's estimate, used if it beats the null model */
    tw_stepping
        stepping; /* a learning rate and the observer work on the raw coefficients and the mean cost */
    tw_switch std_errors; /* TW_AUTO leaves them out where they would dominate a long run */
    double tolerance;     /* the gap to the least objective that counts as converged, relative; 0 is 1e-10 */
    int64_t max_iterations; /* 0 is 10,000 */
    double max_seconds;     /* 0 is no limit */
    uint64_t seed;          /* of the sketch, the folds, and the search for a start */
    int threads;            /* 0 is all cores; the result has the same bits for any number */
    const char *kernels;    /* "avx512", "avx2" or "baseline"; NULL is the best that the processor runs */

    const volatile sig_atomic_t *cancel; /* set it to non-zero to get the best point so far */
    tw_progress progress;
    void *user; /* for `progress` and stepping.observe */

    /* The conventions of other libraries, which docs/library.md describes. */
    bool shortest; /* of the many solutions that collinear terms allow, take the one of least length */
    bool fractional_counts; /* a Poisson model's target may be any number from 0 */
    bool symmetric_prior;   /* softmax's first class has coefficients under the prior too */
    bool nonnegative;       /* a Laplace prior keeps only its positive half */
    double normal_sd;       /* of a normal prior that multiplies a Laplace prior: the elastic net */

    tw_network_options network; /* of TW_MLP */

    /* With one, every rank calls tw_fit with its own rows and the same options, and gets the same result or
     * the same error. A limit on time or a cancel flag on any rank stops them all, after a pass. */
    const tw_communicator *communicator;

    /* A file that keeps the work as it is done, so that the same call goes on from it after a kill. One from
     * another table or other options is refused. It is left in place. See docs/large-tables.md. */
    const char *checkpoint;
} tw_fit_options;

/* One coefficient. A number that does not exist is NaN. */
typedef struct tw_term {
    char *name; /* "intercept", a column's name, or "column[level]"; after "class:" in softmax */
    double estimate;
    double std_error;
    double statistic;    /* estimate / std_error: Student's t (linear) or z */
    double p_value;      /* two-sided */
    double lower, upper; /* the 95% interval */
    /* It follows from other terms to within rounding, and has no standard error. A built-in model's has no
     * estimate either; a formula's parameter keeps its own, which is one of many equal solutions.
     * With `shortest` it has both. */
    bool collinear;
    bool separates; /* it takes part in separating the classes, or the zero counts */
} tw_term;

/* A number that does not exist is NaN. Without TW_CONVERGED, the estimates are the best point that was
 * found, and there are no standard errors. */
typedef struct tw_fit_result {
    tw_status status;
    char reason[TW_MESSAGE_SIZE]; /* the evidence for the status, and what to do, in words */

    tw_term *terms; /* the intercept first */
    int64_t term_count;
    double *covariance; /* term_count by term_count, where there are standard errors; else NULL */
    char **classes;     /* all of a softmax model's; terms come class by class, from the second */
    int64_t class_count;
    char *target;                /* the column's name as the table spells it */
    char *positive_class;        /* the value of a two-valued target that counts as 1, or NULL */
    const char *std_errors_note; /* why there are no standard errors, or NULL if there are */
    bool posterior; /* they are the posterior's, by the Laplace approximation, and come without p-values */

    int64_t rows_used;
    int64_t rows_dropped; /* for a missing cell or a weight of zero */
    int64_t residual_df;  /* rows used, less terms estimated */

    double objective;      /* RSS / 2 (over noise_sd^2 under a prior) or the NLL, plus the prior's penalty */
    double gap;            /* the checked estimate of (objective - least objective) / objective */
    double log_likelihood; /* as R's logLik; NaN under a prior and for an exact fit */
    double deviance;       /* the residual sum of squares of a linear model */
    double null_deviance;  /* of the intercept alone, or of no term at all if there is no intercept */
    double r_squared, adjusted_r_squared, noise_sd; /* of a linear model */

    double prior_scale; /* as given or chosen */
    tw_path path;       /* if it was chosen */
    tw_inference inference;
    struct tw_predictor *predictor; /* for predict.h */

    char solver[128];    /* how it was solved, in words */
    const char *kernels; /* the instruction set that ran */
    int threads;
    int64_t iterations;
    int64_t passes; /* over the rows */
    double seconds;

    double gradient_norm; /* only with TW_TRAINED: of the mean cost, on standardised columns */
    tw_network_result network;

    int64_t recalled; /* results that came from the checkpoint; 0 if the fit started afresh */
} tw_fit_result;

/* Fits a model. TW_OK means that `result` holds an answer, whose status says what it is worth. */
TW_API tw_code tw_fit(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                      tw_error *error);

/* Least squares on a curve that is a callback. options->target is the column that it explains, and the
 * options for a formula's parameters apply. Derivatives come from differences. The result has no predictor.
 */
TW_API tw_code tw_fit_function(const tw_table *table, const tw_curve_function *function,
                               const tw_fit_options *options, tw_fit_result *result, tw_error *error);

/* As the JSON and a saved model spell it: "linear", "logistic", ... NULL past the last. */
TW_API const char *tw_model_name(tw_model model);

/* Safe after any call of tw_fit, whether it failed or not. */
TW_API void tw_fit_result_free(tw_fit_result *result);

#endif
