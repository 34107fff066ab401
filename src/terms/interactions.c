/* Coding the features, and making the columns of those that are interactions. */
#include "terms/maker.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "table/sparse.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct variable_set {
    int32_t sorted[TW_MOST_FACTORS];
    int32_t count;
} variable_set;

/* Sets of variables. A wide table has very many sets of one, so those are only marked. */
typedef struct family {
    bool *singles;
    tw_dictionary others;
} family;

typedef struct coding {
    family features;
    family spanned; /* the sets whose terms, with every level, follow from the terms so far */
} coding;

/* The feature's variables, without the factors whose bits are set in `dropped`. */
static variable_set margin_of(const tw_feature *feature, unsigned dropped) {
    variable_set set = {0};
    for (int32_t k = 0; k < feature->factor_count; k++) {
        if (!(dropped >> k & 1)) {
            int32_t place = set.count++;
            for (; place > 0 && set.sorted[place - 1] > feature->factors[k]; place--) {
                set.sorted[place] = set.sorted[place - 1];
            }
            set.sorted[place] = feature->factors[k];
        }
    }
    return set;
}

static tw_span key_of(const variable_set *set) {
    return (tw_span){(const char *)set->sorted, (const char *)(set->sorted + set->count)};
}

static bool has(const family *sets, const variable_set *set) {
    return set->count == 1 ? sets->singles[set->sorted[0]]
                           : tw_dictionary_find(&sets->others, key_of(set)) >= 0;
}

/* False if memory runs out. */
static bool include(family *sets, const variable_set *set) {
    if (set->count == 1) {
        sets->singles[set->sorted[0]] = true;
    }
    return set->count == 1 || tw_dictionary_add(&sets->others, key_of(set)) >= 0;
}

/* A category goes without its baseline if the rest of the feature is in the model already. Summing a
 * feature's terms over any of its categories gives the rest, so from now on those margins are. */
static bool code_feature(const tw_recipe *recipe, coding *sets, tw_feature *feature) {
    if (feature->factor_count == 1 && recipe->variables[feature->factors[0]].levels.count == 0) {
        return sets->spanned.singles[feature->factors[0]] = true;
    }
    unsigned numbers = 0;
    for (int32_t k = 0; k < feature->factor_count; k++) {
        const variable_set rest = margin_of(feature, 1U << k);
        numbers |= (unsigned)(recipe->variables[feature->factors[k]].levels.count == 0) << k;
        feature->skips_baseline[k] = (rest.count == 0 && recipe->intercept) || has(&sets->spanned, &rest);
    }
    for (unsigned dropped = 0; dropped < 1U << feature->factor_count; dropped++) {
        const variable_set margin = margin_of(feature, dropped);
        if (!(dropped & numbers) && !include(&sets->spanned, &margin)) {
            return false;
        }
    }
    return true;
}

/* Gives each row its one term that may not be zero, and the value of that. A missing cell shows in the first.
 */
static tw_code fill_cells(const tw_maker *maker, const tw_request *request, int32_t *places, double *values,
                          bool *has_missing) {
    const tw_terms *terms = maker->terms;
    const int64_t rows = terms->table->rows;
    for (int64_t row = 0; row < rows; row++) {
        if (row % TW_FEATURE_BLOCK == 0) {
            const tw_row_range block = {row, tw_min(TW_FEATURE_BLOCK, rows - row)};
            tw_feature_load(&terms->recipe, &request->feature, maker->inputs, block, places + row,
                            values + row);
        }
        if (isfinite(values[row])) {
            continue;
        }
        if (!tw_terms_use_row(terms, row)) {
            places[row] = 0;
            values[row] = NAN;
            *has_missing = true;
        } else {
            return TW_FAIL(maker->error, TW_ERROR_INPUT,
                           "'%s' is NaN or infinite in data row %" PRId64 "; correct or remove that row",
                           tw_excerpt_of_name(request->text).text, terms->table->share.first + row + 1);
        }
    }
    return TW_OK;
}

/* The first column of the terms, which are a sparse matrix unless there is only one. */
static tw_code make_columns(const tw_maker *maker, const tw_request *request, tw_column *first) {
    tw_table *view = maker->terms->view;
    int32_t *places = tw_table_allocate(view, view->rows, sizeof *places);
    double *values = tw_table_allocate(view, view->rows, sizeof *values);
    int64_t *starts = tw_table_allocate(view, view->rows + 1, sizeof *starts);
    TW_TRY(places && values && starts ? TW_OK : tw_out_of_memory(maker->error));
    bool has_missing = false;
    TW_TRY(fill_cells(maker, request, places, values, &has_missing));
    *first = (tw_column){.cells = values, .type = TW_FLOAT64, .stride = 1};
    if (request->feature.terms > 1) {
        for (int64_t row = 0; row <= view->rows; row++) {
            starts[row] = row;
        }
        const tw_sparse_matrix given = {
            request->feature.terms, view->rows, NULL, places, values, TW_INT32, TW_FLOAT64};
        const tw_compressed *matrix = NULL;
        TW_TRY(tw_table_keep_sparse(view, &given, starts, &matrix, maker->error));
        *first = tw_sparse_column(matrix, 0);
    }
    first->has_missing = has_missing;
    return TW_OK;
}

