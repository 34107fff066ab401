/* Deciding what a column is, from all of its cells: numbers, dates, categories, or a fault. */
#include "io/survey.h"

#include "base/integers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FEWEST_REPEATED_LABELS = 3,
    LEAST_LABEL_SHARE = 50, /* one cell in so many */
    LEAST_NAME_SHARE = 200,
    FEWEST_CODES = 3,
    LEAST_CELLS_PER_CODE = 5,
};

typedef struct inquiry {
    const tw_sheet *sheet;
    tw_field *field;
    double *values;
    tw_survey survey;
    int decimal, date_order; /* the conventions that `values` follow */
} inquiry;

typedef enum content {
    NUMBERS,
    DATES,
    TEXT,
    MIXED_LABELS, /* a few numbers and words, all of them categories */
} content;

static int64_t count_of(const inquiry *ask, tw_kind kind) {
    return ask->survey.kinds[kind].count;
}

static tw_excerpt cell_at(const inquiry *ask, int64_t row) {
    return tw_example_at(ask->sheet, ask->field, row).cell;
}

typedef struct spot {
    char text[sizeof(tw_example)];
} spot;

/* For a note, which names the file only if there are several. */
static spot spot_at(const inquiry *ask, int64_t row) {
    const tw_example at = tw_example_at(ask->sheet, ask->field, row);
    spot own;
    snprintf(own.text, sizeof own.text,
             ask->field->column.shards ? "line %" PRId64 " of %s" : "line %" PRId64, at.line, at.file);
    return own;
}

/* Records that the cell in `row` has a `problem`, which came from tw_format. False if there is no memory. */
static bool fault(const inquiry *ask, int64_t row, char *problem) {
    if (problem) {
        const tw_example at = tw_example_at(ask->sheet, ask->field, row);
        ask->field->column.fault =
            tw_format("%s, line %" PRId64 ", column '%s': '%s' %s", at.file, at.line,
                      tw_excerpt_of_name(ask->field->name).text, at.cell.text, problem);
    }
    free(problem);
    return ask->field->column.fault != NULL;
}

static bool note(const inquiry *ask, char *finding) {
    if (finding) {
        const char *before = ask->field->note;
        char *longer = before
                           ? tw_format("%.*s, and %s.", (int)strlen(before) - 1, before, finding)
                           : tw_format("Column '%s' %s.", tw_excerpt_of_name(ask->field->name).text, finding);
        free(ask->field->note);
        ask->field->note = longer;
    }
    free(finding);
    return finding && ask->field->note;
}

/* "12 kg" is a number if the whole column has that unit, and "12kg" if there are too many for labels. */
static bool measures_are_numbers(const tw_survey *survey) {
    return survey->distinct_count > TW_FEW_VALUES ||
           (!survey->unspaced_letters && survey->other_unit.count == 0 && survey->bare.count == 0 &&
            survey->kinds[TW_KIND_WORD].count == 0);
}

/* Words among a few whole numbers are levels, not slips, if they recur (0, 1, 2, 3+). So are rare ones that
 * stand for no number (4, 6, rotary), if the numbers recur as codes do, or if the writer quoted this column
 * as text while it left others bare. */
static bool labels_are_meant(const inquiry *ask, int64_t filled) {
    const tw_survey *survey = &ask->survey;
    if (survey->distinct_count > TW_FEW_VALUES || survey->has_fraction || survey->has_error_label ||
        survey->labels.count == 0) {
        return false;
    }
    const bool recurring =
        survey->label_repeats >= FEWEST_REPEATED_LABELS && survey->labels.count * LEAST_LABEL_SHARE >= filled;
    const bool quoted = ask->sheet->quotes_mean_text && !survey->has_unquoted;
    const bool coded = !survey->has_stand_in && survey->distinct_count >= FEWEST_CODES &&
                       filled >= LEAST_CELLS_PER_CODE * survey->distinct_count &&
                       survey->labels.count * LEAST_NAME_SHARE >= filled;
    return recurring || (!survey->has_digit_label && (quoted || coded));
}

