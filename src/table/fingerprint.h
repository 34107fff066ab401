/* Knowing a table again by its content. */
#ifndef TW_TABLE_FINGERPRINT_H
#define TW_TABLE_FINGERPRINT_H

#include "base/watch.h"
#include "table/table.h"

/* The hash of the names, the levels and every cell as it is stored, at the cost of one pass. It is the same
 * on all ranks. TW_STOPPED if the watch ends it. */
tw_code tw_table_fingerprint(const tw_table *table, int threads, tw_watch *watch, uint64_t *hash,
                             tw_error *error);

#endif
