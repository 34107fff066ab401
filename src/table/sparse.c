/* Taking in a sparse matrix: it is checked once, and copied only if passes could not read it as it is. */
#include "table/sparse.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "table/cells.h"

#include <inttypes.h>
#include <stdlib.h>

int64_t tw_column_entry(const tw_column *column, int64_t row) {
    const tw_entries entries = column->matrix->entries;
    const int64_t end = tw_column_starts(column)[row + 1];
    int64_t low = tw_column_starts(column)[row];
    for (int64_t high = end; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (tw_entry_index(entries, middle) < column->index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < end && tw_entry_index(entries, low) == column->index ? low : TW_NO_PLACE;
}

static void *keep_array(tw_table *table, int64_t count, size_t size, tw_error *error) {
    void *memory = tw_pager_allocate(table->pager, count, size);
    return tw_table_keep(table, (tw_storage){.memory = memory}, error) == TW_OK ? memory : NULL;
}

static tw_code take_starts(tw_table *table, const tw_sparse_matrix *given, tw_compressed *matrix,
                           tw_error *error) {
    if (!matrix->starts) {
        int64_t *starts = keep_array(table, table->rows + 1, sizeof *starts, error);
        TW_TRY(starts ? TW_OK : TW_ERROR_MEMORY);
        for (int64_t row = 0; row <= table->rows; row++) {
            starts[row] = ((const int32_t *)given->starts)[row];
        }
        matrix->starts = starts;
    }
    const int64_t *starts = matrix->starts;
    for (int64_t row = 0; row <= table->rows; row++) {
        const int64_t before = row > 0 ? starts[row - 1] : 0;
        if (starts[row] < before || starts[row] > given->count) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "starts[%" PRId64 "] of the sparse matrix is %" PRId64
                           "; the starts must not fall, and must lie from 0 to its %" PRId64 " entries",
                           row, starts[row], given->count);
        }
        matrix->longest_row = tw_max(matrix->longest_row, row > 0 ? starts[row] - before : 0);
    }
    matrix->count = starts[table->rows] - starts[0];
    return TW_OK;
}

static bool rises(tw_entries entries, int64_t begin, int64_t end) {
    int falls = 0;
    if (entries.wide) {
        const int64_t *indices = entries.indices;
        for (int64_t k = begin + 1; k < end; k++) {
            falls |= indices[k] <= indices[k - 1];
        }
    } else {
        const int32_t *indices = entries.indices;
        for (int64_t k = begin + 1; k < end; k++) {
            falls |= indices[k] <= indices[k - 1];
        }
    }
    return !falls;
}

/* Of indices that rise, only the first and the last can be out of range. */
static tw_code check_indices(const tw_compressed *matrix, bool *in_order, tw_error *error) {
    for (int64_t row = 0; row < matrix->rows; row++) {
        const int64_t begin = matrix->starts[row], end = matrix->starts[row + 1];
        const bool rising = rises(matrix->entries, begin, end);
        *in_order &= rising;
        for (int64_t k = begin; k < end; k += rising ? tw_max(1, end - 1 - begin) : 1) {
            const int64_t index = tw_entry_index(matrix->entries, k);
            if (index < 0 || index >= matrix->columns) {
                return TW_FAIL(error, TW_ERROR_INPUT,
                               "row %" PRId64 " (index %" PRId64
                               ") of the sparse matrix has the column index "
                               "%" PRId64 ", and there are %" PRId64 " columns",
                               row + 1, row, index, matrix->columns);
            }
        }
    }
    return TW_OK;
}

static tw_code convert_values(tw_table *table, const tw_sparse_matrix *given, tw_compressed *matrix,
                              tw_error *error) {
    double *values = keep_array(table, given->count, sizeof *values, error);
    TW_TRY(values ? TW_OK : TW_ERROR_MEMORY);
    tw_cells_load(given->values, given->type, 1, NULL, given->count, values);
    matrix->entries.values = values;
    return TW_OK;
}

typedef struct placed {
    int64_t index, entry;
} placed;

static int by_index(const void *a, const void *b) {
    const placed *one = a, *other = b;
    const int64_t difference =
        one->index != other->index ? one->index - other->index : one->entry - other->entry;
    return (difference > 0) - (difference < 0);
}

