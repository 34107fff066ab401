/* Parsing the lines on all threads. Each chunk gets room for as many rows as it has lines, and as many
 * entries as it has colons. What comments and blank lines leave unused is closed up afterwards. */
#include "io/libsvm.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/threads.h"
#include "io/plain.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct share {
    int64_t first_row, rows, first_entry, entries;
    uint32_t least_index, greatest_index;
    tw_span odd_label, bad_word;
} share;

typedef struct parsing {
    const tw_sheet *sheet;
    tw_libsvm_lines *lines;
    share *shares; /* one for each chunk */
} parsing;

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

tw_span tw_libsvm_take_row(tw_span *text) {
    while (text->begin < text->end) {
        tw_span line = tw_line_take(text);
        const char *comment = memchr(line.begin, '#', (size_t)tw_span_length(line));
        line.end = comment ? comment : line.end;
        tw_span_take(&line, "\uFEFF"); /* of a file that was joined to another */
        while (line.begin < line.end && (is_blank(line.end[-1]) || line.end[-1] == '\x1A')) {
            line.end--;
        }
        if (line.begin < line.end) {
            return line;
        }
    }
    return *text;
}

tw_span tw_libsvm_take_word(tw_span *line) {
    while (line->begin < line->end && is_blank(*line->begin)) {
        line->begin++;
    }
    const char *begin = line->begin;
    while (line->begin < line->end && !is_blank(*line->begin)) {
        line->begin++;
    }
    return (tw_span){begin, line->begin};
}

TW_HOT const char *take_number(const char *at, const char *end, double *value) {
    return tw_plain_number(at + (*at == '+' && at[1] != '-'), end, '.', value);
}

const char *tw_libsvm_number(tw_span text, double *value) {
    return take_number(text.begin, text.end, value);
}

/* Reads digits and a colon, and returns what follows; NULL if they are not there. An index that is too large
 * becomes UINT64_MAX. */
TW_HOT const char *take_index(const char *at, uint64_t *index) {
    const char *first = at;
    tw_digit_run run = tw_digit_run_at(at);
    *index = run.value;
    for (at += run.count; run.count == 8; at += run.count) {
        run = tw_digit_run_at(at);
        *index = tw_append_digits(run, index) ? *index : UINT64_MAX;
    }
    return at > first && *at == ':' ? at + 1 : NULL;
}

/* A line that is only to be predicted may start with its first entry. */
static void take_label(tw_span *line, share *own, double *label) {
    tw_span rest = *line;
    const tw_span word = tw_libsvm_take_word(&rest);
    const bool absent = memchr(word.begin, ':', (size_t)tw_span_length(word)) != NULL;
    *line = absent ? *line : rest;
    if (absent || tw_libsvm_number(word, label) != word.end) {
        *label = NAN;
        const bool missing = absent || tw_value_of(word).kind <= TW_KIND_PLACEHOLDER;
        own->odd_label = missing || own->odd_label.begin ? own->odd_label : word;
    }
}

static void take_query(tw_span *line, double *query) {
    tw_span rest = *line;
    tw_span word = tw_libsvm_take_word(&rest);
    if (tw_span_take(&word, "qid:") && tw_libsvm_number(word, query) == word.end) {
        *line = rest;
    } else {
        *query = NAN;
    }
}

static void take_entries(tw_span line, const tw_libsvm_lines *lines, share *own) {
    uint32_t *indices = lines->indices + own->first_entry;
    double *values = lines->values + own->first_entry;
    tw_breaks breaks = {0};
    for (const char *at = line.begin; at < line.end;) {
        const char *end = tw_breaks_take(&breaks, at, ' ');
        if (is_blank(*at)) {
            at++;
            continue;
        }
        uint64_t index = 0;
        double value = 0;
        const char *next = take_index(at, &index);
        next = next ? take_number(next, line.end, &value) : NULL;
        if (!next || index > UINT32_MAX || (next < line.end && !is_blank(*next))) {
            own->bad_word = tw_libsvm_take_word(&(tw_span){at, line.end});
            return;
        }
        indices[own->entries] = (uint32_t)index;
        values[own->entries++] = value;
        own->least_index = index < own->least_index ? (uint32_t)index : own->least_index;
        own->greatest_index = index > own->greatest_index ? (uint32_t)index : own->greatest_index;
        at = (end ? end : next) + 1;
    }
}

/* For now a row's start is counted from the chunk's first entry. */
static void parse_chunk(void *context, int64_t task, int thread) {
    const parsing *job = context;
    const tw_libsvm_lines *lines = job->lines;
    share own = job->shares[task];
    tw_span text = job->sheet->chunks[task].text;
    for (tw_span line; !own.bad_word.begin && tw_span_length(line = tw_libsvm_take_row(&text)) > 0;) {
        const int64_t row = own.first_row + own.rows++;
        lines->starts[row] = own.entries;
        take_label(&line, &own, &lines->labels[row]);
        take_query(&line, &lines->queries[row]);
        take_entries(line, lines, &own);
    }
    job->shares[task] = own;
    const tw_read_options *options = job->sheet->options;
    if (thread == 0 && options->progress) {
        options->progress(options->user, "reading", (double)(task + 1) / (double)job->sheet->chunk_count);
    }
}

