/* Counting what the cells of a located field hold. */
#ifndef TW_IO_SURVEY_H
#define TW_IO_SURVEY_H

#include "io/sheet.h"

enum {
    TW_FEW_VALUES = 20 /* so many distinct numbers may be the labels of categories */
};

typedef struct tw_tally {
    int64_t count;
    int64_t first; /* row, among those of all ranks */
} tw_tally;

/* What the numbers, or the dates, say about their convention. */
typedef struct tw_votes {
    tw_tally only[2]; /* values that one convention alone allows */
    tw_tally either;  /* values that both allow, and read differently */
} tw_votes;

typedef struct tw_survey {
    tw_tally kinds[TW_KIND_COUNT];
    tw_votes numbers, dates;

    tw_span unit;        /* the first one met */
    tw_tally with_unit;  /* any unit */
    tw_tally other_unit; /* not the first one */
    tw_tally bare;       /* numbers other than 0 without a unit */
    bool unspaced_letters;
    char unit_copy[64]; /* where `unit` lies, once ranks have added their surveys up */

    double distinct[TW_FEW_VALUES + 1];
    int64_t distinct_count; /* it stops at one more than a few */
    bool has_fraction;
    bool has_padded_group; /* a number such as 2,800, which has two readings and ends in a zero */

    tw_tally labels;       /* cells that may name a category: words, measures and None */
    int64_t label_repeats; /* of the first of them */
    bool has_digit_label;
    bool has_stand_in;    /* a word that people type in place of a number */
    bool has_error_label; /* #DIV/0! and the like */
    bool has_unquoted;
} tw_survey;

/* Surveys the field, and puts in `values` its numbers and dates by the given conventions, or NaN. It
 * stops early in a column that is plainly text. */
void tw_survey_take(const tw_sheet *sheet, const tw_field *field, int decimal, int date_order, double *values,
                    tw_survey *survey);

/* What survey.c shares with survey_ranks.c. */
void tw_survey_count_distinct(tw_survey *survey, double number);
bool tw_survey_is_plainly_text(const tw_survey *survey);
void tw_survey_add_ranks(const tw_sheet *sheet, const tw_field *field, tw_survey *survey);

/* A cell that a message speaks of, from whichever rank has it. */
typedef struct tw_example {
    tw_excerpt cell;
    uint64_t hash; /* of its text */
    int64_t line;
    char file[TW_MESSAGE_SIZE / 2];
} tw_example;

tw_example tw_example_at(const tw_sheet *sheet, const tw_field *field, int64_t place);

/* The first row whose number differs in its unit from the others, or -1. A currency may be left off. */
int64_t tw_survey_odd_unit(const tw_survey *survey);

/* The first row whose number is not in the unit that a model was fitted with, or -1. A unit may be left off
 * or be new, unless it is %, which changes the number. */
int64_t tw_survey_foreign_unit(const tw_survey *survey, const char *wanted);

#endif
