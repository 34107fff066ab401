/* From a fit's terms and result to its predictor. */
#include "predict/predictor.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "curve/row_formula.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* The first different targets of the used rows. */
typedef struct targets {
    double values[3];
    int count, most;
} targets;

static bool is_new(const targets *found, double value) {
    return found->count < found->most && value != found->values[0] && value != found->values[1];
}

static void merge_targets(const void *context, void *state, void *later) {
    (void)context;
    targets *found = state;
    const targets *others = later;
    for (int k = 0; k < others->count; k++) {
        if (is_new(found, others->values[k])) {
            found->values[found->count++] = others->values[k];
        }
    }
}

static tw_code find_targets(const tw_terms *terms, const tw_column *target, targets *found) {
    double cells[TW_FEATURE_BLOCK];
    for (int64_t row = 0; row < terms->table->rows && found->count < found->most; row++) {
        if (row % TW_FEATURE_BLOCK == 0) {
            tw_column_load(target, (tw_row_range){row, tw_min(TW_FEATURE_BLOCK, terms->table->rows - row)},
                           cells);
        }
        const double value = cells[row % TW_FEATURE_BLOCK];
        if (is_new(found, value) && tw_terms_use_row(terms, row)) {
            found->values[found->count++] = value;
        }
    }
    return tw_team_merge(terms->table->team, found, sizeof *found, merge_targets, NULL, NULL);
}

/* A class that was chosen as the positive one may stand against several. */
static char *name_negative_class(const tw_terms *terms, const char *positive) {
    const tw_column *target = &terms->table->columns[tw_table_index(terms->table, terms->options.target)];
    targets found = {{NAN, NAN, NAN}, .most = terms->options.positive_class ? 3 : 2};
    if (find_targets(terms, target, &found) != TW_OK) {
        return NULL;
    }
    if (found.count != 2) {
        return tw_format("not %s", positive);
    }
    char *first = tw_column_spell(target, found.values[0]);
    if (!first || strcmp(first, positive) != 0) {
        return first;
    }
    free(first);
    return tw_column_spell(target, found.values[1]);
}

static tw_code copy_classes(const tw_terms *terms, const tw_fit_result *result, tw_predictor_summary *summary,
                            tw_error *error) {
    const bool classifies = summary->model == TW_LOGISTIC || result->network.classifies;
    const bool is_binary = classifies && result->positive_class && !terms->options.trials;
    summary->class_count = is_binary ? 2 : result->class_count;
    char **classes = tw_texts_create(summary->class_count);
    summary->classes = (const char *const *)classes;
    bool done = classes != NULL;
    for (int64_t k = 0; done && k < summary->class_count; k++) {
        if (is_binary) {
            classes[k] =
                k ? strdup(result->positive_class) : name_negative_class(terms, result->positive_class);
        } else {
            classes[k] = strdup(result->classes[k]);
        }
        done = classes[k] != NULL;
    }
    return done ? TW_OK : tw_out_of_memory(error);
}

static tw_code compile(const tw_terms *terms, const tw_predictor *predictor, const char *text, bool is_curve,
                       tw_row_formula **formula, tw_error *error) {
    const tw_row_source source = {text, "the model", is_curve, (const char *const *)predictor->parameters,
                                  NULL};
    return tw_row_formula_of_values(terms->table, &source, formula, error);
}

/* The columns of a curve's left side are not needed, so its right side is compiled again alone. */
static tw_code copy_formula(const tw_terms *terms, const tw_fit_result *result, tw_predictor *predictor,
                            tw_error *error) {
    predictor->recipe = tw_recipe_start(false);
    predictor->parameters = tw_texts_create(result->term_count);
    bool done = predictor->parameters != NULL;
    for (int64_t j = 0; done && j < result->term_count; j++) {
        predictor->parameters[j] = strdup(result->terms[j].name);
        done = predictor->parameters[j] != NULL;
    }
    TW_TRY(done ? TW_OK : tw_out_of_memory(error));
    tw_row_formula *formula = NULL;
    const bool is_curve = terms->options.model == TW_CURVE;
    TW_TRY(compile(terms, predictor, terms->options.curve.formula, is_curve, &formula, error));
    predictor->formula = strdup(formula->right_text);
    tw_row_formula_free(formula);
    TW_TRY(predictor->formula ? compile(terms, predictor, predictor->formula, false, &formula, error)
                              : tw_out_of_memory(error));
    tw_code code = TW_OK;
    for (int64_t k = 0; code == TW_OK && k < formula->column_count; k++) {
        int32_t variable = 0;
        code = tw_recipe_add_variable(&predictor->recipe, formula->columns[k]->name, false, &variable, error);
    }
    tw_row_formula_free(formula);
    return code;
}

