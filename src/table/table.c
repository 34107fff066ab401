#include "table/table.h"

#include "base/error.h"
#include "base/growth.h"
#include "base/integers.h"
#include "table/levels.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

size_t tw_type_size(tw_type type) {
    static const size_t sizes[] = {
        [TW_FLOAT64] = 8, [TW_FLOAT32] = 4, [TW_INT8] = 1,   [TW_INT16] = 2,  [TW_INT32] = 4,
        [TW_INT64] = 8,   [TW_UINT8] = 1,   [TW_UINT16] = 2, [TW_UINT32] = 4, [TW_UINT64] = 8,
    };
    return (size_t)type < sizeof sizes / sizeof *sizes ? sizes[type] : 0;
}

void tw_storage_release(tw_storage storage) {
    tw_pager_free(storage.pager, storage.memory);
}

tw_code tw_table_create(int64_t rows, tw_table **table, tw_error *error) {
    *table = NULL;
    tw_pager *pager = tw_pager_create(0);
    const tw_code code = pager ? tw_table_create_in(pager, rows, table, error) : tw_out_of_memory(error);
    tw_pager_close(pager);
    return code;
}

tw_code tw_table_create_in(tw_pager *pager, int64_t rows, tw_table **table, tw_error *error) {
    *table = NULL;
    if (rows < 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a table cannot have %" PRId64 " rows", rows);
    }
    *table = calloc(1, sizeof **table);
    if (!*table) {
        return tw_out_of_memory(error);
    }
    (*table)->rows = rows;
    (*table)->pager = tw_pager_share(pager);
    return TW_OK;
}

tw_code tw_table_keep(tw_table *table, tw_storage storage, tw_error *error) {
    storage.pager = table->pager;
    tw_storage *kept =
        tw_grow(table->storage, &table->storage_capacity, table->storage_count + 1, sizeof *kept);
    if (kept) {
        table->storage = kept;
    }
    if (!kept || !storage.memory) {
        tw_storage_release(storage);
        return tw_out_of_memory(error);
    }
    kept[table->storage_count++] = storage;
    return TW_OK;
}

void *tw_table_allocate(tw_table *table, int64_t count, size_t size) {
    void *memory = tw_pager_allocate(table->pager, count, size);
    return tw_table_keep(table, (tw_storage){.memory = memory}, NULL) == TW_OK ? memory : NULL;
}

static void free_column(tw_column *column) {
    free(column->name);
    free((void *)column->levels);
    free(column->fault);
}

/* False if there is no memory. Most names of a wide table need no entry. */
static bool enter_folded(tw_table *table, tw_span name) {
    if (tw_is_folded_ascii(name)) {
        return true;
    }
    const int64_t known = table->folded_names.count;
    int64_t *columns = tw_grow(table->folded_columns, &table->folded_capacity, known + 1, sizeof *columns);
    table->folded_columns = columns ? columns : table->folded_columns;
    const int32_t folded = columns ? tw_dictionary_add_folded(&table->folded_names, name) : -1;
    if (folded >= 0) {
        columns[folded] = folded == known ? table->column_count : -1;
    }
    return folded >= 0;
}

/* Enters the name of the column that is about to be appended. */
static tw_code enter_name(tw_table *table, const char *name, tw_error *error) {
    if (!name || !*name) {
        return TW_FAIL(error, TW_ERROR_INPUT, "column %" PRId64 " needs a name", table->column_count + 1);
    }
    const tw_span key = tw_span_of(name);
    tw_column *columns =
        tw_grow(table->columns, &table->column_capacity, table->column_count + 1, sizeof *columns);
    table->columns = columns ? columns : table->columns;
    if (tw_dictionary_find(&table->names, key) >= 0) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the table already has a column '%s'; give the new one another name",
                       tw_excerpt_of(key).text);
    }
    const int64_t folded = table->folded_names.count;
    if (!columns || !enter_folded(table, key) || tw_dictionary_add(&table->names, key) < 0) {
        if (table->folded_names.count > folded) {
            table->folded_columns[folded] = -1;
        }
        return tw_out_of_memory(error);
    }
    return TW_OK;
}

