#include "infer/infer.h"

#include "base/error.h"

tw_code tw_infer(const tw_terms *terms, tw_engine engine, tw_fit_result *result, tw_error *error) {
    (void)terms;
    (void)engine;
    (void)result;
    (void)error;
    return TW_OK;
}
