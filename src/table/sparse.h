/* A matrix in compressed rows, whose columns are columns of a table. */
#ifndef TW_TABLE_SPARSE_H
#define TW_TABLE_SPARSE_H

#include "linalg/sparse_rows.h"
#include "table/table.h"

enum {
    TW_NO_PLACE = -1
};

/* Row i has the entries from starts[i] to starts[i + 1] - 1, and their indices rise. */
typedef struct tw_compressed {
    const int64_t *starts;
    tw_entries entries;
    int64_t rows, columns;
    int64_t count, longest_row; /* entries */
} tw_compressed;

/* The starts of a sparse column's rows. */
static inline const int64_t *tw_column_starts(const tw_column *column) {
    return column->cells;
}

/* The entry that holds a sparse column's cell, or TW_NO_PLACE if the cell is not stored. */
int64_t tw_column_entry(const tw_column *column, int64_t row);

/* Appends the columns of a matrix that the table keeps. Without `names` they are x and a number, from
 * `first_number` on. */
tw_code tw_table_append_sparse(tw_table *table, const tw_compressed *matrix, const char *const *names,
                               int64_t first_number, tw_error *error);

/* Checks the caller's matrix, and gives one that the table keeps. It shares all the arrays that it can. */
tw_code tw_table_keep_sparse(tw_table *table, const tw_sparse_matrix *given, const tw_compressed **matrix,
                             tw_error *error);

#endif