tw_code tw_table_append(tw_table *table, const char *name, tw_column column, tw_error *error) {
    column.name = strdup(name ? name : "");
    column.pager = table->pager;
    const tw_code code = column.name ? enter_name(table, name, error) : tw_out_of_memory(error);
    if (code != TW_OK) {
        free_column(&column);
        return code;
    }
    table->columns[table->column_count++] = column;
    return TW_OK;
}

/* snprintf would take most of the time of a wide table. */
tw_code tw_table_append_numbered(tw_table *table, int64_t number, tw_column column, tw_error *error) {
    char room[24] = "";
    char *name = room + sizeof room - 1;
    do {
        *--name = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    *--name = 'x';
    return tw_table_append(table, name, column, error);
}

tw_code tw_table_append_of_matrix(tw_table *table, const char *const *names, int64_t j, tw_column column,
                                  tw_error *error) {
    if (names) {
        return tw_table_append(table, names[j], column, error);
    }
    TW_TRY(tw_table_append_numbered(table, j + 1, column, error));
    table->unnamed_columns = j + 1;
    return TW_OK;
}

static tw_code check_values(const tw_table *table, const void *values, tw_error *error) {
    return values || table->rows == 0 ? TW_OK
                                      : TW_FAIL(error, TW_ERROR_INPUT, "the values of a column are NULL");
}

tw_code tw_table_add_numbers(tw_table *table, const char *name, const double *values, tw_error *error) {
    TW_TRY(check_values(table, values, error));
    tw_column column = {.cells = values, .type = TW_FLOAT64, .stride = 1};
    for (int64_t row = 0; row < table->rows && !column.has_missing; row++) {
        column.has_missing = isnan(values[row]);
    }
    return tw_table_append(table, name, column, error);
}

static bool code_text(const char *const *values, int64_t rows, tw_dictionary *texts, int32_t *codes) {
    for (int64_t row = 0; row < rows; row++) {
        codes[row] = values[row] ? tw_dictionary_add(texts, tw_span_of(values[row])) : TW_MISSING_LEVEL;
        if (values[row] && codes[row] < 0) {
            return false;
        }
    }
    return true;
}

tw_code tw_table_add_text(tw_table *table, const char *name, const char *const *values, tw_error *error) {
    TW_TRY(check_values(table, (const void *)values, error));
    int32_t *codes = tw_table_allocate(table, table->rows, sizeof *codes);
    TW_TRY(codes ? TW_OK : tw_out_of_memory(error));
    tw_dictionary texts = {0};
    tw_column column = {0};
    const bool done = code_text(values, table->rows, &texts, codes) &&
                      tw_levels_assign(&texts, NULL, codes, table->rows, &column);
    tw_dictionary_free(&texts);
    return done ? tw_table_append(table, name, column, error) : tw_out_of_memory(error);
}

static bool recode(const int32_t *given, int64_t rows, const int32_t *text_of, int64_t level_count,
                   int32_t *codes) {
    for (int64_t row = 0; row < rows; row++) {
        if (given[row] >= level_count) {
            return false;
        }
        codes[row] = given[row] < 0 ? TW_MISSING_LEVEL : text_of[given[row]];
    }
    return true;
}

tw_code tw_table_add_codes(tw_table *table, const char *name, const int32_t *codes, const char *const *levels,
                           int64_t level_count, tw_error *error) {
    TW_TRY(check_values(table, codes, error));
    if (level_count < 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a column cannot have %" PRId64 " levels", level_count);
    }
    int32_t *own = tw_table_allocate(table, table->rows + level_count, sizeof *own);
    TW_TRY(own ? TW_OK : tw_out_of_memory(error));
    int32_t *text_of = own + table->rows;
    tw_dictionary texts = {0};
    tw_column column = {0};
    tw_code code = code_text(levels, level_count, &texts, text_of) ? TW_OK : tw_out_of_memory(error);
    if (code == TW_OK && !recode(codes, table->rows, text_of, level_count, own)) {
        code = TW_FAIL(error, TW_ERROR_INPUT, "a column of %" PRId64 " levels has a code beyond them",
                       level_count);
    }
    if (code == TW_OK && !tw_levels_assign(&texts, NULL, own, table->rows, &column)) {
        code = tw_out_of_memory(error);
    }
    tw_dictionary_free(&texts);
    return code == TW_OK ? tw_table_append(table, name, column, error) : code;
}

tw_code tw_table_add_strided(tw_table *table, const tw_strided *matrix, const char *const *names,
                             tw_error *error) {
    TW_TRY(check_values(table, matrix->cells, error));
    if (matrix->columns < 0 || matrix->columns > TW_MOST_COLUMNS) {
        return TW_FAIL(error, TW_ERROR_INPUT, "a matrix may have up to %d columns, not %" PRId64,
                       TW_MOST_COLUMNS, matrix->columns);
    }
    if (!tw_type_size(matrix->type) || matrix->row_stride < 1 || matrix->column_stride < 1) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the matrix has an unknown type or order");
    }
    const size_t step = tw_type_size(matrix->type) * (size_t)matrix->column_stride;
    for (int64_t j = 0; j < matrix->columns; j++) {
        const tw_column column = {.cells =
                                      matrix->cells ? (const char *)matrix->cells + (size_t)j * step : NULL,
                                  .type = matrix->type,
                                  .stride = matrix->row_stride,
                                  .dates = matrix->dates};
        TW_TRY(tw_table_append_of_matrix(table, names, j, column, error));
    }
    return TW_OK;
}

