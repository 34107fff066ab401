/* What a fit leaves for prediction. */
#ifndef TW_PREDICT_PREDICTOR_H
#define TW_PREDICT_PREDICTOR_H

#include "io/reading.h"
#include "terms/terms.h"

#include <thalweg/predict.h>

struct tw_predictor {
    tw_predictor_summary summary; /* which owns its texts */
    tw_recipe recipe;             /* a formula's has only its columns */
    tw_reading *readings;         /* for each variable */

    char *formula;        /* the right side of a curve, or a log-likelihood; else NULL */
    char **parameters;    /* its names for the estimates; ends with NULL */
    int64_t equations;    /* linear predictors: one, or one for each class of a softmax model but the first */
    int64_t size;         /* estimates: the recipe's terms for each equation in turn, or the parameters */
    double *estimates;    /* 0 for one that is absent */
    bool *absent;         /* it is collinear, and has no estimate */
    double *covariance;   /* size by size, or NULL */
    bool owns_covariance; /* a result's is not copied */
    tw_network *own_network; /* the summary's, unless that is a result's */
    double noise_sd;
    double degrees; /* of Student's t for the intervals; infinite for z */
};

/* Fills in result->predictor, from the rest of the result. */
tw_code tw_predictor_attach(tw_terms *terms, tw_fit_result *result, tw_error *error);

/* Frees it. */
void tw_predictor_detach(tw_fit_result *result);

/* Once the recipe, the classes and any parameters are known: sets the sizes, and makes room. */
tw_code tw_predictor_size(tw_predictor *predictor, tw_error *error);

/* Once all else is known: fills in what the summary says of it. */
void tw_predictor_sum_up(tw_predictor *predictor);

/* The name of each estimate in turn, as a fit's result has it. Start with all zeros but `predictor`. */
typedef struct tw_name_walk {
    const tw_predictor *predictor;
    int64_t index, feature;
} tw_name_walk;

/* To be freed. NULL if memory runs out. */
char *tw_next_estimate_name(tw_name_walk *walk);

/* A list that ends with NULL, with room for `count` texts that come from malloc, and its freeing. */
char **tw_texts_create(int64_t count);
void tw_texts_free(char **texts);

#endif
