/* Reading a model's file, in which nothing is taken on trust. */
#include "predict/file.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "io/unpack.h"
#include "predict/network_file.h"
#include "predict/triangle.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct members {
    tw_json format, version, model, status, reason, target, target_is_formula, classes, table_width;
    tw_json variables, formula, intercept, features, offset, terms, network, layers;
    tw_json noise_sd, degrees, covariance;
} members;

typedef struct loader {
    const char *path;
    tw_predictor *predictor;
    tw_error *error;
    members found;
    char *room; /* for any of the file's texts at once */
} loader;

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

/* Valid until the next is asked for. NULL if it is no text. */
static const char *text_of(const loader *from, tw_json value) {
    char *room = from->room;
    return tw_json_text(value, &room);
}

static tw_code copy_text(const loader *from, tw_json value, char **copy) {
    const char *text = text_of(from, value);
    if (!text) {
        return damaged(from, "the reason, the target, a class or a parameter has no text");
    }
    *copy = strdup(text);
    return allocated(from, *copy);
}

static bool read_reading(const loader *from, tw_json unit, tw_json order, tw_reading *reading) {
    const char *text = order.text.begin ? text_of(from, order) : "";
    const int known = text ? find_word(tw_date_order_words, text) : -1;
    text = unit.text.begin ? text_of(from, unit) : "";
    if (known < 0 || !text || strlen(text) >= sizeof reading->unit) {
        return false;
    }
    reading->date_order = (tw_date_order)known;
    reading->dates = strcmp(text, TW_DATE_UNIT) == 0;
    stpcpy(reading->unit, reading->dates ? "" : text);
    return true;
}

static tw_code read_variable(const loader *from, tw_span *items, int64_t index) {
    tw_recipe *recipe = &from->predictor->recipe;
    tw_json column = {0}, formula = {0}, unit = {0}, order = {0}, levels = {0};
    const tw_json_member keys[] = {{.key = "column", &column}, {.key = "formula", &formula},
                                   {.key = "unit", &unit},     {.key = "date_order", &order},
                                   {.key = "levels", &levels}, {0}};
    const bool whole = tw_json_next_object(items, keys) &&
                       read_reading(from, unit, order, &from->predictor->readings[index]);
    const bool is_formula = formula.text.begin;
    const char *name = whole ? text_of(from, is_formula ? formula : column) : NULL;
    if (!name || (is_formula && column.text.begin) ||
        (levels.text.begin && (is_formula || levels.count == 0))) {
        return damaged(from, "a variable is neither a column nor a formula");
    }
    int32_t variable = 0;
    TW_TRY(tw_recipe_add_variable(recipe, name, is_formula, &variable, from->error));
    bool distinct = variable == index;
    tw_span rest = tw_json_items(levels);
    for (int64_t k = 0; distinct && k < levels.count; k++) {
        const char *level = text_of(from, tw_json_next(&rest));
        const int32_t place =
            level ? tw_dictionary_add(&recipe->variables[index].levels, tw_span_of(level)) : 0;
        TW_TRY(place >= 0 ? TW_OK : tw_out_of_memory(from->error));
        distinct = level && place == k;
    }
    return distinct ? TW_OK : damaged(from, "a variable or a level comes twice, or is no text");
}

/* The variables mostly come in the order of the features, so `likely` is tried first. */
static int32_t find_variable(const loader *from, tw_json name, int64_t likely) {
    const tw_dictionary *names = &from->predictor->recipe.names;
    const char *text = text_of(from, name);
    if (text && likely < names->count && strcmp(text, tw_dictionary_key(names, likely).begin) == 0) {
        return (int32_t)likely;
    }
    return text ? tw_dictionary_find(names, tw_span_of(text)) : TW_NO_VARIABLE;
}

