/* Telling the header from titles above it, units below it, and rows of data. A header has words above
 * the columns that otherwise hold numbers or dates. */
#include "io/sample.h"

#include "base/error.h"
#include "base/integers.h"

#include <stdlib.h>

enum {
    DEEPEST_HEADER = 100,
    MOST_UNIT_ROWS = 2,
    FIRST_YEAR = 1800,
    LAST_YEAR = 2100,
};

typedef struct search {
    const tw_sample *sample;
    tw_kind *kinds; /* of each column: TW_KIND_NUMBER, TW_KIND_DATE or TW_KIND_WORD */
    int64_t numeric_columns;
} search;

/* How a record's cells compare with the numeric columns. */
typedef struct likeness {
    int64_t values;
    int64_t misfits;
    int64_t typos; /* misfits that start with a digit */
} likeness;

static tw_kind broad_kind(tw_kind kind) {
    return kind == TW_KIND_MEASURE || kind == TW_KIND_INFINITE ? TW_KIND_NUMBER : kind;
}

static tw_kind kind_of_column(const tw_sample *sample, int64_t column) {
    int64_t counts[TW_KIND_COUNT] = {0};
    for (int64_t i = 0; i < sample->count; i++) {
        if (tw_record_fits(&sample->records[i], sample->width)) {
            counts[broad_kind(sample->records[i].cells[column].kind)]++;
        }
    }
    const tw_kind kind = counts[TW_KIND_DATE] > counts[TW_KIND_NUMBER] ? TW_KIND_DATE : TW_KIND_NUMBER;
    return counts[kind] > 0 && counts[kind] >= counts[TW_KIND_WORD] ? kind : TW_KIND_WORD;
}

static likeness compare(const search *find, const tw_record *record) {
    likeness like = {0};
    for (int64_t j = 0; j < tw_min(record->count, find->sample->width); j++) {
        const tw_kind kind = broad_kind(record->cells[j].kind);
        if (find->kinds[j] == TW_KIND_WORD || kind == TW_KIND_MISSING || kind == TW_KIND_PLACEHOLDER) {
            continue;
        }
        if (kind == find->kinds[j]) {
            like.values++;
        } else {
            like.misfits++;
            like.typos += tw_is_digit(*record->cells[j].text.begin);
        }
    }
    return like;
}

static bool is_comment(const tw_record *record) {
    return tw_span_starts(record->cells[0].text, "#") && tw_span_length(record->cells[0].text) > 1;
}

/* Titles leave most cells empty, and details of an export start with a label such as "Date:". */
static bool is_preamble(const tw_record *record, int64_t width) {
    tw_span first = record->cells[0].text;
    const bool sparse = 2 * record->filled <= width;
    return record->cells[0].kind == TW_KIND_WORD && (sparse || tw_span_take_last(&first, ":"));
}

/* The first record with words above all of several numeric columns, or -1. Whatever is above it is no data.
 */
static int64_t find_certain_header(const search *find) {
    for (int64_t i = 0; find->numeric_columns > 1 && i < tw_min(find->sample->count, DEEPEST_HEADER); i++) {
        const tw_record *record = &find->sample->records[i];
        const likeness like = compare(find, record);
        if (tw_record_fits(record, find->sample->width) &&
            like.misfits - like.typos == find->numeric_columns) {
            return i + 1 < find->sample->count ? i : -1;
        }
    }
    return -1;
}

/* Picks the likeliest header among the records above the first one of data. */
static tw_heading find_by_kinds(const search *find) {
    const tw_sample *sample = find->sample;
    const int64_t certain = find_certain_header(find);
    tw_heading heading = {.header = -1};
    int64_t best = 0;
    for (int64_t i = 0; i < tw_min(sample->count, DEEPEST_HEADER); i++) {
        const tw_record *record = &sample->records[i];
        if (!tw_record_fits(record, sample->width)) {
            continue;
        }
        const likeness like = compare(find, record);
        const bool preamble = is_preamble(record, sample->width) && i != certain;
        if (like.values > 0 && like.misfits == 0 && (heading.header >= 0 || (!preamble && i > certain))) {
            heading.first_row = i;
            break;
        }
        const int64_t score = like.misfits * (sample->width + 1) + record->filled - like.values;
        const bool displaces = heading.header >= 0 && like.typos == 0 &&
                               (record->after_blank || is_comment(&sample->records[heading.header]));
        if (!preamble && like.misfits > 0 && score + displaces > best) {
            best = score;
            heading.header = i;
        }
    }
    return heading;
}

/* In a table without numbers, the header is the first record that is no title. */
static int64_t first_full_record(const tw_sample *sample) {
    for (int64_t i = 0; i < sample->count; i++) {
        if (tw_record_fits(&sample->records[i], sample->width) &&
            !is_preamble(&sample->records[i], sample->width)) {
            return i;
        }
    }
    return 0;
}

/* The numbers in a record, if they rise in equal whole steps. */
typedef struct progression {
    int64_t count; /* 0 if they do not */
    double first, last;
    bool has_fraction;
} progression;

