/* Predicting with a fitted model, and keeping it in a file. docs/predict.md describes both. */
#ifndef THALWEG_PREDICT_H
#define THALWEG_PREDICT_H

#include <stdio.h>
#include <thalweg/fit.h>
#include <thalweg/read.h>

/* A fit's result->predictor lives as long as the result. It does not refer to the table that was fitted,
 * and any number of threads may use it at once. */
typedef struct tw_predictor tw_predictor;

typedef struct tw_predictor_summary {
    tw_model model;
    tw_status status;   /* of the fit; with any but TW_CONVERGED the estimates are only its best point */
    const char *reason; /* for the status */
    const char *target; /* predictions are on its scale: for "log(price)" they are logarithms */
    bool target_is_formula;
    const char *offset;         /* its column; NULL if it is a formula, or there is none */
    const char *const *classes; /* of a classifier; of two, the second is the positive one */
    int64_t class_count;        /* 0 for any other model, and for counts out of trials */
    int64_t collinear_terms; /* they count as 0, which is right for rows that are collinear in the same way */
    const tw_network *network; /* of TW_MLP; else NULL */
    int64_t estimate_count;    /* the fit's terms */
    int64_t table_width;       /* the most columns that a table without names may have; 0 is any number */
} tw_predictor_summary;

/* The summary lives as long as the predictor. */
TW_API const tw_predictor_summary *tw_predictor_describe(const tw_predictor *predictor);

/* All zeros are the defaults. */
typedef struct tw_predict_options {
    int64_t first_row, row_count; /* from 0; a count of 0 is all the rest */
    int64_t rows_before;          /* added to the rows in messages, if the table is a piece of a longer one */
    bool skip_unseen;             /* a level that the fit never saw is a missing cell, not an error */
    double level;                 /* of the intervals; 0 is 0.95 */
    int threads;                  /* 0 is all cores; the results have the same bits for any number */
    const char *kernels;          /* as in tw_fit_options */
    const double *estimates; /* in place of the model's own, such as a draw from the posterior; or NULL */
} tw_predict_options;

/* The caller's arrays, with an entry for each row that is predicted. Those that are NULL are not computed.
 * A row with a missing cell gets NaN, and the class -1. */
typedef struct tw_predictions {
    /* The expected target. For two classes or trials, the probability of the positive class; for more
     * classes, of the likeliest. For TW_LIKELIHOOD, the row's log-likelihood. */
    double *mean;
    double *link;          /* the log-odds of that probability, the log of a Poisson mean, or else the mean */
    int32_t *likeliest;    /* a classifier's class */
    double *probabilities; /* a classifier's: class_count of them for each row, a row's together */

    /* These need a fit with standard errors. */
    double *std_error;                           /* of the mean */
    double *lower, *upper;                       /* the confidence interval of the mean */
    double *prediction_lower, *prediction_upper; /* for a new observation of a linear model or a curve */

    double
        *logits; /* a classifier's linear predictors, laid out as the probabilities; the first class's is 0 */
} tw_predictions;

/* Finds the model's columns in the table by their names, and predicts its rows. `options` may be NULL. */
TW_API tw_code tw_predict(const tw_predictor *predictor, const tw_table *table,
                          const tw_predict_options *options, const tw_predictions *predictions,
                          tw_error *error);

/* Reads a table of any size for a model, a piece at a time. It takes what tw_table_read does, but reads the
 * model's columns as the fit did, and no others. The predictor and `options->encoding` must outlive it. */
typedef struct tw_reader tw_reader;

/* The path "-" is standard input. Close the reader with tw_reader_close. */
TW_API tw_code tw_reader_open(const tw_predictor *predictor, const char *path, const tw_read_options *options,
                              tw_reader **reader, tw_error *error);

/* Gives the next rows, of which there may be none, and NULL after the last. The piece is the reader's, and
 * lasts until the next call. */
TW_API tw_code tw_reader_next(tw_reader *reader, tw_table **piece, tw_error *error);

/* Accepts NULL. */
TW_API void tw_reader_close(tw_reader *reader);

/* Writes the model as JSON: to a stream, or to a file, which is replaced whole or not at all. A fit that did
 * not converge is written too, with its status. */
TW_API tw_code tw_predictor_write(const tw_predictor *predictor, FILE *stream, tw_error *error);
TW_API tw_code tw_predictor_save(const tw_predictor *predictor, const char *path, tw_error *error);

/* Reads a saved model. The covariance matrix is most of a wide model's file, and only standard errors and
 * intervals need it. */
TW_API tw_code tw_predictor_load(const char *path, bool with_covariance, tw_predictor **predictor,
                                 tw_error *error);

/* The same, with the covariance, from the text that tw_predictor_write gives. */
TW_API tw_code tw_predictor_parse(const char *text, tw_predictor **predictor, tw_error *error);

/* For a predictor that was loaded. Accepts NULL. */
TW_API void tw_predictor_free(tw_predictor *predictor);

#endif