static tw_code read_feature(const loader *from, tw_span *items) {
    tw_recipe *recipe = &from->predictor->recipe;
    tw_feature feature = {0};
    bool whole = tw_json_take(items, '[');
    do {
        tw_json name = {0}, baseline = {0};
        const tw_json_member keys[] = {{.key = "variable", &name}, {.key = "baseline", &baseline}, {0}};
        whole =
            whole && tw_json_next_object(items, keys) && (tw_json_is_flag(baseline) || !baseline.text.begin);
        const int32_t variable = whole ? find_variable(from, name, recipe->feature_count) : TW_NO_VARIABLE;
        if (variable == TW_NO_VARIABLE || feature.factor_count == TW_MOST_FACTORS) {
            return damaged(from, "a feature has too many factors, or one that is none of the variables");
        }
        feature.factors[feature.factor_count] = variable;
        feature.skips_baseline[feature.factor_count++] = tw_json_is(baseline, 't');
    } while (!tw_json_take(items, ']'));
    tw_json_take(items, ',');
    return tw_recipe_add_feature(recipe, feature, from->error);
}

static tw_code read_recipe(const loader *from) {
    const members *found = &from->found;
    tw_predictor *predictor = from->predictor;
    tw_recipe *recipe = &predictor->recipe;
    predictor->readings = tw_allocate_zeros(found->variables.count, sizeof *predictor->readings);
    TW_TRY(allocated(from, predictor->readings));
    tw_span items = tw_json_items(found->variables);
    for (int64_t v = 0; v < found->variables.count; v++) {
        TW_TRY(read_variable(from, &items, v));
    }
    items = tw_json_items(found->features);
    for (int64_t f = 0; f < found->features.count; f++) {
        TW_TRY(read_feature(from, &items));
    }
    recipe->offset = find_variable(from, found->offset, 0);
    const bool usable =
        recipe->offset != TW_NO_VARIABLE && recipe->variables[recipe->offset].levels.count == 0;
    return usable || tw_json_is(found->offset, 'n') ? TW_OK
                                                    : damaged(from, "the offset is no variable of numbers");
}

/* Both are absent if the next item is no term. */
typedef struct term {
    tw_json name, estimate;
} term;

static term next_term(tw_span *items) {
    term own = {0};
    const tw_json_member keys[] = {{.key = "name", &own.name}, {.key = "estimate", &own.estimate}, {0}};
    return tw_json_next_object(items, keys) ? own : (term){0};
}

/* Copies the list's texts, or the names of its terms. */
static tw_code read_texts(const loader *from, tw_json list, bool has_terms, char ***texts) {
    *texts = tw_texts_create(list.count);
    TW_TRY(allocated(from, (void *)*texts));
    tw_span items = tw_json_items(list);
    for (int64_t k = 0; k < list.count; k++) {
        TW_TRY(copy_text(from, has_terms ? next_term(&items).name : tw_json_next(&items), &(*texts)[k]));
    }
    return TW_OK;
}

/* The names are not needed, but they show whether the estimates belong to these features. */
static tw_code read_estimates(const loader *from) {
    tw_predictor *predictor = from->predictor;
    const int64_t equations = tw_max(1, predictor->summary.class_count - 1);
    if (!predictor->formula && equations * predictor->recipe.term_count != from->found.terms.count) {
        return damaged(from, "the number of terms does not follow from the features");
    }
    TW_TRY(tw_predictor_size(predictor, from->error));
    tw_name_walk walk = {.predictor = predictor};
    tw_span items = tw_json_items(from->found.terms);
    for (int64_t j = 0; j < predictor->size; j++) {
        const term own = next_term(&items);
        const char *name = text_of(from, own.name);
        char *expected = tw_next_estimate_name(&walk);
        TW_TRY(allocated(from, expected));
        const bool fits = name && strcmp(name, expected) == 0;
        free(expected);
        predictor->absent[j] = tw_json_is(own.estimate, 'n');
        predictor->estimates[j] = predictor->absent[j] ? 0 : tw_json_number(own.estimate);
        if (!fits || isnan(predictor->estimates[j])) {
            return damaged(from, "a term has no estimate, or does not follow from the features");
        }
    }
    tw_predictor_sum_up(predictor);
    return TW_OK;
}

