/* The variables, the features and the offset in a model's file. */
#include "predict/load.h"

#include "base/memory.h"

static int find_word(const char *const *words, const char *word) {
    for (int k = 0; words[k]; k++) {
        if (strcmp(words[k], word) == 0) {
            return k;
        }
    }
    return -1;
}

static bool read_reading(const char *unit, const char *order, tw_reading *reading) {
    const int known = order ? find_word(tw_date_order_words, order) : TW_DATES_AUTO;
    if (known < 0 || (unit && strlen(unit) >= sizeof reading->unit)) {
        return false;
    }
    reading->date_order = (tw_date_order)known;
    reading->dates = unit && strcmp(unit, TW_DATE_UNIT) == 0;
    stpcpy(reading->unit, unit && !reading->dates ? unit : "");
    return true;
}

static tw_code read_variable(const tw_loader *from, const tw_json *object, int64_t index) {
    tw_recipe *recipe = &from->predictor->recipe;
    const char *column = tw_json_text(tw_json_get(object, "column"));
    const char *name = column ? column : tw_json_text(tw_json_get(object, "formula"));
    const char *unit = tw_json_text(tw_json_get(object, "unit"));
    const char *order = tw_json_text(tw_json_get(object, "date_order"));
    const tw_json *levels = column ? tw_json_get(object, "levels") : NULL;
    if (!name || !tw_json_has_members(object, 1 + !!unit + !!order + (tw_json_items(levels) > 0)) ||
        !read_reading(unit, order, &from->predictor->readings[index])) {
        return tw_load_refuse(from, "a variable is neither a column nor a formula");
    }
    int32_t variable = 0;
    TW_TRY(tw_recipe_add_variable(recipe, name, !column, &variable, from->error));
    bool distinct = variable == index;
    const tw_json *item = tw_json_first(levels);
    for (int64_t k = 0; distinct && k < tw_json_items(levels); k++, item = tw_json_next(item)) {
        const char *level = tw_json_text(item);
        const int32_t place =
            level ? tw_dictionary_add(&recipe->variables[index].levels, tw_span_of(level)) : 0;
        TW_TRY(place >= 0 ? TW_OK : tw_out_of_memory(from->error));
        distinct = level && place == k;
    }
    return distinct ? TW_OK : tw_load_refuse(from, "a variable or a level comes twice, or is no text");
}

/* The variables mostly come in the order of the features, so that of the next feature is tried first. */
static int32_t find_variable(const tw_recipe *recipe, const char *name) {
    const int64_t likely = recipe->feature_count;
    if (name && likely < recipe->names.count && strcmp(name, tw_variable_name(recipe, likely)) == 0) {
        return (int32_t)likely;
    }
    return name ? tw_dictionary_find(&recipe->names, tw_span_of(name)) : TW_NO_VARIABLE;
}

static tw_code read_feature(const tw_loader *from, const tw_json *factors) {
    tw_recipe *recipe = &from->predictor->recipe;
    if (tw_json_items(factors) == 0 || tw_json_items(factors) > TW_MOST_FACTORS) {
        return tw_load_refuse(from, "a feature has no factors, or too many");
    }
    tw_feature feature = {.factor_count = factors->count};
    const tw_json *item = tw_json_first(factors);
    for (int32_t k = 0; k < feature.factor_count; k++, item = tw_json_next(item)) {
        const tw_json *baseline = tw_json_get(item, "baseline");
        feature.factors[k] = find_variable(recipe, tw_json_text(tw_json_get(item, "variable")));
        feature.skips_baseline[k] = tw_json_is(baseline, TW_JSON_TRUE);
        if (!tw_json_has_members(item, 1 + tw_json_is_flag(baseline)) ||
            feature.factors[k] == TW_NO_VARIABLE) {
            return tw_load_refuse(from, "a feature's factor is none of the variables");
        }
    }
    return tw_recipe_add_feature(recipe, feature, from->error);
}

tw_code tw_load_recipe(const tw_loader *from) {
    const tw_json *variables = tw_load_member(from, "variables"),
                  *features = tw_load_member(from, "features");
    tw_predictor *predictor = from->predictor;
    tw_recipe *recipe = &predictor->recipe;
    predictor->readings = tw_allocate_zeros(tw_json_items(variables), sizeof *predictor->readings);
    TW_TRY(tw_load_allocated(from, predictor->readings));
    const tw_json *item = tw_json_first(variables);
    for (int64_t v = 0; v < tw_json_items(variables); v++, item = tw_json_next(item)) {
        TW_TRY(read_variable(from, item, v));
    }
    item = tw_json_first(features);
    for (int64_t f = 0; f < tw_json_items(features); f++, item = tw_json_next(item)) {
        TW_TRY(read_feature(from, item));
    }
    const tw_json *offset = tw_load_member(from, "offset");
    recipe->offset = find_variable(recipe, tw_json_text(offset));
    const bool usable =
        recipe->offset != TW_NO_VARIABLE && recipe->variables[recipe->offset].levels.count == 0;
    return usable || tw_json_is(offset, TW_JSON_NULL)
               ? TW_OK
               : tw_load_refuse(from, "the offset is no variable of numbers");
}
