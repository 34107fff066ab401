/* The lines of the input are a target and its features, or a curve or a likelihood and its start. */
#include "fuzz.h"

enum {
    MOST_LINES = 8
};

static void try_fit(const tw_table *table, tw_fit_options options) {
    tw_fit_result result;
    tw_error error = {0};
    options.max_iterations = 2;
    options.max_seconds = 0.02;
    options.threads = 1;
    succeeded(tw_fit(table, &options, &result, &error), &error);
    tw_fit_result_free(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = strndup((const char *)bytes, size), *rest = text;
    const char *lines[MOST_LINES + 1] = {0};
    for (int k = 0; k < MOST_LINES; k++) {
        lines[k] = strsep(&rest, "\n");
    }
    tw_table *table = small_table();
    if (strchr(lines[0], '~') || (lines[1] && strchr(lines[1], '='))) {
        try_fit(table, (tw_fit_options){.model = strchr(lines[0], '~') ? TW_CURVE : TW_LIKELIHOOD,
                                        .curve = {.formula = lines[0], .start = lines + 1}});
    } else {
        try_fit(table, (tw_fit_options){.target = lines[0], .features = lines + 1});
    }
    tw_table_free(table);
    free(text);
    return 0;
}
