/* MPI as a tw_communicator. It is all in this header, so the library links no MPI and works with any. */
#ifndef THALWEG_MPI_ADAPTER_H
#define THALWEG_MPI_ADAPTER_H

#include <mpi.h>
#include <thalweg/communicator.h>

/* A program that has messages of its own under way with this tag, or with any, should pass a duplicate of its
 * MPI_Comm. */
enum {
    TW_MPI_TAG = 0x7477
};

static inline bool tw_mpi_reduce(void *context, void *values, int count, tw_combining how, int root) {
    MPI_Comm ranks = *(MPI_Comm *)context;
    int rank = 0;
    MPI_Comm_rank(ranks, &rank);
    return MPI_Reduce(rank == root ? MPI_IN_PLACE : values, rank == root ? values : NULL, count,
                      how == TW_SUM_OF_FLOATS ? MPI_FLOAT : MPI_DOUBLE,
                      how == TW_GREATEST_OF_DOUBLES ? MPI_MAX : MPI_SUM, root, ranks) == MPI_SUCCESS;
}

static inline bool tw_mpi_broadcast(void *context, void *bytes, int size, int root) {
    return MPI_Bcast(bytes, size, MPI_BYTE, root, *(MPI_Comm *)context) == MPI_SUCCESS;
}

static inline bool tw_mpi_shift(void *context, const void *out, void *in, int size, int distance) {
    MPI_Comm ranks = *(MPI_Comm *)context;
    int rank = 0, count = 1;
    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_size(ranks, &count);
    return MPI_Sendrecv(out, size, MPI_BYTE, (rank + distance) % count, TW_MPI_TAG, in, size, MPI_BYTE,
                        (rank + count - distance) % count, TW_MPI_TAG, ranks,
                        MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/* Every rank calls this. `*ranks` must outlive the communicator, and MPI needs MPI_THREAD_FUNNELED or more.
 */
static inline tw_communicator tw_mpi_communicator(MPI_Comm *ranks) {
    tw_communicator communicator = {0, 1, (void *)ranks, tw_mpi_reduce, tw_mpi_broadcast, 1, tw_mpi_shift};
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_rank(*ranks, &communicator.rank);
    MPI_Comm_size(*ranks, &communicator.size);
    MPI_Comm_split_type(*ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &communicator.neighbours);
    MPI_Comm_free(&machine);
    return communicator;
}

#endif
