/* Reading a model's file, in which nothing is taken on trust. */
#include "predict/file.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "io/unpack.h"
#include "predict/network_file.h"
#include "predict/triangle.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

typedef struct loader {
    const char *path;
    tw_predictor *predictor;
    tw_error *error;
} loader;

/* The members that are lists, or that wait for those. */
typedef struct members {
    json_t *classes, *variables, *features, *terms, *formula, *offset;
} members;

static tw_code damaged(const loader *from, const char *what) {
    return TW_FAIL(from->error, TW_ERROR_INPUT, "%s is a damaged model: %s; fit and save it again",
                   from->path, what);
}

static tw_code allocated(const loader *from, const void *memory) {
    return memory ? TW_OK : tw_out_of_memory(from->error);
}

static int find_word(const char *const *words, const char *word) {
    for (int k = 0; words[k]; k++) {
        if (strcmp(words[k], word) == 0) {
            return k;
        }
    }
    return -1;
}

static tw_code read_variable(const loader *from, json_t *object, int64_t index) {
    tw_recipe *recipe = &from->predictor->recipe;
    const char *column = NULL, *formula = NULL, *unit = "", *order = "";
    json_t *levels = NULL;
    tw_reading *reading = &from->predictor->readings[index];
    if (json_unpack(object, "{s?s s?s s?s s?s s?o !}", "column", &column, "formula", &formula, "unit", &unit,
                    "date_order", &order, "levels", &levels) != 0 ||
        !column == !formula || (levels && (formula || json_array_size(levels) == 0)) ||
        find_word(tw_date_order_words, order) < 0 || strlen(unit) >= sizeof reading->unit) {
        return damaged(from, "a variable is neither a column nor a formula");
    }
    reading->dates = strcmp(unit, TW_DATE_UNIT) == 0;
    reading->date_order = (tw_date_order)find_word(tw_date_order_words, order);
    snprintf(reading->unit, sizeof reading->unit, "%s", reading->dates ? "" : unit);
    int32_t variable = 0;
    TW_TRY(tw_recipe_add_variable(recipe, column ? column : formula, !column, &variable, from->error));
    bool distinct = variable == index;
    for (size_t k = 0; distinct && k < json_array_size(levels); k++) {
        const char *level = json_string_value(json_array_get(levels, k));
        distinct =
            level && tw_dictionary_add(&recipe->variables[index].levels, tw_span_of(level)) == (int64_t)k;
    }
    return distinct ? TW_OK : damaged(from, "a variable or a level comes twice, or is no text");
}

static int32_t find_variable(const tw_recipe *recipe, const char *name) {
    return name ? tw_dictionary_find(&recipe->names, tw_span_of(name)) : TW_NO_VARIABLE;
}

static tw_code read_feature(const loader *from, const json_t *factors) {
    tw_recipe *recipe = &from->predictor->recipe;
    if (json_array_size(factors) == 0 || json_array_size(factors) > TW_MOST_FACTORS) {
        return damaged(from, "a feature has no factors, or too many");
    }
    tw_feature feature = {.factor_count = (int32_t)json_array_size(factors)};
    for (int32_t k = 0; k < feature.factor_count; k++) {
        const char *name = NULL;
        int baseline = 0;
        const bool whole = json_unpack(json_array_get(factors, (size_t)k), "{ss s?b !}", "variable", &name,
                                       "baseline", &baseline) == 0;
        feature.factors[k] = find_variable(recipe, name);
        feature.skips_baseline[k] = baseline;
        if (!whole || feature.factors[k] == TW_NO_VARIABLE) {
            return damaged(from, "a feature's factor is none of the variables");
        }
    }
    return tw_recipe_add_feature(recipe, feature, from->error);
}

static tw_code read_recipe(const loader *from, const members *found) {
    tw_predictor *predictor = from->predictor;
    tw_recipe *recipe = &predictor->recipe;
    const int64_t count = (int64_t)json_array_size(found->variables);
    predictor->readings = tw_allocate_zeros(count, sizeof *predictor->readings);
    TW_TRY(allocated(from, predictor->readings));
    for (int64_t v = 0; v < count; v++) {
        TW_TRY(read_variable(from, json_array_get(found->variables, (size_t)v), v));
    }
    for (size_t f = 0; f < json_array_size(found->features); f++) {
        TW_TRY(read_feature(from, json_array_get(found->features, f)));
    }
    recipe->offset = find_variable(recipe, json_string_value(found->offset));
    const bool usable =
        count > 0 && recipe->offset != TW_NO_VARIABLE && recipe->variables[recipe->offset].levels.count == 0;
    return usable || json_is_null(found->offset) ? TW_OK
                                                 : damaged(from, "the offset is no variable of numbers");
}

