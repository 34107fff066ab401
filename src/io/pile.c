/* Going through the files of a pile, and making them agree. */
#include "io/pile.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/threads.h"
#include "io/foreign.h"
#include "io/npy.h"
#include "io/parts.h"
#include "io/pieces.h"
#include "table/ranks.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PIECE_FOR_THREAD = 1 << 21,
    MOST_NOTES = 10 /* on the layout of several files */
};

typedef struct reading {
    const tw_sources *sources;
    tw_pile pile;
    tw_demands expected; /* the pile's columns, by which a later file's header is known */
    const char *first_name;
    int64_t *order;         /* the present file's field for each of the pile's */
    tw_last_row *last_rows; /* of each file */
    bool is_spoilt;         /* a field has turned out to need the text of rows that were stored as numbers */
    tw_error *error;
} reading;

static bool is_blank(const tw_sheet *sheet, tw_span text) {
    while (text.begin < text.end && strchr(" \t\r\n", *text.begin)) {
        text.begin++;
    }
    return text.begin == text.end && !sheet->unfinished;
}

/* The first file that has rows gives the pile its fields. */
static tw_code take_fields(reading *job, const tw_sheet *first) {
    tw_sheet *sheet = &job->pile.sheet;
    const size_t width = (size_t)first->width;
    job->first_name = first->source;
    sheet->has_header = first->has_header;
    sheet->separator = first->separator;
    sheet->fields = calloc(width, sizeof *sheet->fields);
    job->pile.sums = calloc(width, sizeof *job->pile.sums);
    job->order = calloc(width, sizeof *job->order);
    job->expected.items = calloc(width, sizeof *job->expected.items);
    if (!sheet->fields || !job->pile.sums || !job->order || !job->expected.items) {
        return tw_out_of_memory(job->error);
    }
    TW_TRY(tw_table_create(0, &job->expected.names, job->error));
    sheet->width = first->width;
    for (int64_t j = 0; j < sheet->width; j++) {
        tw_field *from = &first->fields[j], *field = &sheet->fields[j];
        TW_TRY(tw_table_append(job->expected.names, from->name, (tw_column){0}, job->error));
        job->expected.items[j].levels = from->numeric ? NULL : &job->expected.names->names;
        *field = *from;
        field->is_empty = true;
        from->name_note = NULL;
        from->name = strdup(field->name);
        TW_TRY(from->name ? TW_OK : tw_out_of_memory(job->error));
    }
    return TW_OK;
}

static tw_code refuse_column(const reading *job, const char *lacking, const char *having, const char *name) {
    return TW_FAIL(job->error, TW_ERROR_INPUT,
                   "%s has no column '%s', which %s has; shards must have the same columns", lacking,
                   tw_excerpt_of_name(name).text, having);
}

/* A file without a header, as `split` leaves them, has the first one's columns in their order. */
static tw_code match_fields(reading *job, const tw_sheet *own) {
    const tw_sheet *sheet = &job->pile.sheet;
    if (!own->has_header && own->width != sheet->width) {
        return TW_FAIL(job->error, TW_ERROR_INPUT,
                       "%s has %" PRId64 " columns and no header, where %s has %" PRId64
                       "; shards must have the same columns",
                       own->source, own->width, job->first_name, sheet->width);
    }
    for (int64_t j = 0; j < sheet->width; j++) {
        job->order[j] = own->has_header ? -1 : j;
    }
    const char *extra = NULL;
    for (int64_t k = 0; own->has_header && k < own->width; k++) {
        const int64_t j = tw_table_index(job->expected.names, own->fields[k].name);
        if (j >= 0 && job->order[j] < 0) {
            job->order[j] = k;
        } else if (!extra) {
            extra = own->fields[k].name;
        }
    }
    for (int64_t j = 0; j < sheet->width; j++) {
        if (job->order[j] < 0) {
            return refuse_column(job, own->source, job->first_name, sheet->fields[j].name);
        }
    }
    return extra ? refuse_column(job, job->first_name, own->source, extra) : TW_OK;
}

/* A field that any piece has located is located in all. */
static void agree(reading *job, const tw_sheet *own) {
    tw_sheet *sheet = &job->pile.sheet;
    sheet->decimal = sheet->decimal == TW_UNSETTLED ? own->decimal : sheet->decimal;
    sheet->quotes_mean_text |= own->quotes_mean_text;
    for (int64_t j = 0; j < sheet->width; j++) {
        tw_field *field = &sheet->fields[j], *theirs = &own->fields[job->order[j]];
        job->is_spoilt |= theirs->located && !field->located && sheet->rows > 0;
        theirs->located = field->located |= theirs->located;
    }
}

