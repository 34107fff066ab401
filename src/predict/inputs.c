#include "predict/inputs.h"

#include "base/error.h"
#include "base/memory.h"
#include "io/spelling.h"
#include "table/sparse.h"
#include "terms/formula_column.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `index` is the column's, or -1. */
static tw_code take_column(const tw_table *table, const char *name, int64_t index, tw_column *column,
                           tw_error *error) {
    if (index >= 0) {
        *column = table->columns[index];
        return column->fault ? TW_FAIL(error, TW_ERROR_INPUT, "%s", column->fault) : TW_OK;
    }
    if (tw_table_implies(table, name)) {
        *column = tw_sparse_column(table->unlisted, table->unlisted->columns);
        column->name = (char *)name;
        return TW_OK;
    }
    tw_error why;
    tw_table_find(table, name, &(const tw_column *){NULL}, &why);
    return TW_FAIL(error, TW_ERROR_INPUT, "the table lacks a column that the model needs: %s", why.message);
}

static tw_code make_categorical(const tw_inputs *inputs, tw_column *column, tw_error *error) {
    tw_column categories;
    TW_TRY(tw_categories_from_numbers(column, inputs->rows, 0, &categories, error));
    free(categories.name);
    categories.name = column->name;
    *column = categories;
    const tw_code code = tw_table_keep(inputs->table, (tw_storage){.memory = (void *)column->levels}, error);
    return tw_table_keep(inputs->table, (tw_storage){.memory = (void *)column->cells}, error) == TW_OK
               ? code
               : TW_ERROR_MEMORY;
}

static tw_code refuse_unseen(const tw_inputs *inputs, const tw_input *input, tw_error *error) {
    const int32_t *codes = input->column.cells;
    for (int64_t row = 0; row < inputs->rows; row++) {
        if (codes[row] != TW_MISSING_LEVEL && input->level_of[codes[row]] == TW_MISSING_LEVEL) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "data row %" PRId64
                           ", column '%s': the fit never saw the level '%s'; correct it, or "
                           "use --skip-unseen to leave such rows' predictions empty",
                           inputs->rows_before + row + 1, tw_excerpt_of_name(input->column.name).text,
                           tw_excerpt_of_name(input->column.levels[codes[row]]).text);
        }
    }
    return TW_OK;
}

static tw_code match_levels(const tw_inputs *inputs, const tw_dictionary *levels, tw_input *input,
                            tw_error *error) {
    TW_TRY(input->column.levels ? TW_OK : make_categorical(inputs, &input->column, error));
    input->level_of = tw_allocate(input->column.level_count, sizeof *input->level_of);
    TW_TRY(tw_table_keep(inputs->table, (tw_storage){.memory = input->level_of}, error));
    tw_level_finder finder = {.levels = levels};
    for (int64_t k = 0; k < input->column.level_count; k++) {
        input->level_of[k] = tw_level_find(&finder, tw_span_of(input->column.levels[k]));
    }
    tw_level_finder_free(&finder);
    return finder.failed ? tw_out_of_memory(error) : TW_OK;
}

/* Where the model needs numbers, FALSE and TRUE are 0 and 1. */
static tw_code count_booleans(const tw_inputs *inputs, tw_column *column, tw_error *error) {
    for (int64_t k = 0; k < column->level_count; k++) {
        if (strcmp(column->levels[k], "FALSE") != 0 && strcmp(column->levels[k], "TRUE") != 0) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "column '%s' holds text such as '%s', and the model needs numbers there",
                           tw_excerpt_of_name(column->name).text, tw_excerpt_of_name(column->levels[k]).text);
        }
    }
    const int32_t *codes = column->cells;
    double *numbers = tw_allocate(inputs->rows, sizeof *numbers);
    TW_TRY(tw_table_keep(inputs->table, (tw_storage){.memory = numbers}, error));
    for (int64_t row = 0; row < inputs->rows; row++) {
        numbers[row] = codes[row] == TW_MISSING_LEVEL ? NAN : (double)(*column->levels[codes[row]] == 'T');
    }
    *column = (tw_column){.name = column->name, .cells = numbers, .stride = 1, .has_missing = true};
    return TW_OK;
}

static tw_code bind_column(tw_column column, const tw_predict_options *options, int64_t variable,
                           tw_inputs *inputs, tw_error *error) {
    const tw_dictionary *levels = &inputs->predictor->recipe.variables[variable].levels;
    tw_input *input = &inputs->of[variable];
    input->column = tw_column_from(&column, options->first_row);
    input->column.has_missing = true;
    if (levels->count > 0) {
        TW_TRY(match_levels(inputs, levels, input, error));
        return options->skip_unseen ? TW_OK : refuse_unseen(inputs, input, error);
    }
    return column.levels ? count_booleans(inputs, &input->column, error) : TW_OK;
}

