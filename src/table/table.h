/* The inside of a table: what readers fill in and designs read. */
#ifndef TW_TABLE_TABLE_H
#define TW_TABLE_TABLE_H

#include "base/dictionary.h"
#include "base/journal.h"

#include <thalweg/table.h>

enum {
    TW_MISSING_LEVEL = -1,
    TW_MOST_COLUMNS = 1 << 22,
};

/* One of the files that a table's rows came from. */
typedef struct tw_shard {
    const char *name; /* NULL after the last */
    int64_t first_row;
} tw_shard;

typedef struct tw_column {
    char *name;
    const char *source;     /* the file that it came from, for messages; NULL if none */
    const tw_shard *shards; /* the files, if there were several */
    tw_pager *pager;        /* its table's */

    /* Row i is element i * stride. A categorical column has TW_INT32 codes and a stride of 1. */
    const void *cells;
    tw_type type;
    int64_t stride;

    /* A sparse column is one of a matrix (sparse.h). Its `cells` are the rows' starts, and its stride is 0.
     */
    const struct tw_compressed *matrix;
    int64_t index;

    char **levels; /* of a categorical column, sorted by bytes; NULL for numbers */
    int64_t level_count;

    /* Whether some cell is missing: NaN, or TW_MISSING_LEVEL. Otherwise a NaN is an error. */
    bool has_missing;
    bool dates;        /* as in tw_strided */
    bool is_row_label; /* an index column, which is no feature unless it is asked for */
    char *fault;       /* why the column cannot be used, as a whole message with its place; or NULL */
} tw_column;

/* Memory from the pager, or from malloc. */
typedef struct tw_storage {
    void *memory;
    tw_pager *pager;
} tw_storage;

struct tw_table {
    int64_t rows;
    tw_column *columns;
    int64_t column_count;

    int64_t column_capacity;
    tw_dictionary names;        /* numbered as the columns are */
    tw_dictionary folded_names; /* the same in lower case, of those that are not ASCII in lower case */
    int64_t *folded_columns;    /* for each of those its column, or -1 if it has several */
    int64_t folded_capacity;
    int64_t unnamed_columns; /* the first so many are x1, x2, ... only by their places */
    tw_dictionary notes;

    /* A LIBSVM file has its own target, and a column x7 of zeros even if no line has the index 7. Such
     * columns are read as the one past the last of this matrix. Both are NULL for any other table. */
    const char *target;
    const struct tw_compressed *unlisted;

    tw_storage *storage; /* what the columns point into */
    int64_t storage_count, storage_capacity;
    tw_pager *pager;

    tw_journal *journal; /* while a fit has a checkpoint; else NULL */
    tw_team *team;       /* while a fit shares the rows among ranks; else NULL */
    tw_share share;      /* of this rank's rows among theirs; all zeros for a whole table */
};

/* The rows of all the ranks. */
static inline int64_t tw_table_all_rows(const tw_table *table) {
    return table->share.total > 0 ? table->share.total : table->rows;
}

/* Makes a table with no columns, under a pager that it shares. */
tw_code tw_table_create_in(tw_pager *pager, int64_t rows, tw_table **table, tw_error *error);

size_t tw_type_size(tw_type type);

/* The same column, from this row on. */
tw_column tw_column_from(const tw_column *column, int64_t row);

/* out[i] = the cell in row picks[first + i], or without picks in row first + i, for i below count. */
void tw_column_read(const tw_column *column, const int64_t *picks, int64_t first, int64_t count, double *out);

/* The rows that one touch of the pager stands for. */
int64_t tw_column_rows_in_granule(const tw_column *column);

/* Tells the pager that this row's cell is about to be read. */
void tw_column_touch(const tw_column *column, int64_t row);

/* The file that holds this row, which becomes the row within it. NULL if there is none. */
const char *tw_column_source(const tw_column *column, int64_t *row);

void tw_storage_release(tw_storage storage);

/* Hands `storage` to the table, which releases it in the end, or at once if this fails. Memory that is
 * NULL counts as a failed allocation. */
tw_code tw_table_keep(tw_table *table, tw_storage storage, tw_error *error);

/* An array from the table's pager, which the table keeps. NULL if there is no room. */
void *tw_table_allocate(tw_table *table, int64_t count, size_t size);

/* Appends `column` under a copy of `name`. The table takes its levels and its fault, even if this fails. */
tw_code tw_table_append(tw_table *table, const char *name, tw_column column, tw_error *error);

/* The same under the name x1 for 1, and so on. */
tw_code tw_table_append_numbered(tw_table *table, int64_t number, tw_column column, tw_error *error);

/* The same as column j of a matrix, whose `names` may be NULL. */
tw_code tw_table_append_of_matrix(tw_table *table, const char *const *names, int64_t j, tw_column column,
                                  tw_error *error);

tw_code tw_table_add_note(tw_table *table, tw_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The index of the column that tw_table_find would give, or -1. */
int64_t tw_table_index(const tw_table *table, const char *name);
int64_t tw_table_index_of(const tw_table *table, tw_span name);

/* The same for one of many names, which mostly come in the columns' order. `before` is the last answer. */
int64_t tw_table_index_after(const tw_table *table, const char *name, int64_t before);

/* The column with this name, or else the only one that has it in another letter case. The error lists
 * the nearest names. */
tw_code tw_table_find(const tw_table *table, const char *name, const tw_column **column, tw_error *error);

/* Codes and sorted levels for a column of numbers, each level spelled as the shortest text that reads
 * back as the number. `categories` gets the name, source and missing cells of `numbers`, and is released
 * with tw_categories_free. A cell that is infinite, or NaN without being missing, is an error, which
 * counts `rows_before` unless the column names its file. */
tw_code tw_categories_from_numbers(const tw_column *numbers, int64_t rows, int64_t rows_before,
                                   tw_column *categories, tw_error *error);
void tw_categories_free(tw_column *categories);

/* A stored value as its level, or as such a level, to be freed. NULL if memory runs out. */
char *tw_column_spell(const tw_column *column, double value);

#endif