static tw_code add_pieces(reading *job, tw_source *source, tw_pieces *pieces) {
    const tw_sheet *own = &pieces->sheet;
    const tw_read_options *options = job->pile.sheet.options;
    const int64_t most_rows = source->ends_in_sums ? source->rows : INT64_MAX;
    source->rows = 0;
    memset(job->pile.sums, 0, (size_t)own->width * sizeof *job->pile.sums);
    agree(job, own);
    do {
        TW_TRY(tw_pieces_next(pieces, tw_sheet_scan, job->error));
        agree(job, own);
        const int64_t rows = tw_min(own->rows, most_rows - source->rows);
        TW_TRY(rows > 0 && !job->is_spoilt ? tw_pile_add(&job->pile, own, job->order, rows, job->error)
                                           : TW_OK);
        source->rows += rows;
        if (options->progress) {
            const double done = (double)(source - job->sources->each) + tw_flow_fraction(pieces->flow);
            options->progress(options->user, "reading", done / (double)job->sources->count);
        }
    } while (own->unfinished);
    source->stretch.end -= pieces->goes_on ? pieces->content.size - pieces->taken : 0;
    tw_last_row *last = &job->last_rows[source - job->sources->each];
    *last = (tw_last_row){0};
    for (const tw_field *field = job->pile.sheet.fields; field < job->pile.sheet.fields + own->width;
         field++) {
        if (!field->located && !field->column.is_row_label) {
            tw_last_row_add_sum(last, job->pile.sums[field - job->pile.sheet.fields]);
        }
    }
    return TW_OK;
}

static tw_code scan_source(reading *job, tw_source *source, tw_pieces *pieces) {
    tw_sheet *own = &pieces->sheet;
    TW_TRY(tw_source_unpack(source, false, job->error));
    TW_TRY(tw_flow_over(&source->bytes, source->name, &pieces->flow, job->error));
    TW_TRY(tw_flow_fill(pieces->flow, &pieces->content, TW_FIRST_BYTES, job->error));
    TW_TRY(tw_refuse_foreign(tw_bytes_span(&pieces->content), source->name, job->error));
    if (tw_is_npy(tw_bytes_span(&pieces->content))) {
        return TW_FAIL(job->error, TW_ERROR_INPUT, "%s is a .npy file among text; give shards of one format",
                       source->name);
    }
    TW_TRY(tw_table_create_in(job->pile.sheet.pager, 0, &own->table, job->error));
    TW_TRY(tw_sheet_open(own, job->error));
    TW_TRY(tw_pieces_begin(pieces, job->error));
    if (is_blank(own, own->text)) {
        return TW_OK;
    }
    TW_TRY(tw_pieces_lay_out(pieces, job->error));
    if (is_blank(own, own->body)) {
        return TW_OK;
    }
    TW_TRY(job->first_name ? TW_OK : take_fields(job, own));
    TW_TRY(match_fields(job, own));
    TW_TRY(source->is_cut ? tw_pieces_keep_to(pieces, &source->bytes, source->stretch, job->error) : TW_OK);
    return source->is_elsewhere ? TW_OK : add_pieces(job, source, pieces);
}

static tw_code add_note(reading *job, const tw_source *source, const char *note) {
    tw_table *table = job->pile.sheet.table;
    if (job->sources->count == 1) {
        return tw_table_add_note(table, job->error, "%s", note);
    }
    return table->notes.count < MOST_NOTES
               ? tw_table_add_note(table, job->error, "%s: %s", source->name, note)
               : tw_table_add_note(table, job->error, "Later files have notes too.");
}

static tw_code read_source(reading *job, tw_source *source) {
    const tw_sheet *sheet = &job->pile.sheet;
    tw_read_options options = *sheet->options;
    options.progress = NULL;
    options.header = job->first_name && !sheet->has_header ? TW_HEADER_ABSENT : options.header;
    tw_pieces pieces = {
        .size = tw_piece_size(tw_pager_limit(sheet->pager), (int64_t)sheet->threads * PIECE_FOR_THREAD),
        .sheet = {.source = source->name,
                  .options = &options,
                  .threads = sheet->threads,
                  .expected = job->first_name ? &job->expected : NULL}};
    tw_code code = scan_source(job, source, &pieces);
    for (int64_t i = 0; code == TW_OK && tw_table_note(pieces.sheet.table, i); i++) {
        code = add_note(job, source, tw_table_note(pieces.sheet.table, i));
    }
    tw_table_free(pieces.sheet.table);
    tw_pieces_close(&pieces);
    return tw_source_rest(source, code, job->error);
}

