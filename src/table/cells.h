/* Reading stored numbers of any type as doubles. */
#ifndef TW_TABLE_CELLS_H
#define TW_TABLE_CELLS_H

#include <thalweg/table.h>

/* out[i] = cells[(picks ? picks[i] : i) * stride], for i below count. */
void tw_cells_load(const void *cells, tw_type type, int64_t stride, const int64_t *picks, int64_t count,
                   double *out);

#endif
