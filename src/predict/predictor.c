#include "predict/predictor.h"

#include "base/error.h"

tw_code tw_predictor_attach(const tw_terms *terms, tw_fit_result *result, tw_error *error) {
    (void)terms;
    (void)result;
    (void)error;
    return TW_OK;
}

void tw_predictor_detach(tw_fit_result *result) {
    (void)result;
}
