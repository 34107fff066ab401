/* What the texts in the options stand for: columns, formulas of columns, and interactions of both. */
#include "terms/maker.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "terms/formula_column.h"

#include <stdlib.h>

/* What a text is for. */
typedef struct purpose {
    const char *option;
    unsigned char role; /* that its columns get */
    bool predicts;      /* a prediction needs it, so it and its columns become variables */
} purpose;

static const purpose FEATURE = {"--features", 0, true};

static tw_code add_variable(const tw_maker *maker, const tw_column *column, int32_t *variable) {
    if (column->fault) {
        return TW_FAIL(maker->error, TW_ERROR_INPUT, "%s", column->fault);
    }
    return tw_recipe_add_variable(&maker->terms->recipe, column->name, false, variable, maker->error);
}

static tw_code claim_column(const tw_maker *maker, const tw_column *column, purpose use) {
    maker->roles[column - maker->terms->source->columns] |= use.role;
    return use.predicts ? add_variable(maker, column, &(int32_t){0}) : TW_OK;
}

static tw_code add_formula(const tw_maker *maker, const char *text, const tw_row_formula *formula,
                           purpose use) {
    tw_terms *terms = maker->terms;
    for (int64_t k = 0; k < formula->column_count; k++) {
        const tw_column *column = formula->columns[k];
        if (maker->roles[column - terms->source->columns] & TW_IS_CATEGORICAL) {
            return TW_FAIL(maker->error, TW_ERROR_INPUT,
                           "'%s' needs the numbers of column '%s'; take that out of --categorical",
                           tw_excerpt_of_name(text).text, tw_excerpt_of_name(column->name).text);
        }
        TW_TRY(claim_column(maker, column, use));
    }
    int32_t variable = 0;
    TW_TRY(use.predicts ? tw_recipe_add_variable(&terms->recipe, text, true, &variable, maker->error)
                        : TW_OK);
    TW_TRY(tw_maker_need_view(maker));
    if (tw_dictionary_find(&terms->view->names, tw_span_of(text)) >= 0) {
        return TW_OK;
    }
    tw_column column;
    const int threads = tw_thread_count(maker->options->threads);
    TW_TRY(tw_formula_column(formula, threads, terms->view, &column, maker->error));
    return tw_table_append(terms->view, text, column, maker->error);
}

/* `text` may be changed. A column wins over a formula that is spelled the same. */
static tw_code resolve_text(const tw_maker *maker, char *text, purpose use, const char **name) {
    const tw_table *source = maker->terms->source;
    bool is_column = tw_table_index(source, text) >= 0;
    if (!is_column && text[0] == '`' && strchr(text + 1, '`') == text + strlen(text) - 1) {
        *strchr(++text, '`') = '\0';
        is_column = true;
    }
    if (is_column || !strpbrk(text, "()+-*/^<>=")) {
        const tw_column *column = NULL;
        TW_TRY(tw_table_find(source, text, &column, maker->error));
        *name = column->name;
        return claim_column(maker, column, use);
    }
    tw_row_formula *formula = NULL;
    TW_TRY(tw_formula_of_columns(source, text, use.option, maker->options->kernels, &formula, maker->error));
    const tw_code code = add_formula(maker, text, formula, use);
    tw_row_formula_free(formula);
    *name = code == TW_OK ? tw_maker_column(maker, text)->name : NULL;
    return code;
}

/* Gives the name of the column, in the terms' table, that the text stands for. */
static tw_code resolve(const tw_maker *maker, tw_span text, purpose use, const char **name) {
    char *copy = strndup(text.begin, (size_t)tw_span_length(text));
    const tw_code code = copy ? resolve_text(maker, copy, use, name) : tw_out_of_memory(maker->error);
    free(copy);
    return code;
}

static tw_code resolve_option(const tw_maker *maker, purpose use, const char **option) {
    return *option ? resolve(maker, tw_span_of(*option), use, option) : TW_OK;
}

/* Takes the text up to the first colon outside brackets and backquotes, without spaces around it. */
static tw_span take_factor(const char **rest) {
    tw_span factor = {*rest, *rest};
    bool quoted = false;
    for (int depth = 0; *factor.end && (*factor.end != ':' || quoted || depth > 0); factor.end++) {
        quoted ^= *factor.end == '`';
        depth += quoted ? 0 : (strchr("([", *factor.end) != NULL) - (strchr(")]", *factor.end) != NULL);
    }
    *rest = *factor.end ? factor.end + 1 : NULL;
    while (tw_span_take(&factor, " ") || tw_span_take_last(&factor, " ")) {
    }
    return factor;
}

static int32_t variable_named(const tw_maker *maker, const char *name) {
    return tw_dictionary_find(&maker->terms->recipe.names, tw_span_of(name));
}

static tw_code read_factors(const tw_maker *maker, const char *text, tw_feature *feature) {
    for (const char *rest = text; rest;) {
        const tw_span factor = take_factor(&rest);
        if (factor.begin == factor.end || feature->factor_count == TW_MOST_FACTORS) {
            return TW_FAIL(maker->error, TW_ERROR_INPUT,
                           "'%s' is no column, and no interaction of up to %d columns or formulas, as a:b is",
                           tw_excerpt_of_name(text).text, TW_MOST_FACTORS);
        }
        const char *name = NULL;
        TW_TRY(resolve(maker, factor, FEATURE, &name));
        const int32_t variable = variable_named(maker, name);
        int32_t k = 0;
        while (k < feature->factor_count && feature->factors[k] != variable) {
            k++;
        }
        feature->factors[k] = variable;
        feature->factor_count += k == feature->factor_count; /* a:a is a */
    }
    return TW_OK;
}