static tw_code bind_columns(const tw_table *table, const tw_predict_options *options, tw_inputs *inputs,
                            tw_error *error) {
    const tw_recipe *recipe = &inputs->predictor->recipe;
    const int64_t width = inputs->predictor->summary.table_width;
    if (width > 0 && table->unnamed_columns > width) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s has %" PRId64 " columns without names, and the fit's table had %" PRId64
                       ", so they cannot be matched; give the fit's columns, in their order",
                       table->columns->source ? table->columns->source : "the matrix", table->unnamed_columns,
                       width);
    }
    for (int64_t v = 0, index = -1; v < recipe->names.count; v++) {
        if (!recipe->variables[v].is_formula) {
            tw_column column;
            index = tw_table_index_after(table, tw_variable_name(recipe, v), index);
            TW_TRY(take_column(table, tw_variable_name(recipe, v), index, &column, error));
            TW_TRY(bind_column(column, options, v, inputs, error));
        }
    }
    return TW_OK;
}

/* Only formulas look their columns up, so a model without one is spared this. */
static tw_code list_columns(const tw_inputs *inputs, tw_error *error) {
    const tw_recipe *recipe = &inputs->predictor->recipe;
    const bool listed = inputs->table->column_count > 0;
    for (int64_t v = 0; !listed && v < recipe->names.count; v++) {
        if (!recipe->variables[v].is_formula && !inputs->of[v].level_of) {
            TW_TRY(tw_table_append(inputs->table, tw_variable_name(recipe, v), inputs->of[v].column, error));
        }
    }
    return TW_OK;
}

static tw_code bind_formula(const tw_predict_options *options, int64_t variable, tw_inputs *inputs,
                            tw_error *error) {
    const char *text = tw_variable_name(&inputs->predictor->recipe, variable);
    tw_row_formula *formula = NULL;
    TW_TRY(list_columns(inputs, error));
    TW_TRY(tw_formula_of_columns(inputs->table, text, "the model", options->kernels, &formula, error));
    const tw_code code =
        tw_formula_column(formula, options->threads, inputs->table, &inputs->of[variable].column, error);
    tw_row_formula_free(formula);
    return code;
}

tw_code tw_inputs_bind(const tw_predictor *predictor, const tw_table *table,
                       const tw_predict_options *options, tw_inputs *inputs, tw_error *error) {
    const tw_recipe *recipe = &predictor->recipe;
    *inputs = (tw_inputs){.predictor = predictor,
                          .rows = options->row_count,
                          .rows_before = options->rows_before + options->first_row,
                          .of = tw_allocate_zeros(recipe->names.count, sizeof *inputs->of)};
    TW_TRY(inputs->of ? tw_table_create(inputs->rows, &inputs->table, error) : tw_out_of_memory(error));
    TW_TRY(bind_columns(table, options, inputs, error));
    for (int64_t v = 0; v < recipe->names.count; v++) {
        TW_TRY(recipe->variables[v].is_formula ? bind_formula(options, v, inputs, error) : TW_OK);
    }
    if (!predictor->formula) {
        return TW_OK;
    }
    TW_TRY(list_columns(inputs, error));
    const tw_row_source source = {predictor->formula, "the model", false,
                                  (const char *const *)predictor->parameters, options->kernels};
    return tw_row_formula_create(inputs->table, &source, &inputs->formula, error);
}

void tw_inputs_free(tw_inputs *inputs) {
    tw_row_formula_free(inputs->formula);
    tw_table_free(inputs->table);
    free(inputs->of);
}

double tw_input_cell(const tw_input *input, int64_t row) {
    double cell = 0;
    tw_column_load(&input->column, (tw_row_range){row, 1}, &cell);
    if (!input->level_of) {
        return cell;
    }
    const int32_t level = cell == TW_MISSING_LEVEL ? TW_MISSING_LEVEL : input->level_of[(int32_t)cell];
    return level == TW_MISSING_LEVEL ? (double)NAN : (double)level;
}

bool tw_inputs_lack(const tw_inputs *inputs, int64_t row) {
    for (int64_t v = 0; v < inputs->predictor->recipe.names.count; v++) {
        if (isnan(tw_input_cell(&inputs->of[v], row))) {
            return true;
        }
    }
    return false;
}

tw_code tw_inputs_refuse_row(const tw_inputs *inputs, int64_t row, tw_error *error) {
    const tw_recipe *recipe = &inputs->predictor->recipe;
    const int64_t place = inputs->rows_before + row + 1;
    for (int64_t v = 0; v < recipe->names.count; v++) {
        const char *name = tw_variable_name(recipe, v);
        if (!isinf(tw_input_cell(&inputs->of[v], row))) {
            continue;
        }
        if (!recipe->variables[v].is_formula) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "data row %" PRId64
                           ", column '%s' is infinite; correct it, or make it NaN to leave "
                           "its prediction empty",
                           place, tw_excerpt_of_name(name).text);
        }
        return tw_formula_refuse_text(inputs->table, name, row, inputs->rows_before, error);
    }
    if (inputs->formula) {
        return tw_formula_refuse_row(inputs->formula, inputs->predictor->estimates, row, inputs->rows_before,
                                     error);
    }
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "the prediction for data row %" PRId64 " overflows; check its cells", place);
}
