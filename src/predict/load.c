/* Reading a model's file, in which nothing is taken on trust. */
#include "predict/load.h"

#include "base/integers.h"
#include "base/memory.h"
#include "io/unpack.h"
#include "predict/network_file.h"
#include "predict/triangle.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static tw_code copy_text(const tw_loader *from, const tw_json *value, char **copy) {
    const char *text = tw_json_text(value);
    if (!text) {
        return tw_load_refuse(from, "the reason, the target, a class or a parameter has no text");
    }
    *copy = strdup(text);
    return tw_load_allocated(from, *copy);
}

/* Copies the list's texts, or with a `key` those members of its objects. */
static tw_code read_texts(const tw_loader *from, const tw_json *list, const char *key, char ***texts) {
    *texts = tw_texts_create(tw_json_items(list));
    TW_TRY(tw_load_allocated(from, (void *)*texts));
    const tw_json *item = tw_json_first(list);
    for (int64_t k = 0; k < tw_json_items(list); k++, item = tw_json_next(item)) {
        TW_TRY(copy_text(from, key ? tw_json_get(item, key) : item, &(*texts)[k]));
    }
    return TW_OK;
}

/* The names are not needed, but they show whether the estimates belong to these features. */
static tw_code read_estimates(const tw_loader *from, const tw_json *terms) {
    tw_predictor *predictor = from->predictor;
    const int64_t equations = tw_max(1, predictor->summary.class_count - 1);
    if (!predictor->formula && equations * predictor->recipe.term_count != tw_json_items(terms)) {
        return tw_load_refuse(from, "the number of terms does not follow from the features");
    }
    TW_TRY(tw_predictor_size(predictor, from->error));
    tw_name_walk walk = {.predictor = predictor};
    const tw_json *term = tw_json_first(terms);
    for (int64_t j = 0; j < tw_json_items(terms); j++, term = tw_json_next(term)) {
        const tw_json *estimate = tw_json_get(term, "estimate");
        const char *name = tw_json_text(tw_json_get(term, "name"));
        char *expected = tw_next_estimate_name(&walk);
        TW_TRY(tw_load_allocated(from, expected));
        const bool fits = name && strcmp(name, expected) == 0;
        free(expected);
        predictor->absent[j] = tw_json_is(estimate, TW_JSON_NULL);
        predictor->estimates[j] = predictor->absent[j] ? 0 : tw_json_number(estimate);
        if (!fits || isnan(predictor->estimates[j])) {
            return tw_load_refuse(from, "a term has no estimate, or does not follow from the features");
        }
    }
    tw_predictor_sum_up(predictor);
    return TW_OK;
}

static tw_code read_network(const tw_loader *from) {
    const tw_code code = tw_network_read(from->root, from->predictor);
    if (code == TW_ERROR_INPUT) {
        return tw_load_refuse(from, "the network's layers do not follow from the features, or are not whole");
    }
    return code == TW_OK ? tw_predictor_size(from->predictor, from->error) : tw_out_of_memory(from->error);
}

static bool read_positive(const tw_json *number, double otherwise, double *value) {
    *value = tw_json_is(number, TW_JSON_NULL) ? otherwise : tw_json_number(number);
    return tw_json_is(number, TW_JSON_NULL) || *value >= 0;
}

static bool read_kinds(const tw_loader *from, tw_predictor_summary *summary) {
    const char *status = tw_json_text(tw_load_member(from, "status"));
    while (status && strcmp(tw_status_name(summary->status), status) != 0) {
        status = summary->status++ < TW_TRAINED ? status : NULL;
    }
    const char *model = status ? tw_json_text(tw_load_member(from, "model")) : NULL;
    while (model && strcmp(tw_model_name(summary->model), model) != 0) {
        model = tw_model_name(++summary->model) ? model : NULL;
    }
    return model != NULL;
}

static tw_code read_summary(const tw_loader *from) {
    tw_predictor *predictor = from->predictor;
    tw_predictor_summary *summary = &predictor->summary;
    predictor->recipe = tw_recipe_start(tw_json_is(tw_load_member(from, "intercept"), TW_JSON_TRUE));
    if (!read_kinds(from, summary)) {
        return tw_load_refuse(from, "the model or the status is of no known kind");
    }
    const double width =
        tw_load_member(from, "table_width") ? tw_json_number(tw_load_member(from, "table_width")) : 0;
    if (!read_positive(tw_load_member(from, "noise_sd"), NAN, &predictor->noise_sd) ||
        !read_positive(tw_load_member(from, "degrees"), INFINITY, &predictor->degrees) ||
        predictor->degrees == 0 || !(width >= 0 && width <= INT32_MAX)) {
        return tw_load_refuse(from,
                              "the noise level, the degrees of freedom or the table's width is out of range");
    }
    predictor->summary.table_width = (int64_t)width;
    summary->class_count = tw_json_items(tw_load_member(from, "classes"));
    summary->target_is_formula = tw_json_is(tw_load_member(from, "target_is_formula"), TW_JSON_TRUE);
    TW_TRY(copy_text(from, tw_load_member(from, "reason"), (char **)&summary->reason));
    return copy_text(from, tw_load_member(from, "target"), (char **)&summary->target);
}

