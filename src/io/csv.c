#include "io/csv.h"

#include "base/error.h"
#include "base/threads.h"
#include "io/libsvm.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_COLUMN_NOTES = 20
};

tw_code tw_sheet_open(tw_sheet *sheet, tw_error *error) {
    const tw_read_options *options = sheet->options;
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
    iconv_t converter = options->encoding ? iconv_open("UTF-8", options->encoding) : NULL;
    if ((intptr_t)converter == -1) {
        return TW_FAIL(error, TW_ERROR_INPUT, "--encoding '%s' is not known; `iconv --list` prints the names",
                       tw_excerpt_of_name(options->encoding).text);
    }
    sheet->converter = converter;
    return TW_OK;
}

void tw_field_clear(tw_field *field) {
    free((void *)field->column.levels);
    free(field->column.fault);
    free(field->note);
    field->note = NULL;
    field->is_abridged = false;
    field->column = (tw_column){.is_row_label = field->column.is_row_label};
}

void tw_sheet_close(tw_sheet *sheet) {
    for (int64_t j = 0; sheet->fields && j < sheet->width; j++) {
        tw_field_clear(&sheet->fields[j]);
        free(sheet->fields[j].name);
        free(sheet->fields[j].name_note);
    }
    if (sheet->converter) {
        iconv_close(sheet->converter);
    }
    free(sheet->fields);
    tw_pager_free(sheet->pager, sheet->slots);
    free(sheet->chunks);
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

/* False if there is no memory. */
static bool mark_unread(tw_field *field) {
    free(field->column.fault);
    field->column.fault = tw_format("column '%s' was not read, since the model does not use it",
                                    tw_excerpt_of_name(field->name).text);
    return field->column.fault != NULL;
}

void tw_field_finish(const tw_sheet *sheet, tw_field *field) {
    field->column.source = sheet->source;
    field->column.cells = field->slots;
    field->column.type = TW_FLOAT64;
    field->column.stride = 1;
    if (sheet->demands && !field->demand) {
        field->failed = !mark_unread(field);
    } else {
        field->failed = field->located && !tw_field_interpret(sheet, field);
    }
    field->is_empty = !field->failed && is_empty(&field->column, sheet->rows);
}

static void finish_field(void *context, int64_t index, int thread) {
    (void)thread;
    const tw_sheet *sheet = context;
    tw_field_finish(sheet, &sheet->fields[index]);
}

tw_code tw_sheet_check_fields(const tw_sheet *sheet, tw_error *error) {
    for (int64_t j = 0; j < sheet->width; j++) {
        if (sheet->fields[j].failed) {
            return tw_out_of_memory(error);
        }
    }
    return TW_OK;
}

tw_code tw_sheet_read_rows(tw_sheet *sheet, tw_error *error) {
    for (int64_t j = 0; j < sheet->width; j++) {
        tw_field_clear(&sheet->fields[j]);
    }
    TW_TRY(tw_sheet_scan(sheet, error));
    if (sheet->rows == 0 && !sheet->demands) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s has a header and no rows of data; check what wrote it",
                       sheet->source);
    }
    const int threads = sheet->chunk_count > 1 ? sheet->threads : 1; /* starting more would take longer */
    tw_parallel(threads, sheet->width, finish_field, sheet);
    return tw_sheet_check_fields(sheet, error);
}

/* A row of sums with no known label shows only once all is read. Reading again without it is the simplest
 * way to undo its mark on the levels and the missing cells. */
static tw_code drop_sums(tw_sheet *sheet, tw_error *error) {
    tw_last_row last = {0};
    for (int64_t j = 0; j < sheet->width; j++) {
        tw_last_row_add_column(&last, &sheet->fields[j].column, 0, sheet->rows);
    }
    if (!tw_last_row_is_sums(&last, sheet->rows)) {
        return TW_OK;
    }
    TW_TRY(tw_sheet_note_skipped(sheet, (tw_span){sheet->last_row, sheet->body.end},
                                 "the sum of the rows above", error));
    sheet->body.end = sheet->last_row;
    return tw_sheet_read_rows(sheet, error);
}

