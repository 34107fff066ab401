/* The clusters of a fit's rows, and their folds for cross-validation. */
#ifndef TW_FIT_FOLDS_H
#define TW_FIT_FOLDS_H

#include "table/design.h"

/* The rows of a table that a fit uses on this rank, as in a design. */
typedef struct tw_used_rows {
    int64_t count;
    const int64_t *picks; /* the table's row for each; NULL if all are used */
} tw_used_rows;

/* A partition of the used rows, in which no group is empty on all ranks. Free `of_row`, whether its making
 * failed or not.
 */
typedef struct tw_partition {
    int32_t *of_row; /* from 0; clusters are numbered as they first come */
    int64_t count;
    tw_pager *pager;
} tw_partition;

static inline void tw_partition_free(const tw_partition *partition) {
    tw_pager_free(partition->pager, partition->of_row);
}

/* The clusters that options->inference.cluster names. Without one, `of_row` is NULL and `count` is 0. */
tw_code tw_clusters_find(const tw_table *table, const tw_fit_options *options, tw_used_rows rows,
                         tw_partition *clusters, tw_error *error);

/* Deals the rows into options->folds folds, by options->seed. Clusters stay whole. Without clusters, the
 * folds' sizes differ by at most one row, and so do their shares of each class of a logistic model. The
 * default is 10 folds, or as many as can be filled. */
tw_code tw_folds_deal(const tw_table *table, const tw_fit_options *options, tw_used_rows rows,
                      tw_partition *folds, tw_error *error);

/* Whether a row stands for as many independent rows as its weight, which then go to different folds. They do
 * not in least squares, where a weight is a precision, nor in a cluster, nor if any weight is a fraction. */
bool tw_weights_are_counts(const tw_design *design, const tw_fit_options *options);

/* The part of a row's count that is in a fold. It is dealt out one by one, from the row's own fold on. */
double tw_fold_share(const tw_partition *folds, int64_t row, int32_t fold, double count);

#endif
