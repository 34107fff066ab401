/* What options.inference asks for, beyond what the engines give. */
#ifndef TW_INFER_INFER_H
#define TW_INFER_INFER_H

#include "fit/fit.h"
#include "terms/terms.h"

static inline bool tw_is_least_squares(const tw_fit_options *options) {
    return options->model == TW_LINEAR || options->model == TW_CURVE;
}

/* Under a prior, clusters only shape the folds. */
static inline bool tw_wants_sandwich(const tw_fit_options *options) {
    return options->prior == TW_PRIOR_NONE && (options->inference.robust || options->inference.cluster);
}

/* Those that were estimated, with the noise level of least squares. */
int64_t tw_count_parameters(const tw_fit_options *options, const tw_fit_result *result);

/* `engine` made the result from these terms, and can fit variations on them. */
tw_code tw_infer(const tw_terms *terms, tw_engine engine, tw_fit_result *result, tw_error *error);

#endif
