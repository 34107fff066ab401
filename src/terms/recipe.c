#include "terms/recipe.h"

#include "base/error.h"
#include "base/growth.h"

#include <math.h>

bool tw_recipe_reserve(tw_recipe *recipe, int64_t count) {
    tw_variable *variables = tw_grow(recipe->variables, &recipe->variable_capacity, count, sizeof *variables);
    tw_feature *features = tw_grow(recipe->features, &recipe->feature_capacity, count, sizeof *features);
    recipe->variables = variables ? variables : recipe->variables;
    recipe->features = features ? features : recipe->features;
    return variables && features;
}

tw_code tw_recipe_add_variable(tw_recipe *recipe, const char *name, bool is_formula, int32_t *variable,
                               tw_error *error) {
    const int64_t known = recipe->names.count;
    tw_variable *variables =
        tw_grow(recipe->variables, &recipe->variable_capacity, known + 1, sizeof *variables);
    if (!variables) {
        return tw_out_of_memory(error);
    }
    recipe->variables = variables;
    variables[known] = (tw_variable){.is_formula = is_formula};
    *variable = tw_dictionary_add(&recipe->names, tw_span_of(name));
    return *variable >= 0 ? TW_OK : tw_out_of_memory(error);
}

/* By how much a factor multiplies its feature's terms. */
static int64_t choices_of(const tw_recipe *recipe, const tw_feature *feature, int32_t k) {
    return tw_max(1, recipe->variables[feature->factors[k]].levels.count - feature->skips_baseline[k]);
}

tw_code tw_recipe_add_feature(tw_recipe *recipe, tw_feature feature, tw_error *error) {
    feature.first_term = recipe->term_count;
    feature.terms = 1;
    for (int32_t k = 0; k < feature.factor_count; k++) {
        feature.skips_baseline[k] &= recipe->variables[feature.factors[k]].levels.count > 1;
        feature.terms *= choices_of(recipe, &feature, k);
        if (feature.terms > TW_MOST_TERMS - recipe->term_count) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "the levels of '%s' take the model past its limit of %d terms; leave it out",
                           tw_excerpt_of_name(tw_variable_name(recipe, feature.factors[k])).text,
                           TW_MOST_TERMS);
        }
    }
    tw_feature *features =
        tw_grow(recipe->features, &recipe->feature_capacity, recipe->feature_count + 1, sizeof *features);
    if (!features) {
        return tw_out_of_memory(error);
    }
    recipe->features = features;
    features[recipe->feature_count++] = feature;
    recipe->term_count += feature.terms;
    return TW_OK;
}

void tw_recipe_free(tw_recipe *recipe) {
    for (int64_t v = 0; v < recipe->names.count; v++) {
        tw_dictionary_free(&recipe->variables[v].levels);
    }
    tw_dictionary_free(&recipe->names);
    free(recipe->variables);
    free(recipe->features);
}

char *tw_feature_term_name(const tw_recipe *recipe, const tw_feature *feature, int64_t term) {
    const tw_variable *first = &recipe->variables[feature->factors[0]];
    if (feature->factor_count == 1 && first->levels.count == 0) {
        return strdup(tw_variable_name(recipe, feature->factors[0]));
    }
    char *name = strdup("");
    for (int32_t k = 0; name && k < feature->factor_count; k++) {
        const char *variable = tw_variable_name(recipe, feature->factors[k]);
        const tw_dictionary *levels = &recipe->variables[feature->factors[k]].levels;
        const int64_t level = term % choices_of(recipe, feature, k) + feature->skips_baseline[k];
        const char *joint = k > 0 ? ":" : "";
        char *longer = levels->count > 0 ? tw_format("%s%s%s[%s]", name, joint, variable,
                                                     tw_dictionary_key(levels, level).begin)
                                         : tw_format("%s%s%s", name, joint, variable);
        term /= choices_of(recipe, feature, k);
        free(name);
        name = longer;
    }
    return name;
}

void tw_column_load(const tw_column *column, tw_row_range rows, double *cells) {
    tw_column_read(column, NULL, rows.first, rows.count, cells);
}

bool tw_column_lacks(const tw_column *column, int64_t row) {
    if (!column->has_missing) {
        return false;
    }
    double cell = 0;
    tw_column_load(column, (tw_row_range){row, 1}, &cell);
    return column->levels ? cell == TW_MISSING_LEVEL : isnan(cell);
}

void tw_feature_load(const tw_recipe *recipe, const tw_feature *feature, const tw_input *inputs,
                     tw_row_range rows, int32_t *terms, double *values) {
    for (int64_t i = 0; i < rows.count; i++) {
        terms[i] = 0;
        values[i] = 1;
    }
    for (int32_t k = 0, step = 1; k < feature->factor_count;
         step *= (int32_t)choices_of(recipe, feature, k++)) {
        const tw_input *input = &inputs[feature->factors[k]];
        if (!input->level_of) {
            double cells[TW_FEATURE_BLOCK];
            tw_column_load(&input->column, rows, cells);
            for (int64_t i = 0; i < rows.count; i++) {
                values[i] *= cells[i];
            }
            continue;
        }
        const int32_t *codes = (const int32_t *)input->column.cells + rows.first;
        for (int64_t i = 0; i < rows.count; i++) {
            const int32_t level = codes[i] == TW_MISSING_LEVEL ? codes[i] : input->level_of[codes[i]];
            const int32_t choice = level - feature->skips_baseline[k];
            terms[i] += choice > 0 ? choice * step : 0;
            values[i] *= level == TW_MISSING_LEVEL ? NAN : (double)(choice >= 0);
        }
    }
}
