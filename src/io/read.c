/* From a path to a table, by what the file holds and never by its name. */
#include <thalweg/read.h>

#include "base/error.h"
#include "io/csv.h"
#include "io/foreign.h"
#include "io/npy.h"
#include "io/unpack.h"

#include <inttypes.h>

/* Loads and unpacks the file. Its origin belongs to the table. */
static tw_code load(tw_table *table, const char *path, tw_origin **origin, tw_bytes *bytes, tw_error *error) {
    TW_TRY(tw_origin_create(table, path, origin, error));
    const char *source = (*origin)->name;
    bytes->storage.pager = table->pager;
    TW_TRY(tw_bytes_load(path, source, bytes, error));
    TW_TRY(tw_unpack(bytes, source, error));
    return tw_refuse_foreign(tw_bytes_span(bytes), source, error);
}

/* The table takes the bytes, since its columns will point into them. */
static tw_code keep_array(tw_table *table, tw_bytes *bytes, const char *source, tw_array *array,
                          tw_error *error) {
    TW_TRY(tw_npy_parse(tw_bytes_span(bytes), source, array, error));
    const tw_storage storage = bytes->storage;
    *bytes = (tw_bytes){0};
    return tw_table_keep(table, storage, error);
}

static tw_code fill_from_array(tw_table *table, tw_bytes *bytes, const char *source, tw_error *error) {
    tw_array array;
    TW_TRY(keep_array(table, bytes, source, &array, error));
    return tw_npy_fill(&array, source, table, error);
}

tw_code tw_table_read(const char *path, const tw_read_options *options, tw_table **table, tw_error *error) {
    static const tw_read_options defaults = {0};
    TW_TRY(tw_table_create(0, table, error));
    tw_origin *origin = NULL;
    tw_bytes bytes = {0};
    tw_code code = load(*table, path, &origin, &bytes, error);
    if (code == TW_OK) {
        code = tw_is_npy(tw_bytes_span(&bytes))
                   ? fill_from_array(*table, &bytes, origin->name, error)
                   : tw_csv_read(&bytes, origin, options ? options : &defaults, *table, error);
    }
    tw_storage_release(bytes.storage);
    if (code != TW_OK) {
        tw_table_free(*table);
        *table = NULL;
    }
    return code;
}

static tw_code append_array(tw_table *table, const char *name, tw_bytes *bytes, const char *source,
                            tw_error *error) {
    if (!tw_is_npy(tw_bytes_span(bytes))) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s is not a .npy file; save the column with numpy.save",
                       source);
    }
    tw_array array;
    TW_TRY(keep_array(table, bytes, source, &array, error));
    if (array.rows > 1 && array.columns > 1) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s is a matrix of %" PRId64 " by %" PRId64
                       ", where one column is needed; save array[:, 0]",
                       source, array.rows, array.columns);
    }
    if (array.rows * array.columns != table->rows) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s has %" PRId64 " values, and the table has %" PRId64 " rows of %" PRId64
                       " columns; it needs one value for each row",
                       source, array.rows * array.columns, table->rows, table->column_count);
    }
    const tw_column column = {.source = source, .cells = array.cells, .type = array.type, .stride = 1};
    return tw_table_append(table, name, column, error);
}

tw_code tw_table_read_column(tw_table *table, const char *name, const char *path, tw_error *error) {
    tw_origin *origin = NULL;
    tw_bytes bytes = {0};
    tw_code code = load(table, path, &origin, &bytes, error);
    if (code == TW_OK) {
        code = append_array(table, name, &bytes, origin->name, error);
    }
    tw_storage_release(bytes.storage);
    return code;
}
