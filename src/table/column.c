/* Reading a column's cells, however they are stored. */
#include "table/cells.h"
#include "table/sparse.h"

tw_column tw_column_from(const tw_column *column, int64_t row) {
    const size_t step =
        column->matrix ? sizeof(int64_t) : tw_type_size(column->type) * (size_t)column->stride;
    tw_column rest = *column;
    rest.cells = (const char *)column->cells + (size_t)row * step;
    return rest;
}

void tw_column_read(const tw_column *column, const int64_t *picks, int64_t first, int64_t count,
                    double *out) {
    if (column->matrix) {
        for (int64_t i = 0; i < count; i++) {
            const int64_t entry = tw_column_entry(column, picks ? picks[first + i] : first + i);
            out[i] = entry == TW_NO_PLACE ? 0 : tw_entry_value(column->matrix->entries, entry);
        }
    } else if (picks) {
        tw_cells_load(column->cells, column->type, column->stride, picks + first, count, out);
    } else {
        tw_cells_load(tw_column_from(column, first).cells, column->type, column->stride, NULL, count, out);
    }
}
