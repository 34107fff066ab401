/* A text table a piece at a time, from a flow. */
#ifndef TW_IO_PIECES_H
#define TW_IO_PIECES_H

#include "io/flow.h"
#include "io/sheet.h"
#include "io/source.h"

enum {
    TW_FOOTER_BYTES = 1 << 16 /* wait for the next piece, so that the last one has all of a footer */
};

/* The flow, the size and the sheet's first fields are filled in, and the sheet is opened, by the caller. */
typedef struct tw_pieces {
    tw_flow *flow;
    int64_t size; /* of a piece's text, unless a row needs more */
    tw_sheet sheet;

    tw_bytes content; /* that has come from the flow, and is not yet recoded or read */
    tw_bytes recoded;
    char *header;               /* a copy of the sheet's */
    int64_t taken, taken_lines; /* the bytes and the lines that the last piece was made from */
    tw_bytes stretch;           /* that the flow is over, if it is not over the whole file; not owned */
    bool goes_on;               /* the file, past that */
} tw_pieces;

/* A size that suits a limit on memory, and is at most `wanted`. */
int64_t tw_piece_size(double memory, int64_t wanted);

/* Closes the flow and the sheet too. */
void tw_pieces_close(tw_pieces *pieces);

/* Cuts the first text, which has enough lines to show the layout. */
tw_code tw_pieces_begin(tw_pieces *pieces, tw_error *error);

/* Lays the sheet out from that text. */
tw_code tw_pieces_lay_out(tw_pieces *pieces, tw_error *error);

/* After that, goes on with the rows of `file` that begin in a stretch of it. */
tw_code tw_pieces_keep_to(tw_pieces *pieces, const tw_bytes *file, tw_stretch stretch, tw_error *error);

/* Has the next rows read by `read`, which sets the sheet's `rows` and `finish`. There are none only at the
 * end, when the sheet is no longer unfinished. */
tw_code tw_pieces_next(tw_pieces *pieces, tw_code (*read)(tw_sheet *, tw_error *), tw_error *error);

#endif
