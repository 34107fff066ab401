#include "io/source.h"

#include "base/error.h"
#include "io/flow.h"
#include "io/foreign.h"
#include "io/unpack.h"

#include <stdlib.h>
#include <sys/stat.h>

tw_code tw_sources_create(tw_table *table, const char *const *paths, const tw_origin *origin,
                          tw_sources *sources, tw_error *error) {
    const int64_t count = origin->file_count;
    sources->name = origin->name;
    sources->each = calloc((size_t)count, sizeof *sources->each);
    TW_TRY(sources->each ? TW_OK : tw_out_of_memory(error));
    for (sources->count = 0; sources->count < count; sources->count++) {
        tw_source *own = &sources->each[sources->count];
        struct stat status;
        own->path = paths[sources->count];
        own->bytes.storage.pager = table->pager;
        own->is_file =
            strcmp(own->path, "-") != 0 && stat(own->path, &status) == 0 && S_ISREG(status.st_mode);
        own->size = own->is_file ? status.st_size : 0;
        own->name = strdup(tw_name_of_path(own->path));
        TW_TRY(tw_table_keep(table, (tw_storage){.memory = (void *)own->name}, error));
    }
    return TW_OK;
}

void tw_sources_free(tw_sources *sources) {
    for (int64_t k = 0; k < sources->count; k++) {
        tw_storage_release(sources->each[k].bytes.storage);
    }
    free(sources->each);
}

tw_code tw_sources_list(const tw_sources *sources, int64_t skipped, tw_table *table, const tw_shard **shards,
                        tw_error *error) {
    *shards = NULL;
    if (sources->count == 1 && skipped == 0) {
        return TW_OK;
    }
    tw_shard *list = calloc((size_t)sources->count + 1, sizeof *list);
    TW_TRY(tw_table_keep(table, (tw_storage){.memory = list}, error));
    list->first_row = -skipped;
    for (int64_t k = 0; k < sources->count; k++) {
        list[k].name = sources->each[k].name;
        list[k + 1].first_row = list[k].first_row + sources->each[k].rows;
    }
    *shards = list;
    return TW_OK;
}

static tw_code open_source(tw_source *source, tw_error *error) {
    return source->bytes.storage.memory ? TW_OK
                                        : tw_bytes_load(source->path, source->name, &source->bytes, error);
}

tw_code tw_source_peek(tw_source *source, tw_bytes *room, tw_span *start, tw_error *error) {
    TW_TRY(open_source(source, error));
    *start = tw_bytes_span(&source->bytes);
    if (tw_is_packed(*start)) {
        tw_flow *flow = NULL;
        tw_code code = tw_flow_over(&source->bytes, source->name, &flow, error);
        code = code == TW_OK ? tw_flow_fill(flow, room, TW_FIRST_BYTES, error) : code;
        tw_flow_close(flow);
        TW_TRY(code);
        *start = tw_bytes_span(room);
    }
    return tw_refuse_foreign(*start, source->name, error);
}

/* Adds all of the source's content to the spool. */
static tw_code pour(tw_source *source, tw_spool *spool, tw_error *error) {
    TW_TRY(open_source(source, error));
    tw_flow *flow = NULL;
    tw_bytes piece = {0};
    tw_code code = tw_flow_over(&source->bytes, source->name, &flow, error);
    while (code == TW_OK && !tw_flow_ended(flow)) {
        piece.size = 0;
        code = tw_flow_fill(flow, &piece, TW_BYTES_STEP, error);
        code = code == TW_OK ? tw_spool_add(spool, piece.storage.memory, piece.size, error) : code;
    }
    tw_storage_release(piece.storage);
    tw_flow_close(flow);
    return tw_pager_conclude(spool->pager, code, error);
}

tw_code tw_source_unpack(tw_source *source, bool at_any_size, tw_error *error) {
    TW_TRY(open_source(source, error));
    tw_pager *pager = source->bytes.storage.pager;
    if (!tw_is_packed(tw_bytes_span(&source->bytes))) {
        return TW_OK;
    }
    source->bytes.most = (int64_t)(TW_AT_ONCE_SHARE * tw_pager_limit(pager));
    const tw_code code = tw_unpack(&source->bytes, source->name, error);
    if (code != TW_ERROR_MEMORY || !at_any_size) {
        return code == TW_ERROR_MEMORY ? TW_OK : code;
    }
    tw_spool spool = {.pager = pager};
    return tw_bytes_from_spool(&spool, pour(source, &spool, error), &source->bytes, error);
}

tw_code tw_source_rest(tw_source *source, tw_code code, tw_error *error) {
    tw_pager *pager = source->bytes.storage.pager;
    code = tw_pager_conclude(pager, code, error);
    if (source->is_file) {
        tw_bytes_replace(&source->bytes, (tw_bytes){.storage.pager = pager});
    }
    return code;
}