static progression progression_of(const tw_record *record) {
    progression run = {0};
    bool even = true;
    double step = 0;
    for (int64_t j = 0; j < record->count; j++) {
        if (record->cells[j].kind != TW_KIND_NUMBER) {
            continue;
        }
        const tw_value value = tw_value_of(record->cells[j].text);
        run.has_fraction |= value.by[0] != value.by[1];
        run.first = run.count == 0 ? value.by[0] : run.first;
        step = run.count == 1 ? value.by[0] - run.last : step;
        even &= run.count == 0 || (step > 0 && value.by[0] - run.last == step);
        run.last = value.by[0];
        run.count++;
    }
    run.count = even && !run.has_fraction ? run.count : 0;
    return run;
}

/* Columns may be named by numbers: 0, 1, 2 from pandas, years, or wavelengths. */
static bool is_numbered_header(const tw_sample *sample, int64_t index) {
    if (index + 1 >= sample->count) {
        return false;
    }
    const tw_record *record = &sample->records[index];
    const progression names = progression_of(record);
    const progression next = progression_of(record + 1);
    if (names.count < 2 || (next.count > 2 && names.count > 2)) {
        return false;
    }
    const bool years =
        names.first >= FIRST_YEAR && names.last <= LAST_YEAR &&
        (names.count > 2 || names.last == names.first + 1 || record->cells[0].kind != TW_KIND_NUMBER);
    const bool from_zero = names.first == 0 && names.last == (double)names.count - 1;
    return years || names.count >= 4 || (from_zero && (next.has_fraction || record->filled < record->extent));
}

/* A record of names that the kinds of the columns do not give away: it lacks a name for the row labels,
 * stands behind a # and a space, or has another width than the rows, which are then ragged. */
static bool is_uneven_header(const tw_record *record, int64_t width) {
    for (int64_t j = 0; j < record->count; j++) {
        if (tw_kind_is_numeric(record->cells[j].kind)) {
            return false;
        }
    }
    if (tw_span_starts(record->cells[0].text, "#")) {
        return record->count == width + 1 && tw_span_length(record->cells[0].text) == 1;
    }
    if (tw_record_fits(record, width)) {
        return record->cells[0].kind == TW_KIND_MISSING && record->filled == width - 1;
    }
    return record->filled > 1 || (width == 2 && record->cells[0].quoted);
}

static tw_heading find_heading(const search *find, tw_header wanted) {
    const tw_sample *sample = find->sample;
    if (wanted == TW_HEADER_ABSENT) {
        return (tw_heading){.header = -1, .first_row = first_full_record(sample)};
    }
    tw_heading heading = find_by_kinds(find);
    if (heading.header >= 0) {
        return heading;
    }
    const int64_t first = heading.first_row ? heading.first_row : first_full_record(sample);
    if (first > 0 && !sample->records[first].after_blank &&
        is_uneven_header(&sample->records[first - 1], sample->width)) {
        heading.header = first - 1;
    } else if (wanted == TW_HEADER_PRESENT || find->numeric_columns == 0) {
        heading.header = first;
    } else if (is_numbered_header(sample, first)) {
        heading.header = first;
        heading.guessed = true;
    }
    heading.first_row = first;
    return heading;
}

/* Units, a second row of names, or a ruler of dashes. One word in a row that is otherwise like data is
 * more likely a slip, which must be reported. */
static bool is_unit_row(const search *find, const tw_record *record) {
    const likeness like = compare(find, record);
    int64_t signs = 0;
    for (int64_t j = 0; j < record->count; j++) {
        const tw_sample_cell *cell = &record->cells[j];
        signs += cell->kind == TW_KIND_PLACEHOLDER ||
                 (cell->kind == TW_KIND_WORD && strchr("-=:([", *cell->text.begin));
    }
    return record->count > 1 && tw_record_fits(record, find->sample->width) && like.values == 0 &&
           like.typos == 0 && (like.misfits > 1 || like.misfits + signs >= record->filled);
}

tw_code tw_heading_find(const tw_sample *sample, tw_header wanted, tw_heading *heading, tw_error *error) {
    search find = {.sample = sample, .kinds = calloc((size_t)sample->width, sizeof *find.kinds)};
    if (!find.kinds) {
        return tw_out_of_memory(error);
    }
    for (int64_t j = 0; j < sample->width; j++) {
        find.kinds[j] = kind_of_column(sample, j);
        find.numeric_columns += find.kinds[j] != TW_KIND_WORD;
    }
    *heading = find_heading(&find, wanted);
    if (heading->header >= 0) {
        const int64_t deepest = tw_min(heading->header + 1 + MOST_UNIT_ROWS, sample->count);
        heading->first_row = heading->header + 1;
        while (heading->first_row < deepest && is_unit_row(&find, &sample->records[heading->first_row])) {
            heading->first_row++;
        }
    }
    free(find.kinds);
    return TW_OK;
}
