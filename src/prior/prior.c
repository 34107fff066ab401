#include "prior/prior.h"

#include "base/error.h"

tw_code tw_fit_path(const tw_table *table, const tw_fit_options *options, tw_fit_result *result,
                    tw_error *error) {
    (void)table;
    (void)options;
    (void)result;
    return TW_FAIL(error, TW_ERROR_INPUT, "this is not built yet");
}
