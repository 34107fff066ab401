/* From paths to a table, by what the files hold and never by their names. */
#include <thalweg/read.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/arrays.h"
#include "io/csv.h"
#include "io/libsvm.h"
#include "io/parts.h"
#include "io/pile.h"
#include "io/unpack.h"

#include <inttypes.h>

typedef enum format {
    DELIMITED,
    ARRAYS,
    LIBSVM
} format;

/* By the first file that has any content. */
static tw_code find_format(const tw_sources *sources, const tw_read_options *options, format *found,
                           tw_error *error) {
    tw_code code = TW_OK;
    bool is_empty = true;
    for (int64_t k = 0; code == TW_OK && is_empty && k < sources->count; k++) {
        tw_bytes room = {0};
        tw_span start = {0};
        code = tw_source_peek(&sources->each[k], &room, &start, error);
        is_empty = start.begin == start.end;
        tw_span_take(&start, "\uFEFF");
        if (code == TW_OK && tw_is_npy(start)) {
            *found = ARRAYS;
        } else if (code == TW_OK && tw_is_libsvm(&(tw_sheet){.options = options, .text = start})) {
            *found = LIBSVM;
        }
        tw_storage_release(room.storage);
    }
    return code;
}

static tw_code fill_from_arrays(const tw_sources *sources, tw_table *table, tw_error *error) {
    tw_joined joined;
    const tw_shard *shards = NULL;
    TW_TRY(tw_arrays_read(sources, table, &joined, error));
    TW_TRY(tw_sources_list(sources, table->share.first, table, &shards, error));
    const int64_t rows = table->rows;
    TW_TRY(tw_npy_fill(&joined.array, sources->name, table, error));
    table->rows = rows;
    for (int64_t j = 0; j < table->column_count; j++) {
        table->columns[j] = tw_column_from(&table->columns[j], joined.skipped);
        table->columns[j].shards = shards;
    }
    return TW_OK;
}

static tw_code fill(const tw_sources *sources, tw_origin *origin, const tw_read_options *options,
                    tw_table *table, tw_error *error) {
    tw_bytes *first = &sources->each->bytes;
    format kind = DELIMITED;
    TW_TRY(tw_sources_compare(sources, table->team, error));
    tw_pager_read_part(table->pager, sources->count == 1 ? tw_team_size(table->team) : 1);
    TW_TRY(sources->count == 1 ? tw_source_unpack(sources->each, false, error) : TW_OK);
    TW_TRY(find_format(sources, options, &kind, error));
    if (kind == ARRAYS) {
        return fill_from_arrays(sources, table, error);
    }
    const bool is_plain = sources->count == 1 && !tw_is_packed(tw_bytes_span(first));
    if (is_plain && !table->team && tw_pager_fits(table->pager, (double)first->size, TW_AT_ONCE_SHARE)) {
        return tw_csv_read(first, origin, options, table, error);
    }
    TW_TRY(tw_sources_deal(sources, table->team, is_plain && !options->encoding, error));
    if (table->team && sources->count == 1 && !sources->each->is_cut) {
        tw_pager_read_part(table->pager, 1);
        TW_TRY(tw_table_add_note(table, error,
                                 "A large compressed file, or one with an --encoding, cannot be cut, so one "
                                 "rank has all the rows; give shards instead."));
    }
    return kind == LIBSVM ? tw_libsvm_read_files(sources, options, table, error)
                          : tw_pile_read(sources, origin, options, table, error);
}

static tw_code read_into(tw_table *table, const char *const *paths, const tw_read_options *options,
                         tw_error *error) {
    tw_origin *origin = NULL;
    tw_sources sources = {0};
    TW_TRY(tw_origin_create(table, paths, &origin, error));
    tw_code code = tw_sources_create(table, paths, origin, &sources, error);
    code = code == TW_OK ? fill(&sources, origin, options, table, error) : code;
    code = tw_pager_conclude(table->pager, code, error);
    tw_sources_free(&sources);
    if (code == TW_OK && options->memory > 0 && options->memory < TW_LEAST_MEMORY) {
        return tw_table_add_note(table, error, "The program needs about %d MB, which is more than --memory.",
                                 TW_LEAST_MEMORY >> 20);
    }
    return code;
}

