/* Cutting delimited text into cells. The text must lie in tw_bytes, as this reads ahead. */
#ifndef TW_IO_TOKEN_H
#define TW_IO_TOKEN_H

#include "base/text.h"

enum {
    TW_LONGEST_CELL = (1 << 20) - 1
};

typedef enum tw_ending {
    TW_ENDS_CELL = 0, /* another cell follows */
    TW_ENDS_ROW,
    TW_ENDS_IN_QUOTE, /* the quote does not close before the text ends, or within the longest cell */
} tw_ending;

typedef struct tw_token {
    tw_span text; /* without its quotes and padding; a quote inside is still doubled */
    bool quoted;
    tw_ending ending;
} tw_token;

/* Takes one cell off `rest`, with the separator or line end after it. The separator ' ' stands for any
 * run of spaces and tabs. */
tw_token tw_token_take(tw_span *rest, char separator);

/* Takes one line off `rest`, and returns it without its end: LF, CRLF or CR. */
tw_span tw_line_take(tw_span *rest);

/* The text without spaces of any kind, zeros and byte-order marks at its ends. */
tw_span tw_trim(tw_span text);

/* The text that a cell stands for: quotes single, spaces plain, line ends LF. It is either `text` itself
 * or lies in `buffer`, which needs as many bytes. */
tw_span tw_token_clean(tw_span text, char *buffer);

static inline bool tw_is_line_end(char c) {
    return c == '\n' || c == '\r';
}

#endif
