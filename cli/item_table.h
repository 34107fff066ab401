/* The report's table of the unknowns with their bounds, or of the constraints. */
#ifndef CLI_ITEM_TABLE_H
#define CLI_ITEM_TABLE_H

#include "items.h"

/* Unless `list_all`, a long list is cut to its first items and those that matter most. */
void print_item_table(const item_list *list, tw_status status, bool list_all);

#endif
