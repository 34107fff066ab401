/* Delimited text, as docs/tables.md describes it. */
#ifndef TW_IO_CSV_H
#define TW_IO_CSV_H

#include "io/bytes.h"
#include "io/reading.h"

#include <thalweg/read.h>

/* Fills in a table that has no columns yet. The table does not refer to `bytes`, which may be replaced. */
tw_code tw_csv_read(tw_bytes *bytes, tw_origin *origin, const tw_read_options *options, tw_table *table,
                    tw_error *error);

#endif
