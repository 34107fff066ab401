/* Tables: named columns of one length. */
#ifndef THALWEG_TABLE_H
#define THALWEG_TABLE_H

#include <thalweg/common.h>

typedef struct tw_table tw_table;

/* How a number is stored, in the machine's byte order. Booleans are TW_UINT8. */
typedef enum tw_type {
    TW_FLOAT64 = 0,
    TW_FLOAT32,
    TW_INT8,
    TW_INT16,
    TW_INT32,
    TW_INT64,
    TW_UINT8,
    TW_UINT16,
    TW_UINT32,
    TW_UINT64,
} tw_type;

typedef enum tw_order {
    TW_ROW_ORDER = 0, /* a row's cells lie together, as in C */
    TW_COLUMN_ORDER,  /* a column's cells lie together, as in Fortran */
} tw_order;

/* Makes a table with no columns yet. */
TW_API tw_code tw_table_create(int64_t rows, tw_table **table, tw_error *error);

/* Adds a column of numbers, in which NaN marks a missing cell. The name is copied. The values are
 * not, and must outlive the table. */
TW_API tw_code tw_table_add_numbers(tw_table *table, const char *name, const double *values, tw_error *error);

/* Adds a categorical column, in which NULL marks a missing cell. Everything is copied. */
TW_API tw_code tw_table_add_text(tw_table *table, const char *name, const char *const *values,
                                 tw_error *error);

/* Adds the columns of a matrix. It has no missing cells: a fit that meets a NaN in it fails. The names
 * are copied; NULL stands for x1, x2, ... The cells are not copied, and must outlive the table. */
TW_API tw_code tw_table_add_matrix(tw_table *table, const void *cells, tw_type type, tw_order order,
                                   int64_t columns, const char *const *names, tw_error *error);

/* A matrix in compressed sparse rows (CSR), as SciPy has it. Row i has the entries from starts[i] to
 * starts[i + 1] - 1. Its other cells are zero, and entries of one cell add up. */
typedef struct tw_sparse_matrix {
    int64_t columns;
    int64_t count;       /* the length of `indices` and of `values` */
    const void *starts;  /* one for each row of the table, and one more */
    const void *indices; /* each entry's column, from 0 */
    const void *values;
    tw_type index_type; /* of `starts` and `indices`: TW_INT32 or TW_INT64 */
    tw_type type;       /* of `values` */
} tw_sparse_matrix;

/* Adds the columns of a sparse matrix, as tw_table_add_matrix does. The arrays are checked, and must outlive
 * the table. They are copied only if the values are integers, or if some row's indices do not rise. */
TW_API tw_code tw_table_add_sparse(tw_table *table, const tw_sparse_matrix *matrix, const char *const *names,
                                   tw_error *error);

/* A view of a matrix, whose cell (i, j) is element i * row_stride + j * column_stride. A pass is
 * quickest if either stride is 1. */
typedef struct tw_strided {
    const void *cells;
    tw_type type;
    int64_t columns;
    int64_t row_stride, column_stride; /* 1 or more */
    bool dates; /* they are days since 1970, so a saved model reads these columns of a file as dates */
} tw_strided;

/* The same as tw_table_add_matrix, for such a view. */
TW_API tw_code tw_table_add_strided(tw_table *table, const tw_strided *matrix, const char *const *names,
                                    tw_error *error);

/* Makes each NaN in the columns so far a missing cell, as in a data frame. It reads every cell once. */
TW_API void tw_table_find_missing(tw_table *table, int threads);

/* Adds a categorical column whose row i is levels[codes[i]], or missing if the code is negative. The levels
 * may come in any order. Everything is copied. */
TW_API tw_code tw_table_add_codes(tw_table *table, const char *name, const int32_t *codes,
                                  const char *const *levels, int64_t level_count, tw_error *error);

/* Its size, and the name of a column, counted from 0. That is NULL past the last. */
TW_API int64_t tw_table_rows(const tw_table *table);
TW_API int64_t tw_table_columns(const tw_table *table);
TW_API const char *tw_table_column_name(const tw_table *table, int64_t column);

/* What the reader decided that a person should hear of, such as a skipped title, a row index left out,
 * or the unit of a date column: one sentence a note. NULL past the last. */
TW_API const char *tw_table_note(const tw_table *table, int64_t index);

/* Accepts NULL. */
TW_API void tw_table_free(tw_table *table);

#endif
