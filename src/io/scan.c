/* Reading the rows into slots, a chunk to a thread.
 *
 * A chunk has a slot for each of its lines, and reads the rows that start in it. It assumes that its
 * first line starts a row, which is wrong inside a quoted cell. So afterwards each start is checked
 * against the place where the chunk before it finished, and the few that differ are read again. */
#include "io/sheet.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "io/plain.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_GUESSES = 16,
    SLOTS_IN_CACHE_LINE = 8,
};

/* What a chunk met in a column that it parses. */
enum {
    MET_MISSING = 1,
    MET_OTHER = 2
};

typedef enum flaw {
    NO_FLAW = 0,
    RAGGED_ROW,
    OPEN_QUOTE,
    LONG_CELL,
} flaw;

/* The work on one chunk. */
typedef struct part {
    tw_span text;
    int64_t first_slot;
    uint8_t *met; /* for each field */

    const char *start, *finish, *last_row;
    int64_t rows;
    flaw flaw; /* of the row at `finish` */
} part;

/* The little of a field that the inner loop needs. */
typedef struct lane {
    char mark, ending;
    bool located;
} lane;

typedef struct scan {
    tw_sheet *sheet;
    part *parts;
    int64_t part_count;
    lane *lanes;
    uint8_t *met;
    int64_t stride; /* between the slots of two fields */
} scan;

/* Takes the rest of a row. Returns the number of its cells, and in `filled` of those that are not empty. */
static int64_t take_row(tw_span *rest, char separator, int64_t *filled) {
    int64_t cells = 0;
    *filled = 0;
    for (tw_ending ending = TW_ENDS_CELL; ending == TW_ENDS_CELL; cells++) {
        const tw_token token = tw_token_take(rest, separator);
        *filled += token.text.begin < token.text.end || token.ending == TW_ENDS_IN_QUOTE;
        ending = token.ending;
    }
    return cells;
}

static bool take_repeated_header(const tw_sheet *sheet, tw_span *rest) {
    const int64_t length = tw_span_length(sheet->header);
    tw_span after = *rest;
    tw_span_take(&after, "\uFEFF");
    if (length == 0 || tw_span_length(after) < length || *after.begin != *sheet->header.begin ||
        memcmp(after.begin, sheet->header.begin, (size_t)length) != 0) {
        return false;
    }
    after.begin += length;
    const bool repeated = tw_span_length(tw_line_take(&after)) == 0;
    *rest = repeated ? after : *rest;
    return repeated;
}

static bool starts_number(const char *at) {
    return tw_is_digit(at[*at == '-']);
}

/* Takes a row that holds no data: an empty one, a comment, or the header again. */
static bool take_other_row(const tw_sheet *sheet, tw_span *rest) {
    const char first = *rest->begin;
    if (take_repeated_header(sheet, rest)) {
        return true;
    }
    if (tw_is_letter(first) ||
        (first == '"' && (tw_is_letter(rest->begin[1]) || starts_number(rest->begin + 1)))) {
        return false;
    }
    tw_span after = *rest;
    const tw_token token = tw_token_take(&after, sheet->separator);
    if (first != '#' && token.text.begin < token.text.end) {
        return false;
    }
    int64_t filled = 0;
    after = *rest;
    const int64_t cells = take_row(&after, sheet->separator, &filled);
    if (first == '#' && (cells < sheet->width || (sheet->fields[0].numeric && rest->begin[1] == ' '))) {
        tw_line_take(rest);
        return true;
    }
    /* A prediction is due even for a row whose cells are all missing. */
    const bool is_due = sheet->demands && cells >= sheet->width && sheet->separator != ' ';
    *rest = filled == 0 && !is_due ? after : *rest;
    return filled == 0 && !is_due;
}

static tw_place place_of(const tw_sheet *sheet, tw_span text, bool quoted) {
    return (tw_place){(uint64_t)(text.begin - sheet->text.begin), (uint64_t)tw_span_length(text), quoted};
}