static tw_code read_network(const loader *from) {
    const tw_code code =
        tw_network_read(from->found.network, from->found.layers, from->room, from->predictor);
    if (code == TW_ERROR_INPUT) {
        return damaged(from, "the network's layers do not follow from the features, or are not whole");
    }
    return code == TW_OK ? tw_predictor_size(from->predictor, from->error) : tw_out_of_memory(from->error);
}

static bool read_positive(tw_json number, double otherwise, double *value) {
    *value = tw_json_is(number, 'n') ? otherwise : tw_json_number(number);
    return tw_json_is(number, 'n') || *value >= 0;
}

static bool read_kinds(const loader *from, tw_predictor_summary *summary) {
    const char *status = text_of(from, from->found.status);
    while (status && strcmp(tw_status_name(summary->status), status) != 0) {
        status = summary->status++ < TW_TRAINED ? status : NULL;
    }
    const char *model = status ? text_of(from, from->found.model) : NULL;
    while (model && strcmp(tw_model_name(summary->model), model) != 0) {
        model = tw_model_name(++summary->model) ? model : NULL;
    }
    return model != NULL;
}

static tw_code read_summary(const loader *from) {
    const members *found = &from->found;
    tw_predictor *predictor = from->predictor;
    tw_predictor_summary *summary = &predictor->summary;
    predictor->recipe = tw_recipe_start(tw_json_is(found->intercept, 't'));
    if (!read_kinds(from, summary)) {
        return damaged(from, "the model or the status is of no known kind");
    }
    const double width = found->table_width.text.begin ? tw_json_number(found->table_width) : 0;
    if (!read_positive(found->noise_sd, NAN, &predictor->noise_sd) ||
        !read_positive(found->degrees, INFINITY, &predictor->degrees) || predictor->degrees == 0 ||
        !(width >= 0 && width <= INT32_MAX)) {
        return damaged(from, "the noise level, the degrees of freedom or the table's width is out of range");
    }
    predictor->summary.table_width = (int64_t)width;
    summary->class_count = found->classes.count;
    summary->target_is_formula = tw_json_is(found->target_is_formula, 't');
    TW_TRY(copy_text(from, found->reason, (char **)&summary->reason));
    return copy_text(from, found->target, (char **)&summary->target);
}

static bool suit_the_model(const tw_predictor_summary *summary, const members *found) {
    const bool is_formula = tw_model_is_formula(summary->model);
    const bool is_network = summary->model == TW_MLP;
    const bool may_have_classes = (summary->model == TW_LOGISTIC || is_network) && summary->class_count != 1;
    return tw_json_is(found->classes, '[') && tw_json_is(found->variables, '[') &&
           tw_json_is(found->features, '[') && tw_json_is_flag(found->intercept) &&
           tw_json_is_flag(found->target_is_formula) && (found->terms.count == 0) == is_network &&
           (summary->class_count == 0 || may_have_classes) && is_formula == tw_json_is(found->formula, '"') &&
           !(is_formula && found->features.count);
}

static tw_code check_format(const loader *from) {
    const char *format = text_of(from, from->found.format);
    const double version = tw_json_number(from->found.version);
    if (!format || strcmp(format, TW_MODEL_FORMAT) != 0) {
        return TW_FAIL(from->error, TW_ERROR_INPUT,
                       "%s is JSON, but no model; `thalweg fit --save` writes one", from->path);
    }
    if (version > TW_NETWORK_VERSION) {
        return TW_FAIL(from->error, TW_ERROR_INPUT,
                       "%s has format version %g, and thalweg %s reads up to version %d; use a newer thalweg",
                       from->path, version, TW_VERSION, TW_NETWORK_VERSION);
    }
    return version == TW_MODEL_VERSION || version == TW_NETWORK_VERSION
               ? TW_OK
               : damaged(from, "it has no format version");
}