/* Copies the list's texts, or with a `key` those members of its objects. */
static tw_code read_texts(const loader *from, const json_t *list, const char *key, char ***texts) {
    *texts = tw_texts_create((int64_t)json_array_size(list));
    TW_TRY(allocated(from, (void *)*texts));
    for (size_t k = 0; k < json_array_size(list); k++) {
        const json_t *item = json_array_get(list, k);
        const char *text = json_string_value(key ? json_object_get(item, key) : item);
        if (!text) {
            return damaged(from, "a class or a parameter has no name");
        }
        (*texts)[k] = strdup(text);
        TW_TRY(allocated(from, (*texts)[k]));
    }
    return TW_OK;
}

/* The names are not needed, but they show whether the estimates belong to these features. */
static tw_code read_estimates(const loader *from, const json_t *terms) {
    tw_predictor *predictor = from->predictor;
    const int64_t equations = tw_max(1, predictor->summary.class_count - 1);
    if (!predictor->formula && equations * predictor->recipe.term_count != (int64_t)json_array_size(terms)) {
        return damaged(from, "the number of terms does not follow from the features");
    }
    TW_TRY(tw_predictor_size(predictor, from->error));
    tw_name_walk walk = {.predictor = predictor};
    for (int64_t j = 0; j < predictor->size; j++) {
        const json_t *term = json_array_get(terms, (size_t)j);
        const json_t *estimate = json_object_get(term, "estimate");
        const char *name = json_string_value(json_object_get(term, "name"));
        char *expected = tw_next_estimate_name(&walk);
        TW_TRY(allocated(from, expected));
        const bool fits = name && strcmp(name, expected) == 0;
        free(expected);
        if (!fits || !(json_is_number(estimate) || json_is_null(estimate))) {
            return damaged(from, "a term has no estimate, or does not follow from the features");
        }
        predictor->estimates[j] = json_number_value(estimate);
        predictor->absent[j] = json_is_null(estimate);
    }
    tw_predictor_sum_up(predictor);
    return TW_OK;
}

static tw_code read_network(const loader *from, const json_t *root) {
    const tw_code code = tw_network_read(root, from->predictor);
    if (code == TW_ERROR_INPUT) {
        return damaged(from, "the network's layers do not follow from the features, or are not whole");
    }
    return code == TW_OK ? tw_predictor_size(from->predictor, from->error) : tw_out_of_memory(from->error);
}

static bool read_positive(const json_t *number, double otherwise, double *value) {
    *value = json_is_null(number) ? otherwise : json_number_value(number);
    return json_is_null(number) || (json_is_number(number) && *value >= 0);
}

static tw_code read_summary(const loader *from, json_t *root, members *found) {
    tw_predictor *predictor = from->predictor;
    tw_predictor_summary *summary = &predictor->summary;
    const char *model = "", *status = "", *reason = "", *target = "";
    json_t *noise_sd = NULL, *degrees = NULL;
    int intercept = 0, target_is_formula = 0;
    json_error_t why;
    if (json_unpack_ex(root, &why, 0, "{ss ss ss ss sb so so}", "model", &model, "status", &status, "reason",
                       &reason, "target", &target, "target_is_formula", &target_is_formula, "noise_sd",
                       &noise_sd, "degrees", &degrees) != 0 ||
        json_unpack_ex(root, &why, 0, "{so so so sb so so so}", "classes", &found->classes, "variables",
                       &found->variables, "formula", &found->formula, "intercept", &intercept, "features",
                       &found->features, "offset", &found->offset, "terms", &found->terms) != 0) {
        return damaged(from, why.text);
    }
    predictor->recipe = tw_recipe_start(intercept);
    while (summary->status < TW_TRAINED && strcmp(tw_status_name(summary->status), status) != 0) {
        summary->status++;
    }
    while (tw_model_name(summary->model) && strcmp(tw_model_name(summary->model), model) != 0) {
        summary->model++;
    }
    if (!tw_model_name(summary->model) || strcmp(tw_status_name(summary->status), status) != 0) {
        return damaged(from, "the model or the status is of no known kind");
    }
    if (!read_positive(noise_sd, NAN, &predictor->noise_sd) ||
        !read_positive(degrees, INFINITY, &predictor->degrees) || predictor->degrees == 0) {
        return damaged(from, "the noise level or the degrees of freedom are out of range");
    }
    summary->class_count = (int64_t)json_array_size(found->classes);
    summary->target_is_formula = target_is_formula;
    summary->reason = strdup(reason);
    summary->target = strdup(target);
    return allocated(from, summary->reason ? summary->target : NULL);
}

static bool suit_the_model(const tw_predictor_summary *summary, const members *found) {
    const bool is_formula = tw_model_is_formula(summary->model);
    const bool is_network = summary->model == TW_MLP;
    const bool may_have_classes = (summary->model == TW_LOGISTIC || is_network) && summary->class_count != 1;
    return json_is_array(found->classes) && json_is_array(found->variables) &&
           json_is_array(found->features) && (json_array_size(found->terms) == 0) == is_network &&
           (summary->class_count == 0 || may_have_classes) && is_formula == json_is_string(found->formula) &&
           !(is_formula && json_array_size(found->features));
}