static tw_code read_part(tw_team *team, const char *const *paths, tw_read_options options, tw_table **table,
                         tw_error *error) {
    if (options.memory < 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "the limit on memory cannot be negative");
    }
    options.threads = tw_team_threads(team, options.threads);
    const bool shares_memory = options.memory == 0 && team && team->link.neighbours > 1;
    tw_pager *pager = tw_pager_create(shares_memory ? (int64_t)(tw_memory_limit() / team->link.neighbours)
                                                    : options.memory);
    tw_code code = pager ? tw_table_create_in(pager, 0, table, error) : tw_out_of_memory(error);
    tw_pager_close(pager);
    if (code == TW_OK) {
        (*table)->team = team;
        code = read_into(*table, paths, &options, error);
        (*table)->team = NULL;
    }
    return code;
}

tw_code tw_table_read_shards(const char *const *paths, const tw_read_options *options, tw_table **table,
                             tw_error *error) {
    const tw_read_options given = options ? *options : (tw_read_options){0};
    tw_team joined = {0};
    tw_team *team = tw_team_join(&joined, given.communicator);
    tw_error unread; /* by this rank's caller, but perhaps not by another's */
    error = error ? error : &unread;
    *table = NULL;
    const tw_code code = tw_team_leave(team, read_part(team, paths, given, table, error), error);
    if (code != TW_OK) {
        tw_table_free(*table);
        *table = NULL;
    }
    return code;
}

tw_code tw_table_read(const char *path, const tw_read_options *options, tw_table **table, tw_error *error) {
    return tw_table_read_shards((const char *const[]){path, NULL}, options, table, error);
}

/* Totals that agree could hide shards that are paired wrongly. Another rank's text has no rows here. */
static tw_code check_pairs(const tw_table *table, const tw_sources *sources, tw_error *error) {
    const tw_shard *shards = table->column_count > 0 ? table->columns->shards : NULL;
    const bool is_part = table->rows < tw_table_all_rows(table);
    int64_t count = 0;
    while (shards && shards[count].name) {
        count++;
    }
    for (int64_t k = 0; count > 1 && count == sources->count && k < count; k++) {
        const int64_t rows = shards[k + 1].first_row - shards[k].first_row;
        if (sources->each[k].rows != rows && (rows > 0 || !is_part)) {
            return TW_FAIL(error, TW_ERROR_INPUT,
                           "%s has %" PRId64 " values, and %s has %" PRId64
                           " rows; shards are paired in their order, and need one value for each row",
                           sources->each[k].name, sources->each[k].rows, shards[k].name, rows);
        }
    }
    return TW_OK;
}

static tw_code append_arrays(tw_table *table, const char *name, const tw_sources *sources, tw_error *error) {
    tw_joined joined;
    TW_TRY(tw_arrays_read_column(sources, table, &joined, error));
    TW_TRY(check_pairs(table, sources, error));
    if (joined.rows != tw_table_all_rows(table)) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s has %" PRId64 " values, and the table has %" PRId64 " rows of %" PRId64
                       " columns; it needs one value for each row",
                       sources->name, joined.rows, tw_table_all_rows(table), table->column_count);
    }
    tw_column column = {
        .source = sources->name, .cells = joined.array.cells, .type = joined.array.type, .stride = 1};
    TW_TRY(tw_sources_list(sources, table->share.first, table, &column.shards, error));
    return tw_table_append(table, name, tw_column_from(&column, joined.skipped), error);
}

tw_code tw_table_read_column_shards(tw_table *table, const char *name, const char *const *paths,
                                    tw_error *error) {
    tw_origin *origin = NULL;
    tw_sources sources = {0};
    TW_TRY(tw_origin_create(table, paths, &origin, error));
    tw_code code = tw_sources_create(table, paths, origin, &sources, error);
    code = code == TW_OK ? append_arrays(table, name, &sources, error) : code;
    tw_sources_free(&sources);
    return code;
}

tw_code tw_table_read_column(tw_table *table, const char *name, const char *path, tw_error *error) {
    return tw_table_read_column_shards(table, name, (const char *const[]){path, NULL}, error);
}
