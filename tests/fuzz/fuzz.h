/* What the fuzz targets share. Each is run by libFuzzer under `make fuzz`, and by replay.c under `make test`.
 */
#ifndef TW_TESTS_FUZZ_H
#define TW_TESTS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <thalweg/thalweg.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "broken: %s\n", what);
        abort();
    }
}

/* A call may refuse its input, but only with a message. */
static inline bool succeeded(tw_code code, const tw_error *error) {
    require(code == TW_OK || (error->code == code && error->message[0] != '\0'), "an error has a message");
    return code == TW_OK;
}

/* The path of a file in memory that holds these bytes, until the next call. */
static inline const char *as_file(const uint8_t *bytes, size_t size) {
    static int file = -1;
    static char path[32];
    file = file < 0 ? memfd_create("input", 0) : file;
    require(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size, "the input is written");
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

/* A few iterations use every derivative of a formula that was accepted. */
static inline void try_formula(tw_formula *formula) {
    const tw_problem *problem = tw_formula_problem(formula);
    tw_minimize_result result = {0};
    tw_error error = {0};
    if (problem->size + problem->constraint_count <= 50) {
        const tw_minimize_options options = {.max_iterations = 2, .max_seconds = 0.02, .threads = 1};
        succeeded(tw_minimize(problem, &options, &result, &error), &error);
    }
    tw_minimize_result_free(&result);
    tw_formula_free(formula);
}

/* Twelve rows of x, y, a category g, and a column whose name needs quoting. */
static inline tw_table *small_table(void) {
    static const double x[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
                        y[] = {9, 7, 7, 4, 5, 3, 2, 3, 1, 2, 0, 1};
    static const char *const g[] = {"a", "b", "c", "a", "b", "c", "a", "b", NULL, "a", "b", "c"};
    tw_table *table = NULL;
    require(tw_table_create(12, &table, NULL) == TW_OK &&
                tw_table_add_numbers(table, "x", x, NULL) == TW_OK &&
                tw_table_add_numbers(table, "y", y, NULL) == TW_OK &&
                tw_table_add_text(table, "g", g, NULL) == TW_OK &&
                tw_table_add_numbers(table, "x (m)", x, NULL) == TW_OK,
            "the table is made");
    return table;
}

#endif