tw_code tw_table_add_matrix(tw_table *table, const void *cells, tw_type type, tw_order order, int64_t columns,
                            const char *const *names, tw_error *error) {
    tw_strided matrix = {.cells = cells, .type = type, .columns = columns};
    if (order == TW_ROW_ORDER || order == TW_COLUMN_ORDER) {
        matrix.row_stride = order == TW_ROW_ORDER ? tw_max(columns, 1) : 1;
        matrix.column_stride = order == TW_ROW_ORDER ? 1 : tw_max(table->rows, 1);
    }
    return tw_table_add_strided(table, &matrix, names, error);
}

int64_t tw_table_rows(const tw_table *table) {
    return table->rows;
}

int64_t tw_table_columns(const tw_table *table) {
    return table->column_count;
}

const char *tw_table_column_name(const tw_table *table, int64_t column) {
    return column >= 0 && column < table->column_count ? table->columns[column].name : NULL;
}

tw_code tw_table_add_note(tw_table *table, tw_error *error, const char *format, ...) {
    char note[TW_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    return tw_dictionary_add(&table->notes, tw_span_of(note)) >= 0 ? TW_OK : tw_out_of_memory(error);
}

const char *tw_table_note(const tw_table *table, int64_t index) {
    return index >= 0 && index < table->notes.count ? tw_dictionary_key(&table->notes, index).begin : NULL;
}

void tw_table_free(tw_table *table) {
    if (!table) {
        return;
    }
    for (int64_t j = 0; j < table->column_count; j++) {
        free_column(&table->columns[j]);
    }
    for (int64_t i = 0; i < table->storage_count; i++) {
        tw_storage_release(table->storage[i]);
    }
    tw_dictionary_free(&table->names);
    tw_dictionary_free(&table->folded_names);
    tw_dictionary_free(&table->notes);
    free(table->folded_columns);
    free(table->columns);
    free(table->storage);
    tw_pager_close(table->pager);
    free(table);
}
