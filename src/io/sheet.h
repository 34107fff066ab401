/* A text table while it is being read, and the steps that csv.c takes it through, in their order. */
#ifndef TW_IO_SHEET_H
#define TW_IO_SHEET_H

#include "io/bytes.h"
#include "io/demands.h"
#include "io/sums.h"
#include "io/token.h"
#include "io/value.h"

#include <iconv.h>
#include <thalweg/read.h>

/* A stretch of whole lines: the unit of work for a thread. */
typedef struct tw_chunk {
    tw_span text;
    int64_t line_ends;
    int64_t first_line; /* from 1 */
} tw_chunk;

/* Where a cell's text lies. 43 bits reach over 8 TB. */
typedef struct tw_place {
    uint64_t offset : 43;
    uint64_t length : 20;
    uint64_t quoted : 1;
} tw_place;

/* A cell of the table: its number, or its place until its column has been understood. */
typedef union tw_slot {
    double number;
    tw_place place;
} tw_slot;

/* One column of the sheet. */
typedef struct tw_field {
    char *name;
    bool unnamed;   /* the header has no name for it */
    bool keep_text; /* the caller said that it is categorical */
    bool numeric;   /* the first rows hold mostly numbers or dates */

    /* A column of plain numbers and missing cells is parsed as it is scanned. Any other is located. */
    bool located;
    char mark; /* the decimal mark of its plain numbers */
    tw_slot *slots;

    const tw_demand *demand; /* on it, if the sheet has demands and this field meets one */
    tw_reading reading;      /* what its cells have shown so far */
    char settled_mark;       /* the same of the decimal mark; or 0 */
    bool noted;              /* an earlier piece had its notes */

    tw_column column; /* the outcome */
    bool is_empty;    /* every cell is missing */
    bool is_abridged; /* the fit does not use it, so only its first levels were told apart */
    char *note;       /* of its content */
    char *name_note;
    bool failed; /* for want of memory */
} tw_field;

typedef struct tw_sheet {
    const char *source;
    const tw_read_options *options;
    int threads;
    tw_table *table;
    tw_pager *pager; /* the table's; NULL for a piece */

    /* A sheet that is read for a model comes a piece at a time. */
    const tw_demands *demands; /* NULL if it is not */
    int64_t lines_before;      /* this piece */
    bool unfinished;           /* more text will follow */

    /* Of a pile (pile.h), and of its later files. */
    const int64_t *lines;       /* of each row in its file, in place of the chunks' */
    const tw_demands *expected; /* the first file's columns */

    const tw_shard *files; /* if the text is that of several, the lines before each; else NULL */

    iconv_t converter; /* from the options' encoding, or NULL */
    tw_span text;
    tw_chunk *chunks;
    int64_t chunk_count;

    bool is_libsvm; /* then it has no fields */
    char separator;
    int decimal;           /* the convention that the numbers of the first rows share, or TW_UNSETTLED */
    bool quotes_mean_text; /* the writer left numbers unquoted, as R does */
    bool has_header;
    tw_span header; /* its line, to know it when it comes again; empty if there is none */
    tw_span body;   /* the rows of data */
    tw_field *fields;
    int64_t width;

    tw_slot *slots; /* of all the fields */
    int64_t rows;
    const char *last_row;
    const char *finish; /* of the rows: the end of the body, or the start of a row that is unfinished */
    int64_t column_notes;
} tw_sheet;

/* Checks the options, and opens the converter. Close the sheet whether this fails or not. */
tw_code tw_sheet_open(tw_sheet *sheet, tw_error *error);
void tw_sheet_close(tw_sheet *sheet);

/* Takes the text off `rest`, and adds it to `recoded` as UTF-8. An unfinished character is left. */
tw_code tw_sheet_recode(const tw_sheet *sheet, tw_span *rest, tw_bytes *recoded, tw_error *error);

/* Checks that the text is UTF-8. Sets `text` and `chunks`. */
tw_code tw_sheet_cut(tw_sheet *sheet, tw_span text, tw_error *error);

/* Finds the separator, the header and the fields from the first rows. */
tw_code tw_sheet_lay_out(tw_sheet *sheet, tw_error *error);

/* Takes totals and remarks off the end of the body. */
tw_code tw_sheet_trim_footer(tw_sheet *sheet, tw_error *error);

/* Fills in the slots and `rows`, on all threads. */
tw_code tw_sheet_scan(tw_sheet *sheet, tw_error *error);

/* Scans the body, and gives each field its outcome. */
tw_code tw_sheet_read_rows(tw_sheet *sheet, tw_error *error);

/* The steps of that which follow the scan: for each field, and then for them all. */
void tw_field_finish(const tw_sheet *sheet, tw_field *field);
tw_code tw_sheet_check_fields(const tw_sheet *sheet, tw_error *error);

/* Frees the outcome. */
void tw_field_clear(tw_field *field);

/* Hands the outcomes to the sheet's table. */
tw_code tw_sheet_fill_table(tw_sheet *sheet, tw_error *error);

/* Gives the table's origin the readings of its columns. */
tw_code tw_sheet_keep_readings(const tw_sheet *sheet, tw_origin *origin, tw_error *error);

/* Turns the slots of a located field into its column. False if there is no memory. */
bool tw_field_interpret(const tw_sheet *sheet, tw_field *field);
bool tw_field_categorise(const tw_sheet *sheet, tw_field *field);

/* False only if it is certain that the options' fit does not (usage.c). */
bool tw_field_may_be_used(const tw_sheet *sheet, const tw_field *field);

/* Whether it is true or false, in any case. */
bool tw_is_boolean(tw_span text);

/* Whether the text is a label such as "Total". */
bool tw_is_total_label(tw_span text);

int64_t tw_count_line_ends(tw_span text);

/* The line of the file, from 1, that `at` lies on. */
int64_t tw_sheet_line(const tw_sheet *sheet, const char *at);

/* The file that has this line of the text, which becomes the line within it. */
static inline const char *tw_sheet_file(const tw_sheet *sheet, int64_t *line) {
    --*line;
    const char *name = tw_column_source(&(tw_column){.source = sheet->source, .shards = sheet->files}, line);
    ++*line;
    return name;
}

/* Notes that the lines in `skipped` were left out as `what`, if they hold anything. */
tw_code tw_sheet_note_skipped(const tw_sheet *sheet, tw_span skipped, const char *what, tw_error *error);

static inline tw_span tw_sheet_cell(const tw_sheet *sheet, const tw_field *field, int64_t row) {
    const tw_place place = field->slots[row].place;
    return (tw_span){sheet->text.begin + place.offset, sheet->text.begin + place.offset + place.length};
}

/* For a walk down one column, whose cells lie too far apart for the processor to foresee. */
static inline void tw_sheet_prefetch(const tw_sheet *sheet, const tw_field *field, int64_t row) {
    if (row + 16 < sheet->rows) {
        __builtin_prefetch(tw_sheet_cell(sheet, field, row + 16).begin);
    }
}

#endif