static void store(const scan *job, part *chunk, int64_t field, tw_token token, tw_slot *slot) {
    const tw_span text = token.text;
    if (job->lanes[field].located) {
        slot->place = place_of(job->sheet, text, token.quoted);
    } else if (tw_plain_number(text.begin + (*text.begin == '+' && text.begin[1] != '-'), text.end,
                               job->lanes[field].mark, &slot->number) != text.end) {
        slot->number = NAN;
        chunk->met[field] |= tw_is_missing(text) ? MET_MISSING : MET_OTHER;
    }
}

/* Reads any cell, and checks that the row ends with its last field. */
static flaw scan_cell(const scan *job, part *chunk, int64_t field, tw_span *rest, tw_slot *slot) {
    const tw_sheet *sheet = job->sheet;
    const tw_token token = tw_token_take(rest, sheet->separator);
    if (token.ending == TW_ENDS_IN_QUOTE) {
        return OPEN_QUOTE;
    }
    if (tw_span_length(token.text) > TW_LONGEST_CELL) {
        return LONG_CELL;
    }
    if (sheet->separator == ' ' && !token.quoted && token.text.begin == token.text.end) {
        return RAGGED_ROW; /* these were spaces at the end of a short row */
    }
    store(job, chunk, field, token, slot);
    if (field + 1 < sheet->width) {
        return token.ending == TW_ENDS_CELL ? NO_FLAW : RAGGED_ROW;
    }
    int64_t filled = 0;
    if (token.ending == TW_ENDS_CELL) {
        take_row(rest, sheet->separator, &filled);
    }
    return filled == 0 ? NO_FLAW : RAGGED_ROW;
}

/* The shortcut for a cell that is a plain number and nothing else, perhaps in quotes or after spaces. Returns
 * where it ends, or NULL. */
TW_HOT const char *scan_plain(const char *at, const char *end, char mark, double *number) {
    bool quoted = false;
    if (*at <= '"') {
        while (*at == ' ') {
            at++;
        }
        quoted = *at == '"';
        at += quoted;
    }
    at = tw_plain_number(at, end, mark, number);
    if (quoted) {
        return at && *at == '"' ? at + 1 : NULL;
    }
    return at;
}

/* The same for text that has no quotes around it and no padding. */
TW_HOT bool scan_bare(const tw_sheet *sheet, tw_span cell, tw_slot *slot) {
    slot->place = place_of(sheet, cell, false);
    return (signed char)*cell.begin > '"' && (signed char)cell.end[-1] > ' ';
}

static flaw scan_row(const scan *job, part *chunk, tw_span *rest, tw_slot *slot) {
    const lane *lanes = job->lanes;
    const int64_t width = job->sheet->width;
    const int64_t stride = job->stride;
    const char separator = job->sheet->separator;
    const char *at = rest->begin;
    tw_breaks breaks = {0};
    for (int64_t field = 0; field < width; field++, slot += stride) {
        __builtin_prefetch(slot + SLOTS_IN_CACHE_LINE, 1); /* too many streams for the processor to follow */
        const lane own = lanes[field];
        const char *end = tw_breaks_take(&breaks, at, separator);
        const char *found = own.located ? NULL : scan_plain(at, rest->end, own.mark, &slot->number);
        if (own.located && end && end > at && scan_bare(job->sheet, (tw_span){at, end}, slot)) {
            found = end;
        }
        if (found && found == end && *end == own.ending) {
            at = end + 1;
            continue;
        }
        breaks.flags = 0;
        if (found && (*found == own.ending || (own.ending == '\n' && *found == '\r' && found[1] == '\n'))) {
            at = found + 1 + (*found == '\r');
            continue;
        }
        rest->begin = at;
        const flaw met = scan_cell(job, chunk, field, rest, slot);
        if (met) {
            return met;
        }
        at = rest->begin;
    }
    rest->begin = at;
    return NO_FLAW;
}