/* Wide tables could have thousands of notes, and the first ones tell the story. */
static tw_code add_column_note(tw_sheet *sheet, const char *note, tw_error *error) {
    return note && ++sheet->column_notes <= MOST_COLUMN_NOTES
               ? tw_table_add_note(sheet->table, error, "%s", note)
               : TW_OK;
}

static tw_code append_field(tw_sheet *sheet, tw_field *field, tw_error *error) {
    const tw_excerpt name = tw_excerpt_of_name(field->name);
    if (field->is_abridged && !mark_unread(field)) {
        return tw_out_of_memory(error);
    }
    if (!sheet->demands && field->is_empty) {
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
    if (field->column.is_row_label && !sheet->demands) {
        TW_TRY(tw_table_add_note(
            sheet->table, error,
            "The first column, '%s', labels the rows, so it is no feature unless it is asked for.",
            name.text));
    } else if (!field->noted && (field->demand || !sheet->demands)) {
        TW_TRY(add_column_note(sheet, field->name_note, error));
        TW_TRY(add_column_note(sheet, field->note, error));
        field->noted = field->name_note || field->note;
    }
    const tw_column column = field->column;
    field->column = (tw_column){0};
    return tw_table_append(sheet->table, field->name, column, error);
}

tw_code tw_sheet_fill_table(tw_sheet *sheet, tw_error *error) {
    const tw_storage storage = {.memory = sheet->slots};
    sheet->slots = NULL;
    TW_TRY(tw_table_keep(sheet->table, storage, error));
    sheet->table->rows = sheet->rows;
    for (int64_t j = 0; j < sheet->width; j++) {
        TW_TRY(append_field(sheet, &sheet->fields[j], error));
    }
    sheet->table->unnamed_columns = sheet->has_header ? 0 : sheet->table->column_count;
    if (sheet->column_notes > MOST_COLUMN_NOTES && !sheet->unfinished) {
        return tw_table_add_note(sheet->table, error, "%" PRId64 " more notes on columns are left out.",
                                 sheet->column_notes - MOST_COLUMN_NOTES);
    }
    return TW_OK;
}

tw_code tw_sheet_keep_readings(const tw_sheet *sheet, tw_origin *origin, tw_error *error) {
    tw_reading *readings = calloc((size_t)sheet->width, sizeof *readings);
    TW_TRY(tw_table_keep(sheet->table, (tw_storage){.memory = readings}, error));
    for (const tw_field *field = sheet->fields; field < sheet->fields + sheet->width; field++) {
        const int32_t index = tw_dictionary_find(&sheet->table->names, tw_span_of(field->name));
        if (index >= 0) {
            readings[index] = field->reading;
        }
    }
    origin->readings = readings;
    return TW_OK;
}

static tw_code read_sheet(tw_sheet *sheet, tw_bytes *bytes, tw_error *error) {
    TW_TRY(tw_sheet_open(sheet, error));
    if (sheet->converter) {
        tw_span rest = tw_bytes_span(bytes);
        tw_bytes recoded = {0};
        const tw_code code = tw_sheet_recode(sheet, &rest, &recoded, error);
        tw_bytes_replace(bytes, recoded);
        TW_TRY(code);
    }
    TW_TRY(tw_sheet_cut(sheet, tw_bytes_span(bytes), error));
    sheet->is_libsvm = tw_is_libsvm(sheet);
    if (sheet->is_libsvm) {
        return tw_libsvm_read(sheet, error);
    }
    TW_TRY(tw_sheet_lay_out(sheet, error));
    TW_TRY(tw_sheet_trim_footer(sheet, error));
    TW_TRY(tw_sheet_read_rows(sheet, error));
    TW_TRY(drop_sums(sheet, error));
    return tw_sheet_fill_table(sheet, error);
}

tw_code tw_csv_read(tw_bytes *bytes, tw_origin *origin, const tw_read_options *options, tw_table *table,
                    tw_error *error) {
    tw_sheet sheet = {.source = origin->name,
                      .options = options,
                      .threads = tw_thread_count(options->threads),
                      .table = table,
                      .pager = table->pager};
    tw_code code = read_sheet(&sheet, bytes, error);
    code = code == TW_OK && !sheet.is_libsvm ? tw_sheet_keep_readings(&sheet, origin, error) : code;
    tw_sheet_close(&sheet);
    return code;
}
