/* A problem falls into parts if its objective is a sum whose terms, like the constraints, each keep to the
 * unknowns of one part. Its minimum is then the sum of theirs, and their costs add up instead of multiplying.
 */
#ifndef TW_GLOBAL_PARTS_H
#define TW_GLOBAL_PARTS_H

#include "base/workspace.h"
#include "expr/flat.h"

typedef struct tw_partition {
    const tw_flat *whole;
    int32_t count;
    int32_t *owners; /* the part of each node; -1 for constants, and for the sum that joins the terms */
} tw_partition;

typedef struct tw_part {
    tw_flat *flat; /* with two orders of derivatives, or with one if it is too large */
    bool has_curvatures;
    bool convex;                   /* the caller may set this */
    int64_t *unknowns, *functions; /* their numbers in the whole */
} tw_part;

/* False if there is no memory. */
bool tw_partition_make(tw_partition *partition, const tw_flat *whole, tw_workspace *memory);

/* False if it is too large. The caller frees part->flat. */
bool tw_part_make(const tw_partition *partition, int32_t number, tw_workspace *memory, tw_part *part);

#endif
