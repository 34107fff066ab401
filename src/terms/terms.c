#include "terms/maker.h"

#include "base/error.h"
#include "base/growth.h"
#include "base/memory.h"
#include "terms/formula_column.h"

#include <math.h>

tw_code tw_name_list_add(tw_name_list *list, const char *name, tw_error *error) {
    const char **names =
        (const char **)tw_grow((void *)list->names, &list->capacity, list->count + 2, sizeof *names);
    if (!names) {
        return tw_out_of_memory(error);
    }
    list->names = names;
    names[list->count] = name;
    list->count += name != NULL;
    names[list->count] = NULL;
    return TW_OK;
}

/* A table frees its columns' faults and lists of levels, so the view needs its own. */
static tw_code share_column(tw_table *view, const tw_column *original, tw_error *error) {
    tw_column column = *original;
    column.fault = original->fault ? strdup(original->fault) : NULL;
    column.levels = original->levels ? (char **)tw_allocate(column.level_count, sizeof(char *)) : NULL;
    if (column.levels) {
        memcpy((void *)column.levels, (void *)original->levels, (size_t)column.level_count * sizeof(char *));
    }
    const bool copied = !column.fault == !original->fault && !column.levels == !original->levels;
    TW_TRY(tw_table_append(view, original->name, column, error));
    return copied ? TW_OK : tw_out_of_memory(error);
}

tw_code tw_maker_need_view(const tw_maker *maker) {
    tw_terms *terms = maker->terms;
    if (terms->view) {
        return TW_OK;
    }
    TW_TRY(tw_table_create_in(terms->source->pager, terms->source->rows, &terms->view, maker->error));
    terms->table = terms->view;
    terms->view->journal = terms->source->journal;
    terms->view->team = terms->source->team;
    terms->view->share = terms->source->share;
    for (int64_t j = 0; j < terms->source->column_count; j++) {
        TW_TRY(share_column(terms->view, &terms->source->columns[j], maker->error));
    }
    return TW_OK;
}

bool tw_terms_use_row(const tw_terms *terms, int64_t row) {
    for (int64_t j = 0; j < terms->gapped_count; j++) {
        if (tw_column_lacks(&terms->gapped[j], row)) {
            return false;
        }
    }
    double count = 1;
    for (int k = 0; k < 2 && count != 0; k++) {
        if (terms->counts[k].cells) {
            tw_column_load(&terms->counts[k], (tw_row_range){row, 1}, &count);
        }
    }
    return count != 0;
}

static tw_code find_what_drops_rows(const tw_maker *maker) {
    tw_terms *terms = maker->terms;
    const char *const others[] = {terms->options.weights, terms->options.trials, terms->options.target,
                                  terms->options.inference.cluster};
    const int64_t other_count = sizeof others / sizeof *others;
    const int64_t count = other_count + terms->recipe.names.count;
    terms->gapped = tw_allocate(count, sizeof *terms->gapped);
    if (!terms->gapped) {
        return tw_out_of_memory(maker->error);
    }
    for (int64_t j = 0, index = -1; j < count; j++) {
        const char *name = j < other_count ? others[j] : tw_variable_name(&terms->recipe, j - other_count);
        index = name ? tw_table_index_after(terms->table, name, index) : -1;
        const tw_column *column = name ? &terms->table->columns[index] : NULL;
        if (column && column->has_missing) {
            terms->gapped[terms->gapped_count++] = *column;
        }
        if (column && j < 2 && !column->levels) {
            terms->counts[j] = *column;
        }
    }
    return TW_OK;
}

/* So far, the view's own columns are the formulas. */
static tw_code check_formulas(const tw_maker *maker) {
    const tw_terms *terms = maker->terms;
    for (int64_t j = terms->source->column_count; j < terms->table->column_count; j++) {
        const tw_column *column = &terms->table->columns[j];
        const double *cells = column->cells;
        for (int64_t row = 0; row < terms->table->rows; row++) {
            if (isinf(cells[row]) && tw_terms_use_row(terms, row)) {
                return tw_formula_refuse_text(terms->source, column->name, row, terms->table->share.first,
                                              maker->error);
            }
        }
    }
    return TW_OK;
}

static tw_code make(tw_maker *maker) {
    const bool is_design = !tw_model_is_formula(maker->options->model);
    TW_TRY(tw_maker_read_options(maker));
    TW_TRY(tw_maker_gather(maker));
    TW_TRY(is_design ? tw_maker_arrange_levels(maker) : tw_maker_check_parameters(maker));
    TW_TRY(find_what_drops_rows(maker));
    TW_TRY(check_formulas(maker));
    if (!is_design) {
        return TW_OK;
    }
    TW_TRY(tw_maker_find_levels(maker));
    return tw_maker_expand(maker);
}

tw_code tw_terms_create(const tw_table *table, const tw_fit_options *options, tw_terms *terms,
                        tw_error *error) {
    *terms = (tw_terms){.table = table,
                        .options = *options,
                        .recipe = tw_recipe_start(!options->no_intercept),
                        .source = table};
    tw_maker maker = {.options = options, .terms = terms, .error = error};
    maker.roles = tw_allocate_zeros(table->column_count, sizeof *maker.roles);
    const tw_code code = maker.roles ? make(&maker) : tw_out_of_memory(error);
    for (int64_t v = 0; maker.inputs && v < terms->recipe.names.count; v++) {
        free(maker.inputs[v].level_of);
    }
    free(maker.inputs);
    free(maker.requests);
    free(maker.roles);
    return code;
}

void tw_terms_free(tw_terms *terms) {
    tw_recipe_free(&terms->recipe);
    tw_table_free(terms->view);
    free((void *)terms->features.names);
    free((void *)terms->tested.names);
    free(terms->gapped);
}
