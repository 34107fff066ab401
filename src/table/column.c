/* Reading a column's cells, however they are stored. */
#include "base/integers.h"
#include "table/cells.h"
#include "table/sparse.h"

#include <stdlib.h>

tw_column tw_column_from(const tw_column *column, int64_t row) {
    const size_t step =
        column->matrix ? sizeof(int64_t) : tw_type_size(column->type) * (size_t)column->stride;
    tw_column rest = *column;
    rest.cells = (const char *)column->cells + (size_t)row * step;
    return rest;
}

static void read_cells(const tw_column *column, const int64_t *picks, int64_t first, int64_t count,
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

int64_t tw_column_rows_in_granule(const tw_column *column) {
    const int64_t cells = column->matrix ? column->matrix->longest_row : column->stride;
    return 1 + TW_GRANULE / (1 + cells * (int64_t)tw_type_size(column->type));
}

void tw_column_touch(const tw_column *column, int64_t row) {
    tw_pager_touch(column->pager, tw_column_from(column, row).cells);
    if (column->matrix) {
        const char *values = column->matrix->entries.values;
        tw_pager_touch(column->pager,
                       values + tw_column_starts(column)[row] * (int64_t)tw_type_size(column->type));
    }
}

void tw_column_read(const tw_column *column, const int64_t *picks, int64_t first, int64_t count,
                    double *out) {
    if (!tw_pager_is_paging(column->pager)) {
        read_cells(column, picks, first, count, out);
        return;
    }
    const int64_t near = tw_column_rows_in_granule(column);
    for (int64_t done = 0, step = 0; done < count; done += step) {
        const int64_t *rest = picks ? picks + first + done : NULL;
        step = tw_min(near, count - done);
        while (rest && llabs(rest[step - 1] - rest[0]) > near) {
            step = (step + 1) / 2;
        }
        tw_column_touch(column, rest ? rest[0] : first + done);
        read_cells(column, picks, first + done, step, out + done);
    }
}

const char *tw_column_source(const tw_column *column, int64_t *row) {
    const tw_shard *shard = column->shards;
    if (!shard) {
        return column->source;
    }
    while (shard[1].name && shard[1].first_row <= *row) {
        shard++;
    }
    *row -= shard->first_row;
    return shard->name;
}
