/* Turning a column of text into levels, with one level for spellings that differ only by accident. */
#include "io/sheet.h"

#include "base/growth.h"
#include "base/memory.h"
#include "io/spelling.h"
#include "io/words.h"
#include "table/levels.h"
#include "table/ranks.h"

#include <inttypes.h>

enum {
    MOST_COMPARED_LEVELS = 10000, /* more are identifiers, in which case counts */
    LEVELS_IF_UNUSED = 256,       /* enough to meet a label that recurs, such as "Total" */
    CACHE_BITS = 9,
    BYTES_FOR_LEVEL = 100, /* beside its text, while it is found and sorted */
};

typedef struct coding {
    const tw_sheet *sheet;
    tw_field *field;
    tw_dictionary texts;
    int32_t *codes;
    char *buffer; /* for one cleaned cell */
    int64_t buffer_size;
} coding;

typedef struct recent {
    uint64_t head, tail;
    int32_t code;
    bool known;
} recent;

/* The one spelling of a boolean, as R and spreadsheets write it; any other text as it is. */
static tw_span boolean_spelling(tw_span text) {
    static const char *const truths[] = {"true", NULL};
    static const char *const falsehoods[] = {"false", NULL};
    if (tw_span_among(text, truths)) {
        return tw_span_of("TRUE");
    }
    return tw_span_among(text, falsehoods) ? tw_span_of("FALSE") : text;
}

bool tw_is_boolean(tw_span text) {
    return boolean_spelling(text).begin != text.begin;
}

static bool code_cell(coding *job, tw_span text, int32_t *code) {
    if (tw_is_missing(text)) {
        *code = TW_MISSING_LEVEL;
        return true;
    }
    char *buffer = tw_grow(job->buffer, &job->buffer_size, tw_span_length(text), 1);
    if (!buffer) {
        return false;
    }
    job->buffer = buffer;
    *code = tw_dictionary_add(&job->texts, boolean_spelling(tw_token_clean(text, buffer)));
    return *code >= 0;
}

/* The text itself, if it is short. A trimmed cell never ends in a zero, so its length is implied. */
static recent key_of(tw_span text) {
    static const uint64_t masks[] = {
        0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, UINT64_MAX};
    const int64_t length = tw_span_length(text);
    return (recent){.head = tw_load_word(text.begin) & masks[tw_min(length, 8)],
                    .tail = tw_load_word(text.begin + 8) & masks[tw_clamp(length - 8, 0, 8)],
                    .known = length <= 16};
}

/* Levels stay in memory, so a column of identifiers in a large table must not be finished. */
static bool has_too_many_levels(const coding *job) {
    const double bytes = 2 * (double)job->texts.byte_count + BYTES_FOR_LEVEL * (double)job->texts.count;
    return job->sheet->pager && !tw_pager_has_room(job->sheet->pager, 4 * bytes);
}

static bool refuse_levels(const coding *job) {
    job->field->column.fault = tw_format(
        "%s, column '%s': its more than %" PRId64 " different values do not fit in memory; leave it out "
        "with --exclude, or raise --memory",
        job->sheet->source, tw_excerpt_of_name(job->field->name).text, job->texts.count - 1);
    return job->field->column.fault != NULL;
}

/* The remaining rows get the first level. Only a last row that is empty still says something of the table. */
static void abridge(const coding *job, int64_t row) {
    const int64_t last = job->sheet->rows - 1;
    job->field->is_abridged = true;
    memset(job->codes + row, 0, (size_t)(last + 1 - row) * sizeof *job->codes);
    job->codes[last] = tw_is_missing(tw_sheet_cell(job->sheet, job->field, last)) ? TW_MISSING_LEVEL : 0;
}

/* Most columns repeat a few short texts, which a small cache answers without cleaning or searching. */
static bool code_cells(coding *job) {
    const tw_sheet *sheet = job->sheet;
    recent cache[1 << CACHE_BITS] = {{0}};
    for (int64_t row = 0; row < sheet->rows; row++) {
        tw_sheet_prefetch(sheet, job->field, row);
        const tw_span text = tw_sheet_cell(sheet, job->field, row);
        const recent key = key_of(text);
        recent *entry = &cache[(key.head + 31 * key.tail) * 0x9E3779B97F4A7C15U >> (64 - CACHE_BITS)];
        if (!(key.known && entry->known && entry->head == key.head && entry->tail == key.tail)) {
            tw_dictionary_prefetch(&job->texts,
                                   tw_sheet_cell(sheet, job->field, tw_min(row + 8, sheet->rows - 1)));
            *entry = key;
            const int64_t known = job->texts.count;
            if (!code_cell(job, text, &entry->code)) {
                return false;
            }
            if (entry->code == known && known == LEVELS_IF_UNUSED &&
                !tw_field_may_be_used(sheet, job->field)) {
                abridge(job, row);
                return true;
            }
            if (entry->code % 1024 == 1023 && has_too_many_levels(job)) {
                return refuse_levels(job);
            }
        }
        job->codes[row] = entry->code;
    }
    return true;
}

