/* Writing a model's file. */
#include "predict/file.h"

#include "base/error.h"
#include "predict/network_file.h"
#include "predict/triangle.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <thalweg/draft.h>

const char *const tw_date_order_words[] = {
    [TW_DATES_AUTO] = "", [TW_DAY_FIRST] = "dmy", [TW_MONTH_FIRST] = "mdy", NULL};

static json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

static json_t *number_json(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *variable_json(const tw_predictor *predictor, int64_t v) {
    const tw_variable *variable = &predictor->recipe.variables[v];
    const tw_reading *reading = &predictor->readings[v];
    const char *unit = reading->dates ? TW_DATE_UNIT : reading->unit;
    json_t *object =
        json_pack("{ss ss* ss*}", variable->is_formula ? "formula" : "column",
                  tw_variable_name(&predictor->recipe, v), "unit", *unit ? unit : NULL, "date_order",
                  reading->date_order ? tw_date_order_words[reading->date_order] : NULL);
    if (variable->levels.count == 0) {
        return object;
    }
    json_t *levels = json_array();
    for (int64_t k = 0; k < variable->levels.count; k++) {
        levels = tw_appended(levels, json_string(tw_dictionary_key(&variable->levels, k).begin));
    }
    return with(object, "levels", levels);
}

static json_t *feature_json(const tw_recipe *recipe, const tw_feature *feature) {
    json_t *factors = json_array();
    for (int32_t k = 0; k < feature->factor_count; k++) {
        json_t *factor = json_pack("{ss}", "variable", tw_variable_name(recipe, feature->factors[k]));
        const bool is_category = recipe->variables[feature->factors[k]].levels.count > 0;
        factors = tw_appended(factors,
                              is_category ? with(factor, "baseline", json_boolean(feature->skips_baseline[k]))
                                          : factor);
    }
    return factors;
}

static json_t *terms_json(const tw_predictor *predictor) {
    json_t *terms = json_array();
    tw_name_walk walk = {.predictor = predictor};
    for (int64_t j = 0; j < predictor->size; j++) {
        char *name = tw_next_estimate_name(&walk);
        json_t *estimate = number_json(predictor->absent[j] ? NAN : predictor->estimates[j]);
        terms = tw_appended(terms, json_pack("{ss so}", "name", name, "estimate", estimate));
        free(name);
    }
    return terms;
}

static json_t *model_json(const tw_predictor *predictor) {
    const tw_predictor_summary *summary = &predictor->summary;
    const tw_recipe *recipe = &predictor->recipe;
    json_t *classes = json_array();
    json_t *variables = json_array();
    json_t *features = json_array();
    for (int64_t k = 0; k < summary->class_count; k++) {
        classes = tw_appended(classes, json_string(summary->classes[k]));
    }
    for (int64_t v = 0; v < recipe->names.count; v++) {
        variables = tw_appended(variables, variable_json(predictor, v));
    }
    for (int64_t f = 0; f < recipe->feature_count; f++) {
        features = tw_appended(features, feature_json(recipe, &recipe->features[f]));
    }
    const char *offset = recipe->offset == TW_NO_VARIABLE ? NULL : tw_variable_name(recipe, recipe->offset);
    json_t *reason = json_string(summary->reason); /* a long one may have been cut inside a character */
    json_t *model = json_pack("{ss si}", "format", TW_MODEL_FORMAT, "version",
                              summary->network ? TW_NETWORK_VERSION : TW_MODEL_VERSION);
    model = with(model, "model", json_string(tw_model_name(summary->model)));
    model = with(model, "status", json_string(tw_status_name(summary->status)));
    model = with(model, "reason", reason ? reason : json_string(""));
    model = with(model, "target", json_string(summary->target));
    model = with(model, "target_is_formula", json_boolean(summary->target_is_formula));
    model = with(model, "classes", classes);
    model = with(model, "variables", variables);
    model = with(model, "formula", json_pack("s?", predictor->formula));
    model = with(model, "intercept", json_boolean(recipe->intercept));
    model = with(model, "features", features);
    model = with(model, "offset", json_pack("s?", offset));
    model = with(model, "terms", terms_json(predictor));
    if (summary->network) {
        model = with(model, "network", tw_network_json(summary->network));
        model = with(model, "layers", tw_layers_json(summary->network));
    }
    model = with(model, "noise_sd", number_json(predictor->noise_sd));
    return with(model, "degrees", number_json(predictor->degrees));
}

/* A list of lists or of objects has an item on each line. */
static void write_member(const char *key, const json_t *value, FILE *stream) {
    fprintf(stream, "  \"%s\": ", key);
    if (json_array_size(value) == 0 || json_is_string(json_array_get(value, 0))) {
        json_dumpf(value, stream, JSON_ENCODE_ANY);
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i == 0 ? "[\n    " : ",\n    ", stream);
        json_dumpf(json_array_get(value, i), stream, 0);
    }
    fputs("\n  ]", stream);
}

static void write_model(const tw_predictor *predictor, json_t *model, FILE *stream) {
    fputs("{\n", stream);
    for (void *at = json_object_iter(model); at; at = json_object_iter_next(model, at)) {
        write_member(json_object_iter_key(at), json_object_iter_value(at), stream);
        fputs(",\n", stream);
    }
    tw_triangle_write(predictor->covariance, predictor->size, stream);
    fputs("\n}\n", stream);
}

static tw_code fail_to_write(const char *name, tw_error *error) {
    return TW_FAIL(error, TW_ERROR_FILE, "cannot write %s: %s", name, strerror(errno));
}

static tw_code write_to(const tw_predictor *predictor, FILE *stream, const char *name, tw_error *error) {
    bool finite = !predictor->summary.network || tw_network_is_finite(predictor->summary.network);
    for (int64_t j = 0; j < predictor->size; j++) {
        finite &= isfinite(predictor->estimates[j]) != 0;
    }
    if (!finite) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the fit found no finite estimates, so there is no model to save");
    }
    errno = 0;
    json_t *model = model_json(predictor);
    locale_t plain = model ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (plain) {
        locale_t callers = uselocale(plain);
        write_model(predictor, model, stream);
        uselocale(callers);
        freelocale(plain);
    }
    json_decref(model);
    if (errno == ENOMEM) {
        return tw_out_of_memory(error);
    }
    if (!plain) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "the model cannot be saved: a name or a level is not UTF-8 text");
    }
    return fflush(stream) == 0 && !ferror(stream) ? TW_OK : fail_to_write(name, error);
}

tw_code tw_predictor_write(const tw_predictor *predictor, FILE *stream, tw_error *error) {
    return write_to(predictor, stream, "the model", error);
}

tw_code tw_predictor_save(const tw_predictor *predictor, const char *path, tw_error *error) {
    tw_draft draft;
    TW_TRY(tw_draft_open(path, &draft, error));
    const tw_code code = write_to(predictor, draft.stream, path, error);
    if (code != TW_OK) {
        tw_draft_abandon(&draft);
        return code;
    }
    return tw_draft_finish(&draft, error);
}
