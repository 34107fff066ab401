/* The lines of the input are a formula, and then its --subject-to, --start, --bounds and --set. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = strndup((const char *)bytes, size), *rest = text;
    const char *lines[5][2] = {{0}};
    for (int k = 0; k < 5; k++) {
        const char *line = strsep(&rest, "\n");
        lines[k][0] = line && *line ? line : NULL;
    }
    const tw_formula_options options = {
        .subject_to = lines[1], .start = lines[2], .bounds = lines[3], .set = lines[4], .threads = 1};
    tw_formula *formula = NULL;
    tw_error error = {0};
    if (succeeded(tw_formula_parse(lines[0][0], &options, &formula, &error), &error)) {
        try_formula(formula);
    }
    free(text);
    return 0;
}