/* A model takes booleans for numbers. */
static content demanded_content(const inquiry *ask) {
    if (ask->field->demand->reading->dates) {
        return DATES;
    }
    const tw_tally *words = &ask->survey.kinds[TW_KIND_WORD];
    const bool are_booleans = words->count > 0 && count_of(ask, TW_KIND_NUMBER) == 0 &&
                              tw_is_boolean(tw_span_of(cell_at(ask, words->first).text));
    return are_booleans ? TEXT : NUMBERS;
}

static content content_of(const inquiry *ask) {
    const tw_survey *survey = &ask->survey;
    if (ask->field->demand) {
        return demanded_content(ask);
    }
    const int64_t measures = measures_are_numbers(survey) ? count_of(ask, TW_KIND_MEASURE) : 0;
    const int64_t numbers = count_of(ask, TW_KIND_NUMBER) + measures;
    const int64_t dates = count_of(ask, TW_KIND_DATE);
    const int64_t words = count_of(ask, TW_KIND_WORD) + count_of(ask, TW_KIND_MEASURE) - measures;
    if (numbers + dates == 0) {
        return words + count_of(ask, TW_KIND_PLACEHOLDER) > 0 ? TEXT : NUMBERS;
    }
    /* Many distinct fractions are measurements even where "<0.5" outnumbers them. */
    const bool measured =
        survey->distinct_count > TW_FEW_VALUES && survey->has_fraction && 10 * numbers >= words;
    if (words > numbers + dates && !measured) {
        return TEXT;
    }
    if (dates > numbers) {
        return DATES;
    }
    return measures == 0 && labels_are_meant(ask, numbers + words) ? MIXED_LABELS : NUMBERS;
}

/* The first row that holds one of these kinds, or -1. */
static int64_t first_of_kinds(const inquiry *ask, const tw_kind *kinds, int count) {
    int64_t first = -1;
    for (int i = 0; i < count; i++) {
        const tw_tally *tally = &ask->survey.kinds[kinds[i]];
        if (tally->count > 0 && (first < 0 || tally->first < first)) {
            first = tally->first;
        }
    }
    return first;
}

static bool fault_stranger(const inquiry *ask, int64_t row, const char *expected) {
    if (ask->field->demand) {
        return fault(
            ask, row,
            tw_format("is not a %s, which the model needs there; correct it, or leave the cell empty",
                      expected));
    }
    if (count_of(ask, TW_KIND_INFINITE) > 0 && ask->survey.kinds[TW_KIND_INFINITE].first == row) {
        return fault(ask, row, strdup("is infinite; correct it, or leave the cell empty to drop the row"));
    }
    return fault(
        ask, row,
        tw_format("is not a %s, as the column's other cells are; correct it, leave the cell empty to drop "
                  "the row, or use --categorical if the column holds categories",
                  expected));
}

/* The convention that the options or most of the column's own cells ask for, or TW_UNSETTLED. */
static int elect(const tw_votes *votes, int given) {
    if (given != TW_UNSETTLED || votes->only[0].count + votes->only[1].count == 0) {
        return given;
    }
    return votes->only[1].count > votes->only[0].count;
}

/* By the options, or else by the earlier pieces of the column. */
static int given_decimal(const tw_sheet *sheet, const tw_field *field) {
    const char mark = (char)(sheet->options->decimal ? sheet->options->decimal : field->settled_mark);
    if (!mark) {
        return TW_UNSETTLED;
    }
    return mark == '.' ? TW_BY_POINT : TW_BY_COMMA;
}

static int convention_of(tw_date_order order) {
    if (order == TW_DATES_AUTO) {
        return TW_UNSETTLED;
    }
    return order == TW_DAY_FIRST ? TW_BY_DAY_FIRST : TW_BY_MONTH_FIRST;
}

static int given_date_order(const tw_sheet *sheet, const tw_field *field) {
    return convention_of(sheet->options->date_order ? sheet->options->date_order : field->reading.date_order);
}

