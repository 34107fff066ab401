/* LIBSVM text that is large, in several files, or shared among ranks. A row is a line, so any line's end is a
 * safe place to cut it or to join it. */
#include "io/libsvm.h"

#include "base/error.h"
#include "base/threads.h"

#include <stdlib.h>

/* Pours this rank's files together, and notes the line at which each begins. */
static tw_code join_files(const tw_sources *sources, tw_shard *files, tw_bytes *text, tw_error *error) {
    tw_spool spool = {.pager = text->storage.pager};
    tw_code code = TW_OK;
    int64_t lines = 0;
    for (tw_source *source = sources->each; code == TW_OK && source < sources->each + sources->count;
         source++) {
        code = source->is_elsewhere ? TW_OK : tw_source_unpack(source, true, error);
        if (code == TW_OK && !source->is_elsewhere) {
            const tw_span own = tw_bytes_span(&source->bytes);
            *files++ = (tw_shard){source->name, lines};
            lines += tw_count_line_ends(own) + (own.begin == own.end || own.end[-1] != '\r');
            code = tw_spool_add(&spool, own.begin, source->bytes.size, error);
            code = tw_source_rest(source, code == TW_OK ? tw_spool_add(&spool, "\n", 1, error) : code, error);
        }
    }
    return tw_bytes_from_spool(&spool, code, text, error);
}

static tw_code read_text(const tw_sources *sources, tw_sheet *sheet, tw_shard *files, tw_bytes *joined,
                         tw_error *error) {
    tw_source *first = sources->each;
    const bool alone = sources->count == 1 && !first->is_elsewhere;
    TW_TRY(alone ? tw_source_unpack(first, true, error) : join_files(sources, files, joined, error));
    tw_span text = tw_bytes_span(alone ? &first->bytes : joined);
    if (first->is_cut) {
        text = (tw_span){text.begin + first->stretch.begin, text.begin + first->stretch.end};
        sheet->lines_before = first->stretch.lines_before;
    }
    sheet->files = files->name ? files : NULL;
    TW_TRY(tw_sheet_cut(sheet, text, error));
    TW_TRY(tw_libsvm_read(sheet, error));
    return tw_team_place(sheet->table->team, sheet->rows, &sheet->table->share, error);
}

tw_code tw_libsvm_read_files(const tw_sources *sources, const tw_read_options *options, tw_table *table,
                             tw_error *error) {
    tw_sheet sheet = {.source = sources->name,
                      .options = options,
                      .threads = tw_thread_count(options->threads),
                      .table = table,
                      .pager = table->pager};
    tw_bytes joined = {.storage.pager = table->pager};
    tw_shard *files = calloc((size_t)sources->count + 1, sizeof *files);
    const tw_code code = files ? read_text(sources, &sheet, files, &joined, error) : tw_out_of_memory(error);
    tw_sheet_close(&sheet);
    tw_storage_release(joined.storage);
    free(files);
    return code;
}
