/* From the names in the options to columns. */
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "table/design.h"

#include <stdlib.h>

typedef enum role {
    EXCLUDED = 1,
    CATEGORICAL = 2,
    CHOSEN = 4
} role;

typedef struct chooser {
    const tw_table *table;
    unsigned char *roles; /* for each column */
    tw_selection *selection;
    tw_error *error;
} chooser;

static tw_code check_usable(const tw_column *column, tw_error *error) {
    return column->fault ? TW_FAIL(error, TW_ERROR_INPUT, "%s", column->fault) : TW_OK;
}

static tw_code mark(const chooser *at, const char *const *names, role role, int64_t *count) {
    for (*count = 0; names && names[*count]; ++*count) {
        const tw_column *column = NULL;
        TW_TRY(tw_table_find(at->table, names[*count], &column, at->error));
        at->roles[column - at->table->columns] |= role;
    }
    return TW_OK;
}

static tw_code add_feature(const chooser *at, const tw_column *column) {
    tw_selection *selection = at->selection;
    unsigned char *roles = &at->roles[column - at->table->columns];
    if (*roles & (EXCLUDED | CHOSEN)) {
        return TW_OK;
    }
    *roles |= CHOSEN;
    TW_TRY(check_usable(column, at->error));
    if ((*roles & CATEGORICAL) && !column->levels) {
        tw_column *categories = &selection->categories[selection->category_count];
        TW_TRY(tw_categories_from_numbers(column, at->table->rows, categories, at->error));
        selection->category_count++;
        column = categories;
    }
    selection->features[selection->feature_count++] = column;
    return TW_OK;
}

static tw_code add_named_features(const chooser *at, const char *const *names) {
    for (; *names; names++) {
        const tw_column *column = NULL;
        TW_TRY(tw_table_find(at->table, *names, &column, at->error));
        if (column == at->selection->target) {
            return TW_FAIL(at->error, TW_ERROR_INPUT,
                           "'%s' is the target, so it cannot be a feature too; take it out of --features",
                           tw_excerpt_of_name(column->name).text);
        }
        TW_TRY(add_feature(at, column));
    }
    return TW_OK;
}

static tw_code add_other_columns(const chooser *at) {
    for (int64_t i = 0; i < at->table->column_count; i++) {
        const tw_column *column = &at->table->columns[i];
        const bool asked_for = at->roles[i] & CATEGORICAL;
        const tw_selection *used = at->selection;
        const bool has_role = column == used->target || column == used->weights || column == used->trials ||
                              column == used->offset;
        if (!has_role && (!column->is_row_label || asked_for)) {
            TW_TRY(add_feature(at, column));
        }
    }
    return TW_OK;
}

static tw_code choose_features(const chooser *at, const tw_fit_options *options) {
    int64_t count = 0;
    TW_TRY(mark(at, options->exclude, EXCLUDED, &count));
    TW_TRY(mark(at, options->categorical, CATEGORICAL, &count));
    at->selection->target_is_categorical =
        at->roles[at->selection->target - at->table->columns] & CATEGORICAL;
    at->selection->categories = tw_allocate_zeros(count, sizeof(tw_column));
    at->selection->features = tw_allocate(at->table->column_count, sizeof(tw_column *));
    if (!at->selection->categories || !at->selection->features) {
        return tw_out_of_memory(at->error);
    }
    return options->features ? add_named_features(at, options->features) : add_other_columns(at);
}

static tw_code choose_numbers(const tw_table *table, const char *name, const char *role,
                              const tw_column **column, tw_error *error) {
    if (!name) {
        return TW_OK;
    }
    TW_TRY(tw_table_find(table, name, column, error));
    TW_TRY(check_usable(*column, error));
    if ((*column)->levels) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the %s must be numbers, but column '%s' holds text", role,
                       tw_excerpt_of_name((*column)->name).text);
    }
    return TW_OK;
}

tw_code tw_design_select(const tw_table *table, const tw_fit_options *options, tw_selection *selection,
                         tw_error *error) {
    if (!options->target) {
        return TW_FAIL(error, TW_ERROR_INPUT, "there is no target; name the column to predict with --target");
    }
    TW_TRY(tw_table_find(table, options->target, &selection->target, error));
    TW_TRY(check_usable(selection->target, error));
    TW_TRY(choose_numbers(table, options->weights, "weights", &selection->weights, error));
    TW_TRY(choose_numbers(table, options->trials, "trials", &selection->trials, error));
    TW_TRY(choose_numbers(table, options->offset, "offsets", &selection->offset, error));
    const chooser at = {table, tw_allocate_zeros(table->column_count, 1), selection, error};
    const tw_code code = at.roles ? choose_features(&at, options) : tw_out_of_memory(error);
    free(at.roles);
    return code;
}