static bool is_same_but_for_spaces(tw_span text, const char *other) {
    for (;; text.begin++, other++) {
        while (tw_span_take(&text, " ")) {
        }
        other += strspn(other, " ");
        if (text.begin == text.end || *text.begin != *other) {
            return text.begin == text.end && !*other;
        }
    }
}

static bool spells_variable(const tw_maker *maker, tw_span text, int32_t variable) {
    const tw_table *source = maker->terms->source;
    const char *name = tw_variable_name(&maker->terms->recipe, variable);
    tw_span bare = text;
    const bool quoted = tw_span_take(&bare, "`") && tw_span_take_last(&bare, "`");
    const int64_t index = tw_table_index_of(source, quoted ? bare : text);
    return index >= 0 ? strcmp(source->columns[index].name, name) == 0
                      : tw_table_index(source, name) < 0 && is_same_but_for_spaces(text, name);
}

bool tw_maker_spells(const tw_maker *maker, const char *text, const tw_feature *feature) {
    if (tw_table_index(maker->terms->source, text) >= 0) {
        return feature->factor_count == 1 && spells_variable(maker, tw_span_of(text), feature->factors[0]);
    }
    unsigned spelled = 0;
    for (const char *rest = text; rest;) {
        const tw_span factor = take_factor(&rest);
        int32_t k = 0;
        while (k < feature->factor_count && !spells_variable(maker, factor, feature->factors[k])) {
            k++;
        }
        spelled |= 1U << k; /* past the feature's bits, if it is none of them */
    }
    return spelled == (1U << feature->factor_count) - 1;
}

/* `index` is that of the column which the text names, or -1. */
static tw_code request_feature(tw_maker *maker, const char *text, int64_t index) {
    const tw_table *source = maker->terms->source;
    tw_request request = {.text = text};
    if (index < 0) {
        TW_TRY(read_factors(maker, text, &request.feature));
    } else if (maker->roles[index] & TW_IS_EXCLUDED) {
        return TW_OK;
    } else {
        request.feature.factor_count = 1;
        TW_TRY(add_variable(maker, &source->columns[index], request.feature.factors));
    }
    maker->requests[maker->request_count++] = request;
    return TW_OK;
}

static tw_code request_features(tw_maker *maker) {
    const tw_table *source = maker->terms->source;
    int64_t most = maker->options->features ? 0 : source->column_count;
    while (maker->options->features && maker->options->features[most]) {
        most++;
    }
    maker->requests = tw_allocate(most, sizeof *maker->requests);
    if (!maker->requests || !tw_recipe_reserve(&maker->terms->recipe, most + 1)) {
        return tw_out_of_memory(maker->error);
    }
    for (const char *const *text = maker->options->features; text && *text; text++) {
        TW_TRY(request_feature(maker, *text, tw_table_index(source, *text)));
    }
    for (int64_t j = 0; !maker->options->features && j < source->column_count; j++) {
        const bool is_label = source->columns[j].is_row_label && !(maker->roles[j] & TW_IS_CATEGORICAL);
        if (!is_label && !(maker->roles[j] & TW_IS_TAKEN)) {
            TW_TRY(request_feature(maker, source->columns[j].name, j));
        }
    }
    return TW_OK;
}

static tw_code mark(const tw_maker *maker, const char *const *names, unsigned char role) {
    for (; names && *names; names++) {
        const tw_column *column = NULL;
        TW_TRY(tw_table_find(maker->terms->source, *names, &column, maker->error));
        TW_TRY(claim_column(maker, column, (purpose){.role = role}));
    }
    return TW_OK;
}

tw_code tw_maker_read_options(tw_maker *maker) {
    tw_fit_options *options = &maker->terms->options;
    if (!options->target && !tw_model_is_formula(options->model)) {
        options->target = maker->terms->source->target;
    }
    TW_TRY(mark(maker, options->categorical, TW_IS_CATEGORICAL));
    TW_TRY(resolve_option(maker, (purpose){"--target", TW_IS_TAKEN, false}, &options->target));
    TW_TRY(resolve_option(maker, (purpose){"--trials", TW_IS_TAKEN, false}, &options->trials));
    /* The weights 1/x^2 leave x among the features. */
    const bool plain_weights =
        options->weights && tw_table_index(maker->terms->source, options->weights) >= 0;
    TW_TRY(resolve_option(maker, (purpose){"--weights", plain_weights ? TW_IS_TAKEN : 0, false},
                          &options->weights));
    TW_TRY(mark(maker, (const char *const[]){options->inference.cluster, NULL}, TW_IS_TAKEN));
    if (tw_model_is_formula(options->model)) {
        return TW_OK;
    }
    if (!options->target) {
        return TW_FAIL(
            maker->error, TW_ERROR_INPUT,
            "the fit needs a target: name the column to explain with --target, or give --curve or --loglik");
    }
    TW_TRY(mark(maker, options->exclude, TW_IS_EXCLUDED));
    TW_TRY(resolve_option(maker, (purpose){"--offset", TW_IS_TAKEN, true}, &options->offset));
    maker->terms->recipe.offset = options->offset ? variable_named(maker, options->offset) : TW_NO_VARIABLE;
    options->exclude = NULL;
    return request_features(maker);
}
