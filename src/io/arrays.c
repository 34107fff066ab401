#include "io/arrays.h"

#include "base/error.h"
#include "base/integers.h"

#include <inttypes.h>

enum {
    MOST_RUNS_FROM_DISK = 8, /* a pass over an array in column order reads all its columns side by side */
    MOST_TILE_ROWS = 4000,
};

typedef struct join {
    bool as_column, has_several;
    tw_array whole;
    const char *first_name; /* of the first array that has rows */
    tw_spool spool;
    tw_error *error;
} join;

static tw_code make_column(const char *name, tw_array *array, tw_error *error) {
    if (array->rows > 1 && array->columns > 1) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s is a matrix of %" PRId64 " by %" PRId64
                       ", where one column is needed; save array[:, 0]",
                       name, array->rows, array->columns);
    }
    *array = (tw_array){array->cells, array->type, TW_ROW_ORDER, array->rows * array->columns, 1};
    return TW_OK;
}

/* Adds the source's rows to the shape of the whole. A shard of no bytes has none. */
static tw_code measure(join *job, tw_source *source, tw_span start) {
    if (start.begin == start.end && job->has_several) {
        return TW_OK;
    }
    if (!tw_is_npy(start)) {
        return TW_FAIL(job->error, TW_ERROR_INPUT, "%s is not a .npy file; %s", source->name,
                       job->as_column ? "save the column with numpy.save" : "give shards of one format");
    }
    tw_array own;
    TW_TRY(tw_npy_describe(start, source->name, &own, job->error));
    TW_TRY(job->as_column ? make_column(source->name, &own, job->error) : TW_OK);
    source->rows = own.columns > 0 ? own.rows : 0;
    if (source->rows > 0 && !job->first_name) {
        job->first_name = source->name;
        job->whole = (tw_array){.type = own.type, .columns = own.columns};
    }
    if (source->rows > 0 && own.columns != job->whole.columns) {
        return TW_FAIL(job->error, TW_ERROR_INPUT,
                       "%s has %" PRId64 " column%s, where %s has %" PRId64 "; %s", source->name, own.columns,
                       own.columns == 1 ? "" : "s", job->first_name, job->whole.columns,
                       own.columns == 1 ? "if it is a target, put quotes around that pattern"
                                        : "shards must have the same columns");
    }
    job->whole.type = source->rows == 0 || own.type == job->whole.type ? job->whole.type : TW_FLOAT64;
    return TW_OK;
}

static tw_code peek_and_measure(join *job, tw_source *source) {
    tw_bytes room = {0};
    tw_span start;
    tw_code code = tw_source_peek(source, &room, &start, job->error);
    code = code == TW_OK ? measure(job, source, start) : code;
    tw_storage_release(room.storage);
    return code;
}

/* Puts some rows of one column in their places in a tile of the whole. */
static void copy_run(const tw_array *whole, const tw_column *from, int64_t count, char *to) {
    double numbers[MOST_TILE_ROWS];
    const size_t size = tw_type_size(whole->type), step = size * (size_t)whole->columns;
    if (whole->type == TW_FLOAT64 || whole->type == TW_FLOAT32) {
        tw_column_read(from, NULL, 0, count, numbers);
    } else {
        tw_column_touch(from, 0);
    }
    for (size_t i = 0; i < (size_t)count; i++, to += step) {
        if (whole->type == TW_FLOAT64) {
            *(double *)to = numbers[i];
        } else if (whole->type == TW_FLOAT32) {
            *(float *)to = (float)numbers[i];
        } else {
            memcpy(to, (const char *)from->cells + i * (size_t)from->stride * size, size);
        }
    }
}

static tw_code copy_rows(join *job, const tw_array *own, int64_t begin, int64_t end) {
    const int64_t row_bytes = own->columns * (int64_t)tw_type_size(job->whole.type);
    const bool by_rows = own->order == TW_ROW_ORDER;
    if (by_rows && own->type == job->whole.type) {
        return tw_spool_add(&job->spool, (const char *)own->cells + begin * row_bytes,
                            (end - begin) * row_bytes, job->error);
    }
    const int64_t tile_bytes = by_rows ? TW_GRANULE : (int64_t)(tw_pager_limit(job->spool.pager) / 16);
    const int64_t tile_rows = tw_clamp(tile_bytes / row_bytes, 1, MOST_TILE_ROWS);
    for (int64_t first = begin; first < end; first += tile_rows) {
        const int64_t count = tw_min(tile_rows, end - first);
        char *tile = NULL;
        TW_TRY(tw_spool_extend(&job->spool, count * row_bytes, &tile, job->error));
        for (int64_t j = 0; j < own->columns; j++) {
            const int64_t place = by_rows ? first * own->columns + j : j * own->rows + first;
            const tw_column run = {.pager = job->spool.pager,
                                   .cells =
                                       (const char *)own->cells + (size_t)place * tw_type_size(own->type),
                                   .type = own->type,
                                   .stride = by_rows ? own->columns : 1};
            copy_run(&job->whole, &run, count, tile + (size_t)j * tw_type_size(job->whole.type));
        }
    }
    return TW_OK;
}

