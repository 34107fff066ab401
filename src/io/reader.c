#include "io/reader.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "io/foreign.h"
#include "io/libsvm.h"
#include "io/npy.h"
#include "io/pieces.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PIECE_BYTES = 1 << 20, /* so that each piece finds the memory of the last in the cache */
    BYTES_FOR_A_COLUMN = 256,
    LONGEST_PIECE = 1 << 27
};

struct tw_reader {
    tw_table *home; /* keeps the origin */
    tw_origin *origin;
    tw_read_options options;
    tw_demands demands;
    tw_pieces pieces; /* an array uses their flow and content too */
    tw_table *piece;  /* the last that was given out */
    bool finished;

    bool is_array;
    tw_array array; /* the rows that are left */
};

static tw_code start(tw_reader *reader, const char *path, tw_error *error) {
    tw_pieces *pieces = &reader->pieces;
    TW_TRY(tw_table_create(0, &reader->home, error));
    TW_TRY(tw_origin_create(reader->home, (const char *const[]){path, NULL}, &reader->origin, error));
    const char *source = reader->origin->name;
    TW_TRY(tw_flow_open(path, source, &pieces->flow, error));
    TW_TRY(tw_flow_fill(pieces->flow, &pieces->content, TW_FIRST_BYTES, error));
    const tw_span first = tw_bytes_span(&pieces->content);
    TW_TRY(tw_refuse_foreign(first, source, error));
    reader->is_array = tw_is_npy(first);
    if (reader->is_array) {
        const bool lenient = reader->options.may_be_empty;
        TW_TRY((lenient ? tw_npy_describe : tw_npy_parse_header)(first, source, &reader->array, error));
        reader->finished = reader->array.rows == 0 || reader->array.columns == 0;
        pieces->taken = (const char *)reader->array.cells - first.begin;
        return TW_OK;
    }
    reader->finished = reader->options.may_be_empty && first.begin == first.end;
    const int64_t memory = reader->options.memory;
    pieces->size = memory > 0 ? tw_piece_size((double)memory, PIECE_BYTES) : PIECE_BYTES;
    pieces->sheet = (tw_sheet){.source = source,
                               .options = &reader->options,
                               .threads = tw_thread_count(reader->options.threads),
                               .demands = &reader->demands};
    return tw_sheet_open(&pieces->sheet, error);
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
    (*reader)->options.fit = NULL;
    (*reader)->options.progress = NULL;
    const tw_code code = start(*reader, path, error);
    if (code != TW_OK) {
        tw_reader_close(*reader);
        *reader = NULL;
    }
    return code;
}

/* A file is mapped, which costs no memory. An array in column order can only be had whole. */
static tw_code next_array(tw_reader *reader, tw_error *error) {
    tw_pieces *pieces = &reader->pieces;
    const char *source = reader->origin->name;
    if (tw_flow_is_plain_file(pieces->flow)) {
        reader->finished = true;
        return tw_table_read(source, &reader->options, &reader->piece, error);
    }
    tw_array piece = reader->array;
    const double row_bytes = (double)piece.columns * (double)tw_type_size(piece.type);
    if (piece.order == TW_ROW_ORDER) {
        piece.rows = tw_min(piece.rows, 1 + (int64_t)(PIECE_BYTES / row_bytes));
    }
    const double bytes = row_bytes * (double)piece.rows;
    tw_bytes_drop_front(&pieces->content, pieces->taken);
    pieces->taken = bytes < (double)tw_bytes_limit() ? (int64_t)bytes : INT64_MAX - 1;
    TW_TRY(tw_flow_fill(pieces->flow, &pieces->content, pieces->taken + 1, error));
    reader->array.rows -= piece.rows;
    reader->finished = reader->array.rows == 0;
    if (pieces->content.size < pieces->taken || (reader->finished && pieces->content.size > pieces->taken)) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s %s than its header says; copy or save it again", source,
                       pieces->content.size < pieces->taken ? "is truncated: it has fewer cells"
                                                            : "is longer");
    }
    piece.cells = pieces->content.storage.memory;
    TW_TRY(tw_table_create(0, &reader->piece, error));
    return tw_npy_fill(&piece, source, reader->piece, error);
}

/* Every piece has all its columns made and matched, so a wide table needs long pieces. */
static tw_code begin_text(tw_reader *reader, tw_error *error) {
    tw_pieces *pieces = &reader->pieces;
    TW_TRY(tw_pieces_begin(pieces, error));
    pieces->sheet.is_libsvm = tw_is_libsvm(&pieces->sheet);
    TW_TRY(pieces->sheet.is_libsvm ? TW_OK : tw_pieces_lay_out(pieces, error));
    const int64_t columns =
        tw_max(reader->demands.names ? reader->demands.names->column_count : 0, pieces->sheet.width);
    const int64_t wanted = tw_min(columns * BYTES_FOR_A_COLUMN, LONGEST_PIECE);
    if (wanted > pieces->size) {
        const int64_t memory = reader->options.memory;
        pieces->size =
            tw_piece_size(memory > 0 ? (double)memory : tw_pager_limit(reader->home->pager), wanted);
    }
    return TW_OK;
}

static tw_code next_text(tw_reader *reader, tw_error *error) {
    tw_sheet *sheet = &reader->pieces.sheet;
    TW_TRY(tw_table_create_in(reader->home->pager, 0, &reader->piece, error));
    sheet->table = reader->piece;
    TW_TRY(sheet->fields || sheet->is_libsvm ? TW_OK : begin_text(reader, error));
    TW_TRY(tw_pieces_next(&reader->pieces, sheet->is_libsvm ? tw_libsvm_read : tw_sheet_read_rows, error));
    reader->finished = !sheet->unfinished;
    return sheet->is_libsvm ? TW_OK : tw_sheet_fill_table(sheet, error);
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
    tw_pieces_close(&reader->pieces);
    tw_table_free(reader->demands.names);
    free(reader->demands.items);
    tw_table_free(reader->home);
    free(reader);
}
