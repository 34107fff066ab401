/* Tables read from bytes that a test gives, and checks on what came out. */
#ifndef TW_TESTS_FILES_H
#define TW_TESTS_FILES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "table/cells.h"
#include "table/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <thalweg/read.h>
#include <unistd.h>

typedef struct scratch_file {
    char path[512];
} scratch_file;

static inline scratch_file write_scratch(const void *bytes, size_t size) {
    scratch_file file;
    const char *folder = getenv("TMPDIR");
    snprintf(file.path, sizeof file.path, "%s/thalweg-XXXXXX", folder ? folder : "/tmp");
    const int descriptor = mkstemp(file.path);
    assert_true(descriptor >= 0);
    assert_int_equal(write(descriptor, bytes, size), size);
    close(descriptor);
    return file;
}

/* NULL if the reader fails. */
static inline tw_table *try_bytes(const void *bytes, size_t size, const tw_read_options *options,
                                  tw_error *error) {
    const scratch_file file = write_scratch(bytes, size);
    tw_table *table = NULL;
    const tw_code code = tw_table_read(file.path, options, &table, error);
    unlink(file.path);
    assert_true((code == TW_OK) == (table != NULL));
    return table;
}

static inline tw_table *read_bytes(const void *bytes, size_t size, const tw_read_options *options) {
    tw_error error;
    tw_table *table = try_bytes(bytes, size, options, &error);
    if (!table) {
        fail_msg("%s", error.message);
        abort(); /* not reached, which the analyser cannot see */
    }
    return table;
}

static inline double cell_value(const tw_column *column, int64_t row) {
    double value = 0;
    tw_column_read(column, NULL, row, 1, &value);
    return value;
}

static inline void describe_column(FILE *out, const tw_column *column, int64_t rows) {
    fprintf(out, column->is_row_label ? "(%s):" : "%s:", column->name);
    if (column->fault) {
        fputs(" fault", out);
        return;
    }
    bool any_missing = false;
    for (int64_t row = 0; row < rows; row++) {
        const double value = cell_value(column, row);
        if (column->levels ? value == TW_MISSING_LEVEL : isnan(value)) {
            any_missing = true;
            fputs(" ?", out);
        } else if (column->levels) {
            fprintf(out, " <%s>", column->levels[(int)value]);
        } else {
            fprintf(out, " %.15g", value);
        }
    }
    assert_int_equal(column->has_missing, any_missing);
}

/* Checks the whole table against a text such as "(index): 0 1 | x: 1.5 ? | town: <Nice> <Lyon>". */
static inline void assert_cells(const tw_table *table, const char *expected) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    for (int64_t j = 0; j < table->column_count; j++) {
        fputs(j ? " | " : "", out);
        describe_column(out, &table->columns[j], table->rows);
    }
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
}

static inline void assert_says(const char *message, const char *part) {
    if (!message || !strstr(message, part)) {
        fail_msg("expected '%s' in: %s", part, message ? message : "(nothing)");
    }
}

static inline void assert_bytes_read(const void *bytes, size_t size, const tw_read_options *options,
                                     const char *expected) {
    tw_table *table = read_bytes(bytes, size, options);
    assert_cells(table, expected);
    tw_table_free(table);
}

static inline void assert_read_with(const char *text, tw_read_options options, const char *expected) {
    assert_bytes_read(text, strlen(text), &options, expected);
}

static inline void assert_read(const char *text, const char *expected) {
    assert_bytes_read(text, strlen(text), NULL, expected);
}

/* The table is as expected, and its first note says `part`. */
static inline void assert_noted(const char *text, const char *expected, const char *part) {
    tw_table *table = read_bytes(text, strlen(text), NULL);
    assert_cells(table, expected);
    assert_says(tw_table_note(table, 0), part);
    tw_table_free(table);
}

static inline void assert_bytes_refused(const void *bytes, size_t size, const tw_read_options *options,
                                        const char *part) {
    tw_error error = {0};
    assert_null(try_bytes(bytes, size, options, &error));
    assert_says(error.message, part);
}

static inline void assert_refused(const char *text, const char *part) {
    assert_bytes_refused(text, strlen(text), NULL, part);
}

/* The file is read, and the fault of its first column says `part`. */
static inline void assert_fault(const char *text, const char *part) {
    tw_table *table = read_bytes(text, strlen(text), NULL);
    assert_says(table->columns[0].fault, part);
    tw_table_free(table);
}

#endif