static bool is_preferred(const coding *job, const double *counts, int32_t text, int32_t other) {
    if (counts[text] != counts[other]) {
        return counts[text] > counts[other];
    }
    return strcmp(tw_dictionary_key(&job->texts, text).begin, tw_dictionary_key(&job->texts, other).begin) <
           0;
}

/* Sets same_as[i] to the commonest text that has the stem of text i, in any case. */
static bool group_by_case(const coding *job, int32_t *same_as) {
    tw_dictionary folded = {0};
    double *counts = tw_allocate_zeros(job->texts.count, sizeof *counts);
    int32_t *commonest = tw_allocate(job->texts.count, sizeof *commonest);
    bool done = counts && commonest;
    for (int64_t row = 0; done && row < job->sheet->rows; row++) {
        if (job->codes[row] != TW_MISSING_LEVEL) {
            counts[job->codes[row]]++;
        }
    }
    done = done && tw_team_sum(job->sheet->table->team, counts, job->texts.count, NULL) == TW_OK;
    for (int32_t i = 0; done && i < job->texts.count; i++) {
        const int64_t known = folded.count;
        const int32_t group = same_as[i] =
            tw_dictionary_add_folded(&folded, tw_stem_of(tw_dictionary_key(&job->texts, i)));
        done = group >= 0;
        if (done && (group == known || is_preferred(job, counts, i, commonest[group]))) {
            commonest[group] = i;
        }
    }
    for (int32_t i = 0; done && i < job->texts.count; i++) {
        same_as[i] = commonest[same_as[i]];
    }
    tw_dictionary_free(&folded);
    free(counts);
    free(commonest);
    return done;
}

/* Notes the spellings that differ only in case. They are merged unless one of them shows that case has a
 * meaning in this column, or the caller asked for the column as it is written. */
static bool settle_case(const coding *job, const int32_t *same_as, bool *merged) {
    int32_t example = -1;
    *merged = !job->field->keep_text;
    for (int32_t i = 0; i < job->texts.count; i++) {
        if (same_as[i] != i) {
            example = example < 0 ? i : example;
            *merged &= tw_has_ordinary_case(tw_dictionary_key(&job->texts, i)) &&
                       tw_has_ordinary_case(tw_dictionary_key(&job->texts, same_as[i]));
        }
    }
    if (example < 0) {
        return true;
    }
    free(job->field->note);
    job->field->note = tw_format(
        "Column '%s' has spellings that differ only in letter case, Unicode form or a final period, "
        "such as '%s' and '%s', %s.",
        tw_excerpt_of_name(job->field->name).text,
        tw_excerpt_of(tw_dictionary_key(&job->texts, same_as[example])).text,
        tw_excerpt_of(tw_dictionary_key(&job->texts, example)).text,
        *merged ? "which were merged; --categorical keeps them apart" : "which were kept apart");
    return job->field->note != NULL;
}

static bool note_subtotals(const coding *job) {
    for (int64_t i = 0; !job->field->note && i < job->texts.count; i++) {
        const tw_span text = tw_dictionary_key(&job->texts, i);
        if (tw_is_total_label(text)) {
            job->field->note =
                tw_format("Column '%s' has rows labelled '%s', which were read as data; remove them if they "
                          "sum up other rows.",
                          tw_excerpt_of_name(job->field->name).text, tw_excerpt_of(text).text);
            return job->field->note != NULL;
        }
    }
    return true;
}

static bool assign_levels(coding *job, bool compares) {
    const int64_t rows = job->sheet->rows;
    int32_t *same_as = NULL;
    bool merged = false;
    bool done = true;
    if (compares && job->texts.count <= MOST_COMPARED_LEVELS) {
        same_as = tw_allocate(job->texts.count, sizeof *same_as);
        done = same_as && group_by_case(job, same_as) && settle_case(job, same_as, &merged) &&
               note_subtotals(job);
    }
    int32_t *cells = memcpy(job->field->slots, job->codes, (size_t)rows * sizeof *cells);
    done = done && tw_levels_assign(&job->texts, merged ? same_as : NULL, cells, rows, &job->field->column);
    free(same_as);
    return done;
}

/* Ranks that have many levels keep their own, until a fit uses the column. A model has its own too. */
static bool settle_levels(coding *job) {
    tw_team *team = job->sheet->table->team;
    bool refused = job->field->column.fault != NULL;
    bool apart = job->texts.count > MOST_COMPARED_LEVELS || job->field->demand;
    if (tw_team_any(team, &refused, 1, NULL) != TW_OK || tw_team_any(team, &apart, 1, NULL) != TW_OK) {
        return false;
    }
    if (refused) {
        return job->field->column.fault || refuse_levels(job);
    }
    return (apart || tw_texts_unite(team, &job->texts, job->codes, job->sheet->rows, NULL) == TW_OK) &&
           assign_levels(job, !apart);
}

bool tw_field_categorise(const tw_sheet *sheet, tw_field *field) {
    coding job = {.sheet = sheet,
                  .field = field,
                  .codes = tw_pager_allocate(sheet->pager, sheet->rows, sizeof *job.codes)};
    const bool done = job.codes && code_cells(&job) && settle_levels(&job);
    tw_dictionary_free(&job.texts);
    tw_pager_free(sheet->pager, job.codes);
    free(job.buffer);
    return done;
}
