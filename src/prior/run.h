/* The state of one call of tw_fit_path, shared by its search (prior.c) and its result (result.c). */
#ifndef TW_PRIOR_RUN_H
#define TW_PRIOR_RUN_H

#include "fit/fitter.h"
#include "prior/subset.h"
#include "prior/walk.h"

typedef struct tw_prior_run {
    tw_fitter fit; /* whose point is the null model until the result is filled in */
    tw_subset rotated;
    tw_partition folds;
    tw_walk walk;
    bool has_chosen;
} tw_prior_run;

/* In raw units, by the walk's dispersion. */
double tw_prior_scale_of(const tw_prior_run *run, double strength);
double tw_prior_noise_sd(const tw_prior_run *run);

/* From the descent's point. */
tw_code tw_prior_fill_result(tw_prior_run *run, tw_fit_result *result);

/* Adds the path, and says how the scale was chosen. */
tw_code tw_prior_fill_path(const tw_prior_run *run, tw_fit_result *result);

#endif
