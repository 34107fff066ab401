/* Finding the columns of numbers that have missing cells. */
#include "base/integers.h"
#include "base/threads.h"
#include "table/cells.h"
#include "table/table.h"

#include <math.h>

enum {
    COLUMNS_IN_TASK = 16, /* a cache line of float32, so a table in row order is read only once too */
    BLOCK_ROWS = 512
};

static bool has_nan(const tw_column *column, int64_t first, int64_t count) {
    double block[BLOCK_ROWS];
    const size_t row_bytes = (size_t)column->stride * tw_type_size(column->type);
    tw_cells_load((const char *)column->cells + (size_t)first * row_bytes, column->type, column->stride, NULL,
                  count, block);
    double found = 0;
#pragma omp simd reduction(+ : found)
    for (int64_t i = 0; i < count; i++) {
        found += isnan(block[i]) ? 1 : 0;
    }
    return found > 0;
}

static void scan_columns(void *context, int64_t task, int thread) {
    (void)thread;
    const tw_table *table = context;
    const int64_t end = tw_min(table->column_count, (task + 1) * COLUMNS_IN_TASK);
    for (int64_t row = 0; row < table->rows; row += BLOCK_ROWS) {
        for (tw_column *column = &table->columns[task * COLUMNS_IN_TASK]; column < table->columns + end;
             column++) {
            if (!column->has_missing && column->cells && column->type <= TW_FLOAT32) {
                column->has_missing = has_nan(column, row, tw_min(BLOCK_ROWS, table->rows - row));
            }
        }
    }
}

void tw_table_find_missing(tw_table *table, int threads) {
    tw_parallel(table->rows > BLOCK_ROWS ? tw_thread_count(threads) : 1,
                tw_divide_up(table->column_count, COLUMNS_IN_TASK), scan_columns, table);
}
