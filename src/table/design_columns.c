/* From the names in the options to columns. */
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "table/design.h"

/* A name that is NULL leaves `column` as it is. */
static tw_code choose(const tw_table *table, const char *name, const tw_column **column, tw_error *error) {
    if (!name) {
        return TW_OK;
    }
    TW_TRY(tw_table_find(table, name, column, error));
    return (*column)->fault ? TW_FAIL(error, TW_ERROR_INPUT, "%s", (*column)->fault) : TW_OK;
}

static tw_code choose_features(const tw_table *table, const char *const *names, tw_selection *selection,
                               tw_error *error) {
    int64_t count = 0;
    while (names[count]) {
        count++;
    }
    selection->features = (const tw_column **)tw_allocate(count + 1, sizeof(tw_column *));
    if (!selection->features) {
        return tw_out_of_memory(error);
    }
    for (int64_t index = -1; *names; names++) {
        const tw_column **column = &selection->features[selection->feature_count++];
        index = tw_table_index_after(table, *names, index);
        *column = index >= 0 ? &table->columns[index] : NULL;
        TW_TRY(*column && !(*column)->fault ? TW_OK : choose(table, *names, column, error));
        if (*column == selection->target) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "'%s' is the target, so it cannot be a feature too; take it out of --features",
                           tw_excerpt_of_name(selection->target->name).text);
        }
    }
    return TW_OK;
}

static tw_code choose_numbers(const tw_table *table, const char *name, const char *role,
                              const tw_column **column, tw_error *error) {
    TW_TRY(choose(table, name, column, error));
    if (name && (*column)->levels) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the %s must be numbers, but column '%s' holds text", role,
                       tw_excerpt_of_name((*column)->name).text);
    }
    return TW_OK;
}

tw_code tw_design_select_units(const tw_table *table, const tw_fit_options *options, tw_selection *selection,
                               tw_error *error) {
    TW_TRY(choose_numbers(table, options->weights, "weights", &selection->weights, error));
    return choose(table, options->inference.cluster, &selection->cluster, error);
}

tw_code tw_design_select(const tw_table *table, const tw_fit_options *options, tw_selection *selection,
                         tw_error *error) {
    TW_TRY(choose(table, options->target, &selection->target, error));
    for (const char *const *name = options->categorical; name && *name; name++) {
        selection->target_is_categorical |=
            tw_table_index(table, *name) == selection->target - table->columns;
    }
    TW_TRY(tw_design_select_units(table, options, selection, error));
    TW_TRY(choose_numbers(table, options->trials, "trials", &selection->trials, error));
    TW_TRY(choose_numbers(table, options->offset, "offsets", &selection->offset, error));
    return choose_features(table, options->features, selection, error);
}
