/* Some of a design's rows, or some of its terms, as rows of their own. They keep the standard units of the
 * whole, and no cell is copied. */
#ifndef TW_PRIOR_SUBSET_H
#define TW_PRIOR_SUBSET_H

#include "base/workspace.h"
#include "fit/folds.h"
#include "rows/rows.h"

/* It must stay where it is while it is open. Its arrays are taken from `workspace`. */
typedef struct tw_subset {
    tw_design design;
    tw_rows rows;
    tw_column shares; /* the weights, where they are parts of the whole's counts */
} tw_subset;

/* Opens subset->rows on subset->design, with the settings of `like` and a frame of its own. Close them
 * whether this, or either of the next two, fails or not. */
tw_code tw_subset_open(const tw_rows *like, tw_subset *subset);

/* One fold or, without `inside`, all the others. */
typedef struct tw_fold_side {
    const tw_partition *folds;
    int32_t fold;
    bool inside;
    bool splits_rows; /* the weights are counts, and each side has its share of them */
} tw_fold_side;

/* `units` gets the number of its rows or, if rows are split, the sum of its shares. */
tw_code tw_subset_of_rows(const tw_rows *whole, tw_fold_side side, tw_workspace *workspace, tw_subset *subset,
                          double *units);

/* `terms` rise, from 0. */
tw_code tw_subset_of_terms(const tw_rows *whole, const int64_t *terms, int64_t count, tw_workspace *workspace,
                           tw_subset *subset);

/* A design with one term for each row, which under a normal prior has the same fitted values at every scale
 * (rotation.c). Unlike a subset, it takes a copy of the rows. */
tw_code tw_subset_by_rotation(tw_rows *whole, tw_workspace *workspace, tw_subset *subset);

#endif
