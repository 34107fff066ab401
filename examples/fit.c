/* Fits a linear model to columns in memory. Build it with
 *     cc fit.c $(pkg-config --cflags --libs thalweg)
 * To fit a file, make the table with tw_table_read. */
#include <stdio.h>
#include <thalweg/thalweg.h>

int main(void) {
    const double price[] = {189, 262, 351, 419, 281, 342, 429, 498};
    const double area[] = {30, 50, 70, 90, 30, 50, 70, 90};
    const char *town[] = {"Lyon", "Lyon", "Lyon", "Lyon", "Paris", "Paris", "Paris", "Paris"};

    tw_table *table = NULL;
    tw_fit_result fit = {0};
    tw_error error;
    bool ok = tw_table_create(8, &table, &error) == TW_OK &&
              tw_table_add_numbers(table, "price", price, &error) == TW_OK &&
              tw_table_add_numbers(table, "area", area, &error) == TW_OK &&
              tw_table_add_text(table, "town", town, &error) == TW_OK &&
              tw_fit(table, &(tw_fit_options){.target = "price"}, &fit, &error) == TW_OK;

    if (ok) {
        printf("%s, R-squared %.4f\n", tw_status_name(fit.status), fit.r_squared);
        for (int64_t i = 0; i < fit.term_count; i++) {
            printf("%-12s %8.3f +- %.3f\n", fit.terms[i].name, fit.terms[i].estimate, fit.terms[i].std_error);
        }
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    tw_fit_result_free(&fit);
    tw_table_free(table);
    return ok ? 0 : 1;
}