static tw_code read_model(const loader *from, json_t *root) {
    tw_predictor *predictor = from->predictor;
    const char *format = json_string_value(json_object_get(root, "format"));
    const double version = json_number_value(json_object_get(root, "version"));
    if (!format || strcmp(format, TW_MODEL_FORMAT) != 0) {
        return TW_FAIL(from->error, TW_ERROR_INPUT,
                       "%s is JSON, but no model; `thalweg fit --save` writes one", from->path);
    }
    if (version > TW_NETWORK_VERSION) {
        return TW_FAIL(from->error, TW_ERROR_INPUT,
                       "%s has format version %g, and thalweg %s reads up to version %d; use a newer thalweg",
                       from->path, version, TW_VERSION, TW_NETWORK_VERSION);
    }
    TW_TRY(version == TW_MODEL_VERSION || version == TW_NETWORK_VERSION
               ? TW_OK
               : damaged(from, "it has no format version"));
    members found = {0};
    TW_TRY(read_summary(from, root, &found));
    TW_TRY(suit_the_model(&predictor->summary, &found) ? TW_OK
                                                       : damaged(from, "its parts do not suit its kind"));
    TW_TRY(read_texts(from, found.classes, NULL, (char ***)&predictor->summary.classes));
    TW_TRY(read_recipe(from, &found));
    if (json_is_string(found.formula)) {
        predictor->formula = strdup(json_string_value(found.formula));
        TW_TRY(allocated(from, predictor->formula));
        TW_TRY(read_texts(from, found.terms, "name", &predictor->parameters));
    }
    return predictor->summary.model == TW_MLP ? read_network(from, root) : read_estimates(from, found.terms);
}

/* A text in pieces. */
typedef struct pieces {
    tw_span spans[3];
    int next;
} pieces;

static size_t feed(void *buffer, size_t size, void *context) {
    pieces *text = context;
    while (text->next < 2 && tw_span_length(text->spans[text->next]) == 0) {
        text->next++;
    }
    tw_span *rest = &text->spans[text->next];
    size = (size_t)tw_min((int64_t)size, tw_span_length(*rest));
    memcpy(buffer, rest->begin, size);
    rest->begin += size;
    return size;
}

static tw_code read_covariance(const loader *from, tw_span triangle) {
    tw_predictor *predictor = from->predictor;
    const int64_t size = predictor->size;
    if (size == 0 || tw_span_length(triangle) / size < size) { /* a number and its comma take two bytes */
        return damaged(from, "the covariance matrix is too small for the terms");
    }
    predictor->owns_covariance = true;
    predictor->covariance = tw_allocate(size * size, sizeof *predictor->covariance);
    TW_TRY(allocated(from, predictor->covariance));
    return tw_triangle_read(triangle, size, predictor->covariance)
               ? TW_OK
               : damaged(from, "the covariance is not a triangle of numbers, with a row for each term");
}

static tw_code read_text(const loader *from, tw_span text, bool with_covariance) {
    tw_span_take(&text, "\uFEFF");
    const tw_span triangle = tw_triangle_find(text);
    const bool has_triangle = triangle.begin < triangle.end;
    pieces rest = {
        {{text.begin, triangle.begin}, tw_span_of(has_triangle ? "null" : ""), {triangle.end, text.end}}, 0};
    json_error_t why;
    json_t *root = json_load_callback(feed, &rest, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &why);
    if (!root) {
        return TW_FAIL(from->error, TW_ERROR_INPUT,
                       "%s is damaged, or is no model that `thalweg fit --save` wrote: line %d: %s",
                       from->path, why.line, why.text);
    }
    const tw_code code = read_model(from, root);
    json_decref(root);
    return code == TW_OK && has_triangle && with_covariance ? read_covariance(from, triangle) : code;
}

static tw_code hand_over(const loader *from, tw_code code, tw_predictor **predictor) {
    if (code != TW_OK) {
        tw_predictor_free(from->predictor);
    }
    *predictor = code == TW_OK ? from->predictor : NULL;
    return code;
}

tw_code tw_predictor_parse(const char *text, tw_predictor **predictor, tw_error *error) {
    const loader from = {"the model's text", calloc(1, sizeof(tw_predictor)), error};
    const tw_code code = allocated(&from, from.predictor);
    return hand_over(&from, code == TW_OK ? read_text(&from, tw_span_of(text), true) : code, predictor);
}

tw_code tw_predictor_load(const char *path, bool with_covariance, tw_predictor **predictor, tw_error *error) {
    const loader from = {path, calloc(1, sizeof(tw_predictor)), error};
    tw_bytes bytes = {0};
    tw_code code = allocated(&from, from.predictor);
    code = code == TW_OK ? tw_bytes_load(path, path, &bytes, error) : code;
    code = code == TW_OK ? tw_unpack(&bytes, path, error) : code;
    errno = 0; /* by which alone Jansson tells a lack of memory from a fault */
    code = code == TW_OK ? read_text(&from, tw_bytes_span(&bytes), with_covariance) : code;
    code = code == TW_ERROR_INPUT && errno == ENOMEM ? tw_out_of_memory(error) : code;
    tw_storage_release(bytes.storage);
    return hand_over(&from, code, predictor);
}
