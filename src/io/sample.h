/* The first rows of a text table, from which its layout is worked out. */
#ifndef TW_IO_SAMPLE_H
#define TW_IO_SAMPLE_H

#include "io/sheet.h"

typedef struct tw_sample_cell {
    tw_span text;
    tw_kind kind;
    signed char convention; /* the only one that allows it, or TW_UNSETTLED */
    bool quoted;
} tw_sample_cell;

typedef struct tw_record {
    tw_span text; /* with its line end */
    const tw_sample_cell *cells;
    int64_t count;
    int64_t filled;   /* cells that are not empty */
    int64_t extent;   /* the cells up to the last of those */
    bool after_blank; /* an empty row stands above it */
} tw_record;

typedef struct tw_sample {
    char separator;
    tw_record *records; /* without the empty ones */
    int64_t count;
    int64_t width; /* the cells of a usual record, less the empty ones at the end of every such record */
    tw_sample_cell *cells;
} tw_sample;

/* Samples the sheet's body with the separator that suits it best, unless the sheet has one already.
 * The sample must be freed even if this fails. */
tw_code tw_sample_take(const tw_sheet *sheet, tw_sample *sample, tw_error *error);
void tw_sample_free(tw_sample *sample);

static inline bool tw_record_fits(const tw_record *record, int64_t width) {
    return record->count >= width && record->extent <= width;
}

static inline bool tw_kind_is_numeric(tw_kind kind) {
    return kind == TW_KIND_NUMBER || kind == TW_KIND_MEASURE || kind == TW_KIND_DATE;
}

/* Which records are the header and the first row of data. */
typedef struct tw_heading {
    int64_t header; /* -1 if there is none */
    int64_t first_row;
    bool guessed; /* the header could also be a row of data */
} tw_heading;

tw_code tw_heading_find(const tw_sample *sample, tw_header wanted, tw_heading *heading, tw_error *error);

/* Corrects the heading: the header is the first record with most of the demanded names, if there is one. */
void tw_heading_meet(const tw_sample *sample, const tw_demands *demands, tw_heading *heading);

/* Gives each field the demand that has its name. */
void tw_sheet_assign_demands(const tw_sheet *sheet);

/* Names the sheet's fields after `header`, which may be NULL. The names start at field `first`. */
tw_code tw_sheet_name_fields(tw_sheet *sheet, const tw_record *header, int64_t first, tw_error *error);

#endif
