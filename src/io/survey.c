#include "io/survey.h"

#include <math.h>

enum {
    DECISIVE_WORDS = 1000,
    SHORTEST_NAME = 3,
};

static void count(tw_tally *tally, int64_t row) {
    if (tally->count++ == 0) {
        tally->first = row;
    }
}

static void vote(tw_votes *votes, const tw_value *value, int64_t row) {
    const int convention = tw_value_convention(value);
    if (convention != TW_UNSETTLED) {
        count(&votes->only[convention], row);
    } else if (value->by[0] != value->by[1]) {
        count(&votes->either, row);
    }
}

void tw_survey_count_distinct(tw_survey *survey, double number) {
    survey->has_fraction |= number != trunc(number);
    if (survey->distinct_count > TW_FEW_VALUES) {
        return;
    }
    for (int64_t i = 0; i < survey->distinct_count; i++) {
        if (survey->distinct[i] == number) {
            return;
        }
    }
    survey->distinct[survey->distinct_count++] = number;
}

static void count_number(tw_survey *survey, const tw_value *value, int64_t row) {
    const double number = isnan(value->by[0]) ? value->by[1] : value->by[0];
    vote(&survey->numbers, value, row);
    tw_survey_count_distinct(survey, number);
    survey->unspaced_letters |= value->kind == TW_KIND_MEASURE && !value->unit_spaced;
    if (tw_span_length(value->unit) == 0) {
        if (number != 0) {
            count(&survey->bare, row);
        }
        return;
    }
    if (survey->with_unit.count == 0) {
        survey->unit = value->unit;
    }
    count(&survey->with_unit, row);
    if (!tw_span_equal(value->unit, survey->unit)) {
        count(&survey->other_unit, row);
    }
}

/* A mistyped digit such as l or O, a number in words, or a remark that the number is not known. */
static bool stands_in_for_number(tw_span text) {
    static const char *const words[] = {
        "zero",  "nil",   "none",  "one",     "two",     "three",     "four", "five", "six", "seven",
        "eight", "nine",  "ten",   "eleven",  "twelve",  "unknown",   "unk",  "tbd",  "tba", "tbc",
        "error", "blank", "empty", "pending", "refused", "undefined", "xxx",  NULL};
    bool one_word = tw_span_length(text) >= SHORTEST_NAME;
    for (const char *at = text.begin; at < text.end; at++) {
        one_word &= tw_is_letter(*at);
    }
    return !one_word || tw_span_among(text, words);
}

static void count_label(const tw_sheet *sheet, const tw_field *field, tw_survey *survey, int64_t row) {
    const tw_span text = tw_sheet_cell(sheet, field, row);
    const int64_t before = sheet->table->share.first;
    count(&survey->labels, before + row);
    survey->label_repeats += tw_span_equal(text, tw_sheet_cell(sheet, field, survey->labels.first - before));
    survey->has_stand_in = survey->has_stand_in || stands_in_for_number(text);
    survey->has_error_label |= *text.begin == '#';
    for (const char *at = text.begin; at < text.end && !survey->has_digit_label; at++) {
        survey->has_digit_label = tw_is_digit(*at);
    }
}

bool tw_survey_is_plainly_text(const tw_survey *survey) {
    const tw_tally *kinds = survey->kinds;
    const int64_t values =
        kinds[TW_KIND_NUMBER].count + kinds[TW_KIND_MEASURE].count + kinds[TW_KIND_DATE].count;
    return kinds[TW_KIND_WORD].count >= DECISIVE_WORDS + 10 * values;
}

void tw_survey_take(const tw_sheet *sheet, const tw_field *field, int decimal, int date_order, double *values,
                    tw_survey *survey) {
    *survey = (tw_survey){0};
    const int64_t before = sheet->table->share.first; /* rows, which only the first rank knows to be text */
    for (int64_t row = 0; row < sheet->rows && (before > 0 || !tw_survey_is_plainly_text(survey)); row++) {
        tw_sheet_prefetch(sheet, field, row);
        const tw_span text = tw_sheet_cell(sheet, field, row);
        const tw_value value = tw_value_of(text);
        values[row] = value.by[value.kind == TW_KIND_DATE ? date_order : decimal];
        count(&survey->kinds[value.kind], before + row);
        survey->has_unquoted |= value.kind != TW_KIND_MISSING && !field->slots[row].place.quoted;
        if (value.kind == TW_KIND_DATE) {
            vote(&survey->dates, &value, before + row);
        } else if (value.kind == TW_KIND_NUMBER || value.kind == TW_KIND_MEASURE) {
            const int64_t ambiguous = survey->numbers.either.count;
            count_number(survey, &value, before + row);
            survey->has_padded_group |= survey->numbers.either.count > ambiguous && text.end[-1] == '0';
        }
        if (value.kind == TW_KIND_WORD || value.kind == TW_KIND_MEASURE ||
            (value.kind == TW_KIND_PLACEHOLDER && tw_span_among(text, (const char *const[]){"none", NULL}))) {
            count_label(sheet, field, survey, row);
        }
    }
    if (sheet->table->team) {
        tw_survey_add_ranks(sheet, field, survey);
    }
}

int64_t tw_survey_odd_unit(const tw_survey *survey) {
    if (survey->other_unit.count > 0) {
        return 2 * survey->other_unit.count > survey->with_unit.count ? survey->with_unit.first
                                                                      : survey->other_unit.first;
    }
    const bool currency = survey->kinds[TW_KIND_MEASURE].count == 0 && !tw_span_starts(survey->unit, "%");
    if (survey->with_unit.count == 0 || survey->bare.count == 0 || currency) {
        return -1;
    }
    return survey->bare.count < survey->with_unit.count ? survey->bare.first : survey->with_unit.first;
}

int64_t tw_survey_foreign_unit(const tw_survey *survey, const char *wanted) {
    if (survey->with_unit.count == 0) {
        return *wanted == '%' && survey->bare.count > 0 ? survey->bare.first : -1;
    }
    const bool fits = *wanted ? tw_span_equal(tw_trim(survey->unit), tw_span_of(wanted))
                              : !tw_span_starts(survey->unit, "%");
    return fits ? -1 : survey->with_unit.first;
}
