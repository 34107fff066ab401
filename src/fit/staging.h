/* A design's rows on their way to stochastic steps: copied a pool at a time into the cache, centred, scaled,
 * and in row order, whatever the table's layout. A term that most rows lack is not expanded. */
#ifndef TW_FIT_STAGING_H
#define TW_FIT_STAGING_H

#include "base/workspace.h"
#include "kernels/update.h"
#include "rows/rows.h"
#include "stochastic/order.h"

typedef struct tw_staging {
    tw_rows *rows;
    int64_t width;     /* places: the dense ones, which are padded, and then the rest */
    int64_t row_cells; /* in a staged row, on average */
    int64_t pool_rows;
    bool has_scattered; /* terms: levels, or sparse columns */
    int32_t *places;    /* of each term */
    double *presence;   /* for each term, the share of the rows whose steps move it */

    /* These are the caller's to fill in. A term becomes (stored - centre) * scale, where only a dense place
     * can have a centre. The passes' y becomes y * unit + origin, and their weight is multiplied by `weight`.
     */
    double *centre, *scale;
    double unit, origin, weight;

    tw_staged_rows staged;
    double *blank;        /* a row whose dense columns are at their centres and whose others are zero */
    double *place_scales; /* `scale` again, for each place */
    double *ones;
    double *common; /* a row's entries for the dense places, and a cell that takes all the others */
} tw_staging;

/* Gives each term its place. If there are many levels or sparse columns, that takes a pass. */
tw_code tw_staging_open(tw_staging *staging, tw_rows *rows, tw_workspace *workspace);

/* Call this once the units are filled in, before any rows are loaded. */
void tw_staging_settle(const tw_staging *staging);

void tw_staging_load(const tw_staging *staging, const tw_pool *pool);

static inline bool tw_staging_is_dense(const tw_staging *staging, int64_t term) {
    return staging->places[term] < staging->staged.dense;
}

#endif
