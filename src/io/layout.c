/* Working out from the first rows how the rest is to be scanned. */
#include "io/sample.h"

#include "base/error.h"
#include "base/integers.h"

#include <inttypes.h>
#include <stdlib.h>

static const char no_mark = '\xFF'; /* never in UTF-8, so only whole numbers are plain */

/* What the first rows of a column hold. */
typedef struct evidence {
    int64_t numbers, dates, words;
    bool shows[2]; /* a number that only this convention allows */
    bool unquoted_number;
    bool all_plain;
} evidence;

/* Excel reads and writes a first line such as sep=; */
static void take_separator_line(tw_sheet *sheet) {
    tw_span rest = sheet->body;
    tw_span line = tw_line_take(&rest);
    tw_span_take(&line, "\"");
    if (tw_span_take(&line, "sep=") && line.begin < line.end && strchr(",;|\t:", *line.begin)) {
        sheet->separator = (char)(sheet->separator ? sheet->separator : *line.begin);
        sheet->body = rest;
    }
}

/* Row names differ from each other, and are not measurements. */
static bool starts_with_row_names(const tw_sample *sample, int64_t first_row) {
    for (int64_t i = first_row; i < sample->count; i++) {
        const tw_sample_cell *cell = sample->records[i].cells;
        if (cell->kind == TW_KIND_NUMBER && cell->convention != TW_UNSETTLED) {
            return false;
        }
        for (int64_t k = first_row; k < i; k++) {
            if (tw_span_equal(cell->text, sample->records[k].cells[0].text)) {
                return false;
            }
        }
    }
    return true;
}

/* Sets the width, and returns the field that the header's first cell names. */
static int64_t align_header(tw_sheet *sheet, const tw_sample *sample, tw_heading heading) {
    sheet->width = sample->width;
    if (heading.header < 0 || tw_record_fits(&sample->records[heading.header], sample->width)) {
        return 0;
    }
    const tw_record *header = &sample->records[heading.header];
    if (header->count == sample->width + 1 && tw_span_equal(header->cells[0].text, tw_span_of("#"))) {
        return -1;
    }
    if (header->extent == sample->width - 1 && starts_with_row_names(sample, heading.first_row)) {
        return 1;
    }
    sheet->width = header->extent; /* the scan will report the first row as ragged */
    return 0;
}

static evidence gather(const tw_sample *sample, int64_t first_row, int64_t column) {
    evidence found = {.all_plain = true};
    for (int64_t i = first_row; i < sample->count; i++) {
        if (!tw_record_fits(&sample->records[i], sample->width) || column >= sample->width) {
            continue;
        }
        const tw_sample_cell *cell = &sample->records[i].cells[column];
        found.dates += cell->kind == TW_KIND_DATE;
        found.words += cell->kind == TW_KIND_WORD;
        found.all_plain &= cell->kind == TW_KIND_NUMBER || cell->kind == TW_KIND_MISSING;
        if (cell->kind == TW_KIND_NUMBER || cell->kind == TW_KIND_MEASURE) {
            found.numbers++;
            found.unquoted_number |= !cell->quoted;
            if (cell->convention != TW_UNSETTLED) {
                found.shows[cell->convention] = true;
            }
        }
    }
    return found;
}

static int only_convention(const bool *shows) {
    if (shows[TW_BY_POINT] == shows[TW_BY_COMMA]) {
        return TW_UNSETTLED;
    }
    return shows[TW_BY_POINT] ? TW_BY_POINT : TW_BY_COMMA;
}

/* The mark of a column whose own first rows do not show one. */
static char usual_mark(const tw_sheet *sheet) {
    if (sheet->decimal == TW_BY_COMMA) {
        return (char)(sheet->separator == ',' ? no_mark : ',');
    }
    return (char)(sheet->decimal == TW_BY_POINT || sheet->separator == ',' ? '.' : no_mark);
}