static void count_colons(void *context, int64_t task, int thread) {
    (void)thread;
    const parsing *job = context;
    int64_t count = 0;
    tw_pager_touch(job->sheet->pager, job->sheet->chunks[task].text.begin);
    for (tw_span text = job->sheet->chunks[task].text; text.begin < text.end;) {
        const int64_t length = tw_min(tw_span_length(text), 240); /* a byte can count so far, in a vector */
        uint8_t colons = 0;
        for (int64_t i = 0; i < length; i++) {
            colons += text.begin[i] == ':';
        }
        count += colons;
        text.begin += length;
    }
    job->shares[task].entries = count;
}

static bool make_room(const parsing *job) {
    const tw_sheet *sheet = job->sheet;
    int64_t rows = 0, entries = 0;
    tw_parallel(sheet->threads, sheet->chunk_count, count_colons, (void *)job);
    for (int64_t k = 0; k < sheet->chunk_count; k++) {
        const int64_t colons = job->shares[k].entries;
        job->shares[k] = (share){.first_row = rows, .first_entry = entries, .least_index = UINT32_MAX};
        rows += sheet->chunks[k].line_ends + 1;
        entries += colons;
    }
    tw_libsvm_lines *lines = job->lines;
    *lines = (tw_libsvm_lines){.least_index = UINT32_MAX};
    lines->labels = tw_table_allocate(sheet->table, rows, sizeof *lines->labels);
    lines->queries = tw_table_allocate(sheet->table, rows, sizeof *lines->queries);
    lines->starts = tw_table_allocate(sheet->table, rows + 1, sizeof *lines->starts);
    lines->indices = tw_table_allocate(sheet->table, entries, sizeof *lines->indices);
    lines->values = tw_table_allocate(sheet->table, entries, sizeof *lines->values);
    return lines->labels && lines->queries && lines->starts && lines->indices && lines->values;
}

static const char *fault_of(tw_span word) {
    uint64_t index = 0;
    const char *value = take_index(word.begin, &index);
    if (!memchr(word.begin, ':', (size_t)tw_span_length(word))) {
        return "is not index:value, which all that follows the label must be; a comment starts with #";
    }
    if (!value) {
        return "does not start with an index, which is a whole number from 0";
    }
    if (index > UINT32_MAX) {
        return "has an index beyond 4294967295, which is the limit; number the columns afresh";
    }
    if (value == word.end) {
        return "has no value after its colon";
    }
    return "has a value that is not a finite number, such as 2, -0.5 or 1e-3; correct it, or remove its line";
}

static tw_code refuse_word(const tw_sheet *sheet, tw_span word, tw_error *error) {
    const char *line = word.begin;
    while (line > sheet->text.begin && line[-1] != '\n' && line[-1] != '\r') {
        line--;
    }
    int64_t number = tw_sheet_line(sheet, word.begin);
    const char *file = tw_sheet_file(sheet, &number);
    return TW_FAIL(error, TW_ERROR_INPUT, "%s, line %" PRId64 ", character %td: '%s' %s", file, number,
                   word.begin - line + 1, tw_excerpt_of(word).text, fault_of(word));
}

static void join(tw_libsvm_lines *lines, const share *next) {
    for (int64_t row = next->first_row; row < next->first_row + next->rows; row++, lines->rows++) {
        lines->labels[lines->rows] = lines->labels[row];
        lines->queries[lines->rows] = lines->queries[row];
        lines->starts[lines->rows] = lines->starts[row] + lines->count;
    }
    const size_t moved = next->first_entry > lines->count ? (size_t)next->entries : 0;
    memmove(lines->indices + lines->count, lines->indices + next->first_entry,
            moved * sizeof *lines->indices);
    memmove(lines->values + lines->count, lines->values + next->first_entry, moved * sizeof *lines->values);
    lines->count += next->entries;
    lines->starts[lines->rows] = lines->count;
    lines->least_index = (uint32_t)tw_min(lines->least_index, next->least_index);
    lines->greatest_index = (uint32_t)tw_max(lines->greatest_index, next->greatest_index);
    lines->odd_label = lines->odd_label.begin ? lines->odd_label : next->odd_label;
}

static tw_code parse(parsing *job, tw_error *error) {
    const tw_sheet *sheet = job->sheet;
    if (!job->shares || !make_room(job)) {
        return tw_out_of_memory(error);
    }
    tw_parallel(sheet->threads, sheet->chunk_count, parse_chunk, job);
    for (const share *next = job->shares; next < job->shares + sheet->chunk_count; next++) {
        if (next->bad_word.begin) {
            return refuse_word(sheet, next->bad_word, error);
        }
        join(job->lines, next);
    }
    return TW_OK;
}

tw_code tw_libsvm_parse(const tw_sheet *sheet, tw_libsvm_lines *lines, tw_error *error) {
    parsing job = {sheet, lines, tw_allocate(sheet->chunk_count, sizeof *job.shares)};
    const tw_code code = parse(&job, error);
    free(job.shares);
    return code;
}
