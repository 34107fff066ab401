/* What ranks agree on when each holds some of a table's rows. */
#ifndef TW_TABLE_RANKS_H
#define TW_TABLE_RANKS_H

#include "table/table.h"

/* Sets the table's team and its share, and checks that its columns are those of the first rank. */
tw_code tw_table_join(tw_table *table, tw_team *team, tw_error *error);

/* `texts` becomes those of all the ranks, in the order in which they first come, and `codes`, which are
 * numbers in it or TW_MISSING_LEVEL, follow. */
tw_code tw_texts_unite(tw_team *team, tw_dictionary *texts, int32_t *codes, int64_t rows, tw_error *error);

/* A column of the table, of numbers or of text, as categories whose sorted levels are the same on all its
 * ranks. Release them with tw_categories_free. */
tw_code tw_table_categories(const tw_table *table, const tw_column *column, tw_column *categories,
                            tw_error *error);

#endif
