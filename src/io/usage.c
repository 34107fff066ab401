/* Whether a fit may use a column, as far as the text of its options shows before they are parsed. */
#include "io/sheet.h"

#include <thalweg/fit.h>

/* Other characters may be escaped in a formula, or match in another Unicode form. */
static bool is_simple(const char *text, const char *special) {
    while (*text >= ' ' && *text <= '~' && !strchr(special, *text)) {
        text++;
    }
    return !*text;
}

static bool may_mention(const char *text, const char *name) {
    for (const char *at = text; at && *at; at++) {
        size_t same = 0;
        while (name[same] && tw_lower(at[same]) == tw_lower(name[same])) {
            same++;
        }
        if (!name[same]) {
            return true;
        }
    }
    return text && !(is_simple(text, "") && is_simple(name, "`'\"\\"));
}

static bool any_may_mention(const char *const *texts, const char *name) {
    while (texts && *texts && !may_mention(*texts, name)) {
        texts++;
    }
    return texts && *texts;
}

static bool is_default_feature(const tw_fit_options *fit, const tw_field *field) {
    for (const char *const *name = fit->exclude; name && *name; name++) {
        if (strcmp(*name, field->name) == 0) {
            return false;
        }
    }
    return !fit->features && !fit->curve.formula && !field->column.is_row_label;
}

bool tw_field_may_be_used(const tw_sheet *sheet, const tw_field *field) {
    const tw_fit_options *fit = sheet->options->fit;
    /* A checkpoint has the fingerprint of the whole table. */
    if (!fit || fit->checkpoint || field->keep_text || is_default_feature(fit, field)) {
        return true;
    }
    const char *const texts[] = {fit->target, fit->weights,       fit->trials,
                                 fit->offset, fit->curve.formula, fit->inference.cluster};
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
        if (may_mention(texts[k], field->name)) {
            return true;
        }
    }
    return any_may_mention(fit->features, field->name) || any_may_mention(fit->baselines, field->name) ||
           any_may_mention(fit->categorical, field->name);
}
