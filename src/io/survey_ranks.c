/* One survey of a column from those of its parts, so that every rank takes it for what one process would. */
#include "io/survey.h"

#include "base/hash.h"

#include <stdio.h>

static void merge_examples(const void *context, void *state, void *later) {
    (void)context;
    if (((tw_example *)later)->line > 0) {
        *(tw_example *)state = *(tw_example *)later;
    }
}

static uint64_t hash_cell(tw_span cell) {
    return tw_hash(0, cell.begin, tw_span_length(cell));
}

tw_example tw_example_at(const tw_sheet *sheet, const tw_field *field, int64_t place) {
    tw_example example = {0};
    int64_t row = place - sheet->table->share.first;
    if (row >= 0 && row < sheet->rows) {
        const tw_span cell = tw_sheet_cell(sheet, field, row);
        example.cell = tw_excerpt_of(cell);
        example.hash = hash_cell(cell);
        example.line = sheet->lines ? sheet->lines[row] : tw_sheet_line(sheet, cell.begin);
        snprintf(example.file, sizeof example.file, "%s", tw_column_source(&field->column, &row));
    }
    tw_team_merge(sheet->table->team, &example, sizeof example, merge_examples, NULL, NULL);
    return example;
}

static void add_tally(tw_tally *total, tw_tally later) {
    total->first = total->count > 0 ? total->first : later.first;
    total->count += later.count;
}

static void add_votes(tw_votes *total, const tw_votes *later) {
    add_tally(&total->only[0], later->only[0]);
    add_tally(&total->only[1], later->only[1]);
    add_tally(&total->either, later->either);
}

/* If the later part began with another unit, all of its units count as other ones. It is a fault anyway. */
static void add_units(tw_survey *total, const tw_survey *later) {
    if (total->with_unit.count == 0) {
        memcpy(total->unit_copy, later->unit_copy, sizeof total->unit_copy);
    }
    const bool same = strcmp(total->unit_copy, later->unit_copy) == 0;
    add_tally(&total->other_unit, same ? later->other_unit : later->with_unit);
    add_tally(&total->with_unit, later->with_unit);
    add_tally(&total->bare, later->bare);
    total->unspaced_letters |= later->unspaced_letters;
}

static void merge_surveys(const void *context, void *state, void *next) {
    (void)context;
    tw_survey *total = state;
    const tw_survey *later = next;
    if (tw_survey_is_plainly_text(total)) {
        return;
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        add_tally(&total->kinds[kind], later->kinds[kind]);
    }
    add_votes(&total->numbers, &later->numbers);
    add_votes(&total->dates, &later->dates);
    add_units(total, later);
    for (int64_t i = 0; i < later->distinct_count; i++) {
        tw_survey_count_distinct(total, later->distinct[i]);
    }
    add_tally(&total->labels, later->labels);
    total->has_fraction |= later->has_fraction;
    total->has_padded_group |= later->has_padded_group;
    total->has_digit_label |= later->has_digit_label;
    total->has_stand_in |= later->has_stand_in;
    total->has_error_label |= later->has_error_label;
    total->has_unquoted |= later->has_unquoted;
}

/* The repeats of the first label matter only among numbers. */
static void recount_repeats(const tw_sheet *sheet, const tw_field *field, tw_survey *survey) {
    if (survey->labels.count == 0 || survey->distinct_count == 0) {
        return;
    }
    const uint64_t label = tw_example_at(sheet, field, survey->labels.first).hash;
    survey->label_repeats = 0;
    for (int64_t row = 0; row < sheet->rows; row++) {
        survey->label_repeats += hash_cell(tw_sheet_cell(sheet, field, row)) == label;
    }
    tw_team_count(sheet->table->team, &survey->label_repeats, NULL);
}

void tw_survey_add_ranks(const tw_sheet *sheet, const tw_field *field, tw_survey *survey) {
    if (survey->with_unit.count > 0) {
        snprintf(survey->unit_copy, sizeof survey->unit_copy, "%.*s", (int)tw_span_length(survey->unit),
                 survey->unit.begin);
    }
    tw_team_merge(sheet->table->team, survey, sizeof *survey, merge_surveys, NULL, NULL);
    survey->unit = tw_span_of(survey->unit_copy);
    recount_repeats(sheet, field, survey);
}
