#include "terms/terms.h"

#include "base/error.h"

tw_code tw_terms_create(const tw_table *table, const tw_fit_options *options, tw_terms *terms,
                        tw_error *error) {
    (void)error;
    *terms = (tw_terms){table, *options};
    return TW_OK;
}

void tw_terms_free(tw_terms *terms) {
    (void)terms;
}
