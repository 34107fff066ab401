/* Terms while they are being made, and the steps that terms.c takes them through, in their order. */
#ifndef TW_TERMS_MAKER_H
#define TW_TERMS_MAKER_H

#include "terms/terms.h"

/* What the options say of one of the user's columns. */
enum {
    TW_IS_EXCLUDED = 1,
    TW_IS_CATEGORICAL = 2,
    TW_IS_TAKEN = 4, /* by the target or the like, so that it is no feature by default */
};

typedef struct tw_request {
    const char *text; /* as the options have it */
    tw_feature feature;
} tw_request;

typedef struct tw_maker {
    const tw_fit_options *options; /* the user's */
    tw_terms *terms;
    tw_error *error;
    unsigned char *roles; /* for each of the user's columns */
    tw_request *requests; /* for features, in the user's order */
    int64_t request_count;
    tw_input *inputs; /* for each variable; NULL if all features are plain numbers */
} tw_maker;

/* From the texts in the options to variables and requests. Formulas become columns of the view. */
tw_code tw_maker_read_options(tw_maker *maker);

/* Of a table on disk: gives the view its own copy of the columns that are taken. */
tw_code tw_maker_gather(const tw_maker *maker);

/* Of a curve or a likelihood: refuses a parameter that is more likely a column. */
tw_code tw_maker_check_parameters(const tw_maker *maker);

/* Makes categories of the numbers that are to be, and puts the chosen baselines first. */
tw_code tw_maker_arrange_levels(tw_maker *maker);

/* Finds the inputs, and the levels that occur in the used rows. */
tw_code tw_maker_find_levels(tw_maker *maker);

/* Codes the requested features, and adds the columns of interactions to the view. */
tw_code tw_maker_expand(tw_maker *maker);

/* Whether the text stands for the feature, with its factors in any order and its formulas spaced in any way.
 */
bool tw_maker_spells(const tw_maker *maker, const char *text, const tw_feature *feature);

/* Makes the view, unless there is one: a table that shares the user's cells, in the same order. */
tw_code tw_maker_need_view(const tw_maker *maker);

/* The table's column of this name, which it has. Valid until the view gets another. */
static inline const tw_column *tw_maker_column(const tw_maker *maker, const char *name) {
    return &maker->terms->table->columns[tw_table_index(maker->terms->table, name)];
}

tw_code tw_name_list_add(tw_name_list *list, const char *name, tw_error *error);

#endif
