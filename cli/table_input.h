/* The options of any command that reads a table, and the reading. */
#ifndef CLI_TABLE_INPUT_H
#define CLI_TABLE_INPUT_H

#include "run_options.h"
#include "values.h"

#include <thalweg/fit.h>
#include <thalweg/read.h>

/* All zeros are the defaults. */
typedef struct table_options {
    tw_read_options read;
    name_list categorical;
    name_list operands; /* as typed */
    name_list paths;    /* the files that they name */
    int lbfgs_steps;    /* what --memory means when it is a small count */
} table_options;

option_group table_option_group(table_options *options);

void table_options_free(table_options *options);

/* Fills in the paths, which no output may then replace. */
tw_code find_tables(table_options *options, tw_error *error);

tw_code read_table(const table_options *options, const run_options *run, const tw_fit_options *fit,
                   tw_table **table, tw_error *error);

/* If `name` is not a column's, but is that of .npy files as in paths.h, adds them as a column of the same
 * name. */
tw_code add_column_if_file(tw_table *table, const char *name, tw_error *error);

/* Keeps any output from replacing those files. */
void spare_column_if_file(const char *name);

#endif
