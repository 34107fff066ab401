#include "io/sample.h"

#include "base/error.h"
#include "base/growth.h"

#include <inttypes.h>

enum {
    MOST_RECORDS = 256,
    FEWEST_RECORDS = 8,
    ENOUGH_BYTES = 1 << 18,
    NO_SEPARATOR = '\n', /* which leaves one cell on each line */
};

typedef struct cutter {
    tw_span rest;
    int64_t cell_count, cell_capacity;
} cutter;

static tw_code cut_record(const tw_sheet *sheet, cutter *cut, tw_sample *sample, tw_record *record,
                          tw_error *error) {
    record->text.begin = cut->rest.begin;
    for (tw_ending ending = TW_ENDS_CELL; ending == TW_ENDS_CELL;) {
        if (record->count == TW_MOST_COLUMNS) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "%s, line %" PRId64
                           ": more than %d cells, which is the limit; check the file's line ends",
                           sheet->source, tw_sheet_line(sheet, record->text.begin), TW_MOST_COLUMNS);
        }
        tw_sample_cell *cells =
            tw_grow(sample->cells, &cut->cell_capacity, cut->cell_count + 1, sizeof *cells);
        if (!cells) {
            return tw_out_of_memory(error);
        }
        sample->cells = cells;
        const tw_token token = tw_token_take(&cut->rest, sample->separator);
        cells[cut->cell_count++] = (tw_sample_cell){.text = token.text, .quoted = token.quoted};
        record->count++;
        if (token.text.begin < token.text.end || token.ending == TW_ENDS_IN_QUOTE) {
            record->filled++;
            record->extent = record->count;
        }
        ending = token.ending;
    }
    record->text.end = cut->rest.begin;
    return TW_OK;
}

static bool starts_comment(tw_span text) {
    return tw_span_take(&text, "#") && (text.begin == text.end || strchr(" #\r\n", *text.begin));
}

static tw_code cut_records(const tw_sheet *sheet, tw_span text, tw_sample *sample, tw_error *error) {
    sample->records = calloc(MOST_RECORDS, sizeof *sample->records);
    if (!sample->records) {
        return tw_out_of_memory(error);
    }
    cutter cut = {.rest = text};
    bool after_blank = false;
    while (cut.rest.begin < text.end && sample->count < MOST_RECORDS &&
           (sample->count < FEWEST_RECORDS || cut.rest.begin - text.begin < ENOUGH_BYTES)) {
        if (tw_is_line_end(*cut.rest.begin) || (sample->count > 1 && starts_comment(cut.rest))) {
            after_blank |= tw_span_length(tw_line_take(&cut.rest)) == 0;
            continue;
        }
        tw_record record = {.after_blank = after_blank};
        TW_TRY(cut_record(sheet, &cut, sample, &record, error));
        after_blank = record.filled == 0;
        if (after_blank) {
            cut.cell_count -= record.count;
        } else {
            sample->records[sample->count++] = record;
        }
    }
    for (int64_t i = 0, first = 0; i < sample->count; first += sample->records[i++].count) {
        sample->records[i].cells = sample->cells + first;
    }
    return TW_OK;
}

static void classify_cells(tw_sample *sample) {
    tw_sample_cell *cell = sample->cells;
    for (int64_t i = 0; i < sample->count; i++) {
        for (int64_t j = 0; j < sample->records[i].count; j++, cell++) {
            const tw_value value = tw_value_of(cell->text);
            cell->kind = value.kind;
            cell->convention = (signed char)tw_value_convention(&value);
        }
    }
}

/* Sets the width from the commonest number of cells above one, and returns how many records fit it. */
static int64_t find_width(tw_sample *sample) {
    int64_t usual = 1;
    int64_t most_votes = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        const int64_t count = sample->records[i].count;
        int64_t votes = 0;
        for (int64_t k = 0; count > 1 && count != usual && k < sample->count; k++) {
            votes += sample->records[k].count == count;
        }
        if (votes > most_votes || (votes > 0 && votes == most_votes && count > usual)) {
            usual = count;
            most_votes = votes;
        }
    }
    sample->width = 1;
    for (int64_t i = 0; i < sample->count; i++) {
        if (sample->records[i].count == usual) {
            sample->width = tw_max(sample->width, sample->records[i].extent);
        }
    }
    return most_votes;
}

