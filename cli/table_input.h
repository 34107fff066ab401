/* The options of any command that reads a table, and the reading. */
#ifndef CLI_TABLE_INPUT_H
#define CLI_TABLE_INPUT_H

#include "run_options.h"
#include "values.h"

#include <thalweg/read.h>

/* All zeros are the defaults. */
typedef struct table_options {
    tw_read_options read;
    name_list categorical;
} table_options;

option_group table_option_group(table_options *options);

tw_code read_table(const char *path, const table_options *options, const run_options *run, tw_table **table,
                   tw_error *error);

/* If `name` is a .npy file's and not a column's, adds that file as a column of the same name. */
tw_code add_column_if_file(tw_table *table, const char *name, tw_error *error);

#endif
