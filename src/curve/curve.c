#include "curve/curve.h"

#include "base/error.h"

tw_code tw_fit_curve(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                     tw_error *error) {
    (void)table;
    (void)options;
    (void)result;
    return TW_FAIL(error, TW_ERROR_INPUT, "this is not built yet");
}

tw_code tw_fit_with_log_prior(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                              tw_error *error) {
    (void)table;
    (void)options;
    (void)result;
    return TW_FAIL(error, TW_ERROR_INPUT, "this is not built yet");
}
