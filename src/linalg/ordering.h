/* An order of elimination with little fill, and the tree that follows from it. */
#ifndef TW_LINALG_ORDERING_H
#define TW_LINALG_ORDERING_H

#include "linalg/symmetric.h"

/* Step k eliminates row rows[k]. The other arrays go by steps. */
typedef struct tw_ordering {
    int32_t *rows;
    int32_t *parents; /* the first later step that this one updates, or else the number of steps */
    int32_t *borders; /* how many later steps it updates */
} tw_ordering;

/* Row i is eliminated together with partners[i], which may be i itself; NULL stands for that in every row.
 * False if there is no room for this, or would be none for L. */
bool tw_order(const tw_adjacency *graph, const int32_t *partners, tw_workspace *memory,
              tw_ordering *ordering);

#endif
