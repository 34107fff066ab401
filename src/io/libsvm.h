/* LIBSVM and SVMlight files, as docs/sparse.md describes them: a label, and then index:value for each cell of
 * the row that is not zero. */
#ifndef TW_IO_LIBSVM_H
#define TW_IO_LIBSVM_H

#include "io/sheet.h"
#include "io/source.h"

/* Whether the sheet's text, which has been cut, is such a file. Options of delimited text say that it is not.
 */
bool tw_is_libsvm(const tw_sheet *sheet);

/* Fills in the sheet's table from all of its text, and sets `rows` and `finish`. An unfinished sheet without
 * rows leaves the table as it is. */
tw_code tw_libsvm_read(tw_sheet *sheet, tw_error *error);

/* Fills in a table that has no columns yet, from this rank's part of the sources (libsvm_files.c). */
tw_code tw_libsvm_read_files(const tw_sources *sources, const tw_read_options *options, tw_table *table,
                             tw_error *error);

/* The lines of such a file as numbers (libsvm_lines.c). The sheet's table keeps the arrays. */
typedef struct tw_libsvm_lines {
    int64_t rows, count;
    double *labels, *queries; /* NaN where a line has none */
    int64_t *starts;
    uint32_t *indices; /* as they are written */
    double *values;
    uint32_t least_index, greatest_index;
    tw_span odd_label; /* the first that is no number; or NULLs */
} tw_libsvm_lines;

tw_code tw_libsvm_parse(const tw_sheet *sheet, tw_libsvm_lines *lines, tw_error *error);

/* Takes the text up to the next line that holds a row, and that line without its comment. Empty at the end.
 */
tw_span tw_libsvm_take_row(tw_span *text);

/* Takes the next word of a line. Empty at the end. */
tw_span tw_libsvm_take_word(tw_span *line);

/* Reads a finite number, and returns where it ends; NULL if there is none. */
const char *tw_libsvm_number(tw_span text, double *value);

#endif
