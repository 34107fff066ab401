/* What a fit leaves for prediction. */
#ifndef TW_PREDICT_PREDICTOR_H
#define TW_PREDICT_PREDICTOR_H

#include "terms/terms.h"

/* Fills in result->predictor, from the rest of the result. */
tw_code tw_predictor_attach(const tw_terms *terms, tw_fit_result *result, tw_error *error);

/* Frees it. */
void tw_predictor_detach(tw_fit_result *result);

#endif
