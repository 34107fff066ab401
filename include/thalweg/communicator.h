/* One table whose rows are shared out among several processes, called ranks. docs/clusters.md describes it,
 * and thalweg/mpi_adapter.h makes a communicator of MPI's. */
#ifndef THALWEG_COMMUNICATOR_H
#define THALWEG_COMMUNICATOR_H

#include <thalweg/common.h>

typedef enum tw_combining {
    TW_SUM_OF_DOUBLES = 0,
    TW_SUM_OF_FLOATS,
    TW_GREATEST_OF_DOUBLES, /* none is NaN */
} tw_combining;

/* Every rank makes the same calls in the same order, on the thread that called the library. A call that
 * returns false ends the job with an error, and no more are made. */
typedef struct tw_communicator {
    int rank, size; /* ranks count from 0, in the order of their rows */
    void *context;

    /* Combines the ranks' values, place by place, into those of `root`. The others' may be spoilt. */
    bool (*reduce)(void *context, void *values, int count, tw_combining how, int root);

    /* Copies the bytes of `root` to the other ranks. */
    bool (*broadcast)(void *context, void *bytes, int size, int root);

    int neighbours; /* the ranks on this machine, itself too, which by default share its cores and memory; or
                       0 */

    /* Sends `out` to the rank that is `distance` further round the ring, and takes `in` from the one as far
     * back. With it all ranks send their parts of a sketch at once. It may be NULL, on all ranks alike. */
    bool (*shift)(void *context, const void *out, void *in, int size, int distance);
} tw_communicator;

#endif
