#include "io/reading.h"

#include "base/error.h"

#include <stdlib.h>

tw_code tw_origin_create(tw_table *table, const char *path, tw_origin **origin, tw_error *error) {
    if (!path) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the path of a table is NULL");
    }
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    *origin = calloc(1, sizeof **origin + strlen(name) + 1);
    TW_TRY(tw_table_keep(table, (tw_storage){.memory = *origin}, error));
    memcpy((*origin)->name, name, strlen(name) + 1);
    return TW_OK;
}

const tw_reading *tw_column_reading(const tw_table *table, const tw_column *column) {
    const tw_origin *origin = table->storage_count > 0 ? table->storage[0].memory : NULL;
    const bool is_own = origin && (uintptr_t)column->source == (uintptr_t)origin + offsetof(tw_origin, name);
    return is_own && origin->readings ? &origin->readings[column - table->columns] : NULL;
}
