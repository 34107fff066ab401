#include "io/reading.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *tw_name_of_path(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

tw_code tw_origin_create(tw_table *table, const char *const *paths, tw_origin **origin, tw_error *error) {
    if (!paths || !*paths) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the path of a table is NULL");
    }
    int64_t count = 1;
    while (paths[count]) {
        count++;
    }
    const char *name = tw_name_of_path(*paths);
    const size_t size = strlen(name) + 40;
    *origin = calloc(1, sizeof **origin + size);
    TW_TRY(tw_table_keep(table, (tw_storage){.memory = *origin}, error));
    (*origin)->file_count = count;
    snprintf((*origin)->name, size, count > 1 ? "%s (with %" PRId64 " more)" : "%s", name, count - 1);
    return TW_OK;
}

const tw_reading *tw_column_reading(const tw_table *table, const tw_column *column) {
    static const tw_reading dates = {.dates = true};
    if (column->dates) {
        return &dates;
    }
    const tw_origin *origin = table->storage_count > 0 ? table->storage[0].memory : NULL;
    const bool is_own = origin && (uintptr_t)column->source == (uintptr_t)origin + offsetof(tw_origin, name);
    return is_own && origin->readings ? &origin->readings[column - table->columns] : NULL;
}
