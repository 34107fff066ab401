/* From bytes to chunks of numbered lines of UTF-8. */
#include "io/sheet.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "io/lanes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    CHUNK_BYTES = 1 << 16,
    STRETCH_BYTES = 64 * TW_LANES, /* a lane counts no further than 255 */
};

/* Counts LF, and CR without an LF after it. Says also whether any byte lies beyond ASCII. */
static int64_t survey_bytes(tw_span text, bool *beyond_ascii) {
    int64_t count = 0;
    unsigned char seen = 0;
    for (; tw_span_length(text) >= STRETCH_BYTES; text.begin += STRETCH_BYTES) {
        tw_lanes counts = {0};
        tw_lanes bits = {0};
        for (int i = 0; i < STRETCH_BYTES; i += TW_LANES) {
            const tw_lanes bytes = tw_load_lanes(text.begin + i);
            counts -=
                (tw_lanes)((bytes == '\n') | ((bytes == '\r') & (tw_load_lanes(text.begin + i + 1) != '\n')));
            bits |= bytes;
        }
        for (int lane = 0; lane < TW_LANES; lane++) {
            count += counts[lane];
            seen |= bits[lane];
        }
    }
    for (const char *at = text.begin; at < text.end; at++) {
        count += *at == '\n' || (*at == '\r' && at[1] != '\n');
        seen |= (unsigned char)*at;
    }
    *beyond_ascii = seen & 0x80;
    return count;
}

int64_t tw_count_line_ends(tw_span text) {
    bool beyond_ascii = false;
    return survey_bytes(text, &beyond_ascii);
}

int64_t tw_sheet_line(const tw_sheet *sheet, const char *at) {
    int64_t low = 0;
    for (int64_t high = sheet->chunk_count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        *(sheet->chunks[middle].text.begin <= at ? &low : &high) = middle;
    }
    return sheet->chunks[low].first_line + tw_count_line_ends((tw_span){sheet->chunks[low].text.begin, at});
}

tw_code tw_sheet_note_skipped(const tw_sheet *sheet, tw_span skipped, const char *what, tw_error *error) {
    const char filler[] = {sheet->separator, '"', '\n', '\r', ' ', '\t', '\x1A', '\0'};
    while (skipped.begin < skipped.end && strchr(filler, *skipped.begin)) {
        skipped.begin++;
    }
    while (skipped.begin < skipped.end && strchr(filler, skipped.end[-1])) {
        skipped.end--;
    }
    if (skipped.begin == skipped.end) {
        return TW_OK;
    }
    const int64_t first = tw_sheet_line(sheet, skipped.begin);
    const int64_t last = tw_sheet_line(sheet, skipped.end - 1);
    const tw_excerpt start = tw_excerpt_of(tw_line_take(&skipped));
    if (first == last) {
        return tw_table_add_note(sheet->table, error, "Line %" PRId64 " ('%s') was skipped as %s.", first,
                                 start.text, what);
    }
    return tw_table_add_note(sheet->table, error,
                             "Lines %" PRId64 " to %" PRId64 " (from '%s') were skipped as %s.", first, last,
                             start.text, what);
}

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

/* Converts as much of `text` as there is room for. False at bytes that do not decode. */
static bool convert(iconv_t converter, tw_span *text, char *room, size_t *room_size) {
    char *input = (char *)text->begin;
    size_t input_size = (size_t)tw_span_length(*text);
    const bool decoded =
        iconv(converter, &input, &input_size, &room, room_size) != (size_t)-1 || errno == E2BIG;
    text->begin = input;
    return decoded;
}

static tw_code refuse_bytes(const tw_sheet *sheet, int64_t line, tw_error *error) {
    const char *encoding = sheet->options->encoding, *file = tw_sheet_file(sheet, &line);
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s, line %" PRId64
                   ": the bytes are not %s text; name the file's encoding, as in --encoding "
                   "windows-1252 or --encoding utf-16, or save it as UTF-8",
                   file, line, encoding ? tw_excerpt_of_name(encoding).text : "UTF-8");
}

