/* The input is a saved model. One that loads must predict or refuse, and must be written again. */
#include "fuzz.h"

static void try_predicting(const tw_predictor *predictor) {
    tw_table *table = NULL;
    tw_error error = {0};
    double mean[4], std_error[4];
    const tw_predict_options options = {.row_count = 4, .skip_unseen = true, .threads = 1};
    require(tw_table_read(TW_TEST_DATA "/predict/new.csv", &(tw_read_options){.threads = 1}, &table, NULL) ==
                TW_OK,
            "the table is read");
    succeeded(tw_predict(predictor, table, &options, &(tw_predictions){.mean = mean}, &error), &error);
    succeeded(tw_predict(predictor, table, &options, &(tw_predictions){.std_error = std_error}, &error),
              &error);
    tw_table_free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tw_predictor *predictor = NULL;
    tw_error error = {0};
    if (succeeded(tw_predictor_load(as_file(bytes, size), true, &predictor, &error), &error)) {
        try_predicting(predictor);
        FILE *sink = fopen("/dev/null", "w");
        succeeded(tw_predictor_write(predictor, sink, &error), &error);
        fclose(sink);
    }
    tw_predictor_free(predictor);
    return 0;
}
