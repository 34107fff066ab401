/* A walk along a prior's scales, from one that holds every coefficient at or near zero to one that no longer
 * holds any back, and the choice among them.
 *
 * In standard units a fit minimises loss + penalty, which is its objective times the dispersion: the noise's
 * variance, or 1 for a likelihood without one. The coefficients depend only on the strength, which is the
 * dispersion over the scale (Laplace) or over its square (normal). */
#ifndef TW_PRIOR_WALK_H
#define TW_PRIOR_WALK_H

#include "fit/folds.h"
#include "prior/descent.h"
#include "prior/row_space.h"

typedef struct tw_station {
    double strength, loss;
    int64_t nonzeros;
    double objective;
    double score, std_error; /* as in tw_path_step */
    double *x;               /* under a Laplace prior */
} tw_station;

typedef struct tw_walk {
    tw_descent descent;
    const double *start; /* the null model */
    double dispersion;   /* 0 until it is estimated */
    /* Under a normal prior: each term's length about its mean, at the null model. The stations follow from
     * these, and so do not depend on how the table is stored or centred. */
    double *spreads;
    bool by_evidence;
    const tw_partition *folds; /* or else by these */
    bool splits_rows;

    /* If it has rows, this fits the stations, and the descent stays at the null model. */
    tw_row_space space;
    bool blurred; /* rounding would have shown in it, which stopped the walk */

    /* An iterative descent gets slower as the prior widens, so its walk ends once the fits have clearly begun
     * to follow the noise. That shows in the evidence, or in the held-out loss of one fold, which goes ahead.
     */
    struct tw_trial *scout;
    double best_sign;
    bool past_the_best;

    tw_station *stations; /* by falling strength */
    int64_t count, capacity, chosen;
    tw_workspace memory;
} tw_walk;

void tw_walk_free(tw_walk *walk);

/* Under a normal prior, from a descent that has just evaluated the null model. */
tw_code tw_walk_measure_spreads(tw_walk *walk);

/* Drops the stations, and the rows' space. */
void tw_walk_restart(tw_walk *walk);

/* Fits every station. By evidence, it also scores them and chooses. */
tw_code tw_walk_along(tw_walk *walk);

/* Scores the stations by their held-out deviance, and chooses (validate.c). */
tw_code tw_walk_validate(tw_walk *walk);

/* The first fold's held-out loss at the descent's strength. */
tw_code tw_walk_scout(tw_walk *walk, double *loss);
void tw_walk_dismiss_scout(tw_walk *walk);

/* Chooses the first of the best scores. */
void tw_walk_choose(tw_walk *walk);

/* The relative gap to which stations are fitted. A quadratic loss gets the last digits in one step. */
static inline double tw_walk_aim(const tw_walk *walk) {
    const tw_descent *descent = &walk->descent;
    const double gram =
        (double)descent->rows->design->all_rows * (double)descent->size * (double)descent->size;
    return gram <= 2e6 || (tw_descent_is_quadratic(descent) && tw_descent_is_small(descent)) ? 1e-16 : 1e-8;
}

/* The deviance, in the target's units, that a loss stands for. */
static inline double tw_walk_deviance(const tw_walk *walk, double loss) {
    const tw_response *response = &walk->descent.rows->design->response;
    return 2 * loss / response->weight_scale / response->scale / response->scale;
}

/* The noise of a linear model (noise.c). */

/* Estimates the dispersion at the descent's point. */
tw_code tw_walk_estimate_noise(tw_walk *walk);

/* Finds the dispersion that agrees with that estimate, under a Laplace prior whose strength is the
 * dispersion over `scale`. */
tw_code tw_walk_settle_noise(tw_walk *walk, double scale);

#endif
