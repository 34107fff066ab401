#include "io/pile.h"

#include "base/error.h"
#include "base/growth.h"
#include "base/integers.h"
#include "base/threads.h"

#include <math.h>

enum {
    TILE_BYTES = 1 << 17, /* in the second-level cache */
    LEAST_TILE_ROWS = 8
};

void tw_pile_clear(tw_pile *pile) {
    tw_spool_clear(&pile->numbers);
    tw_spool_clear(&pile->texts);
    tw_spool_clear(&pile->lines);
    pile->sheet.rows = pile->run_count = 0;
    for (int64_t j = 0; j < pile->sheet.width; j++) {
        tw_field_clear(&pile->sheet.fields[j]);
        pile->sheet.fields[j].is_empty = true;
    }
}

static void count_plain_fields(tw_pile *pile) {
    pile->plain_count = 0;
    for (int64_t j = 0; j < pile->sheet.width; j++) {
        pile->plain_count += !pile->sheet.fields[j].located;
    }
}

static void add_tile(tw_pile *pile, const tw_sheet *piece, const int64_t *order, int64_t first, int64_t count,
                     double *tile) {
    for (int64_t j = 0; j < pile->sheet.width; j++) {
        tw_field *field = &pile->sheet.fields[j];
        if (field->located) {
            continue;
        }
        const tw_slot *slots = piece->fields[order[j]].slots + first;
        tw_running_sum sum = pile->sums[j];
        int64_t missing = 0;
        for (int64_t i = 0; i < count; i++) {
            tile[i * pile->plain_count] = slots[i].number;
            missing += isnan(slots[i].number) != 0;
            tw_running_sum_add(&sum, slots[i].number);
        }
        pile->sums[j] = sum;
        field->column.has_missing |= missing > 0;
        field->is_empty &= missing == count;
        tile++;
    }
}

static tw_code add_numbers(tw_pile *pile, const tw_sheet *piece, const int64_t *order, int64_t rows,
                           tw_error *error) {
    const int64_t row_bytes = pile->plain_count * (int64_t)sizeof(double);
    const int64_t tile_rows = tw_max(LEAST_TILE_ROWS, TILE_BYTES / row_bytes);
    for (int64_t first = 0; first < rows; first += tile_rows) {
        const int64_t count = tw_min(tile_rows, rows - first);
        char *room = NULL;
        TW_TRY(tw_spool_extend(&pile->numbers, count * row_bytes, &room, error));
        add_tile(pile, piece, order, first, count, (double *)room);
    }
    return TW_OK;
}

static tw_code add_run(tw_pile *pile, int64_t value, tw_error *error) {
    int64_t *runs = tw_grow(pile->runs, &pile->run_capacity, pile->run_count + 1, sizeof *runs);
    TW_TRY(runs ? TW_OK : tw_out_of_memory(error));
    pile->runs = runs;
    runs[pile->run_count++] = value;
    return TW_OK;
}

/* A line end follows each cell, for the parsers that look at the next character. */
static tw_code add_texts(tw_pile *pile, const tw_sheet *piece, const tw_field *field, int64_t rows,
                         tw_error *error) {
    const int64_t start = pile->texts.size, places_size = rows * (int64_t)sizeof(tw_slot);
    int64_t size = places_size;
    for (int64_t row = 0; row < rows; row++) {
        size += field->slots[row].place.length + 1;
    }
    char *room = NULL;
    TW_TRY(tw_spool_extend(&pile->texts, size, &room, error));
    for (int64_t row = 0, used = places_size; row < rows; row++) {
        tw_slot slot = field->slots[row];
        tw_sheet_prefetch(piece, field, row);
        memcpy(room + used, tw_sheet_cell(piece, field, row).begin, slot.place.length);
        slot.place.offset = (uint64_t)(start + used);
        memcpy(room + row * (int64_t)sizeof slot, &slot, sizeof slot);
        used += slot.place.length;
        room[used++] = '\n';
    }
    return add_run(pile, start, error);
}

/* Most pieces have a row on every line. Otherwise a row counts as being where this field's cell is. */
static tw_code add_lines(tw_pile *pile, const tw_sheet *piece, const tw_field *field, int64_t rows,
                         tw_error *error) {
    char *room = NULL;
    TW_TRY(tw_spool_extend(&pile->lines, rows * (int64_t)sizeof(int64_t), &room, error));
    int64_t *lines = (int64_t *)room;
    lines[0] = tw_sheet_line(piece, tw_sheet_cell(piece, field, 0).begin);
    const bool is_regular =
        tw_sheet_line(piece, tw_sheet_cell(piece, field, rows - 1).begin) == lines[0] + rows - 1;
    for (int64_t row = 1; row < rows; row++) {
        const tw_span between = {tw_sheet_cell(piece, field, row - 1).begin,
                                 tw_sheet_cell(piece, field, row).begin};
        lines[row] = lines[row - 1] + (is_regular ? 1 : tw_count_line_ends(between));
    }
    return TW_OK;
}

