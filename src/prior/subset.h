/* Some of a design's rows, or some of its terms, as rows of their own. They keep the standard units of the
 * whole, and no cell is copied. */
#ifndef TW_PRIOR_SUBSET_H
#define TW_PRIOR_SUBSET_H

#include "base/workspace.h"
#include "rows/rows.h"

/* It must stay where it is while it is open. Its arrays are taken from `workspace`. */
typedef struct tw_subset {
    tw_design design;
    tw_rows rows;
} tw_subset;

/* Opens subset->rows on subset->design, with the settings of `like` and a frame of its own. Close them
 * whether this, or either of the next two, fails or not. */
tw_code tw_subset_open(const tw_rows *like, tw_subset *subset);

/* The rows of one fold or, without `inside`, of all the others. */
tw_code tw_subset_of_rows(const tw_rows *whole, const int32_t *folds, int32_t fold, bool inside,
                          tw_workspace *workspace, tw_subset *subset);

/* `terms` rise, from 0. */
tw_code tw_subset_of_terms(const tw_rows *whole, const int64_t *terms, int64_t count, tw_workspace *workspace,
                           tw_subset *subset);

/* A design with one term for each row, which under a normal prior has the same fitted values at every scale
 * (rotation.c). Unlike a subset, it takes a copy of the rows. */
tw_code tw_subset_by_rotation(tw_rows *whole, tw_workspace *workspace, tw_subset *subset);

#endif
