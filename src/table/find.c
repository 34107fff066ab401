/* Finding a column by its name, and suggesting names when there is none. */
#include "table/table.h"

#include "base/error.h"
#include "base/integers.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_SUGGESTED = 3,
    MOST_LISTED = 8,
};

int64_t tw_table_index_of(const tw_table *table, tw_span name) {
    const int32_t exact = tw_dictionary_find(&table->names, name);
    if (exact >= 0) {
        return exact;
    }
    const int32_t folded = tw_dictionary_find_folded(&table->folded_names, name);
    const int32_t plain = tw_dictionary_find_folded(&table->names, name);
    if (plain >= 0 && tw_is_folded_ascii(tw_dictionary_key(&table->names, plain))) {
        return folded >= 0 ? -1 : plain;
    }
    return folded >= 0 ? table->folded_columns[folded] : -1;
}

int64_t tw_table_index(const tw_table *table, const char *name) {
    return tw_table_index_of(table, tw_span_of(name));
}

int64_t tw_table_index_after(const tw_table *table, const char *name, int64_t before) {
    const bool is_next =
        before + 1 < table->column_count && strcmp(table->columns[before + 1].name, name) == 0;
    return is_next ? before + 1 : tw_table_index(table, name);
}

/* Fills in the columns whose names are nearest, if they are near at all, and returns their number. */
static int64_t find_nearest(const tw_table *table, const char *name, int64_t *nearest) {
    const int64_t length = (int64_t)strnlen(name, TW_COMPARED_LENGTH);
    const int64_t tolerated = (length + 1) / 3;
    int64_t least = tolerated;
    int64_t count = 0;
    for (int64_t j = 0; j < table->column_count; j++) {
        const char *candidate = table->columns[j].name;
        int64_t distance = tw_edit_distance(tw_span_of(name), tw_span_of(candidate));
        if (length >= 3 && strcasestr(candidate, name)) { /* "price" for "price (EUR)" */
            distance = tw_min(distance, tolerated);
        }
        if (distance < least) {
            least = distance;
            count = 0;
        }
        if (distance == least && count < MOST_SUGGESTED) {
            nearest[count++] = j;
        }
    }
    return count;
}

/* Lists the picked columns, or the first ones if `picks` is NULL. */
static void list_names(const tw_table *table, const int64_t *picks, int64_t count, const char *joint,
                       char *list) {
    *list = '\0';
    for (int64_t i = 0; i < count; i++) {
        const size_t used = strlen(list);
        snprintf(list + used, TW_MESSAGE_SIZE - used, "%s'%s'", i ? joint : "",
                 tw_excerpt_of_name(table->columns[picks ? picks[i] : i].name).text);
    }
}

tw_code tw_table_find(const tw_table *table, const char *name, const tw_column **column, tw_error *error) {
    const int64_t index = tw_table_index(table, name);
    if (index >= 0) {
        *column = &table->columns[index];
        return TW_OK;
    }
    *column = NULL;
    const tw_excerpt wanted = tw_excerpt_of_name(name);
    if (table->column_count == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "there is no column '%s': the table has no columns",
                       wanted.text);
    }
    char list[TW_MESSAGE_SIZE];
    int64_t nearest[MOST_SUGGESTED];
    const int64_t count = find_nearest(table, name, nearest);
    if (count > 0) {
        list_names(table, nearest, count, " or ", list);
        return TW_FAIL(error, TW_ERROR_INPUT, "there is no column '%s'; did you mean %s?", wanted.text, list);
    }
    list_names(table, NULL, tw_min(table->column_count, MOST_LISTED), ", ", list);
    if (table->column_count > MOST_LISTED) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "there is no column '%s'; the %" PRId64 " columns are %s, ..., '%s'", wanted.text,
                       table->column_count, list,
                       tw_excerpt_of_name(table->columns[table->column_count - 1].name).text);
    }
    return TW_FAIL(error, TW_ERROR_INPUT, "there is no column '%s'; the columns are %s", wanted.text, list);
}
