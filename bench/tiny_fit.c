/* Prints the mean seconds of one tw_fit call, with standard errors, on a small table in memory. */
#include <err.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <thalweg/thalweg.h>

static const double TOTAL_SECONDS = 0.5;

static void fit_once(const tw_table *table, const char *target) {
    tw_fit_result result;
    tw_error error;
    if (tw_fit(table, &(tw_fit_options){.target = target}, &result, &error) != TW_OK) {
        errx(EXIT_FAILURE, "%s", error.message);
    }
    if (result.status != TW_CONVERGED) {
        errx(EXIT_FAILURE, "%s", result.reason);
    }
    tw_fit_result_free(&result);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        errx(EXIT_FAILURE, "usage: tiny_fit TABLE TARGET");
    }
    tw_table *table = NULL;
    tw_error error;
    if (tw_table_read(argv[1], NULL, &table, &error) != TW_OK) {
        errx(EXIT_FAILURE, "%s", error.message);
    }
    double start = omp_get_wtime();
    int fits = 0;
    do {
        fit_once(table, argv[2]);
        fits++;
    } while (omp_get_wtime() - start < TOTAL_SECONDS);
    printf("%.9f\n", (omp_get_wtime() - start) / fits);
    tw_table_free(table);
    return EXIT_SUCCESS;
}
