/* Reading .npy files, one or several, as one array. */
#ifndef TW_IO_ARRAYS_H
#define TW_IO_ARRAYS_H

#include "io/npy.h"
#include "io/source.h"

/* The table keeps the cells. One file is used where it lies. Several are copied, one below another, and are
 * made float64 if their types differ. Only this rank's rows are copied. */
typedef struct tw_joined {
    tw_array array;
    int64_t rows;    /* of all the files */
    int64_t skipped; /* of the array, before this rank's */
} tw_joined;

/* Sets the table's rows and its share, which are equal parts for the ranks of its team. */
tw_code tw_arrays_read(const tw_sources *sources, tw_table *table, tw_joined *joined, tw_error *error);

/* Each must be a single row or column. The table's share says which rows are this rank's. */
tw_code tw_arrays_read_column(const tw_sources *sources, tw_table *table, tw_joined *joined, tw_error *error);

#endif
