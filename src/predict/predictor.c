#include "predict/predictor.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "network/network.h"

#include <stdlib.h>

char **tw_texts_create(int64_t count) {
    return (char **)tw_allocate_zeros(count + 1, sizeof(char *));
}

void tw_texts_free(char **texts) {
    for (char **text = texts; text && *text; text++) {
        free(*text);
    }
    free((void *)texts);
}

tw_code tw_predictor_size(tw_predictor *predictor, tw_error *error) {
    predictor->equations = tw_max(1, predictor->summary.class_count - 1);
    const bool has_terms = !predictor->formula && predictor->summary.model != TW_MLP;
    predictor->size = has_terms ? predictor->equations * predictor->recipe.term_count : 0;
    while (predictor->formula && predictor->parameters[predictor->size]) {
        predictor->size++;
    }
    predictor->estimates = tw_allocate_zeros(predictor->size, sizeof *predictor->estimates);
    predictor->absent = tw_allocate_zeros(predictor->size, sizeof *predictor->absent);
    return predictor->estimates && predictor->absent ? TW_OK : tw_out_of_memory(error);
}

void tw_predictor_sum_up(tw_predictor *predictor) {
    predictor->summary.estimate_count = predictor->size;
    const tw_recipe *recipe = &predictor->recipe;
    if (recipe->offset != TW_NO_VARIABLE && !recipe->variables[recipe->offset].is_formula) {
        predictor->summary.offset = tw_variable_name(recipe, recipe->offset);
    }
    for (int64_t j = 0; j < predictor->size; j++) {
        predictor->summary.collinear_terms += predictor->absent[j];
    }
}

char *tw_next_estimate_name(tw_name_walk *walk) {
    const tw_predictor *predictor = walk->predictor;
    const tw_recipe *recipe = &predictor->recipe;
    const int64_t index = walk->index++;
    if (predictor->formula) {
        return strdup(predictor->parameters[index]);
    }
    const int64_t term = index % recipe->term_count;
    char *name = NULL;
    walk->feature = term == 0 ? 0 : walk->feature;
    if (term == 0 && recipe->intercept) {
        name = strdup("intercept");
    } else {
        const tw_feature *feature = &recipe->features[walk->feature];
        name = tw_feature_term_name(recipe, feature, term - feature->first_term);
        walk->feature += term + 1 == feature->first_term + feature->terms;
    }
    if (!name || predictor->equations == 1) {
        return name;
    }
    char *whole = tw_format("%s:%s", predictor->summary.classes[1 + index / recipe->term_count], name);
    free(name);
    return whole;
}

const tw_predictor_summary *tw_predictor_describe(const tw_predictor *predictor) {
    return &predictor->summary;
}

void tw_predictor_free(tw_predictor *predictor) {
    if (!predictor) {
        return;
    }
    free((void *)predictor->summary.reason);
    free((void *)predictor->summary.target);
    tw_texts_free((char **)predictor->summary.classes);
    tw_recipe_free(&predictor->recipe);
    free(predictor->readings);
    free(predictor->formula);
    tw_texts_free(predictor->parameters);
    free(predictor->estimates);
    free(predictor->absent);
    tw_network_free(predictor->own_network);
    free(predictor->owns_covariance ? predictor->covariance : NULL);
    free(predictor);
}

void tw_predictor_detach(tw_fit_result *result) {
    tw_predictor_free(result->predictor);
    result->predictor = NULL;
}
