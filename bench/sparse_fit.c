/* Fits a logistic model under a normal prior to CSR arrays that are in memory, as a peer in sparse.py does.
 * Prints the seconds, with the making of the table, then the passes, and then the estimates. */
#include <err.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <thalweg/thalweg.h>

/* Reads the next array of the file. */
static void *next_array(FILE *file, int64_t count, size_t size) {
    void *cells = malloc((size_t)count * size);
    if (!cells || fread(cells, size, (size_t)count, file) != (size_t)count) {
        errx(EXIT_FAILURE, "the arrays cannot be read");
    }
    return cells;
}

static void require(tw_code code, const tw_error *error) {
    if (code != TW_OK) {
        errx(EXIT_FAILURE, "%s", error->message);
    }
}

int main(int argc, char **argv) {
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        errx(EXIT_FAILURE, "usage: sparse_fit ARRAYS TOLERANCE");
    }
    int64_t *shape = next_array(file, 3, sizeof *shape); /* rows, columns and entries */
    double *y = next_array(file, shape[0], sizeof *y);
    int32_t *starts = next_array(file, shape[0] + 1, sizeof *starts);
    int32_t *indices = next_array(file, shape[2], sizeof *indices);
    double *values = next_array(file, shape[2], sizeof *values);
    fclose(file);
    const tw_sparse_matrix matrix = {shape[1], shape[2], starts, indices, values, TW_INT32, TW_FLOAT64};
    const tw_fit_options options = {.target = "y",
                                    .model = TW_LOGISTIC,
                                    .no_intercept = true,
                                    .prior = TW_PRIOR_NORMAL,
                                    .prior_scale = 1,
                                    .tolerance = strtod(argv[2], NULL)};

    const double start = omp_get_wtime();
    tw_table *table = NULL;
    tw_fit_result result;
    tw_error error;
    require(tw_table_create(shape[0], &table, &error), &error);
    require(tw_table_add_sparse(table, &matrix, NULL, &error), &error);
    require(tw_table_add_numbers(table, "y", y, &error), &error);
    require(tw_fit(table, &options, &result, &error), &error);
    printf("%.6f\n%lld\n", omp_get_wtime() - start, (long long)result.passes);
    if (result.status != TW_CONVERGED) {
        errx(EXIT_FAILURE, "%s", result.reason);
    }
    for (int64_t k = 0; k < result.term_count; k++) {
        printf("%.17g\n", result.terms[k].estimate);
    }
    tw_fit_result_free(&result);
    tw_table_free(table);
    free(shape);
    free(y);
    free(starts);
    free(indices);
    free(values);
    return EXIT_SUCCESS;
}
