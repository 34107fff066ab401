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

/* A column of the matrix, without a name. That past the last is all zeros. */
tw_column tw_sparse_column(const tw_compressed *matrix, int64_t index);

/* Checks a matrix, and gives one that the table keeps, with all the arrays shared that can be. `starts` is in
 * place of the given ones, unless it is NULL. */
tw_code tw_table_keep_sparse(tw_table *table, const tw_sparse_matrix *given, const int64_t *starts,
                             const tw_compressed **matrix, tw_error *error);

/* Whether the name is that of a column of zeros which the table does not list. */
bool tw_table_implies(const tw_table *table, const char *name);

#endif
