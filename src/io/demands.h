/* The columns that a model needs of a table. A reader that knows them need not guess what they hold, which it
 * could not do from a piece of the table, or from a single row. */
#ifndef TW_IO_DEMANDS_H
#define TW_IO_DEMANDS_H

#include "io/reading.h"

typedef struct tw_demand {
    const tw_dictionary *levels; /* of a category; NULL for numbers */
    const tw_reading *reading;
} tw_demand;

typedef struct tw_demands {
    tw_table *names; /* an empty column for each, so that they match as any names do */
    tw_demand *items;
} tw_demands;

#endif
