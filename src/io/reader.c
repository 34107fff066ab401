#include "io/reader.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "io/flow.h"
#include "io/foreign.h"
#include "io/npy.h"
#include "io/sheet.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PIECE_BYTES = 1 << 22,
    LONGEST_ROW = 1 << 28,
    FEWEST_LINES = 16,      /* from which to work out the layout */
    FOOTER_BYTES = 1 << 16, /* wait for the next piece, so that the last one has all of a footer */
};

struct tw_reader {
    tw_table *home; /* keeps the origin */
    tw_origin *origin;
    tw_read_options options;
    tw_demands demands;
    tw_flow *flow;
    tw_bytes content; /* that has come from the flow, and is not yet recoded or read */
    tw_table *piece;  /* the last that was given out */
    bool finished;

    bool is_array;
    tw_array array; /* the rows that are left */

    tw_sheet sheet;
    tw_bytes recoded;
    tw_bytes *text; /* the content, or that recoded */
    char *header;   /* a copy of the sheet's */
    int64_t taken;  /* bytes of the text or the array that the last piece was made from */
};

static tw_code start(tw_reader *reader, const char *path, tw_error *error) {
    TW_TRY(tw_table_create(0, &reader->home, error));
    TW_TRY(tw_origin_create(reader->home, path, &reader->origin, error));
    const char *source = reader->origin->name;
    TW_TRY(tw_flow_open(path, source, &reader->flow, error));
    TW_TRY(tw_flow_fill(reader->flow, &reader->content, TW_FIRST_BYTES, error));
    TW_TRY(tw_refuse_foreign(tw_bytes_span(&reader->content), source, error));
    reader->is_array = tw_is_npy(tw_bytes_span(&reader->content));
    if (reader->is_array) {
        TW_TRY(tw_npy_parse_header(tw_bytes_span(&reader->content), source, &reader->array, error));
        reader->taken = (const char *)reader->array.cells - tw_bytes_span(&reader->content).begin;
        return TW_OK;
    }
    reader->text = reader->options.encoding ? &reader->recoded : &reader->content;
    reader->sheet = (tw_sheet){.source = source,
                               .options = &reader->options,
                               .threads = tw_thread_count(reader->options.threads),
                               .demands = &reader->demands};
    return tw_sheet_open(&reader->sheet, error);
}

tw_code tw_reader_start(const char *path, const tw_read_options *options, tw_demands demands,
                        tw_reader **reader, tw_error *error) {
    *reader = calloc(1, sizeof **reader);
    if (!*reader) {
        tw_table_free(demands.names);
        free(demands.items);
        return tw_out_of_memory(error);
    }
    (*reader)->demands = demands;
    (*reader)->options = options ? *options : (tw_read_options){0};
    (*reader)->options.categorical = NULL;
    (*reader)->options.progress = NULL;
    const tw_code code = start(*reader, path, error);
    if (code != TW_OK) {
        tw_reader_close(*reader);
        *reader = NULL;
    }
    return code;
}

static void drop_front(tw_bytes *bytes, int64_t size) {
    if (size > 0) {
        bytes->size -= size;
        memmove(bytes->storage.memory, (char *)bytes->storage.memory + size, (size_t)bytes->size);
        tw_bytes_extend(bytes, 0);
    }
}

/* A file is mapped, which costs no memory. An array in column order can only be had whole. */
static tw_code next_array(tw_reader *reader, tw_error *error) {
    const char *source = reader->origin->name;
    if (tw_flow_is_plain_file(reader->flow)) {
        reader->finished = true;
        return tw_table_read(source, NULL, &reader->piece, error);
    }
    tw_array piece = reader->array;
    const double row_bytes = (double)piece.columns * (double)tw_type_size(piece.type);
    if (piece.order == TW_ROW_ORDER) {
        piece.rows = tw_min(piece.rows, 1 + (int64_t)(PIECE_BYTES / row_bytes));
    }
    const double bytes = row_bytes * (double)piece.rows;
    drop_front(&reader->content, reader->taken);
    reader->taken = bytes < (double)tw_bytes_limit() ? (int64_t)bytes : INT64_MAX - 1;
    TW_TRY(tw_flow_fill(reader->flow, &reader->content, reader->taken + 1, error));
    reader->array.rows -= piece.rows;
    reader->finished = reader->array.rows == 0;
    if (reader->content.size < reader->taken || (reader->finished && reader->content.size > reader->taken)) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s %s than its header says; copy or save it again", source,
                       reader->content.size < reader->taken ? "is truncated: it has fewer cells"
                                                            : "is longer");
    }
    piece.cells = reader->content.storage.memory;
    TW_TRY(tw_table_create(0, &reader->piece, error));
    return tw_npy_fill(&piece, source, reader->piece, error);
}