static tw_code read_model(const loader *from) {
    const members *found = &from->found;
    tw_predictor *predictor = from->predictor;
    TW_TRY(check_format(from));
    TW_TRY(read_summary(from));
    TW_TRY(suit_the_model(&predictor->summary, found) ? TW_OK
                                                      : damaged(from, "its parts do not suit its kind"));
    TW_TRY(read_texts(from, found->classes, false, (char ***)&predictor->summary.classes));
    TW_TRY(read_recipe(from));
    if (tw_model_is_formula(predictor->summary.model)) {
        TW_TRY(copy_text(from, found->formula, &predictor->formula));
        TW_TRY(read_texts(from, found->terms, true, &predictor->parameters));
    }
    return predictor->summary.model == TW_MLP ? read_network(from) : read_estimates(from);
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

#define MEMBER(name)                                                                                         \
    { #name, &from->found.name, false }

/* The covariance is most of a wide model's file, and is often not wanted. */
static tw_code find_members(loader *from, tw_span text) {
    const tw_json_member keys[] = {MEMBER(format),
                                   MEMBER(version),
                                   MEMBER(model),
                                   MEMBER(status),
                                   MEMBER(reason),
                                   MEMBER(target),
                                   MEMBER(target_is_formula),
                                   MEMBER(classes),
                                   MEMBER(table_width),
                                   MEMBER(variables),
                                   MEMBER(formula),
                                   MEMBER(intercept),
                                   MEMBER(features),
                                   MEMBER(offset),
                                   MEMBER(terms),
                                   MEMBER(network),
                                   MEMBER(layers),
                                   MEMBER(noise_sd),
                                   MEMBER(degrees),
                                   {"covariance", &from->found.covariance, true},
                                   {0}};
    tw_span rest = text;
    tw_span_take(&rest, "\uFEFF");
    if (tw_json_open(&rest, keys)) {
        return TW_OK;
    }
    int64_t line = 1;
    for (const char *at = text.begin; at < rest.begin; at++) {
        line += *at == '\n';
    }
    return TW_FAIL(from->error, TW_ERROR_INPUT,
                   "%s is damaged, or is no model that `thalweg fit --save` wrote: line %" PRId64
                   ": the JSON %s%s%s",
                   from->path, line, rest.begin < rest.end ? "goes wrong at '" : "ends too early",
                   tw_excerpt_of(rest).text, rest.begin < rest.end ? "'" : "");
}

static tw_code read_text(loader *from, tw_span text, bool with_covariance) {
    TW_TRY(find_members(from, text));
    const tw_json covariance = from->found.covariance;
    from->room = malloc((size_t)(tw_span_length(text) - tw_span_length(covariance.text)));
    const tw_code code = from->room ? read_model(from) : tw_out_of_memory(from->error);
    free(from->room);
    return code == TW_OK && with_covariance && tw_json_is(covariance, '[')
               ? read_covariance(from, covariance.text)
               : code;
}

static tw_code hand_over(const loader *from, tw_code code, tw_predictor **predictor) {
    if (code != TW_OK) {
        tw_predictor_free(from->predictor);
    }
    *predictor = code == TW_OK ? from->predictor : NULL;
    return code;
}

tw_code tw_predictor_parse(const char *text, tw_predictor **predictor, tw_error *error) {
    loader from = {"the model's text", calloc(1, sizeof(tw_predictor)), .error = error};
    const tw_code code = allocated(&from, from.predictor);
    return hand_over(&from, code == TW_OK ? read_text(&from, tw_span_of(text), true) : code, predictor);
}

/* A file is mapped, so that a covariance that is not wanted costs little. A pager would take a pipe for a
 * table. */
tw_code tw_predictor_load(const char *path, bool with_covariance, tw_predictor **predictor, tw_error *error) {
    loader from = {path, calloc(1, sizeof(tw_predictor)), .error = error};
    struct stat status;
    const bool is_file = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    tw_pager *pager = is_file ? tw_pager_create(0) : NULL;
    tw_bytes bytes = {.storage.pager = pager};
    tw_code code = from.predictor && (pager || !is_file) ? TW_OK : tw_out_of_memory(error);
    code = code == TW_OK ? tw_bytes_load(path, path, &bytes, error) : code;
    code = code == TW_OK ? tw_unpack(&bytes, path, error) : code;
    code = code == TW_OK ? read_text(&from, tw_bytes_span(&bytes), with_covariance) : code;
    tw_storage_release(bytes.storage);
    tw_pager_close(pager);
    return hand_over(&from, code, predictor);
}
