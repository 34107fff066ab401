/* What options.inference asks for, beyond what the engines give. */
#ifndef TW_INFER_INFER_H
#define TW_INFER_INFER_H

#include "fit/fit.h"
#include "terms/terms.h"

static inline bool tw_is_formula(const tw_fit_options *options) {
    return options->model == TW_CURVE || options->model == TW_LIKELIHOOD;
}

static inline bool tw_is_least_squares(const tw_fit_options *options) {
    return options->model == TW_LINEAR || options->model == TW_CURVE;
}

/* `engine` made the result from these terms, and can fit variations on them. */
tw_code tw_infer(const tw_terms *terms, tw_engine engine, tw_fit_result *result, tw_error *error);

#endif