static tw_code open_array(const join *job, tw_source *source, tw_array *own) {
    TW_TRY(tw_source_unpack(source, true, job->error));
    TW_TRY(tw_npy_parse(tw_bytes_span(&source->bytes), source->name, own, job->error));
    TW_TRY(job->as_column ? make_column(source->name, own, job->error) : TW_OK);
    if (own->rows != source->rows || own->columns != job->whole.columns) {
        return TW_FAIL(job->error, TW_ERROR_FILE, "%s changed while it was being read; run again",
                       source->name);
    }
    return TW_OK;
}

/* Those from `begin` to before `end`, among the rows of all the files. */
static tw_code copy_all(join *job, const tw_sources *sources, int64_t begin, int64_t end, tw_bytes *cells) {
    tw_code code = TW_OK;
    for (tw_source *source = sources->each; code == TW_OK && source < sources->each + sources->count;
         source++) {
        const int64_t first = tw_max(begin, 0), last = tw_min(end, source->rows);
        if (first < last) {
            tw_array own;
            code = open_array(job, source, &own);
            code =
                tw_source_rest(source, code == TW_OK ? copy_rows(job, &own, first, last) : code, job->error);
            job->whole.rows += last - first;
        }
        begin -= source->rows;
        end -= source->rows;
    }
    return tw_bytes_from_spool(&job->spool, code, cells, job->error);
}

static tw_code measure_all(join *job, const tw_sources *sources, tw_joined *joined) {
    *joined = (tw_joined){0};
    for (tw_source *source = sources->each; source < sources->each + sources->count; source++) {
        const tw_code code = peek_and_measure(job, source);
        TW_TRY(sources->count > 1 ? tw_source_rest(source, code, job->error) : code);
        joined->rows += source->rows;
    }
    return TW_OK;
}

static tw_code take_rows(join *job, const tw_sources *sources, tw_table *table, tw_joined *joined) {
    tw_array *array = &joined->array;
    tw_bytes cells = {0};
    if (sources->count == 1) {
        TW_TRY(open_array(job, sources->each, array));
        if (array->order == TW_ROW_ORDER || array->columns <= MOST_RUNS_FROM_DISK ||
            !tw_pager_is_paging(table->pager)) {
            joined->skipped = table->share.first;
            cells = sources->each->bytes;
            sources->each->bytes = (tw_bytes){.storage.pager = table->pager};
            return tw_table_keep(table, cells.storage, job->error);
        }
    }
    if (!job->first_name) {
        return TW_FAIL(job->error, TW_ERROR_INPUT, "%s: none of the arrays has any rows", sources->name);
    }
    TW_TRY(copy_all(job, sources, table->share.first, table->share.first + table->rows, &cells));
    *array = job->whole;
    array->cells = cells.storage.memory;
    return tw_table_keep(table, cells.storage, job->error);
}

tw_code tw_arrays_read(const tw_sources *sources, tw_table *table, tw_joined *joined, tw_error *error) {
    join job = {.has_several = sources->count > 1, .spool.pager = table->pager, .error = error};
    TW_TRY(measure_all(&job, sources, joined));
    const int64_t rank = tw_team_rank(table->team), ranks = tw_team_size(table->team);
    const int64_t each = joined->rows / ranks, more = joined->rows % ranks;
    table->rows = each + (rank < more);
    table->share = (tw_share){rank * each + tw_min(rank, more), joined->rows};
    return take_rows(&job, sources, table, joined);
}

tw_code tw_arrays_read_column(const tw_sources *sources, tw_table *table, tw_joined *joined,
                              tw_error *error) {
    join job = {
        .as_column = true, .has_several = sources->count > 1, .spool.pager = table->pager, .error = error};
    TW_TRY(measure_all(&job, sources, joined));
    return take_rows(&job, sources, table, joined);
}
