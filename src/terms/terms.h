/* Formulas of columns, interactions and baselines, as the plain columns that the engines take. */
#ifndef TW_TERMS_TERMS_H
#define TW_TERMS_TERMS_H

#include <thalweg/fit.h>

typedef struct tw_terms {
    const tw_table *table;  /* the user's columns, which are not copied, and those made from them */
    tw_fit_options options; /* the user's, naming columns of that table */
} tw_terms;

/* Free the terms whether this fails or not. */
tw_code tw_terms_create(const tw_table *table, const tw_fit_options *options, tw_terms *terms,
                        tw_error *error);
void tw_terms_free(tw_terms *terms);

#endif
