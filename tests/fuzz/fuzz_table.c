/* The input is a table. The reader goes by the content, so the seeds decide which format is explored.
 * Fitting the last column touches every cell. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tw_table *table = NULL;
    tw_fit_result result = {0};
    tw_error error = {0};
    if (succeeded(tw_table_read(as_file(bytes, size), &(tw_read_options){.threads = 1}, &table, &error),
                  &error)) {
        const int64_t columns = tw_table_columns(table);
        if (columns > 0 && columns <= 50) {
            const tw_fit_options options = {
                .target = tw_table_column_name(table, columns - 1), .max_iterations = 2, .threads = 1};
            succeeded(tw_fit(table, &options, &result, &error), &error);
        }
    }
    tw_fit_result_free(&result);
    tw_table_free(table);
    return 0;
}
