/* The input damages a true checkpoint: its first byte is how much to cut off the end, and the rest flips
 * bits, and adds bytes past the end. The fit must refuse the file, or give the same answer. */
#include "fuzz.h"

enum {
    MOST_BYTES = 1 << 16
};

static char path[] = "/tmp/thalweg-fuzz-XXXXXX";
static uint8_t whole[MOST_BYTES];
static size_t whole_size;
static double answer;

/* The slope, or `answer` if the fit refuses. */
static double fit(void) {
    tw_table *table = small_table();
    const tw_fit_options options = {"y", (const char *[]){"x", NULL}, .model = TW_POISSON, .threads = 1,
                                    .checkpoint = path};
    tw_fit_result result;
    tw_error error = {0};
    const double slope =
        succeeded(tw_fit(table, &options, &result, &error), &error) ? result.terms[1].estimate : answer;
    tw_fit_result_free(&result);
    tw_table_free(table);
    return slope;
}

static void remove_file(void) {
    unlink(path);
}

static void make_whole(void) {
    require(close(mkstemp(path)) == 0 && unlink(path) == 0 && atexit(remove_file) == 0, "there is a place");
    answer = fit();
    FILE *file = fopen(path, "rb");
    require(file != NULL && answer < 0, "the first fit leaves a checkpoint");
    whole_size = fread(whole, 1, sizeof whole, file);
    fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (whole_size == 0) {
        make_whole();
    }
    FILE *file = fopen(path, "wb");
    require(file != NULL, "the checkpoint is written");
    for (size_t i = 0; i + (size > 0 ? bytes[0] : 0) < whole_size || i + 1 < size; i++) {
        fputc((i < whole_size ? whole[i] : 0) ^ (i + 1 < size ? bytes[i + 1] : 0), file);
    }
    fclose(file);
    require(fit() == answer, "a damaged checkpoint changes no answer");
    return 0;
}
