/* From words on the command line to the files that they name. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include "values.h"

#include <thalweg/common.h>

/* A word is a file, or else a list with commas of files and patterns such as part-*.csv, whose matches come
 * in the order of their names. `words` ends with NULL. Free `paths` whether this fails or not. */
tw_code expand_paths(const char *const *words, name_list *paths, tw_error *error);

#endif
