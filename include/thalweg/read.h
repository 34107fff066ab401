/* Reading tables from files. docs/tables.md describes the formats. */
#ifndef THALWEG_READ_H
#define THALWEG_READ_H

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
} tw_read_options;

/* Reads delimited text (plain, gzip or zstd) or maps a .npy array, whose columns are named x1, x2, ...
 * The path "-" is standard input. `options` may be NULL. A bad cell is reported only when its column
 * is used. */
TW_API tw_code tw_table_read(const char *path, const tw_read_options *options, tw_table **table,
                             tw_error *error);

/* Adds a column from a .npy file that holds one value for each row of the table. */
TW_API tw_code tw_table_read_column(tw_table *table, const char *name, const char *path, tw_error *error);

#endif
