/* NumPy's .npy format, versions 1 to 3. */
#ifndef TW_IO_NPY_H
#define TW_IO_NPY_H

#include "base/text.h"

#include <thalweg/table.h>

/* A one-dimensional array has one column. */
typedef struct tw_array {
    const void *cells;
    tw_type type;
    tw_order order;
    int64_t rows, columns;
} tw_array;

bool tw_is_npy(tw_span content);

/* Describes the array inside `content`, reading only its header. */
tw_code tw_npy_parse(tw_span content, const char *source, tw_array *array, tw_error *error);

/* The same for content that may end after the header. */
tw_code tw_npy_parse_header(tw_span content, const char *source, tw_array *array, tw_error *error);

/* The same, for an array that may be empty. */
tw_code tw_npy_describe(tw_span content, const char *source, tw_array *array, tw_error *error);

/* Makes the array's columns those of a table that has none yet. */
tw_code tw_npy_fill(const tw_array *array, const char *source, tw_table *table, tw_error *error);

#endif
