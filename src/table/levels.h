/* Putting the levels of a categorical column in order. */
#ifndef TW_TABLE_LEVELS_H
#define TW_TABLE_LEVELS_H

#include "table/table.h"

/* Makes `column` categorical. `codes` come as numbers in `texts` or TW_MISSING_LEVEL, are renumbered in
 * the order of the texts' bytes, and become its cells. If `same_as` is given, text i is replaced by text
 * same_as[i], which stands for itself. The levels are one allocation. False if there is no memory. */
bool tw_levels_assign(const tw_dictionary *texts, const int32_t *same_as, int32_t *codes, int64_t rows,
                      tw_column *column);

#endif