/* Whether the cell looks cut at the right places: it is a value, or it holds no other separator. Between
 * tabs, a comma or a semicolon with a space after it is prose. */
static bool is_clean(const tw_sample_cell *cell, char separator) {
    if (cell->quoted || cell->kind != TW_KIND_WORD) {
        return true;
    }
    for (const char *at = cell->text.begin; at < cell->text.end; at++) {
        const bool prose = separator == '\t' && at + 1 < cell->text.end && at[1] == ' ';
        if (((*at == ',' || *at == ';') && !prose) || *at == '\t' || *at == '|' || *at == '"' ||
            (*at == ' ' && at[1] == ' ')) {
            return false;
        }
    }
    return true;
}

/* A point for each record of the usual width, and up to one more for its clean cells. */
static double score_of(const tw_sample *sample) {
    double score = 0;
    for (const tw_record *record = sample->records; record < sample->records + sample->count; record++) {
        if (tw_record_fits(record, sample->width)) {
            int64_t clean = 0;
            for (int64_t j = 0; j < record->count; j++) {
                clean += is_clean(&record->cells[j], sample->separator);
            }
            score += 1 + (double)clean / (double)record->count;
        }
    }
    return score / (double)sample->count;
}

/* Takes the sample, and scores it; 0 if the separator divides too few of the records alike. */
static tw_code try_separator(const tw_sheet *sheet, tw_span text, tw_sample *sample, double *score,
                             tw_error *error) {
    *score = 0;
    TW_TRY(cut_records(sheet, text, sample, error));
    const int64_t votes = find_width(sample);
    const bool given = sheet->separator || sample->separator == NO_SEPARATOR;
    if (given || votes * (sample->separator == ' ' ? 2 : 5) > sample->count) {
        classify_cells(sample);
        *score = sample->count > 0 ? score_of(sample) : 0;
    }
    return TW_OK;
}

/* The text from the last of the comment lines that it starts with, since that one may be the header. */
static tw_span from_last_comment(tw_span text) {
    const char *last = text.begin;
    for (tw_span rest = text; starts_comment(rest);) {
        last = rest.begin;
        tw_line_take(&rest);
        if (rest.begin == rest.end) {
            return text;
        }
    }
    return (tw_span){last, text.end};
}

/* A name above 12,5 or "31 Jan 2024": what looks like a separator is part of the values. */
static bool is_one_column(const tw_sample *sample) {
    if (sample->count < 2 || sample->records[0].count > 1 || sample->records[1].after_blank) {
        return false;
    }
    for (int64_t i = 1; i < sample->count; i++) {
        if (tw_value_of(tw_trim(sample->records[i].text)).kind == TW_KIND_WORD) {
            return false;
        }
    }
    return true;
}

tw_code tw_sample_take(const tw_sheet *sheet, tw_sample *sample, tw_error *error) {
    const tw_span text = from_last_comment(sheet->body);
    double best = 0;
    for (const char *separator = "\t;|, "; !sheet->separator && *separator; separator++) {
        tw_sample trial = {.separator = *separator};
        double score = 0;
        const tw_code code = try_separator(sheet, text, &trial, &score, error);
        if (score > best) {
            best = score;
            tw_sample_free(sample);
            *sample = trial;
        } else {
            tw_sample_free(&trial);
        }
        TW_TRY(code);
    }
    if (best > 0 && !is_one_column(sample)) {
        return TW_OK;
    }
    tw_sample_free(sample);
    sample->separator = (char)(sheet->separator ? sheet->separator : NO_SEPARATOR);
    return try_separator(sheet, text, sample, &best, error);
}

void tw_sample_free(tw_sample *sample) {
    free(sample->records);
    free(sample->cells);
    memset(sample, 0, sizeof *sample);
}
