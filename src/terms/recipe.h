/* How a model's terms follow from a table's columns. A recipe refers to no table, so it serves both the
 * one that is fitted and those that are predicted. */
#ifndef TW_TERMS_RECIPE_H
#define TW_TERMS_RECIPE_H

#include "table/table.h"

enum {
    TW_MOST_FACTORS = 8,
    TW_MOST_TERMS = 1 << 28,
    TW_FEATURE_BLOCK = 512, /* rows */
    TW_NO_VARIABLE = -1,
};

/* A column, or a formula of columns. */
typedef struct tw_variable {
    bool is_formula;
    tw_dictionary levels; /* of a category: those that the fit saw, the baseline first. Empty for numbers */
} tw_variable;

/* A product of variables. It has a term for each choice of its categories' levels, the first factor's
 * changing fastest. So on any row at most one of its terms is not zero. */
typedef struct tw_feature {
    int32_t factor_count;
    int32_t factors[TW_MOST_FACTORS];
    bool skips_baseline[TW_MOST_FACTORS];
    int64_t first_term, terms;
} tw_feature;

typedef struct tw_recipe {
    tw_dictionary names; /* of the variables: a column's name, or a formula's text */
    tw_variable *variables;
    tw_feature *features;
    int64_t feature_count, variable_capacity, feature_capacity;
    bool intercept;     /* it is term 0 */
    int64_t term_count; /* with the intercept */
    int32_t offset;     /* a variable, or TW_NO_VARIABLE */
} tw_recipe;

static inline tw_recipe tw_recipe_start(bool intercept) {
    return (tw_recipe){.intercept = intercept, .term_count = intercept, .offset = TW_NO_VARIABLE};
}

static inline const char *tw_variable_name(const tw_recipe *recipe, int64_t variable) {
    return tw_dictionary_key(&recipe->names, variable).begin;
}

/* Makes room for so many variables and as many features, of which there is at least one. */
bool tw_recipe_reserve(tw_recipe *recipe, int64_t count);

/* Gives the number of the variable with this name, which is added if it is new. */
tw_code tw_recipe_add_variable(tw_recipe *recipe, const char *name, bool is_formula, int32_t *variable,
                               tw_error *error);

/* Gives the feature the next terms. Its categories must have their levels. */
tw_code tw_recipe_add_feature(tw_recipe *recipe, tw_feature feature, tw_error *error);

void tw_recipe_free(tw_recipe *recipe);

/* The name of one of a feature's terms, counted from its first: "a:b[level]". NULL if memory runs out. */
char *tw_feature_term_name(const tw_recipe *recipe, const tw_feature *feature, int64_t term);

/* A variable's cells in some table. */
typedef struct tw_input {
    tw_column column;  /* which someone else owns */
    int32_t *level_of; /* for each of the column's levels the variable's, or TW_MISSING_LEVEL */
} tw_input;

typedef struct tw_row_range {
    int64_t first, count;
} tw_row_range;

void tw_column_load(const tw_column *column, tw_row_range rows, double *cells);

/* Whether the cell is missing, as opposed to being a NaN in a column that has no missing cells. */
bool tw_column_lacks(const tw_column *column, int64_t row);

/* For each of up to TW_FEATURE_BLOCK rows, the one term of the feature that may not be zero, counted from its
 * first, and that term's value. A missing cell makes the value NaN. There is an input for each variable. */
void tw_feature_load(const tw_recipe *recipe, const tw_feature *feature, const tw_input *inputs,
                     tw_row_range rows, int32_t *terms, double *values);

#endif
