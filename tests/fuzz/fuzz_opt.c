/* The input is a .opt file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tw_formula *formula = NULL;
    tw_error error = {0};
    const tw_formula_options options = {.threads = 1};
    if (succeeded(tw_formula_read(as_file(bytes, size), &options, &formula, &error), &error)) {
        try_formula(formula);
    }
    return 0;
}