/* A rank that starts inside a quoted cell finds errors that are none, so the cuts are mended first. */
static tw_code read_own_part(reading *job) {
    const tw_sources *sources = job->sources;
    tw_code code = TW_OK;
    for (bool moved = true; moved;) {
        job->is_spoilt = false;
        tw_pile_clear(&job->pile);
        code = TW_OK;
        for (tw_source *source = sources->each; code == TW_OK && source < sources->each + sources->count;
             source++) {
            const bool may_name_fields = !job->first_name;
            code = !source->is_elsewhere || may_name_fields ? read_source(job, source) : TW_OK;
        }
        TW_TRY(tw_source_mend_cuts(sources->each, job->pile.sheet.table->team, &moved, job->error));
    }
    return code;
}

static tw_code read_all(reading *job) {
    tw_table *table = job->pile.sheet.table;
    const tw_sources *sources = job->sources;
    do {
        TW_TRY(read_own_part(job));
        TW_TRY(tw_pile_agree(&job->pile, &job->is_spoilt, job->error));
    } while (job->is_spoilt);
    TW_TRY(tw_team_place(table->team, job->pile.sheet.rows, &table->share, job->error));
    if (table->share.total == 0) {
        return TW_FAIL(job->error, TW_ERROR_INPUT, "%s has no rows of data; check what wrote it",
                       sources->name);
    }
    const tw_shard *shards = NULL;
    TW_TRY(tw_sources_list(sources, 0, table, &shards, job->error));
    return tw_pile_interpret(&job->pile, shards, job->error);
}

/* A last row of sums with no known label shows only once all is read, and is undone by reading again. */
static tw_code drop_sums(reading *job) {
    const tw_sheet *sheet = &job->pile.sheet;
    bool any = false;
    for (int64_t k = 0, first = 0; k < job->sources->count; k++) {
        tw_source *source = &job->sources->each[k];
        for (int64_t j = 0; j < sheet->width && source->rows > 0; j++) {
            if (sheet->fields[j].located) {
                tw_last_row_add_column(&job->last_rows[k], &sheet->fields[j].column, first, source->rows);
            }
        }
        first += source->rows;
        TW_TRY(source->is_cut ? tw_pile_see_last_row(&job->pile, &job->last_rows[k], job->error) : TW_OK);
        any |= source->ends_in_sums = tw_last_row_is_sums(
            &job->last_rows[k], source->is_cut ? sheet->table->share.total : source->rows);
        source->rows -= source->ends_in_sums;
        TW_TRY(source->ends_in_sums
                   ? add_note(job, source, "The last row was skipped as the sum of the rows above.")
                   : TW_OK);
    }
    TW_TRY(tw_team_any(sheet->table->team, &any, 1, job->error));
    return any ? read_all(job) : TW_OK;
}

tw_code tw_pile_read(const tw_sources *sources, tw_origin *origin, const tw_read_options *options,
                     tw_table *table, tw_error *error) {
    tw_pager *pager = table->pager;
    reading job = {.sources = sources,
                   .pile = {.sheet = {.source = origin->name,
                                      .options = options,
                                      .threads = tw_thread_count(options->threads),
                                      .table = table,
                                      .pager = pager,
                                      .decimal = TW_UNSETTLED},
                            .numbers.pager = pager,
                            .texts.pager = pager,
                            .lines.pager = pager},
                   .last_rows = calloc((size_t)sources->count, sizeof(tw_last_row)),
                   .error = error};
    tw_code code = job.last_rows ? read_all(&job) : tw_out_of_memory(error);
    code = code == TW_OK ? drop_sums(&job) : code;
    code = code == TW_OK ? tw_texts_unite(table->team, &table->notes, NULL, 0, error) : code;
    code = code == TW_OK ? tw_sheet_fill_table(&job.pile.sheet, error) : code;
    code = code == TW_OK ? tw_sheet_keep_readings(&job.pile.sheet, origin, error) : code;
    tw_pile_clear(&job.pile);
    tw_sheet_close(&job.pile.sheet);
    tw_table_free(job.expected.names);
    free(job.expected.items);
    free(job.pile.runs);
    free(job.pile.sums);
    free(job.order);
    free(job.last_rows);
    return code;
}
