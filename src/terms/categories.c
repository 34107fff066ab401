/* The levels of a model's categories, and which of them comes first. */
#include "terms/maker.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/sentence.h"
#include "table/ranks.h"

#include <stdlib.h>

enum {
    MOST_LISTED = 8
};

/* Text is categorical already, but each rank has levels of its own. */
static tw_code make_categorical(const tw_maker *maker, int64_t index) {
    TW_TRY(tw_maker_need_view(maker));
    tw_table *view = maker->terms->view;
    tw_column *column = &view->columns[index];
    tw_column categories;
    TW_TRY(tw_table_categories(view, column, &categories, maker->error));
    free(column->name);
    free((void *)column->levels);
    *column = categories;
    return tw_table_keep(view, (tw_storage){.memory = (void *)categories.cells}, maker->error);
}

static tw_code put_first(tw_table *view, tw_column *column, int32_t level, tw_error *error) {
    const int32_t *old = column->cells;
    int32_t *codes = tw_table_allocate(view, view->rows, sizeof *codes);
    TW_TRY(codes ? TW_OK : tw_out_of_memory(error));
    for (int64_t row = 0; row < view->rows; row++) {
        codes[row] = old[row] == level ? 0 : old[row] + (old[row] >= 0 && old[row] < level);
    }
    char *text = column->levels[level];
    memmove((void *)(column->levels + 1), (void *)column->levels, (size_t)level * sizeof *column->levels);
    column->levels[0] = text;
    column->cells = codes;
    return TW_OK;
}

/* Finds the column of "column=level". Both may hold an equals sign themselves. */
static tw_code split_baseline(const tw_maker *maker, const char *text, int64_t *index, const char **level) {
    const tw_table *source = maker->terms->source;
    tw_code code = TW_FAIL(maker->error, TW_ERROR_INPUT, "a baseline is written COLUMN=LEVEL, not '%s'",
                           tw_excerpt_of_name(text).text);
    for (const char *sign = strchr(text, '='); sign && code != TW_OK; sign = strchr(sign + 1, '=')) {
        char *name = strndup(text, (size_t)(sign - text));
        const tw_column *column = NULL;
        code = name ? tw_table_find(source, name, &column, maker->error) : tw_out_of_memory(maker->error);
        free(name);
        *index = code == TW_OK ? column - source->columns : 0;
        *level = sign + 1;
    }
    return code;
}

static tw_code choose_baseline(const tw_maker *maker, const char *text) {
    const tw_fit_options *options = &maker->terms->options;
    int64_t index = 0;
    const char *level = NULL;
    TW_TRY(split_baseline(maker, text, &index, &level));
    TW_TRY(tw_maker_need_view(maker));
    tw_column *column = &maker->terms->view->columns[index];
    const bool is_class = options->model == TW_LOGISTIC && !options->trials &&
                          column == tw_maker_column(maker, options->target);
    if (column->fault) {
        return TW_FAIL(maker->error, TW_ERROR_INPUT, "%s", column->fault);
    }
    TW_TRY(is_class && !column->levels ? make_categorical(maker, index) : TW_OK);
    const tw_excerpt name = tw_excerpt_of_name(column->name);
    if (!is_class && tw_dictionary_find(&maker->terms->recipe.names, tw_span_of(column->name)) < 0) {
        return TW_FAIL(maker->error, TW_ERROR_INPUT, "'%s' is no feature, so it has no baseline", name.text);
    }
    if (!column->levels) {
        return TW_FAIL(maker->error, TW_ERROR_INPUT,
                       "'%s' holds numbers, so it has no baseline; add it to --categorical", name.text);
    }
    char listed[TW_MESSAGE_SIZE] = "";
    for (int32_t k = 0; k < column->level_count; k++) {
        if (strcmp(column->levels[k], level) == 0) {
            return put_first(maker->terms->view, column, k, maker->error);
        }
        if (k < MOST_LISTED) {
            tw_append(listed, sizeof listed, "%s'%s'", k ? ", " : "",
                      tw_excerpt_of_name(column->levels[k]).text);
        }
    }
    return TW_FAIL(maker->error, TW_ERROR_INPUT, "the baseline '%s' is no level of '%s', which has %s%s",
                   tw_excerpt_of_name(level).text, name.text, listed,
                   column->level_count > MOST_LISTED ? ", ..." : "");
}

