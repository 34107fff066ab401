/* What the text of one cell may stand for. */
#ifndef TW_IO_VALUE_H
#define TW_IO_VALUE_H

#include "base/text.h"

typedef enum tw_kind {
    TW_KIND_MISSING = 0, /* empty, NA and the like */
    TW_KIND_PLACEHOLDER, /* "-", "?", "None": missing among numbers, and a level among words */
    TW_KIND_NUMBER,
    TW_KIND_MEASURE, /* a number with letters after it: "12 kg", but also "4WD" */
    TW_KIND_INFINITE,
    TW_KIND_DATE,
    TW_KIND_WORD,
    TW_KIND_COUNT
} tw_kind;

/* Numbers and dates are written by two conventions each, and one cell may not show which. */
enum {
    TW_BY_POINT = 0,
    TW_BY_COMMA = 1,
    TW_BY_DAY_FIRST = 0,
    TW_BY_MONTH_FIRST = 1,
    TW_UNSETTLED = -1,
};

typedef struct tw_value {
    tw_kind kind;
    double by[2];     /* under each convention; NaN where that does not allow the text */
    tw_span unit;     /* a currency, "%" or letters; or empty */
    bool unit_spaced; /* a space stands between the number and its letters */
} tw_value;

tw_value tw_value_of(tw_span text);

bool tw_is_missing(tw_span text);

/* The only convention that allows the value, or TW_UNSETTLED. */
int tw_value_convention(const tw_value *value);

/* The parts of tw_value_of. A date is a number of days since 1970-01-01 UTC. */
bool tw_number_parse(tw_span text, tw_value *value);
bool tw_date_parse(tw_span text, tw_value *value);

#endif
