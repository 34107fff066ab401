#include "io/pieces.h"

#include "base/error.h"
#include "base/integers.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAST_PIECE = 1 << 19,
    PIECES_IN_MEMORY = 64, /* a piece's slots can take four times its size */
    LONGEST_ROW = 1 << 28,
    FEWEST_LINES = 16, /* from which to work out the layout */
};

int64_t tw_piece_size(double memory, int64_t wanted) {
    return tw_clamp((int64_t)(memory / PIECES_IN_MEMORY), LEAST_PIECE, wanted);
}

void tw_pieces_close(tw_pieces *pieces) {
    tw_sheet_close(&pieces->sheet);
    free(pieces->header);
    tw_storage_release(pieces->recoded.storage);
    tw_storage_release(pieces->content.storage);
    tw_flow_close(pieces->flow);
}

static tw_bytes *text_of(tw_pieces *pieces) {
    return pieces->sheet.converter ? &pieces->recoded : &pieces->content;
}

static tw_code fill_text(tw_pieces *pieces, int64_t size, tw_error *error) {
    const bool recodes = pieces->sheet.converter;
    do {
        const int64_t wanted = recodes ? pieces->content.size + TW_BYTES_STEP : size;
        TW_TRY(tw_flow_fill(pieces->flow, &pieces->content, wanted, error));
        pieces->sheet.unfinished = !tw_flow_ended(pieces->flow);
        if (recodes) {
            tw_span rest = tw_bytes_span(&pieces->content);
            TW_TRY(tw_sheet_recode(&pieces->sheet, &rest, &pieces->recoded, error));
            tw_bytes_drop_front(&pieces->content, pieces->content.size - tw_span_length(rest));
        }
    } while (text_of(pieces)->size < size && pieces->sheet.unfinished);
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

/* Makes the sheet's text the whole lines in about `size` bytes of what is left. */
static tw_code cut(tw_pieces *pieces, int64_t size, tw_error *error) {
    tw_sheet *sheet = &pieces->sheet;
    tw_bytes_drop_front(text_of(pieces), pieces->taken);
    sheet->lines_before += pieces->taken_lines;
    pieces->taken = pieces->taken_lines = sheet->rows = 0;
    TW_TRY(fill_text(pieces, size, error));
    const tw_span all = tw_bytes_span(text_of(pieces));
    TW_TRY(tw_sheet_cut(sheet, sheet->unfinished ? whole_lines(all) : all, error));
    sheet->body = sheet->text;
    return TW_OK;
}

static void take_up_to(tw_pieces *pieces, const char *end) {
    pieces->taken = end - tw_bytes_span(text_of(pieces)).begin;
    pieces->taken_lines = tw_sheet_line(&pieces->sheet, end) - 1 - pieces->sheet.lines_before;
}

tw_code tw_pieces_begin(tw_pieces *pieces, tw_error *error) {
    const tw_sheet *sheet = &pieces->sheet;
    for (int64_t size = pieces->size;; size *= 2) {
        TW_TRY(cut(pieces, size, error));
        if (!sheet->unfinished || size >= LONGEST_ROW ||
            tw_sheet_line(sheet, sheet->text.end) >= FEWEST_LINES) {
            return TW_OK;
        }
    }
}

tw_code tw_pieces_lay_out(tw_pieces *pieces, tw_error *error) {
    tw_sheet *sheet = &pieces->sheet;
    TW_TRY(tw_sheet_lay_out(sheet, error));
    take_up_to(pieces, sheet->body.begin);
    const int64_t length = tw_span_length(sheet->header);
    if (length > 0) {
        pieces->header = malloc((size_t)length);
        TW_TRY(pieces->header ? TW_OK : tw_out_of_memory(error));
        memcpy(pieces->header, sheet->header.begin, (size_t)length);
        sheet->header = (tw_span){pieces->header, pieces->header + length};
    }
    return TW_OK;
}

tw_code tw_pieces_keep_to(tw_pieces *pieces, const tw_bytes *file, tw_stretch stretch, tw_error *error) {
    if (stretch.begin < pieces->taken) { /* in the heading */
        stretch = (tw_stretch){pieces->taken, tw_max(stretch.end, pieces->taken), pieces->taken_lines};
    }
    pieces->stretch = (tw_bytes){.storage = file->storage, .size = stretch.end - stretch.begin};
    pieces->stretch.storage.memory = (char *)file->storage.memory + stretch.begin;
    pieces->goes_on = stretch.end < file->size;
    pieces->sheet.lines_before = stretch.lines_before;
    pieces->taken = pieces->content.size;
    pieces->taken_lines = 0;
    tw_flow_close(pieces->flow);
    return tw_flow_over(&pieces->stretch, pieces->sheet.source, &pieces->flow, error);
}

tw_code tw_pieces_next(tw_pieces *pieces, tw_code (*read)(tw_sheet *, tw_error *), tw_error *error) {
    tw_sheet *sheet = &pieces->sheet;
    for (int64_t size = pieces->size; size <= LONGEST_ROW; size *= pieces->taken > 0 ? 1 : 2) {
        TW_TRY(cut(pieces, size, error));
        if (sheet->unfinished && !sheet->is_libsvm) {
            sheet->body.end -= tw_min(TW_FOOTER_BYTES, tw_span_length(sheet->body));
            sheet->body = whole_lines(sheet->body);
        } else if (!pieces->goes_on && !sheet->is_libsvm) {
            TW_TRY(tw_sheet_trim_footer(sheet, error));
        }
        const bool unfinished = sheet->unfinished;
        sheet->unfinished |= pieces->goes_on; /* so a quote that is open at the end is no error */
        TW_TRY(read(sheet, error));
        sheet->unfinished = unfinished;
        take_up_to(pieces, sheet->finish);
        if (sheet->rows > 0 || !sheet->unfinished) {
            return TW_OK;
        }
    }
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s, line %" PRId64 ": the row does not end within %d MiB, which is the limit; look for a "
                   "quote that is not closed",
                   sheet->source, sheet->lines_before + 1, LONGEST_ROW >> 20);
}
