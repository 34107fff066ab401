/* Writing a model's file. */
#include "predict/file.h"

#include "base/error.h"
#include "predict/network_file.h"
#include "predict/triangle.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <thalweg/draft.h>

const char *const tw_date_order_words[] = {
    [TW_DATES_AUTO] = "", [TW_DAY_FIRST] = "dmy", [TW_MONTH_FIRST] = "mdy", NULL};

static void write_variable(const tw_predictor *predictor, int64_t v, tw_json_writer *to) {
    const tw_variable *variable = &predictor->recipe.variables[v];
    const tw_reading *reading = &predictor->readings[v];
    tw_json_put_text(to, variable->is_formula ? "{\"formula\": " : "{\"column\": ",
                     tw_variable_name(&predictor->recipe, v));
    if (reading->dates || *reading->unit) {
        tw_json_put_text(to, ", \"unit\": ", reading->dates ? TW_DATE_UNIT : reading->unit);
    }
    if (reading->date_order) {
        tw_json_put_text(to, ", \"date_order\": ", tw_date_order_words[reading->date_order]);
    }
    for (int64_t k = 0; k < variable->levels.count; k++) {
        tw_json_put_text(to, k == 0 ? ", \"levels\": [" : ", ",
                         tw_dictionary_key(&variable->levels, k).begin);
    }
    tw_json_put(to, variable->levels.count > 0 ? "]}" : "}");
}

static void write_feature(const tw_recipe *recipe, const tw_feature *feature, tw_json_writer *to) {
    for (int32_t k = 0; k < feature->factor_count; k++) {
        tw_json_put(to, k == 0 ? "[" : "}, ");
        tw_json_put_text(to, "{\"variable\": ", tw_variable_name(recipe, feature->factors[k]));
        if (recipe->variables[feature->factors[k]].levels.count > 0) {
            tw_json_put_flag(to, ", \"baseline\": ", feature->skips_baseline[k]);
        }
    }
    tw_json_put(to, "}]");
}

static void write_recipe(const tw_predictor *predictor, tw_json_writer *to) {
    const tw_recipe *recipe = &predictor->recipe;
    tw_json_put(to, ",\n  \"variables\": ");
    for (int64_t v = 0; v < recipe->names.count; v++) {
        tw_json_put_line(to, v);
        write_variable(predictor, v, to);
    }
    tw_json_end_lines(to, recipe->names.count);
    tw_json_put_text(to, ",\n  \"formula\": ", predictor->formula);
    tw_json_put_flag(to, ",\n  \"intercept\": ", recipe->intercept);
    tw_json_put(to, ",\n  \"features\": ");
    for (int64_t f = 0; f < recipe->feature_count; f++) {
        tw_json_put_line(to, f);
        write_feature(recipe, &recipe->features[f], to);
    }
    tw_json_end_lines(to, recipe->feature_count);
    tw_json_put_text(to, ",\n  \"offset\": ",
                     recipe->offset == TW_NO_VARIABLE ? NULL : tw_variable_name(recipe, recipe->offset));
}

/* False if memory runs out. */
static bool write_terms(const tw_predictor *predictor, tw_json_writer *to) {
    tw_name_walk walk = {.predictor = predictor};
    tw_json_put(to, ",\n  \"terms\": ");
    for (int64_t j = 0; j < predictor->size; j++) {
        char *name = tw_next_estimate_name(&walk);
        if (!name) {
            return false;
        }
        tw_json_put_line(to, j);
        tw_json_put_text(to, "{\"name\": ", name);
        tw_json_put_number(to, ", \"estimate\": ", predictor->absent[j] ? NAN : predictor->estimates[j]);
        tw_json_put(to, "}");
        free(name);
    }
    tw_json_end_lines(to, predictor->size);
    return true;
}

static void write_summary(const tw_predictor *predictor, tw_json_writer *to) {
    const tw_predictor_summary *summary = &predictor->summary;
    const bool has_reason = tw_is_utf8(tw_span_of(summary->reason)); /* it may be cut inside a character */
    tw_json_put_text(to, "{\n  \"format\": ", TW_MODEL_FORMAT);
    fprintf(to->stream, ",\n  \"version\": %d", summary->network ? TW_NETWORK_VERSION : TW_MODEL_VERSION);
    tw_json_put_text(to, ",\n  \"model\": ", tw_model_name(summary->model));
    tw_json_put_text(to, ",\n  \"status\": ", tw_status_name(summary->status));
    tw_json_put_text(to, ",\n  \"reason\": ", has_reason ? summary->reason : "");
    tw_json_put_text(to, ",\n  \"target\": ", summary->target);
    tw_json_put_flag(to, ",\n  \"target_is_formula\": ", summary->target_is_formula);
    tw_json_put(to, ",\n  \"classes\": [");
    for (int64_t k = 0; k < summary->class_count; k++) {
        tw_json_put_text(to, k > 0 ? ", " : "", summary->classes[k]);
    }
    tw_json_put(to, "]");
    if (predictor->summary.table_width > 0) {
        fprintf(to->stream, ",\n  \"table_width\": %" PRId64, predictor->summary.table_width);
    }
}

/* False if memory runs out. */
static bool write_model(const tw_predictor *predictor, tw_json_writer *to) {
    const tw_network *network = predictor->summary.network;
    write_summary(predictor, to);
    write_recipe(predictor, to);
    if (!write_terms(predictor, to) || (network && !tw_network_write(network, to))) {
        return false;
    }
    tw_json_put_number(to, ",\n  \"noise_sd\": ", predictor->noise_sd);
    tw_json_put_number(to, ",\n  \"degrees\": ", predictor->degrees);
    tw_json_put(to, ",\n  \"covariance\": ");
    tw_triangle_write(predictor->covariance, predictor->size, to);
    tw_json_put(to, "\n}\n");
    return true;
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
    tw_json_writer to = {.stream = stream};
    flockfile(stream);
    const bool had_memory = write_model(predictor, &to);
    funlockfile(stream);
    if (!had_memory) {
        return tw_out_of_memory(error);
    }
    if (to.has_bad_text) {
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
