/* Reading tables from files. docs/tables.md describes the formats. */
#ifndef THALWEG_READ_H
#define THALWEG_READ_H

#include <thalweg/table.h>

/* All zeros are the defaults. */
typedef struct tw_read_options {
    const char *encoding;           /* of a text table, as iconv names it; NULL is UTF-8 */
    const char *const *categorical; /* columns to keep as text though they hold numbers; ends with NULL */
    int threads;                    /* 0 is all cores */
    tw_progress progress;
    void *user;
} tw_read_options;

/* Reads delimited text (plain, gzip or zstd) or maps a .npy array, whose columns are named x1, x2, ...
 * The path "-" is standard input. `options` may be NULL. A bad cell is reported only when its column
 * is used. */
TW_API tw_code tw_table_read(const char *path, const tw_read_options *options, tw_table **table,
                             tw_error *error);

/* Adds a column from a .npy file that holds one value for each row of the table. */
TW_API tw_code tw_table_read_column(tw_table *table, const char *name, const char *path, tw_error *error);

#endif