tw_code tw_sheet_recode(const tw_sheet *sheet, tw_span *rest, tw_bytes *recoded, tw_error *error) {
    do {
        char *room = NULL;
        TW_TRY(tw_bytes_reserve(recoded, TW_BYTES_STEP, sheet->source, &room, error));
        size_t left = TW_BYTES_STEP;
        const bool decoded = convert(sheet->converter, rest, room, &left);
        const bool is_cut_off = !decoded && errno == EINVAL && sheet->unfinished;
        tw_bytes_extend(recoded, TW_BYTES_STEP - left);
        if (!decoded) {
            const int64_t line = sheet->lines_before + 1 + tw_count_line_ends(tw_bytes_span(recoded));
            return is_cut_off ? TW_OK : refuse_bytes(sheet, line, error);
        }
    } while (rest->begin < rest->end);
    return TW_OK;
}

static const char *skip_ascii(const char *at, const char *end) {
    while (at < end && tw_first_flagged(tw_load_word(at)) == 8) {
        at += 8;
    }
    at += tw_first_flagged(tw_load_word(at));
    return at < end ? at : end;
}

/* The first byte that is not UTF-8, or NULL. iconv sees only the runs beyond ASCII, as it is slower
 * than the rest of reading. */
static const char *find_bad_byte(iconv_t converter, tw_span text) {
    for (tw_span run = {text.begin, text.begin}; run.end < text.end;) {
        run.begin = run.end = skip_ascii(run.end, text.end);
        while (run.end < text.end && *run.end & 0x80) {
            run.end++;
        }
        while (run.begin < run.end) {
            char room[1024];
            size_t room_size = sizeof room;
            if (!convert(converter, &run, room, &room_size)) {
                return run.begin;
            }
        }
    }
    return NULL;
}

typedef struct check {
    const char *bad_byte;
    bool failed; /* for want of memory */
} check;

typedef struct checking {
    tw_sheet *sheet;
    check *checks;
} checking;

static void check_chunk(void *context, int64_t task, int thread) {
    (void)thread;
    const checking *job = context;
    tw_chunk *chunk = &job->sheet->chunks[task];
    bool beyond_ascii = false;
    tw_pager_touch(job->sheet->pager, chunk->text.begin);
    chunk->line_ends = survey_bytes(chunk->text, &beyond_ascii);
    if (!beyond_ascii) {
        return;
    }
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    job->checks[task].failed = !is_open(converter);
    if (is_open(converter)) {
        job->checks[task].bad_byte = find_bad_byte(converter, chunk->text);
        iconv_close(converter);
    }
}

static void cut_chunks(tw_sheet *sheet) {
    tw_span rest = sheet->text;
    do {
        const char *begin = rest.begin;
        tw_pager_touch(sheet->pager, begin);
        rest.begin += tw_min(tw_span_length(rest), CHUNK_BYTES);
        tw_line_take(&rest);
        sheet->chunks[sheet->chunk_count++] = (tw_chunk){.text = {begin, rest.begin}};
    } while (rest.begin < rest.end);
}

static tw_code number_lines(tw_sheet *sheet, check *checks, tw_error *error) {
    cut_chunks(sheet);
    tw_parallel(sheet->threads, sheet->chunk_count, check_chunk, &(checking){sheet, checks});
    int64_t line = sheet->lines_before + 1;
    for (int64_t i = 0; i < sheet->chunk_count; i++) {
        sheet->chunks[i].first_line = line;
        line += sheet->chunks[i].line_ends;
    }
    for (int64_t i = 0; i < sheet->chunk_count; i++) {
        if (checks[i].failed) {
            return tw_out_of_memory(error);
        }
        if (checks[i].bad_byte) {
            return refuse_bytes(sheet, tw_sheet_line(sheet, checks[i].bad_byte), error);
        }
    }
    return TW_OK;
}

/* Zeros are valid UTF-8, but among the first characters they mean wide characters or binary data. */
static bool starts_with_zeros(tw_span text) {
    return memchr(text.begin, 0, (size_t)tw_min(tw_span_length(text), 4)) != NULL;
}

tw_code tw_sheet_cut(tw_sheet *sheet, tw_span text, tw_error *error) {
    sheet->text = text;
    tw_span_take(&sheet->text, "\uFEFF");
    if (sheet->lines_before == 0 && starts_with_zeros(sheet->text)) {
        return refuse_bytes(sheet, 1, error);
    }
    const size_t most_chunks = (size_t)(tw_span_length(text) / CHUNK_BYTES + 1);
    free(sheet->chunks);
    sheet->chunk_count = 0;
    sheet->chunks = calloc(most_chunks, sizeof *sheet->chunks);
    check *checks = calloc(most_chunks, sizeof *checks);
    const tw_code code =
        sheet->chunks && checks ? number_lines(sheet, checks, error) : tw_out_of_memory(error);
    free(checks);
    return code;
}