/* Moves to a copy whose rows are sorted, with the entries of one cell added up. */
static tw_code put_in_order(tw_table *table, tw_compressed *matrix, tw_error *error) {
    int64_t *starts = keep_array(table, table->rows + 1, sizeof *starts, error);
    int32_t *indices = keep_array(table, matrix->count, sizeof *indices, error);
    void *values = keep_array(table, matrix->count, matrix->entries.single ? 4 : 8, error);
    placed *line = starts && indices && values ? tw_allocate(matrix->longest_row, sizeof *line) : NULL;
    if (!line) {
        return tw_out_of_memory(error);
    }
    int64_t count = starts[0] = 0;
    for (int64_t row = 0; row < table->rows; starts[++row] = count) {
        const int64_t begin = matrix->starts[row], length = matrix->starts[row + 1] - begin;
        for (int64_t k = 0; k < length; k++) {
            line[k] = (placed){tw_entry_index(matrix->entries, begin + k), begin + k};
        }
        qsort(line, (size_t)length, sizeof *line, by_index);
        for (int64_t k = 0; k < length; count++) {
            double sum = 0;
            for (indices[count] = (int32_t)line[k].index; k < length && line[k].index == indices[count];
                 k++) {
                sum += tw_entry_value(matrix->entries, line[k].entry);
            }
            if (matrix->entries.single) {
                ((float *)values)[count] = (float)sum;
            } else {
                ((double *)values)[count] = sum;
            }
        }
    }
    free(line);
    matrix->starts = starts;
    matrix->entries = (tw_entries){indices, values, .single = matrix->entries.single};
    matrix->count = count;
    return TW_OK;
}

static tw_code check_shape(const tw_sparse_matrix *given, tw_error *error) {
    if (!tw_type_size(given->type) || (given->index_type != TW_INT32 && given->index_type != TW_INT64)) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "a sparse matrix needs values of a known type, and indices of TW_INT32 or TW_INT64");
    }
    if (given->columns < 0 || given->columns > TW_MOST_COLUMNS) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a matrix may have up to %d columns, not %" PRId64,
                       TW_MOST_COLUMNS, given->columns);
    }
    const bool present = given->starts && (given->count == 0 || (given->indices && given->values));
    return present ? TW_OK : TW_FAIL(error, TW_ERROR_INPUT, "an array of the sparse matrix is NULL");
}

tw_code tw_table_keep_sparse(tw_table *table, const tw_sparse_matrix *given, const int64_t *starts,
                             const tw_compressed **matrix, tw_error *error) {
    tw_compressed *own = keep_array(table, 1, sizeof *own, error);
    TW_TRY(own ? TW_OK : TW_ERROR_MEMORY);
    *own = (tw_compressed){
        .starts = !starts && given->index_type == TW_INT64 ? given->starts : starts,
        .entries = {given->indices, given->values, given->index_type == TW_INT64, given->type == TW_FLOAT32},
        .rows = table->rows,
        .columns = given->columns};
    *matrix = own;
    bool in_order = true;
    TW_TRY(take_starts(table, given, own, error));
    TW_TRY(check_indices(own, &in_order, error));
    if (given->type != TW_FLOAT64 && given->type != TW_FLOAT32) {
        TW_TRY(convert_values(table, given, own, error));
    }
    return in_order ? TW_OK : put_in_order(table, own, error);
}

tw_column tw_sparse_column(const tw_compressed *matrix, int64_t index) {
    return (tw_column){.cells = matrix->starts,
                       .type = matrix->entries.single ? TW_FLOAT32 : TW_FLOAT64,
                       .matrix = matrix,
                       .index = index};
}

tw_code tw_table_add_sparse(tw_table *table, const tw_sparse_matrix *matrix, const char *const *names,
                            tw_error *error) {
    const tw_compressed *kept = NULL;
    TW_TRY(check_shape(matrix, error));
    TW_TRY(tw_table_keep_sparse(table, matrix, NULL, &kept, error));
    for (int64_t j = 0; j < kept->columns; j++) {
        TW_TRY(tw_table_append_of_matrix(table, names, j, tw_sparse_column(kept, j), error));
    }
    return TW_OK;
}

bool tw_table_implies(const tw_table *table, const char *name) {
    return table->unlisted && name[0] == 'x' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
}
