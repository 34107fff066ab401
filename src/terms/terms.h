/* Formulas of columns, interactions and baselines, as the plain columns that the engines take. */
#ifndef TW_TERMS_TERMS_H
#define TW_TERMS_TERMS_H

#include "terms/recipe.h"

#include <thalweg/fit.h>

/* Names in other memory. */
typedef struct tw_name_list {
    const char **names; /* ends with NULL */
    int64_t count, capacity;
} tw_name_list;

typedef struct tw_terms {
    const tw_table *table;  /* the user's columns, which are not copied, and those made from them */
    tw_fit_options options; /* the user's, naming columns of that table. A design's features are listed */
    tw_recipe recipe;       /* of a design; a curve's is empty */

    const tw_table *source; /* the user's table */
    tw_table *view;         /* `table`, if that is not the source */
    tw_name_list features, tested;
    tw_column *gapped; /* the used columns that have missing cells */
    int64_t gapped_count;
    tw_column counts[2]; /* the weights and the trials, if their cells are not NULL */
} tw_terms;

/* Free the terms whether this fails or not. */
tw_code tw_terms_create(const tw_table *table, const tw_fit_options *options, tw_terms *terms,
                        tw_error *error);
void tw_terms_free(tw_terms *terms);

/* Whether the row has all its cells, and neither a weight nor a number of trials that is zero. */
bool tw_terms_use_row(const tw_terms *terms, int64_t row);

static inline bool tw_model_is_formula(tw_model model) {
    return model == TW_CURVE || model == TW_LIKELIHOOD;
}

#endif
