/* Reading tables from files. docs/tables.md describes the formats. */
#ifndef THALWEG_READ_H
#define THALWEG_READ_H

#include <thalweg/communicator.h>
#include <thalweg/table.h>

/* Which comes first in a date such as 01/02/2024. */
typedef enum tw_date_order {
    TW_DATES_AUTO = 0, /* settled by the other dates of the column */
    TW_DAY_FIRST,
    TW_MONTH_FIRST,
} tw_date_order;

/* Whether the first row of a text table names the columns. */
typedef enum tw_header {
    TW_HEADER_AUTO = 0,
    TW_HEADER_PRESENT,
    TW_HEADER_ABSENT, /* the columns are named x1, x2, ... */
} tw_header;

/* All zeros are the defaults. Messages name the options as the command line does: --encoding,
 * --categorical, --separator, --decimal point|comma, --date-order dmy|mdy, --header and --no-header. */
typedef struct tw_read_options {
    const char *encoding;           /* of a text table, as iconv names it; NULL is UTF-8 */
    const char *const *categorical; /* columns to keep as text though they hold numbers; ends with NULL */
    int threads;                    /* 0 is all cores */
    tw_progress progress;
    void *user;

    /* What a text table usually shows by itself. */
    char separator; /* between cells, such as ',' or '\t'; ' ' is any run of spaces and tabs */
    char decimal;   /* the decimal mark: '.' or ',' */
    tw_date_order date_order;
    tw_header header;

    /* The bytes that the process should keep to, while it reads the table and whenever it fits it; 0 is what
     * the machine or the container allows. docs/large-tables.md says what goes to temporary files. */
    int64_t memory;
    bool may_be_empty; /* for tw_reader_open: a file of no bytes, or an array of no rows, is no error */

    /* With one, every rank reads the same paths, and gets its own part of the rows or the same error. Fit
     * such a table with the same communicator. It is not for tw_reader_open. */
    const tw_communicator *communicator;

    /* If the table is read for this fit alone, columns of many different texts that it does not use are
     * passed over. Using one of them after all is an error. */
    const struct tw_fit_options *fit;
} tw_read_options;

/* Reads delimited text (plain, gzip or zstd) or maps a .npy array, whose columns are named x1, x2, ...
 * The path "-" is standard input. `options` may be NULL. A bad cell is reported only when its column
 * is used. A mapped file that shrinks raises SIGBUS, for which the library installs no handler. */
TW_API tw_code tw_table_read(const char *path, const tw_read_options *options, tw_table **table,
                             tw_error *error);

/* Reads several files of one format as one table, in their order. The list ends with NULL. Columns of text
 * are matched by name, and have the kinds and levels that they would have in one file. Some may be empty. */
TW_API tw_code tw_table_read_shards(const char *const *paths, const tw_read_options *options,
                                    tw_table **table, tw_error *error);

/* Adds a column from a .npy file that holds one value for each row of the table. To a rank's part of a table
 * it adds the same part, without a word to the other ranks. */
TW_API tw_code tw_table_read_column(tw_table *table, const char *name, const char *path, tw_error *error);

/* The same from several. If they are as many as the table's shards, each must match its own. */
TW_API tw_code tw_table_read_column_shards(tw_table *table, const char *name, const char *const *paths,
                                           tw_error *error);

#endif