/* Makes the values the column's cells, after reading them again if they follow the wrong convention. */
static bool accept(inquiry *ask, int *followed, int convention) {
    if (convention != TW_UNSETTLED && convention != *followed) {
        *followed = convention;
        tw_survey_take(ask->sheet, ask->field, ask->decimal, ask->date_order, ask->values, &ask->survey);
    }
    const tw_tally *placeholders = &ask->survey.kinds[TW_KIND_PLACEHOLDER];
    if (placeholders->count > 0 && !note(ask, tw_format("has '%s' on %s, which was read as a missing cell",
                                                        cell_at(ask, placeholders->first).text,
                                                        spot_at(ask, placeholders->first).text))) {
        return false;
    }
    ask->field->column.has_missing = count_of(ask, TW_KIND_MISSING) + placeholders->count > 0;
    memcpy(ask->field->slots, ask->values, (size_t)ask->sheet->rows * sizeof *ask->values);
    return true;
}

static bool read_dates(inquiry *ask) {
    static const tw_kind strangers[] = {TW_KIND_WORD, TW_KIND_NUMBER, TW_KIND_MEASURE, TW_KIND_INFINITE};
    const int64_t stranger = first_of_kinds(ask, strangers, 4);
    if (stranger >= 0) {
        return fault_stranger(ask, stranger, "date");
    }
    const tw_votes *votes = &ask->survey.dates;
    int order = elect(votes, given_date_order(ask->sheet, ask->field));
    const bool follows_model = order == TW_UNSETTLED && votes->either.count > 0 && ask->field->demand;
    order = follows_model ? convention_of(ask->field->demand->reading->date_order) : order;
    if (order == TW_UNSETTLED && votes->either.count > 0) {
        return fault(ask, votes->either.first,
                     strdup("may have its day or its month first, and no date in the column "
                            "settles it; use --date-order dmy or --date-order mdy"));
    }
    if (order != TW_UNSETTLED && votes->only[1 - order].count > 0) {
        return fault(
            ask, votes->only[1 - order].first,
            tw_format(
                "is no date with the %s first, as the column is read; correct it, or check --date-order",
                order == TW_BY_DAY_FIRST ? "day" : "month"));
    }
    ask->field->reading.dates = true;
    if (order != TW_UNSETTLED) {
        ask->field->reading.date_order = order == TW_BY_DAY_FIRST ? TW_DAY_FIRST : TW_MONTH_FIRST;
    }
    char *finding = follows_model ? tw_format("was read with the %s first, as the fit's was",
                                              order == TW_BY_DAY_FIRST ? "day" : "month")
                                  : strdup("holds dates, read as days since 1970-01-01");
    return note(ask, finding) && accept(ask, &ask->date_order, order);
}

/* For a column of nothing but 1,234 or 1.234: the other columns decide. Failing that, a point is decimal,
 * except between semicolons, which mostly come from countries where it is not. */
static int convention_from_sheet(const tw_sheet *sheet, bool has_point) {
    if (sheet->decimal == TW_UNSETTLED) {
        return has_point && sheet->separator != ';' ? TW_BY_POINT : TW_UNSETTLED;
    }
    return has_point && sheet->decimal == TW_BY_COMMA && sheet->separator == ',' ? TW_UNSETTLED
                                                                                 : sheet->decimal;
}

/* Where the sheet is no guide, 2,800 beside 190 has thousands: decimals would be padded in both or neither.
 */
static int settle_convention(const inquiry *ask) {
    const tw_survey *survey = &ask->survey;
    const bool has_point = strchr(cell_at(ask, survey->numbers.either.first).text, '.') != NULL;
    const int shared = convention_from_sheet(ask->sheet, has_point);
    if (shared != TW_UNSETTLED || !survey->has_padded_group ||
        survey->bare.count <= survey->numbers.either.count) {
        return shared;
    }
    return has_point ? TW_BY_COMMA : TW_BY_POINT;
}

static bool note_unit(const inquiry *ask) {
    if (ask->survey.with_unit.count == 0) {
        return true;
    }
    const tw_span unit = tw_trim(ask->survey.unit);
    if (tw_span_length(unit) < (int64_t)sizeof ask->field->reading.unit) {
        *(char *)mempcpy(ask->field->reading.unit, unit.begin, (size_t)tw_span_length(unit)) = '\0';
    }
    if (tw_span_starts(ask->survey.unit, "%")) {
        return note(ask, strdup("holds percentages, read as fractions: 50% is 0.5"));
    }
    return note(ask, tw_format("was read as numbers in '%s'", tw_excerpt_of(unit).text));
}