static void scan_from(const scan *job, part *chunk, const char *start) {
    const tw_sheet *sheet = job->sheet;
    part work = {.text = chunk->text, .first_slot = chunk->first_slot, .met = chunk->met, .start = start};
    memset(work.met, 0, (size_t)sheet->width);
    tw_span rest = {start, sheet->body.end};
    while (rest.begin < work.text.end) {
        const char *row = rest.begin;
        if (!starts_number(row) && take_other_row(sheet, &rest)) {
            continue;
        }
        work.flaw = scan_row(job, &work, &rest, sheet->slots + work.first_slot + work.rows);
        if (work.flaw) {
            rest.begin = row;
            break;
        }
        work.last_row = row;
        work.rows++;
    }
    work.finish = rest.begin;
    *chunk = work;
}

static void scan_part(void *context, int64_t task, int thread) {
    const scan *job = context;
    part *chunk = &job->parts[task];
    tw_span rest = chunk->text;
    scan_from(job, chunk, rest.begin);
    /* A flaw at the very start most likely means that the line is the tail of a quoted cell. */
    for (int guess = 0; guess < MOST_GUESSES && chunk->flaw && chunk->rows == 0; guess++) {
        tw_line_take(&rest);
        scan_from(job, chunk, rest.begin);
    }
    const tw_read_options *options = job->sheet->options;
    if (thread == 0 && options->progress) {
        options->progress(options->user, "reading", (double)(task + 1) / (double)job->part_count);
    }
}

static tw_code refuse_row(const tw_sheet *sheet, const char *row, flaw found, tw_error *error) {
    const int64_t line = tw_sheet_line(sheet, row);
    tw_span rest = {row, sheet->body.end};
    if (found == OPEN_QUOTE) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s, line %" PRId64
                       ": a quote opens in this row and is not closed%s; close it, or copy the "
                       "file again if it is truncated",
                       sheet->source, line,
                       tw_span_length(rest) > TW_LONGEST_CELL ? " within 1 MiB, the longest cell" : "");
    }
    if (found == LONG_CELL) {
        return TW_FAIL(
            error, TW_ERROR_INPUT,
            "%s, line %" PRId64
            ": a cell is longer than 1 MiB, which is the limit; shorten it, or check the --separator",
            sheet->source, line);
    }
    int64_t filled = 0;
    const int64_t cells = take_row(&rest, sheet->separator, &filled);
    const char *advice = "add the missing cells, which may be empty or NA";
    if (cells > sheet->width) {
        advice = "remove the extra cells, or put quotes around a cell that holds the separator";
    } else if (rest.begin == sheet->text.end && !tw_is_line_end(rest.begin[-1])) {
        advice = "the file ends inside this row, so it looks truncated; copy it again, or delete the row";
    }
    rest.begin = row;
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s, line %" PRId64 ": %" PRId64 " cell%s where the table has %" PRId64
                   " columns, in '%s'; %s",
                   sheet->source, line, cells, cells == 1 ? "" : "s", sheet->width,
                   tw_excerpt_of(tw_line_take(&rest)).text, advice);
}

static tw_code scan_parts(scan *job, tw_error *error) {
    tw_sheet *sheet = job->sheet;
    for (int64_t j = 0; j < sheet->width; j++) {
        const char ending = (char)(j + 1 < sheet->width ? sheet->separator : '\n');
        job->lanes[j] = (lane){sheet->fields[j].mark, ending, sheet->fields[j].located};
    }
    tw_parallel(sheet->threads, job->part_count, scan_part, job);
    sheet->rows = 0;
    const char *start = sheet->body.begin;
    for (part *chunk = job->parts; chunk < job->parts + job->part_count; chunk++) {
        if (chunk->start != start) {
            scan_from(job, chunk, start);
        }
        if (chunk->flaw == OPEN_QUOTE && sheet->unfinished) { /* the next piece may close it */
            job->part_count = chunk - job->parts + 1;
        } else if (chunk->flaw) {
            return refuse_row(sheet, chunk->finish, chunk->flaw, error);
        }
        start = chunk->finish;
        sheet->rows += chunk->rows;
        sheet->last_row = chunk->rows ? chunk->last_row : sheet->last_row;
    }
    sheet->finish = start;
    return TW_OK;
}

