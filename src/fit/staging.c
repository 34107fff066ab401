#include "fit/staging.h"

#include "base/error.h"
#include "base/integers.h"
#include "linalg/vectors.h"
#include "rows/cursor.h"

enum {
    FEW_SCATTERED = 64,          /* terms, which are all expanded */
    POOL_CELLS = 1 << 16,        /* half of a second-level cache */
    SPARSE_POOL_CELLS = 1 << 18, /* whose look-ups fill that cache anyway, and longer streaks cost less */
    MOST_POOL_CELLS = 1 << 23,
    MOST_POOL_ROWS = 4096,
    RARITIES = 32,
    LINE_CELLS = 8
};

static const double COMMON = 0.125; /* a term that this share of the rows have is quicker expanded */

static void count_entries(void *context, tw_cursor *cursor, int64_t lane) {
    (void)lane;
    const tw_design *design = cursor->rows->design;
    double *counts = context;
    for (int64_t k = 0; k < design->part_count; k++) {
        const tw_view *view = &cursor->views[k];
        const tw_part *part = &design->parts[k];
        for (int64_t i = 0; part->layout == TW_BY_LEVELS && i < cursor->count; i++) {
            counts[view->terms[i]]++;
        }
        for (int64_t i = 0; part->layout == TW_BY_ENTRIES && i < cursor->count; i++) {
            for (int64_t e = view->sparse.begins[i]; e < view->sparse.ends[i]; e++) {
                counts[part->first_term + tw_entry_index(view->sparse.entries, e)]++;
            }
        }
    }
}

static tw_code find_presence(tw_staging *staging) {
    const tw_design *design = staging->rows->design;
    int64_t scattered = 0;
    for (int64_t j = 0; j < design->size; j++) {
        scattered += tw_term_is_scattered(&design->terms[j]);
    }
    staging->has_scattered = scattered > 0;
    tw_zero(design->size + 1, staging->presence);
    if (scattered > FEW_SCATTERED) {
        TW_TRY(tw_rows_sweep_lanes(staging->rows, 1, count_entries, staging->presence));
        TW_TRY(tw_team_sum(design->team, staging->presence, design->size, staging->rows->error));
    }
    for (int64_t j = 0; j < design->size; j++) {
        const double share = staging->presence[j] / (double)design->all_rows;
        const bool rare =
            scattered > FEW_SCATTERED && tw_term_is_scattered(&design->terms[j]) && share < COMMON;
        staging->presence[j] = rare ? share : 1;
    }
    return TW_OK;
}

/* 0 for a dense term, and then one more for each halving of its presence. */
static int rarity(double presence) {
    return presence > 0 ? (int)tw_min(-ilogb(presence), RARITIES - 1) : RARITIES - 1;
}

/* The more common terms come first, so that they share their lines of the cache. Returns the entries of all
 * the rows. */
static double assign_places(tw_staging *staging) {
    const tw_design *design = staging->rows->design;
    int32_t next[RARITIES + 1] = {0};
    double entries = 0;
    for (int64_t j = 0; j < design->size; j++) {
        next[rarity(staging->presence[j]) + 1]++;
        entries += staging->presence[j] < 1 ? staging->presence[j] : 0;
    }
    staging->staged.dense = next[1] = (int32_t)tw_round_up(next[1], LINE_CELLS);
    for (int k = 1; k <= RARITIES; k++) {
        next[k] += next[k - 1];
    }
    for (int64_t j = 0; j < design->size; j++) {
        staging->places[j] = next[rarity(staging->presence[j])]++;
    }
    staging->width = tw_round_up(next[RARITIES], LINE_CELLS);
    staging->row_cells = staging->staged.dense + 2 * (int64_t)entries;
    return round(entries * (double)design->all_rows);
}

/* A table in column order gives each stratum a whole cache line of a column. */
static int64_t choose_pool_rows(const tw_staging *staging) {
    const tw_design *design = staging->rows->design;
    int64_t by_columns = 0;
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        by_columns += part->layout == TW_BY_COLUMNS ? part->terms : 0;
    }
    const int64_t least = 2 * by_columns > staging->row_cells ? LINE_CELLS * TW_STRATA : TW_STRATA;
    const int64_t cells = staging->width > staging->staged.dense ? SPARSE_POOL_CELLS : POOL_CELLS;
    const int64_t wanted = tw_clamp(cells / staging->row_cells, least, MOST_POOL_ROWS);
    return tw_min(design->all_rows, tw_clamp(MOST_POOL_CELLS / staging->row_cells, 1, wanted));
}

static int64_t longest_row(const tw_design *design) {
    int64_t entries = 0;
    for (const tw_part *part = design->parts; part < design->parts + design->part_count; part++) {
        entries +=
            part->layout == TW_BY_ENTRIES ? part->column->matrix->longest_row : !tw_part_is_dense(part);
    }
    return entries;
}