static tw_code copy_readings(const tw_table *source, tw_predictor *predictor, tw_error *error) {
    const tw_recipe *recipe = &predictor->recipe;
    predictor->readings = tw_allocate_zeros(recipe->names.count, sizeof *predictor->readings);
    if (!predictor->readings) {
        return tw_out_of_memory(error);
    }
    for (int64_t v = 0, index = -1; v < recipe->names.count; v++) {
        index = recipe->variables[v].is_formula
                    ? -1
                    : tw_table_index_after(source, tw_variable_name(recipe, v), index);
        const tw_reading *reading = index >= 0 ? tw_column_reading(source, &source->columns[index]) : NULL;
        predictor->readings[v] = reading ? *reading : (tw_reading){0};
    }
    return TW_OK;
}

/* A table without names may be as wide as the fit's, if that too had x1, x2, ... in their places. */
static int64_t width_of(const tw_table *source) {
    if (source->unnamed_columns > 0) {
        return source->unnamed_columns;
    }
    int64_t last = 0;
    bool in_place = true;
    for (int64_t j = 0; j < source->column_count; j++) {
        const char *name = source->columns[j].name;
        const int64_t number =
            tw_lower(*name) == 'x' ? tw_clamp(strtoll(name + 1, NULL, 10), 0, INT32_MAX) : 0;
        in_place &= number == 0 || number == j + 1;
        last = tw_max(last, number);
    }
    return in_place && last > 0 ? source->column_count : last;
}

static tw_code copy_estimates(const tw_fit_result *result, tw_predictor *predictor, tw_error *error) {
    TW_TRY(tw_predictor_size(predictor, error));
    assert(result->term_count == predictor->size);
    for (int64_t j = 0; j < predictor->size; j++) {
        const tw_term *term = &result->terms[j];
        predictor->absent[j] = isnan(term->estimate) && term->collinear;
        predictor->estimates[j] = predictor->absent[j] ? 0 : term->estimate;
    }
    predictor->covariance = result->covariance;
    tw_predictor_sum_up(predictor);
    return TW_OK;
}

tw_code tw_predictor_attach(tw_terms *terms, tw_fit_result *result, tw_error *error) {
    tw_predictor *predictor = result->predictor = calloc(1, sizeof *predictor);
    if (!predictor) {
        return tw_out_of_memory(error);
    }
    const tw_model model = terms->options.model;
    const bool is_least_squares = model == TW_LINEAR || model == TW_CURVE;
    predictor->summary = (tw_predictor_summary){.model = model,
                                                .network = result->network.model,
                                                .status = result->status,
                                                .reason = strdup(result->reason),
                                                .target = strdup(result->target ? result->target : "")};
    predictor->summary.target_is_formula =
        result->target && tw_table_index(terms->source, result->target) < 0;
    predictor->summary.table_width = width_of(terms->source);
    predictor->noise_sd = is_least_squares ? result->noise_sd : NAN;
    predictor->degrees = result->inference.degrees > 0 ? result->inference.degrees : INFINITY;
    TW_TRY(predictor->summary.reason && predictor->summary.target ? TW_OK : tw_out_of_memory(error));
    TW_TRY(copy_classes(terms, result, &predictor->summary, error));
    if (tw_model_is_formula(model)) {
        TW_TRY(copy_formula(terms, result, predictor, error));
    } else {
        predictor->recipe = terms->recipe;
        terms->recipe = (tw_recipe){0};
    }
    TW_TRY(copy_readings(terms->source, predictor, error));
    return copy_estimates(result, predictor, error);
}
