#include "io/csv.h"

#include "base/error.h"
#include "base/threads.h"
#include "io/sheet.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_COLUMN_NOTES = 20
};

static tw_code check_options(const tw_read_options *options, tw_error *error) {
    const char separator = options->separator;
    if (separator & 0x80 || tw_is_digit(separator) || tw_is_letter(separator) ||
        (separator && strchr("\"\r\n.+-", separator))) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "--separator cannot be a letter, a quote, a line end or part of a number; use one "
                       "such as , ; | or a tab");
    }
    if (options->decimal && options->decimal != '.' && options->decimal != ',') {
        return TW_FAIL(error, TW_ERROR_INPUT, "--decimal is a point or a comma");
    }
    return TW_OK;
}

static void clear_outcome(tw_field *field) {
    free((void *)field->column.levels);
    free(field->column.fault);
    free(field->note);
    field->note = NULL;
    field->column = (tw_column){.is_row_label = field->column.is_row_label};
}

static void finish_field(void *context, int64_t index, int thread) {
    (void)thread;
    const tw_sheet *sheet = context;
    tw_field *field = &sheet->fields[index];
    field->column.source = sheet->source;
    field->column.cells = field->slots;
    field->column.type = TW_FLOAT64;
    field->column.stride = 1;
    field->failed = field->located && !tw_field_interpret(sheet, field);
}

static tw_code read_rows(tw_sheet *sheet, tw_error *error) {
    TW_TRY(tw_sheet_scan(sheet, error));
    if (sheet->rows == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s has a header and no rows of data; check what wrote it",
                       sheet->source);
    }
    tw_parallel(sheet->threads, sheet->width, finish_field, sheet);
    for (int64_t j = 0; j < sheet->width; j++) {
        if (sheet->fields[j].failed) {
            return tw_out_of_memory(error);
        }
    }
    return TW_OK;
}

/* A row of sums with no known label shows only once all is read. Reading again without it is the simplest
 * way to undo its mark on the levels and the missing cells. */
static tw_code drop_sums(tw_sheet *sheet, tw_error *error) {
    if (!tw_sheet_ends_in_sums(sheet)) {
        return TW_OK;
    }
    TW_TRY(tw_sheet_note_skipped(sheet, (tw_span){sheet->last_row, sheet->body.end},
                                 "the sum of the rows above", error));
    sheet->body.end = sheet->last_row;
    for (int64_t j = 0; j < sheet->width; j++) {
        clear_outcome(&sheet->fields[j]);
    }
    return read_rows(sheet, error);
}

static bool is_empty(const tw_column *column, int64_t rows) {
    if (column->fault || !column->has_missing || column->levels) {
        return column->levels && column->level_count == 0;
    }
    int64_t row = 0;
    while (row < rows && isnan(((const double *)column->cells)[row])) {
        row++;
    }
    return row == rows;
}

/* Wide tables could have thousands of notes, and the first ones tell the story. */
static tw_code add_column_note(const tw_sheet *sheet, const char *note, int64_t *count, tw_error *error) {
    return note && ++*count <= MOST_COLUMN_NOTES ? tw_table_add_note(sheet->table, error, "%s", note) : TW_OK;
}

static tw_code append_field(const tw_sheet *sheet, tw_field *field, int64_t *notes, tw_error *error) {
    const tw_excerpt name = tw_excerpt_of_name(field->name);
    if (is_empty(&field->column, sheet->rows)) {
        if (field->unnamed) {
            return TW_OK;
        }
        field->column.fault =
            tw_format("%s, column '%s': every cell is missing, so no row would be left; leave the "
                      "column out with --exclude",
                      sheet->source, name.text);
        if (!field->column.fault) {
            return tw_out_of_memory(error);
        }
    }
    if (field->column.is_row_label) {
        TW_TRY(tw_table_add_note(
            sheet->table, error,
            "The first column, '%s', labels the rows, so it is no feature unless it is asked for.",
            name.text));
    } else {
        TW_TRY(add_column_note(sheet, field->name_note, notes, error));
        TW_TRY(add_column_note(sheet, field->note, notes, error));
    }
    const tw_column column = field->column;
    field->column = (tw_column){0};
    return tw_table_append(sheet->table, field->name, column, error);
}

static tw_code fill_table(tw_sheet *sheet, tw_error *error) {
    const tw_storage storage = {.memory = sheet->slots};
    sheet->slots = NULL;
    TW_TRY(tw_table_keep(sheet->table, storage, error));
    sheet->table->rows = sheet->rows;
    int64_t notes = 0;
    for (int64_t j = 0; j < sheet->width; j++) {
        TW_TRY(append_field(sheet, &sheet->fields[j], &notes, error));
    }
    if (notes > MOST_COLUMN_NOTES) {
        return tw_table_add_note(sheet->table, error, "%" PRId64 " more notes on columns are left out.",
                                 notes - MOST_COLUMN_NOTES);
    }
    return TW_OK;
}

static tw_code read_sheet(tw_sheet *sheet, tw_bytes *bytes, tw_error *error) {
    TW_TRY(check_options(sheet->options, error));
    TW_TRY(tw_sheet_decode(sheet, bytes, error));
    if (sheet->chunk_count == 1) {
        sheet->threads = 1; /* starting more would take longer than the reading */
    }
    TW_TRY(tw_sheet_lay_out(sheet, error));
    TW_TRY(tw_sheet_trim_footer(sheet, error));
    TW_TRY(read_rows(sheet, error));
    TW_TRY(drop_sums(sheet, error));
    return fill_table(sheet, error);
}

tw_code tw_csv_read(tw_bytes *bytes, const char *source, const tw_read_options *options, tw_table *table,
                    tw_error *error) {
    tw_sheet sheet = {
        .source = source, .options = options, .threads = tw_thread_count(options->threads), .table = table};
    const tw_code code = read_sheet(&sheet, bytes, error);
    for (int64_t j = 0; sheet.fields && j < sheet.width; j++) {
        clear_outcome(&sheet.fields[j]);
        free(sheet.fields[j].name);
        free(sheet.fields[j].name_note);
    }
    free(sheet.fields);
    free(sheet.slots);
    free(sheet.chunks);
    return code;
}
