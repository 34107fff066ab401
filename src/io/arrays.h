/* Reading .npy files, one or several, as one array. */
#ifndef TW_IO_ARRAYS_H
#define TW_IO_ARRAYS_H

#include "io/npy.h"
#include "io/source.h"

/* The table keeps the cells. One file is used where it lies. Several are copied, one below another, and are
 * made float64 if their types differ. With `as_column`, each must be a single row or column. */
tw_code tw_arrays_read(const tw_sources *sources, bool as_column, tw_table *table, tw_array *array,
                       tw_error *error);

#endif
