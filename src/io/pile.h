/* Text tables that are too large to read at once, or that come in several files.
 *
 * Their pieces are scanned one after another onto a pile. Plain numbers go into a matrix in row order, which
 * a pass reads as one stream. The text of all other cells is kept, so that each such column is interpreted
 * once and whole, as it would be in one small file. */
#ifndef TW_IO_PILE_H
#define TW_IO_PILE_H

#include "io/sheet.h"
#include "io/source.h"

/* Fills in a table that has no columns yet. */
tw_code tw_pile_read(const tw_sources *sources, tw_origin *origin, const tw_read_options *options,
                     tw_table *table, tw_error *error);

/* The rest is shared by pile.c, which goes through the files, pile_cells.c, which holds their cells, and
 * pile_ranks.c. */

typedef struct tw_pile {
    tw_sheet sheet; /* of all the files; its fields are those of the first that has rows */
    int64_t plain_count;

    tw_spool numbers;
    tw_spool texts; /* for each piece and located field: the places of its cells, and then their text */
    tw_spool lines; /* of each row in its file, if any field is located */
    int64_t *runs;  /* for each piece: its rows, and where each located field's places are */
    int64_t run_count, run_capacity;
    tw_running_sum *sums; /* for each field, in the present file */
} tw_pile;

/* Takes off all the rows. */
void tw_pile_clear(tw_pile *pile);

/* Adds the first `rows` of a scanned piece, whose field `order[j]` is the pile's field j. */
tw_code tw_pile_add(tw_pile *pile, const tw_sheet *piece, const int64_t *order, int64_t rows,
                    tw_error *error);

/* Gives each field its outcome. The table keeps the numbers. */
tw_code tw_pile_interpret(tw_pile *pile, const tw_shard *shards, tw_error *error);

/* Gives all the ranks the same located fields and conventions. Then one that is spoilt spoils all. */
tw_code tw_pile_agree(tw_pile *pile, bool *is_spoilt, tw_error *error);
tw_code tw_pile_agree_on_empty_fields(const tw_pile *pile, tw_error *error);

/* Of one file that is cut among the ranks. It shows nothing but on the rank that has it. */
tw_code tw_pile_see_last_row(const tw_pile *pile, tw_last_row *last, tw_error *error);

#endif