static tw_code add_interaction(const tw_maker *maker, const tw_request *request) {
    TW_TRY(tw_maker_need_view(maker));
    tw_terms *terms = maker->terms;
    tw_table *view = terms->view;
    const int64_t count = request->feature.terms;
    if (count > TW_MOST_COLUMNS) {
        return TW_FAIL(maker->error, TW_ERROR_MEMORY,
                       "'%s' has %" PRId64 " terms, and the limit is %d; join the rare levels",
                       tw_excerpt_of_name(request->text).text, count, TW_MOST_COLUMNS);
    }
    tw_column column = {0};
    TW_TRY(count > 0 ? make_columns(maker, request, &column) : TW_OK);
    for (int64_t term = 0; term < count; term++) {
        char *name = tw_feature_term_name(&terms->recipe, &request->feature, term);
        const tw_code code =
            name ? tw_table_append(view, name, column, maker->error) : tw_out_of_memory(maker->error);
        free(name);
        TW_TRY(code);
        TW_TRY(tw_name_list_add(&terms->features, view->columns[view->column_count - 1].name, maker->error));
        column.index++;
        column.has_missing = false;
    }
    return TW_OK;
}

/* A test of a feature is one of its columns, which are those listed from `first` on. */
static tw_code list_if_tested(const tw_maker *maker, const tw_request *request, int64_t first) {
    tw_terms *terms = maker->terms;
    for (const char *const *text = maker->options->inference.test; text && *text; text++) {
        const bool is_tested = tw_maker_spells(maker, *text, &request->feature);
        for (int64_t j = first; is_tested && j < terms->features.count; j++) {
            TW_TRY(tw_name_list_add(&terms->tested, terms->features.names[j], maker->error));
        }
    }
    return TW_OK;
}

static tw_code add_feature(const tw_maker *maker, coding *sets, tw_request *request) {
    tw_terms *terms = maker->terms;
    const variable_set all = margin_of(&request->feature, 0);
    if (has(&sets->features, &all)) {
        return TW_OK;
    }
    if (!include(&sets->features, &all) || !code_feature(&terms->recipe, sets, &request->feature)) {
        return tw_out_of_memory(maker->error);
    }
    TW_TRY(tw_recipe_add_feature(&terms->recipe, request->feature, maker->error));
    request->feature = terms->recipe.features[terms->recipe.feature_count - 1];
    const int64_t first = terms->features.count;
    TW_TRY(all.count > 1 ? add_interaction(maker, request)
                         : tw_name_list_add(&terms->features, tw_variable_name(&terms->recipe, all.sorted[0]),
                                            maker->error));
    return list_if_tested(maker, request, first);
}

/* As in R, main effects come first, then interactions of two, and so on. */
static tw_code add_features(const tw_maker *maker, coding *sets) {
    for (int32_t factors = 1, most = 1; factors <= most; factors++) {
        for (tw_request *each = maker->requests; each < maker->requests + maker->request_count; each++) {
            TW_TRY(each->feature.factor_count == factors ? add_feature(maker, sets, each) : TW_OK);
            most = (int32_t)tw_max(most, each->feature.factor_count);
        }
    }
    return tw_name_list_add(&maker->terms->features, NULL, maker->error);
}

/* Those that are spelled as no feature is are left for the test to find, or to refuse. */
static tw_code list_other_tests(const tw_maker *maker) {
    for (const char *const *text = maker->options->inference.test; text && *text; text++) {
        int64_t r = 0;
        while (r < maker->request_count && !tw_maker_spells(maker, *text, &maker->requests[r].feature)) {
            r++;
        }
        TW_TRY(r == maker->request_count ? tw_name_list_add(&maker->terms->tested, *text, maker->error)
                                         : TW_OK);
    }
    return TW_OK;
}

tw_code tw_maker_expand(tw_maker *maker) {
    const int64_t variables = maker->terms->recipe.names.count;
    bool *marks = tw_allocate_zeros(2 * variables, sizeof *marks);
    TW_TRY(marks ? TW_OK : tw_out_of_memory(maker->error));
    coding sets = {.features.singles = marks, .spanned.singles = marks + variables};
    const tw_code code = add_features(maker, &sets);
    tw_dictionary_free(&sets.features.others);
    tw_dictionary_free(&sets.spanned.others);
    free(marks);
    TW_TRY(code);
    TW_TRY(list_other_tests(maker));
    maker->terms->options.features = maker->terms->features.names;
    maker->terms->options.inference.test = maker->terms->tested.names;
    return TW_OK;
}
