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

/* Compilers do not vectorise this by themselves, and a sum in its place would wait for each addition. */
static bool any_nan(const double *cells, int64_t count) {
    typedef double pair __attribute__((vector_size(16)));
    typedef int64_t truths __attribute__((vector_size(16)));
    truths found = {0};
    for (int64_t i = 0; i + 2 <= count; i += 2) {
        pair two;
        memcpy(&two, cells + i, sizeof two);
        found |= (truths)(two != two); // NOLINT(misc-redundant-expression)
    }
    return found[0] || found[1] || isnan(cells[count - 1]);
}

static bool has_nan(const tw_column *column, int64_t first, int64_t count) {
    const void *cells = tw_column_from(column, first).cells;
    if (column->type == TW_FLOAT64 && column->stride == 1) {
        return any_nan(cells, count);
    }
    double block[BLOCK_ROWS];
    tw_cells_load(cells, column->type, column->stride, NULL, count, block);
    return any_nan(block, count);
}

/* A column whose cells lie together is best read alone, as one stream. */
static int64_t columns_in_task(const tw_table *table) {
    return table->column_count > 0 && table->columns->stride == 1 ? 1 : COLUMNS_IN_TASK;
}

static void scan_columns(void *context, int64_t task, int thread) {
    (void)thread;
    const tw_table *table = context;
    const int64_t first = task * columns_in_task(table);
    const int64_t end = tw_min(table->column_count, first + columns_in_task(table));
    for (int64_t row = 0; row < table->rows; row += BLOCK_ROWS) {
        for (tw_column *column = &table->columns[first]; column < table->columns + end; column++) {
            if (!column->has_missing && column->cells && column->type <= TW_FLOAT32) {
                column->has_missing = has_nan(column, row, tw_min(BLOCK_ROWS, table->rows - row));
            }
        }
    }
}

void tw_table_find_missing(tw_table *table, int threads) {
    tw_parallel(table->rows > BLOCK_ROWS ? tw_thread_count(threads) : 1,
                tw_divide_up(table->column_count, columns_in_task(table)), scan_columns, table);
}