tw_code tw_pile_add(tw_pile *pile, const tw_sheet *piece, const int64_t *order, int64_t rows,
                    tw_error *error) {
    const tw_field *located = NULL;
    TW_TRY(add_run(pile, rows, error));
    count_plain_fields(pile);
    for (int64_t j = 0; j < pile->sheet.width; j++) {
        if (pile->sheet.fields[j].located) {
            located = &piece->fields[order[j]];
            TW_TRY(add_texts(pile, piece, located, rows, error));
        }
    }
    TW_TRY(located ? add_lines(pile, piece, located, rows, error) : TW_OK);
    pile->sheet.rows += rows;
    return pile->plain_count > 0 ? add_numbers(pile, piece, order, rows, error) : TW_OK;
}

static void interpret_field(void *context, int64_t index, int thread) {
    (void)thread;
    const tw_pile *pile = context;
    const tw_sheet *sheet = &pile->sheet;
    tw_field *field = &sheet->fields[index];
    if (!field->located) {
        return;
    }
    const int64_t located_before = (field->slots - sheet->slots) / tw_max(sheet->rows, 1);
    const int64_t stride = 1 + sheet->width - pile->plain_count;
    tw_slot *slots = field->slots;
    for (int64_t k = 0; k < pile->run_count; k += stride) {
        const int64_t *run = pile->runs + k;
        const char *places = sheet->text.begin + run[1 + located_before];
        tw_pager_touch(sheet->pager, places);
        memcpy(slots, places, (size_t)*run * sizeof *slots);
        slots += *run;
    }
    tw_field_finish(sheet, field);
}

static tw_code place_fields(tw_pile *pile, const tw_shard *shards, tw_error *error) {
    tw_sheet *sheet = &pile->sheet;
    void *numbers = NULL;
    count_plain_fields(pile);
    TW_TRY(tw_spool_finish(&pile->numbers, &numbers, error));
    TW_TRY(tw_table_keep(sheet->table, (tw_storage){.memory = numbers}, error));
    tw_pager_free(sheet->pager, sheet->slots);
    sheet->slots =
        tw_pager_allocate(sheet->pager, (sheet->width - pile->plain_count) * sheet->rows, sizeof(tw_slot));
    TW_TRY(sheet->slots ? TW_OK : tw_out_of_memory(error));
    for (int64_t j = 0, plain = 0; j < sheet->width; j++) {
        tw_field *field = &sheet->fields[j];
        field->column.shards = shards;
        field->column.source = sheet->source;
        if (field->located) {
            field->slots = sheet->slots + (j - plain) * sheet->rows;
        } else {
            field->column.cells = (const double *)numbers + plain++;
            field->column.stride = pile->plain_count;
        }
    }
    return TW_OK;
}

/* Ranks talk over each field, so they take them one at a time. */
static void interpret_fields(tw_pile *pile, int threads) {
    const tw_sheet *sheet = &pile->sheet;
    if (!sheet->table->team) {
        tw_parallel(threads, sheet->width, interpret_field, pile);
    }
    for (int64_t j = 0; sheet->table->team && j < sheet->width && (j == 0 || !sheet->fields[j - 1].failed);
         j++) {
        interpret_field(pile, j, 0);
    }
}

tw_code tw_pile_interpret(tw_pile *pile, const tw_shard *shards, tw_error *error) {
    tw_sheet *sheet = &pile->sheet;
    void *texts = NULL, *lines = NULL;
    const int64_t text_size = pile->texts.size;
    tw_code code = tw_spool_finish(&pile->texts, &texts, error);
    code = code == TW_OK ? tw_spool_finish(&pile->lines, &lines, error) : code;
    code = code == TW_OK ? place_fields(pile, shards, error) : code;
    if (code == TW_OK) {
        sheet->text = (tw_span){texts, (const char *)texts + text_size};
        sheet->lines = lines;
        interpret_fields(pile, text_size > TW_GRANULE ? sheet->threads : 1);
        code = tw_sheet_check_fields(sheet, error);
    }
    tw_pager_free(sheet->pager, texts);
    tw_pager_free(sheet->pager, lines);
    return code == TW_OK ? tw_pile_agree_on_empty_fields(pile, error) : code;
}