static bool read_numbers(inquiry *ask) {
    static const char *const marks[] = {[TW_BY_POINT] = "point", [TW_BY_COMMA] = "comma"};
    static const tw_kind strangers[] = {TW_KIND_WORD, TW_KIND_DATE, TW_KIND_INFINITE, TW_KIND_MEASURE};
    const tw_demand *demand = ask->field->demand;
    const bool measured = (demand && *demand->reading->unit) ||
                          (measures_are_numbers(&ask->survey) &&
                           count_of(ask, TW_KIND_MEASURE) > count_of(ask, TW_KIND_NUMBER));
    const int64_t stranger = first_of_kinds(ask, strangers, measured ? 3 : 4);
    if (stranger >= 0) {
        return fault_stranger(ask, stranger, "number");
    }
    if (tw_survey_odd_unit(&ask->survey) >= 0) {
        return fault(ask, tw_survey_odd_unit(&ask->survey),
                     strdup("differs in its unit from other numbers of the column; give them "
                            "all one unit, or use --categorical if they are categories"));
    }
    const int64_t foreign = demand ? tw_survey_foreign_unit(&ask->survey, demand->reading->unit) : -1;
    if (foreign >= 0) {
        const char *wanted = demand->reading->unit;
        return fault(ask, foreign,
                     tw_format("is not in the unit of the fit's column, which had %s; write them alike",
                               *wanted ? tw_excerpt_of_name(wanted).text : "none"));
    }
    const tw_votes *votes = &ask->survey.numbers;
    int decimal = elect(votes, given_decimal(ask->sheet, ask->field));
    if (decimal == TW_UNSETTLED && votes->either.count > 0) {
        decimal = settle_convention(ask);
        if (decimal == TW_UNSETTLED) {
            return fault(ask, votes->either.first,
                         strdup("may have a decimal mark or a thousands separator, and nothing "
                                "in the file settles it; use --decimal point or --decimal comma"));
        }
        if (!note(ask,
                  tw_format("was read with a decimal %s, which --decimal can change for numbers such as '%s'",
                            marks[decimal], cell_at(ask, votes->either.first).text))) {
            return false;
        }
    }
    if (decimal != TW_UNSETTLED && votes->only[1 - decimal].count > 0) {
        return fault(
            ask, votes->only[1 - decimal].first,
            tw_format("is no number with a decimal %s, as the column is read; correct it, or check --decimal",
                      marks[decimal]));
    }
    if (demand && decimal != TW_UNSETTLED) {
        ask->field->settled_mark = decimal == TW_BY_POINT ? '.' : ',';
    }
    return note_unit(ask) && accept(ask, &ask->decimal, decimal);
}

static bool read_as(inquiry *ask, content kind) {
    if (kind == NUMBERS || kind == DATES) {
        return kind == NUMBERS ? read_numbers(ask) : read_dates(ask);
    }
    const int64_t label = ask->survey.labels.first;
    if (kind == MIXED_LABELS && !note(ask, tw_format("mixes numbers with text such as '%s' on %s"
                                                     ", so it was read as categories",
                                                     cell_at(ask, label).text, spot_at(ask, label).text))) {
        return false;
    }
    return tw_field_categorise(ask->sheet, ask->field);
}

bool tw_field_interpret(const tw_sheet *sheet, tw_field *field) {
    if (field->keep_text) {
        return tw_field_categorise(sheet, field);
    }
    inquiry ask = {
        .sheet = sheet,
        .field = field,
        .values = tw_pager_allocate(sheet->pager, sheet->rows, sizeof *ask.values),
        .decimal = field->mark == ',' || sheet->decimal == TW_BY_COMMA ? TW_BY_COMMA : TW_BY_POINT,
        .date_order = (int)tw_max(given_date_order(sheet, field), 0),
    };
    if (!ask.values) {
        return false;
    }
    tw_survey_take(sheet, field, ask.decimal, ask.date_order, ask.values, &ask.survey);
    const bool done = read_as(&ask, content_of(&ask));
    tw_pager_free(sheet->pager, ask.values);
    return done;
}