tw_code tw_maker_arrange_levels(tw_maker *maker) {
    const tw_terms *terms = maker->terms;
    for (int64_t j = 0; j < terms->source->column_count; j++) {
        const tw_column *column = &terms->source->columns[j];
        const bool is_open =
            column->levels ? terms->source->team != NULL : maker->roles[j] & TW_IS_CATEGORICAL;
        if (is_open && (tw_dictionary_find(&terms->recipe.names, tw_span_of(column->name)) >= 0 ||
                        (column->levels && j == tw_table_index(terms->source, terms->options.target)))) {
            TW_TRY(make_categorical(maker, j));
        }
    }
    for (const char *const *text = maker->options->baselines; text && *text; text++) {
        TW_TRY(choose_baseline(maker, *text));
    }
    return TW_OK;
}

/* Most columns show all their levels in the first rows. */
static tw_code find_levels(const tw_maker *maker, tw_input *input, tw_dictionary *levels) {
    const tw_column *column = &input->column;
    const int32_t *codes = column->cells;
    input->level_of = tw_allocate_zeros(column->level_count, sizeof *input->level_of + sizeof(bool));
    if (!input->level_of) {
        return tw_out_of_memory(maker->error);
    }
    bool *seen = (bool *)(input->level_of + column->level_count);
    for (int64_t row = 0, unseen = column->level_count; unseen > 0 && row < maker->terms->table->rows;
         row++) {
        if (codes[row] != TW_MISSING_LEVEL && !seen[codes[row]] && tw_terms_use_row(maker->terms, row)) {
            seen[codes[row]] = true;
            unseen--;
        }
    }
    TW_TRY(tw_team_any(maker->terms->table->team, seen, column->level_count, maker->error));
    for (int64_t k = 0; k < column->level_count; k++) {
        if (!seen[k]) {
            input->level_of[k] = TW_MISSING_LEVEL;
        } else if ((input->level_of[k] = tw_dictionary_add(levels, tw_span_of(column->levels[k]))) < 0) {
            return tw_out_of_memory(maker->error);
        }
    }
    return TW_OK;
}

static tw_code check_baseline_occurs(const tw_maker *maker, const char *text) {
    int64_t index = 0;
    const char *level = NULL;
    TW_TRY(split_baseline(maker, text, &index, &level));
    const tw_table *table = maker->terms->table;
    const tw_column *column = &table->columns[index];
    if (strcmp(column->levels[0], level) != 0) {
        return TW_FAIL(maker->error, TW_ERROR_INPUT, "'%s' is given two baselines; keep one",
                       tw_excerpt_of_name(column->name).text);
    }
    bool occurs = false;
    for (int64_t row = 0; !occurs && row < table->rows; row++) {
        occurs = ((const int32_t *)column->cells)[row] == 0 && tw_terms_use_row(maker->terms, row);
    }
    TW_TRY(tw_team_any(table->team, &occurs, 1, maker->error));
    if (occurs) {
        return TW_OK;
    }
    return TW_FAIL(maker->error, TW_ERROR_INPUT,
                   "the baseline '%s' occurs only in rows that are dropped; choose another",
                   tw_excerpt_of_name(text).text);
}

static bool needs_inputs(const tw_maker *maker) {
    const tw_table *table = maker->terms->table;
    bool needs = false;
    for (int64_t j = 0; j < table->column_count; j++) {
        needs |= table->columns[j].levels != NULL;
    }
    for (int64_t r = 0; r < maker->request_count; r++) {
        needs |= maker->requests[r].feature.factor_count > 1;
    }
    return needs;
}

static tw_code find_inputs(tw_maker *maker) {
    const tw_table *table = maker->terms->table;
    tw_recipe *recipe = &maker->terms->recipe;
    maker->inputs = tw_allocate_zeros(recipe->names.count, sizeof *maker->inputs);
    if (!maker->inputs) {
        return tw_out_of_memory(maker->error);
    }
    for (int64_t v = 0, index = -1; v < recipe->names.count; v++) {
        tw_input *input = &maker->inputs[v];
        index = tw_table_index_after(table, tw_variable_name(recipe, v), index);
        input->column = table->columns[index];
        TW_TRY(input->column.levels ? find_levels(maker, input, &recipe->variables[v].levels) : TW_OK);
    }
    return TW_OK;
}

tw_code tw_maker_find_levels(tw_maker *maker) {
    TW_TRY(needs_inputs(maker) ? find_inputs(maker) : TW_OK);
    for (const char *const *text = maker->options->baselines; text && *text; text++) {
        TW_TRY(check_baseline_occurs(maker, *text));
    }
    maker->terms->options.baselines = NULL;
    return TW_OK;
}