static tw_code fill_text(tw_reader *reader, int64_t size, tw_error *error) {
    const bool recodes = reader->text == &reader->recoded;
    do {
        const int64_t wanted = recodes ? reader->content.size + TW_BYTES_STEP : size;
        TW_TRY(tw_flow_fill(reader->flow, &reader->content, wanted, error));
        reader->sheet.unfinished = !tw_flow_ended(reader->flow);
        if (recodes) {
            tw_span rest = tw_bytes_span(&reader->content);
            TW_TRY(tw_sheet_recode(&reader->sheet, &rest, &reader->recoded, error));
            drop_front(&reader->content, reader->content.size - tw_span_length(rest));
        }
    } while (reader->text->size < size && reader->sheet.unfinished);
    return TW_OK;
}

/* The text up to the start of the line that its last character is on. */
static tw_span whole_lines(tw_span text) {
    text.end -= text.end > text.begin;
    while (text.end > text.begin && !(text.end[-1] == '\n' || (text.end[-1] == '\r' && *text.end != '\n'))) {
        text.end--;
    }
    return text;
}

static tw_code lay_out(tw_reader *reader, tw_error *error) {
    tw_sheet *sheet = &reader->sheet;
    TW_TRY(tw_sheet_lay_out(sheet, error));
    const int64_t length = tw_span_length(sheet->header);
    if (length > 0) {
        reader->header = malloc((size_t)length);
        TW_TRY(reader->header ? TW_OK : tw_out_of_memory(error));
        memcpy(reader->header, sheet->header.begin, (size_t)length);
        sheet->header = (tw_span){reader->header, reader->header + length};
    }
    return TW_OK;
}

/* Reads the rows that are sure to lie whole in the first `size` bytes of what is left. */
static tw_code try_rows(tw_reader *reader, int64_t size, tw_error *error) {
    tw_sheet *sheet = &reader->sheet;
    drop_front(reader->text, reader->taken);
    reader->taken = sheet->rows = 0;
    TW_TRY(fill_text(reader, size, error));
    const tw_span all = tw_bytes_span(reader->text);
    TW_TRY(tw_sheet_cut(sheet, sheet->unfinished ? whole_lines(all) : all, error));
    sheet->body = sheet->text;
    if (!sheet->fields) {
        if (sheet->unfinished && size < LONGEST_ROW && tw_sheet_line(sheet, sheet->text.end) < FEWEST_LINES) {
            return TW_OK;
        }
        TW_TRY(lay_out(reader, error));
    }
    if (sheet->unfinished) {
        sheet->body.end -= tw_min(FOOTER_BYTES, tw_span_length(sheet->body));
        sheet->body = whole_lines(sheet->body);
    } else {
        TW_TRY(tw_sheet_trim_footer(sheet, error));
    }
    TW_TRY(tw_sheet_read_rows(sheet, error));
    reader->taken = sheet->finish - all.begin;
    sheet->lines_before = tw_sheet_line(sheet, sheet->finish) - 1;
    return TW_OK;
}

static tw_code next_text(tw_reader *reader, tw_error *error) {
    tw_sheet *sheet = &reader->sheet;
    TW_TRY(tw_table_create(0, &reader->piece, error));
    sheet->table = reader->piece;
    for (int64_t size = PIECE_BYTES; size <= LONGEST_ROW; size *= reader->taken > 0 ? 1 : 2) {
        TW_TRY(try_rows(reader, size, error));
        reader->finished = !sheet->unfinished;
        if (sheet->rows > 0 || reader->finished) {
            return tw_sheet_fill_table(sheet, error);
        }
    }
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s, line %" PRId64 ": the row does not end within %d MiB, which is the limit; look for a "
                   "quote that is not closed",
                   sheet->source, sheet->lines_before + 1, LONGEST_ROW >> 20);
}

tw_code tw_reader_next(tw_reader *reader, tw_table **piece, tw_error *error) {
    tw_table_free(reader->piece);
    *piece = reader->piece = NULL;
    if (reader->finished) {
        return TW_OK;
    }
    const tw_code code = reader->is_array ? next_array(reader, error) : next_text(reader, error);
    reader->finished |= code != TW_OK;
    *piece = code == TW_OK ? reader->piece : NULL;
    return code;
}

void tw_reader_close(tw_reader *reader) {
    if (!reader) {
        return;
    }
    tw_table_free(reader->piece);
    tw_sheet_close(&reader->sheet);
    free(reader->header);
    tw_storage_release(reader->recoded.storage);
    tw_storage_release(reader->content.storage);
    tw_flow_close(reader->flow);
    tw_table_free(reader->demands.names);
    free(reader->demands.items);
    tw_table_free(reader->home);
    free(reader);
}
