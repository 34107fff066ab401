#include "io/value.h"

#include <math.h>

enum {
    LONGEST_MISSING = 4,
    LONGEST_SPECIAL = 9,
};

/* In these cases only: Na is sodium, and Nan is a name. */
bool tw_is_missing(tw_span text) {
    static const char *const spellings[] = {"",    "NA",   "NaN",  "nan",  "N/A",  "n/a", "#N/A", "null",
                                            "NAN", "NULL", "Null", "<NA>", "-nan", "#NA", "NaT",  "\\N"};
    for (size_t i = 0; tw_span_length(text) <= LONGEST_MISSING && i < sizeof spellings / sizeof *spellings;
         i++) {
        if (tw_span_equal(text, tw_span_of(spellings[i]))) {
            return true;
        }
    }
    return false;
}

static tw_kind kind_of_word(tw_span text) {
    static const char *const placeholders[] = {"-",   "--",     "\u2013",  "\u2014", "?",   ".",
                                               "..",  "none",   "na",      "nan",    "n/a", "n.a.",
                                               "n.a", "(null)", "missing", NULL};
    static const char *const infinities[] = {"inf", "infinity", "\u221E", NULL};
    if (tw_span_length(text) > LONGEST_SPECIAL) {
        return TW_KIND_WORD;
    }
    if (tw_span_among(text, placeholders)) {
        return TW_KIND_PLACEHOLDER;
    }
    if (!tw_span_take(&text, "-")) {
        tw_span_take(&text, "+");
    }
    return tw_span_among(text, infinities) ? TW_KIND_INFINITE : TW_KIND_WORD;
}

tw_value tw_value_of(tw_span text) {
    tw_value value;
    const bool missing = tw_is_missing(text);
    if (!missing && (tw_date_parse(text, &value) || tw_number_parse(text, &value))) {
        return value;
    }
    return (tw_value){.kind = missing ? TW_KIND_MISSING : kind_of_word(text),
                      .by = {NAN, NAN},
                      .unit = {text.end, text.end}};
}

int tw_value_convention(const tw_value *value) {
    if (!isnan(value->by[0]) == !isnan(value->by[1])) {
        return TW_UNSETTLED;
    }
    return isnan(value->by[0]) ? 1 : 0;
}