tw_code tw_staging_open(tw_staging *staging, tw_rows *rows, tw_workspace *workspace) {
    const tw_design *design = rows->design;
    *staging = (tw_staging){.rows = rows,
                            .places = tw_take_items(workspace, design->size, sizeof *staging->places),
                            .presence = tw_take(workspace, design->size + 1),
                            .centre = tw_take(workspace, design->size),
                            .scale = tw_take(workspace, design->size),
                            .ones = tw_take(workspace, rows->block_rows)};
    if (workspace->failed || design->size > INT32_MAX - 2 * LINE_CELLS) {
        return tw_out_of_memory(rows->error);
    }
    TW_TRY(find_presence(staging));
    const double all_entries = assign_places(staging);
    double most[] = {design->rows > 0 ? (double)choose_pool_rows(staging) : 0, (double)longest_row(design)};
    TW_TRY(tw_team_greatest(design->team, most, 2, rows->error));
    const int64_t count = staging->pool_rows = (int64_t)most[0];
    const int64_t entries = 1 + (int64_t)fmin(all_entries * (1 + 1e-9), (double)count * most[1]);
    tw_staged_rows *staged = &staging->staged;
    staging->blank = tw_take(workspace, staged->dense);
    staging->place_scales = tw_take(workspace, staging->width);
    staging->common = tw_take(workspace, staged->dense + 1);
    staged->cells = tw_take(workspace, count * staged->dense);
    staged->starts = tw_take_items(workspace, count + 1, sizeof *staged->starts);
    staged->places = tw_take_items(workspace, entries, sizeof *staged->places);
    staged->values = tw_take(workspace, entries);
    staged->y = tw_take(workspace, count);
    staged->weight = tw_take(workspace, count);
    staged->offset = tw_take(workspace, count);
    if (workspace->failed) {
        return tw_out_of_memory(rows->error);
    }
    memset(staged->starts, 0, (size_t)(count + 1) * sizeof *staged->starts);
    tw_zero(staged->dense, staging->common);
    tw_zero(count, staged->offset);
    for (int64_t i = 0; i < rows->block_rows; i++) {
        staging->ones[i] = 1;
    }
    return TW_OK;
}

void tw_staging_settle(const tw_staging *staging) {
    double *cells = staging->blank;
    const tw_design *design = staging->rows->design;
    tw_zero(staging->staged.dense, cells);
    cells[0] = staging->scale[0];
    for (int64_t j = 1; j < design->size; j++) {
        staging->place_scales[staging->places[j]] = staging->scale[j];
        if (tw_staging_is_dense(staging, j) && tw_term_is_scattered(&design->terms[j])) {
            cells[staging->places[j]] = -staging->centre[j] * staging->scale[j];
        }
    }
    for (int64_t i = 0; i < staging->pool_rows; i++) {
        tw_copy(staging->staged.dense, cells, staging->staged.cells + i * staging->staged.dense);
    }
}

/* Adds entries to the end of a row's list. Those of dense terms go to `common` instead. Each is written to
 * both places, since nothing could predict a branch. */
static void list_entries(const tw_staging *staging, tw_entries entries, tw_streak own, int64_t first_term,
                         int64_t row) {
    const int32_t *term_places = staging->places + first_term;
    const double *scales = staging->place_scales;
    const int64_t dense = staging->staged.dense;
    int32_t *places = staging->staged.places;
    double *values = staging->staged.values, *common = staging->common;
    int64_t end = staging->staged.starts[row + 1];
#pragma GCC unroll 2
    for (int64_t e = own.first; e < own.first + own.count; e++) {
        const int64_t place = term_places[tw_entry_index(entries, e)];
        places[end] = (int32_t)place;
        common[tw_min(place, dense)] = values[end] = tw_entry_value(entries, e) * scales[place];
        end += place >= dense;
    }
    staging->staged.starts[row + 1] = end;
}

static void prefetch_items(const void *array, int64_t size, int64_t begin, int64_t end) {
    for (int64_t byte = begin * size; byte < end * size; byte += LINE_CELLS * sizeof(double)) {
        __builtin_prefetch((const char *)array + byte);
    }
}

/* A pool has only a few rows of each stratum, which is too few for the processor to see a stream. */
static void prefetch_entries(const tw_design *design, const tw_column *column, int64_t row) {
    if (row >= 0 && row < design->rows) {
        const tw_entries entries = column->matrix->entries;
        const int64_t *start = tw_column_starts(column) + tw_design_table_row(design, row);
        prefetch_items(entries.indices, entries.wide ? 8 : 4, start[0], start[1]);
        prefetch_items(entries.values, entries.single ? 4 : 8, start[0], start[1]);
    }
}

/* The levels and sparse columns of the cursor's row i, which is staged as `row`. It blanks the dense columns.
 */
