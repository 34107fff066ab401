/* How the text of a column became numbers, which a model keeps so as to read its next table alike. */
#ifndef TW_IO_READING_H
#define TW_IO_READING_H

#include "table/table.h"

#include <thalweg/read.h>

/* All zeros are plain numbers. */
typedef struct tw_reading {
    bool dates;               /* as days since 1970-01-01 */
    tw_date_order date_order; /* if the dates or the options showed one */
    char unit[32];            /* "%", a currency or letters */
} tw_reading;

/* The files that a table came from, which is the first thing that the table keeps. */
typedef struct tw_origin {
    const tw_reading *readings; /* for each column of a text table; else NULL */
    int64_t file_count;
    char name[]; /* the source of its columns */
} tw_origin;

/* What messages call it. */
const char *tw_name_of_path(const char *path);

/* `paths` ends with NULL. The table keeps the origin. That of a column which is added later only names it. */
tw_code tw_origin_create(tw_table *table, const char *const *paths, tw_origin **origin, tw_error *error);

/* NULL for a column that was not read from text, unless it holds dates. */
const tw_reading *tw_column_reading(const tw_table *table, const tw_column *column);

#endif