/* Passes on what the chunks met. Returns whether a field must be located after all. */
static bool merge_findings(const scan *job) {
    bool any_other = false;
    for (int64_t j = 0; j < job->sheet->width; j++) {
        uint8_t met = 0;
        for (int64_t i = 0; i < job->part_count; i++) {
            met |= job->parts[i].met[j];
        }
        job->sheet->fields[j].column.has_missing = met & MET_MISSING;
        job->sheet->fields[j].located |= (met & MET_OTHER) != 0;
        any_other |= (met & MET_OTHER) != 0;
    }
    return any_other;
}

/* Lines that started no row have left slots unused. */
static void close_gaps(void *context, int64_t field, int thread) {
    (void)thread;
    const scan *job = context;
    tw_slot *slots = job->sheet->fields[field].slots;
    int64_t row = 0;
    for (const part *chunk = job->parts; chunk < job->parts + job->part_count; chunk++) {
        if (chunk->first_slot != row) {
            memmove(slots + row, slots + chunk->first_slot, (size_t)chunk->rows * sizeof *slots);
        }
        row += chunk->rows;
    }
}

/* Clips the chunks to the body, and returns the slots that a field needs. */
static int64_t plan_parts(scan *job) {
    const tw_sheet *sheet = job->sheet;
    int64_t slots = 0;
    for (const tw_chunk *chunk = sheet->chunks; chunk < sheet->chunks + sheet->chunk_count; chunk++) {
        const tw_span text = {chunk->text.begin > sheet->body.begin ? chunk->text.begin : sheet->body.begin,
                              chunk->text.end < sheet->body.end ? chunk->text.end : sheet->body.end};
        if (text.begin >= text.end) {
            continue;
        }
        const bool whole = tw_span_length(text) == tw_span_length(chunk->text);
        const int64_t lines =
            (whole ? chunk->line_ends : tw_count_line_ends(text)) + (text.end == sheet->body.end);
        job->parts[job->part_count] =
            (part){.text = text, .first_slot = slots, .met = job->met + job->part_count * sheet->width};
        job->part_count++;
        slots += tw_min(lines, tw_span_length(text) / sheet->width + 1); /* a cell takes a byte at least */
    }
    return slots;
}

static tw_code allocate_slots(scan *job, int64_t slots, tw_error *error) {
    tw_sheet *sheet = job->sheet;
    /* An odd number of cache lines spreads the columns over all the sets of the cache. */
    job->stride = (tw_divide_up(slots, SLOTS_IN_CACHE_LINE) | 1) * SLOTS_IN_CACHE_LINE;
    tw_pager_free(sheet->pager, sheet->slots);
    sheet->slots = tw_pager_allocate(sheet->pager, job->stride * sheet->width, sizeof(tw_slot));
    if (!sheet->slots) {
        return tw_out_of_memory(error);
    }
    for (int64_t j = 0; j < sheet->width; j++) {
        sheet->fields[j].slots = sheet->slots + j * job->stride;
    }
    return TW_OK;
}

static tw_code run(scan *job, tw_error *error) {
    TW_TRY(allocate_slots(job, plan_parts(job), error));
    do {
        TW_TRY(scan_parts(job, error));
    } while (merge_findings(job));
    tw_parallel(job->sheet->threads, job->part_count > 1 ? job->sheet->width : 0, close_gaps, job);
    return TW_OK;
}

tw_code tw_sheet_scan(tw_sheet *sheet, tw_error *error) {
    scan job = {
        .sheet = sheet,
        .parts = calloc((size_t)sheet->chunk_count, sizeof *job.parts),
        .lanes = calloc((size_t)sheet->width, sizeof *job.lanes),
        .met = calloc((size_t)sheet->chunk_count, (size_t)sheet->width),
    };
    const tw_code code = job.parts && job.lanes && job.met ? run(&job, error) : tw_out_of_memory(error);
    free(job.parts);
    free(job.lanes);
    free(job.met);
    return code;
}
