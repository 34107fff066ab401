/* The inside of a table: what readers fill in and designs read. */
#ifndef TW_TABLE_TABLE_H
#define TW_TABLE_TABLE_H

#include <thalweg/table.h>

enum {
    TW_MISSING_LEVEL = -1
};

typedef struct tw_column {
    char *name;
    const char *source; /* the file that it came from, for messages; NULL if none */

    /* Row i is element i * stride. A categorical column has TW_INT32 codes and a stride of 1. */
    const void *cells;
    tw_type type;
    int64_t stride;

    char **levels; /* of a categorical column, sorted by bytes; NULL for numbers */
    int64_t level_count;

    /* Whether some cell is missing: NaN in TW_FLOAT64, or TW_MISSING_LEVEL. Otherwise a NaN is an error. */
    bool has_missing;
    bool is_row_label; /* an index column, which is no feature unless it is asked for */
    char *fault;       /* why the column cannot be used, as a whole message with its place; or NULL */
} tw_column;

struct tw_table {
    int64_t rows;
    tw_column *columns;
    int64_t column_count;
};

size_t tw_type_size(tw_type type);

/* The column with this name, or else the only one that has it in another letter case. The error lists
 * the nearest names. */
tw_code tw_table_find(const tw_table *table, const char *name, const tw_column **column, tw_error *error);

/* Codes and sorted levels for a column of numbers, each level spelled as the shortest text that reads
 * back as the number. `categories` gets the name, source and missing cells of `numbers`, and is released
 * with tw_categories_free. A cell that is infinite, or NaN without being missing, is an error. */
tw_code tw_categories_from_numbers(const tw_column *numbers, int64_t rows, tw_column *categories,
                                   tw_error *error);
void tw_categories_free(tw_column *categories);

#endif