static bool suit_the_model(const tw_loader *from) {
    const tw_predictor_summary *summary = &from->predictor->summary;
    const bool is_formula = tw_model_is_formula(summary->model);
    const bool is_network = summary->model == TW_MLP;
    const bool may_have_classes = (summary->model == TW_LOGISTIC || is_network) && summary->class_count != 1;
    return tw_json_is(tw_load_member(from, "classes"), TW_JSON_LIST) &&
           tw_json_is(tw_load_member(from, "variables"), TW_JSON_LIST) &&
           tw_json_is(tw_load_member(from, "features"), TW_JSON_LIST) &&
           tw_json_is_flag(tw_load_member(from, "intercept")) &&
           tw_json_is_flag(tw_load_member(from, "target_is_formula")) &&
           (tw_json_items(tw_load_member(from, "terms")) == 0) == is_network &&
           (summary->class_count == 0 || may_have_classes) &&
           is_formula == tw_json_is(tw_load_member(from, "formula"), TW_JSON_TEXT) &&
           !(is_formula && tw_json_items(tw_load_member(from, "features")));
}

static tw_code check_format(const tw_loader *from) {
    const char *format = tw_json_text(tw_load_member(from, "format"));
    const double version = tw_json_number(tw_load_member(from, "version"));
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
               : tw_load_refuse(from, "it has no format version");
}

static tw_code read_model(const tw_loader *from) {
    tw_predictor *predictor = from->predictor;
    TW_TRY(check_format(from));
    TW_TRY(read_summary(from));
    TW_TRY(suit_the_model(from) ? TW_OK : tw_load_refuse(from, "its parts do not suit its kind"));
    TW_TRY(read_texts(from, tw_load_member(from, "classes"), NULL, (char ***)&predictor->summary.classes));
    TW_TRY(tw_load_recipe(from));
    if (tw_model_is_formula(predictor->summary.model)) {
        TW_TRY(copy_text(from, tw_load_member(from, "formula"), &predictor->formula));
        TW_TRY(read_texts(from, tw_load_member(from, "terms"), "name", &predictor->parameters));
    }
    return predictor->summary.model == TW_MLP ? read_network(from)
                                              : read_estimates(from, tw_load_member(from, "terms"));
}

static tw_code read_covariance(const tw_loader *from, tw_span triangle) {
    tw_predictor *predictor = from->predictor;
    const int64_t size = predictor->size;
    if (size == 0 || tw_span_length(triangle) / size < size) { /* a number and its comma take two bytes */
        return tw_load_refuse(from, "the covariance matrix is too small for the terms");
    }
    predictor->owns_covariance = true;
    predictor->covariance = tw_allocate(size * size, sizeof *predictor->covariance);
    TW_TRY(tw_load_allocated(from, predictor->covariance));
    return tw_triangle_read(triangle, size, predictor->covariance)
               ? TW_OK
               : tw_load_refuse(from,
                                "the covariance is not a triangle of numbers, with a row for each term");
}

static tw_code refuse_json(const tw_loader *from, tw_span text, tw_span triangle, tw_json_fault fault) {
    const char *end = text.begin + fault.offset;
    end += end > triangle.begin ? tw_span_length(triangle) - 1 : 0;
    int64_t line = 1;
    for (const char *at = text.begin; at < end && at < text.end; at++) {
        line += *at == '\n';
    }
    return TW_FAIL(from->error, TW_ERROR_INPUT,
                   "%s is damaged, or is no model that `thalweg fit --save` wrote: line %" PRId64 ": %s",
                   from->path, line, fault.why);
}

/* The parser gets a copy to work in, with a 0 in place of the triangle. */
static tw_code read_text(tw_loader *from, tw_span text, bool with_covariance) {
    tw_span_take(&text, "\uFEFF");
    const tw_span triangle = tw_triangle_find(text);
    const bool has_triangle = triangle.begin < triangle.end;
    char *copy = tw_allocate(tw_span_length(text) - tw_span_length(triangle) + 2, 1);
    TW_TRY(tw_load_allocated(from, copy));
    char *end =
        stpcpy(mempcpy(copy, text.begin, (size_t)(triangle.begin - text.begin)), has_triangle ? "0" : "");
    end = mempcpy(end, triangle.end, (size_t)(text.end - triangle.end));
    *end = '\0';
    tw_json_fault fault = {0};
    tw_json *root = tw_json_parse(copy, end - copy, &fault);
    from->root = root;
    tw_code code = fault.why ? refuse_json(from, text, triangle, fault) : tw_load_allocated(from, root);
    code = code == TW_OK ? read_model(from) : code;
    free(root);
    free(copy);
    return code == TW_OK && has_triangle && with_covariance ? read_covariance(from, triangle) : code;
}

static tw_code hand_over(const tw_loader *from, tw_code code, tw_predictor **predictor) {
    if (code != TW_OK) {
        tw_predictor_free(from->predictor);
    }
    *predictor = code == TW_OK ? from->predictor : NULL;
    return code;
}

tw_code tw_predictor_parse(const char *text, tw_predictor **predictor, tw_error *error) {
    tw_loader from = {"the model's text", calloc(1, sizeof(tw_predictor)), .error = error};
    const tw_code code = tw_load_allocated(&from, from.predictor);
    return hand_over(&from, code == TW_OK ? read_text(&from, tw_span_of(text), true) : code, predictor);
}

/* A file is mapped, so that a covariance that is not wanted costs little. A pager would take a pipe for a
 * table. */
tw_code tw_predictor_load(const char *path, bool with_covariance, tw_predictor **predictor, tw_error *error) {
    tw_loader from = {path, calloc(1, sizeof(tw_predictor)), .error = error};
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