static void plan_fields(tw_sheet *sheet, const tw_sample *sample, int64_t first_row) {
    bool shows[2] = {false, false};
    for (int64_t j = 0; j < sheet->width; j++) {
        tw_field *field = &sheet->fields[j];
        const evidence found = gather(sample, first_row, j);
        const tw_reading *wanted = field->demand ? field->demand->reading : NULL;
        field->numeric = wanted ? !field->keep_text : found.numbers + found.dates > found.words;
        field->located =
            field->keep_text || !found.all_plain || (wanted && (wanted->dates || *wanted->unit == '%'));
        sheet->quotes_mean_text |= field->numeric && found.unquoted_number;
        const int convention = only_convention(found.shows);
        if (field->numeric && !field->keep_text && convention != TW_UNSETTLED) {
            shows[convention] = true;
            field->mark = convention == TW_BY_POINT ? '.' : ',';
        }
    }
    sheet->decimal = only_convention(shows);
    for (tw_field *field = sheet->fields; field < sheet->fields + sheet->width; field++) {
        if (sheet->options->decimal) {
            field->mark = sheet->options->decimal;
        } else if (!field->mark) {
            field->mark = usual_mark(sheet);
        }
        if (field->mark == sheet->separator) {
            field->mark = no_mark;
        }
    }
}

/* Moves the start of the body to the first row of data, and says what was passed over. */
static tw_code skip_to_rows(tw_sheet *sheet, const tw_sample *sample, tw_heading heading, tw_error *error) {
    const tw_record *top = &sample->records[heading.header >= 0 ? heading.header : heading.first_row];
    TW_TRY(tw_sheet_note_skipped(sheet, (tw_span){sheet->body.begin, top->text.begin}, "a title or comment",
                                 error));
    const int64_t line = tw_sheet_line(sheet, top->text.begin);
    if (heading.header < 0) {
        sheet->body.begin = top->text.begin;
        return sheet->options->header == TW_HEADER_ABSENT || sheet->expected
                   ? TW_OK
                   : tw_table_add_note(sheet->table, error,
                                       "Line %" PRId64
                                       " looks like data, so the columns are named x1, x2, ...; "
                                       "use --header if it holds their names.",
                                       line);
    }
    sheet->body.begin = sample->records[heading.first_row - 1].text.end;
    TW_TRY(tw_sheet_note_skipped(sheet, (tw_span){top->text.end, sheet->body.begin}, "part of the header",
                                 error));
    if (heading.guessed) {
        return tw_table_add_note(sheet->table, error,
                                 "The numbers on line %" PRId64
                                 " were taken as column names; use --no-header if they are data.",
                                 line);
    }
    sheet->header = top->text;
    while (tw_is_line_end(sheet->header.end[-1])) {
        sheet->header.end--;
    }
    return TW_OK;
}

static tw_code lay_out_from(tw_sheet *sheet, tw_sample *sample, tw_error *error) {
    TW_TRY(tw_sample_take(sheet, sample, error));
    if (sample->count == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s is empty: it has no header and no rows; check what wrote it", sheet->source);
    }
    sheet->separator = sample->separator;
    tw_heading heading;
    TW_TRY(tw_heading_find(sample, sheet->options->header, &heading, error));
    const tw_demands *names = sheet->demands ? sheet->demands : sheet->expected;
    if (names && sheet->options->header != TW_HEADER_ABSENT) {
        heading = sheet->expected && heading.guessed ? (tw_heading){-1, heading.header, false} : heading;
        tw_heading_meet(sample, names, &heading);
    }
    sheet->has_header = heading.header >= 0;
    const int64_t first_named = align_header(sheet, sample, heading);
    sheet->fields = calloc((size_t)sheet->width, sizeof *sheet->fields);
    if (!sheet->fields) {
        return tw_out_of_memory(error);
    }
    TW_TRY(tw_sheet_name_fields(sheet, heading.header >= 0 ? &sample->records[heading.header] : NULL,
                                first_named, error));
    if (sheet->demands) {
        tw_sheet_assign_demands(sheet);
    }
    plan_fields(sheet, sample, heading.first_row);
    return skip_to_rows(sheet, sample, heading, error);
}

tw_code tw_sheet_lay_out(tw_sheet *sheet, tw_error *error) {
    sheet->body = sheet->text;
    sheet->separator = sheet->options->separator;
    take_separator_line(sheet);
    tw_sample sample = {0};
    const tw_code code = lay_out_from(sheet, &sample, error);
    tw_sample_free(&sample);
    return code;
}
