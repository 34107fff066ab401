/* Making the piles of several ranks agree. */
#include "io/pile.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>

static void keep_first_decimal(const void *context, void *state, void *later) {
    (void)context;
    if (*(int *)state == TW_UNSETTLED) {
        *(int *)state = *(int *)later;
    }
}

tw_code tw_pile_agree(tw_pile *pile, bool *is_spoilt, tw_error *error) {
    tw_sheet *sheet = &pile->sheet;
    tw_team *team = sheet->table->team;
    bool *located = tw_allocate(sheet->width, sizeof *located);
    TW_TRY(located ? TW_OK : tw_out_of_memory(error));
    for (int64_t j = 0; j < sheet->width; j++) {
        located[j] = sheet->fields[j].located;
    }
    const tw_code code = tw_team_any(team, located, sheet->width, error);
    for (int64_t j = 0; j < sheet->width; j++) {
        *is_spoilt |= located[j] && !sheet->fields[j].located && sheet->rows > 0;
        sheet->fields[j].located = located[j];
    }
    free(located);
    TW_TRY(code);
    TW_TRY(tw_team_merge(team, &sheet->decimal, sizeof sheet->decimal, keep_first_decimal, NULL, error));
    TW_TRY(tw_team_any(team, &sheet->quotes_mean_text, 1, error));
    return tw_team_any(team, is_spoilt, 1, error);
}

tw_code tw_pile_agree_on_empty_fields(const tw_pile *pile, tw_error *error) {
    const tw_sheet *sheet = &pile->sheet;
    bool *filled = tw_allocate(sheet->width, sizeof *filled);
    TW_TRY(filled ? TW_OK : tw_out_of_memory(error));
    for (int64_t j = 0; j < sheet->width; j++) {
        filled[j] = !sheet->fields[j].is_empty && sheet->rows > 0;
    }
    const tw_code code = tw_team_any(sheet->table->team, filled, sheet->width, error);
    for (int64_t j = 0; j < sheet->width; j++) {
        sheet->fields[j].is_empty = !filled[j];
    }
    free(filled);
    return code;
}

static void join_sums(const void *width, void *state, void *later) {
    for (int64_t j = 0; j < *(const int64_t *)width; j++) {
        tw_running_sum_join((tw_running_sum *)state + j, ((const tw_running_sum *)later)[j]);
    }
}

/* The last rank has the last row. */
tw_code tw_pile_see_last_row(const tw_pile *pile, tw_last_row *last, tw_error *error) {
    const tw_sheet *sheet = &pile->sheet;
    tw_team *team = sheet->table->team;
    for (int64_t j = 0; j < sheet->width; j++) {
        const tw_column *column = &sheet->fields[j].column;
        if (sheet->fields[j].located && !column->levels && !column->fault) {
            pile->sums[j] = tw_running_sum_of(column->cells, sheet->rows);
        }
    }
    TW_TRY(tw_team_merge(team, pile->sums, sheet->width * (int64_t)sizeof *pile->sums, join_sums,
                         &sheet->width, error));
    *last = (tw_last_row){0};
    for (int64_t j = 0; tw_team_rank(team) == tw_team_size(team) - 1 && sheet->rows > 0 && j < sheet->width;
         j++) {
        const tw_column *column = &sheet->fields[j].column;
        if (column->levels) {
            tw_last_row_add_column(last, column, 0, sheet->rows);
        } else if (!column->fault && !column->is_row_label) {
            tw_last_row_add_sum(last, pile->sums[j]);
        }
    }
    return TW_OK;
}