static void stage_scattered(const tw_staging *staging, const tw_cursor *cursor, int64_t i, int64_t row) {
    const tw_design *design = staging->rows->design;
    staging->staged.starts[row + 1] = staging->staged.starts[row];
    for (int64_t k = 0; k < design->part_count; k++) {
        const tw_view *view = &cursor->views[k];
        if (design->parts[k].layout == TW_BY_LEVELS && view->terms[i] < design->size) {
            list_entries(staging, (tw_entries){view->terms, staging->ones, .wide = true}, (tw_streak){i, 1},
                         0, row);
        } else if (design->parts[k].layout == TW_BY_ENTRIES) {
            prefetch_entries(design, design->parts[k].column, cursor->next + i);
            const tw_streak own = {view->sparse.begins[i], view->sparse.ends[i] - view->sparse.begins[i]};
            list_entries(staging, view->sparse.entries, own, design->parts[k].first_term, row);
        }
    }
    double *restrict cells = staging->staged.cells + row * staging->staged.dense, *restrict common =
                                                                                      staging->common;
    for (int64_t j = 0; j < staging->staged.dense; j++) {
        cells[j] = staging->blank[j] + common[j];
        common[j] = 0;
    }
}

static void stage_block(const tw_staging *staging, const tw_cursor *cursor, int64_t row) {
    const tw_design *design = staging->rows->design;
    const tw_staged_rows *staged = &staging->staged;
    for (int64_t i = 0; staging->has_scattered && i < cursor->count; i++) {
        stage_scattered(staging, cursor, i, row + i);
    }
    for (int64_t k = 0; k < design->part_count; k++) {
        const int64_t j = design->parts[k].first_term;
        if (tw_part_is_dense(&design->parts[k])) {
            const tw_panel panel = {staged->cells + row * staged->dense + staging->places[j], staged->dense,
                                    .wrap = -1, .overwrites = true};
            staging->rows->kernels->add_to_panel(
                &cursor->views[k].block, &(tw_standard){staging->centre + j, staging->scale + j, NULL, NULL},
                staging->ones, &panel);
        }
    }
    const double *weights = tw_cursor_load_response(cursor);
    for (int64_t i = 0; i < cursor->count; i++) {
        staged->y[row + i] = cursor->y[i] * staging->unit + staging->origin;
        staged->weight[row + i] = weights ? weights[i] * staging->weight : staging->weight;
    }
    if (tw_design_offset(design)) {
        tw_design_load(design, tw_design_offset(design), cursor->first, cursor->count, staged->offset + row);
    }
}

/* From this rank's `own` rows of the pool to all of them. */
static tw_code add_other_ranks(const tw_staging *staging, int64_t own, int64_t count) {
    const tw_staged_rows *staged = &staging->staged;
    const int64_t entries = staged->starts[own], number = sizeof(double);
    for (int64_t i = own; i > 0; i--) {
        staged->starts[i] -= staged->starts[i - 1];
    }
    const struct {
        void *bytes;
        int64_t size;
    } arrays[] = {{staged->cells, own * staged->dense * number},
                  {staged->y, own * number},
                  {staged->weight, own * number},
                  {staged->offset, own * number},
                  {staged->starts + 1, own * (int64_t)sizeof *staged->starts},
                  {staged->places, entries * (int64_t)sizeof *staged->places},
                  {staged->values, entries * number}};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
        TW_TRY(tw_team_concatenate(staging->rows->design->team, arrays[k].bytes, arrays[k].size, NULL));
    }
    for (int64_t i = 0; i < count; i++) {
        staged->starts[i + 1] += staged->starts[i];
    }
    return TW_OK;
}

/* A broken team has stopped the run, so its last steps are on empty rows. */
static void stage_nothing(const tw_staged_rows *staged, int64_t count) {
    memset(staged->starts, 0, (size_t)(count + 1) * sizeof *staged->starts);
    tw_zero(count * staged->dense, staged->cells);
    tw_zero(count, staged->y);
    tw_zero(count, staged->weight);
}

void tw_staging_load(const tw_staging *staging, const tw_pool *pool) {
    const tw_design *design = staging->rows->design;
    tw_cursor *cursor = staging->rows->cursors;
    const int64_t block_rows = staging->rows->block_rows;
    int64_t row = 0;
    for (int64_t k = 0; k < pool->streak_count; k++) {
        const int64_t begin = pool->streaks[k].first - design->first_row;
        const int64_t end = tw_min(begin + pool->streaks[k].count, design->rows);
        const int64_t after =
            k + 1 < pool->streak_count ? pool->streaks[k + 1].first - design->first_row : end;
        for (int64_t first = tw_max(begin, 0); first < end; first += block_rows) {
            const int64_t count = tw_min(block_rows, end - first);
            tw_cursor_move(cursor, first, count, first + count < end ? first + count : after);
            stage_block(staging, cursor, row);
            row += count;
        }
    }
    if (design->team && add_other_ranks(staging, row, pool->count) != TW_OK) {
        stage_nothing(&staging->staged, pool->count);
    }
}
