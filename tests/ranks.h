/* Threads that stand in for ranks. Their communicator notices any call that MPI would hang or fail on. */
#ifndef TESTS_RANKS_H
#define TESTS_RANKS_H

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thalweg/communicator.h>

enum {
    MOST_RANKS = 5,
    A_BROADCAST = -1,
    A_SHIFT = -2,
    THE_END = -3
};

typedef struct call {
    int kind, count, root; /* a tw_combining, or one of the three above */
    void *data;
} call;

typedef void (*rank_job)(void *context, const tw_communicator *communicator);

typedef struct world {
    int size;
    rank_job run;
    void *context;
    int64_t failing_call; /* from 1, on every rank; 0 is none */
    bool without_shift;

    pthread_barrier_t barrier;
    call calls[MOST_RANKS];
    int64_t call_count, bytes; /* of the first rank */
} world;

typedef struct member {
    world *all;
    int rank;
    int64_t calls;
} member;

/* The other ranks would wait for ever, so there is no going on to the next test. */
static inline void meet(member *own, call made) {
    world *all = own->all;
    all->calls[own->rank] = made;
    pthread_barrier_wait(&all->barrier);
    const call *first = all->calls;
    if (made.kind != first->kind || made.count != first->count || made.root != first->root) {
        fprintf(stderr, "rank %d differs from the first in call %lld\n", own->rank,
                (long long)own->calls + 1);
        abort();
    }
    own->calls++;
}

static inline bool part_company(member *own, int64_t bytes) {
    if (own->rank == 0) {
        own->all->call_count++;
        own->all->bytes += bytes;
    }
    pthread_barrier_wait(&own->all->barrier);
    return own->calls != own->all->failing_call;
}

static inline bool reduce_among_threads(void *context, void *values, int count, tw_combining how, int root) {
    member *own = context;
    meet(own, (call){(int)how, count, root, values});
    for (int rank = 0; own->rank == root && rank < own->all->size; rank++) {
        const void *other = own->all->calls[rank].data;
        for (int i = 0; rank != root && i < count; i++) {
            if (how == TW_SUM_OF_FLOATS) {
                ((float *)values)[i] += ((const float *)other)[i];
            } else if (how == TW_SUM_OF_DOUBLES) {
                ((double *)values)[i] += ((const double *)other)[i];
            } else {
                ((double *)values)[i] = fmax(((double *)values)[i], ((const double *)other)[i]);
            }
        }
    }
    return part_company(own, (int64_t)count * (how == TW_SUM_OF_FLOATS ? 4 : 8));
}

static inline bool broadcast_among_threads(void *context, void *bytes, int size, int root) {
    member *own = context;
    meet(own, (call){A_BROADCAST, size, root, bytes});
    if (own->rank != root) {
        memcpy(bytes, own->all->calls[root].data, (size_t)size);
    }
    return part_company(own, size);
}

static inline bool shift_among_threads(void *context, const void *out, void *in, int size, int distance) {
    member *own = context;
    meet(own, (call){A_SHIFT, size, distance, (void *)out});
    memcpy(in, own->all->calls[(own->rank + own->all->size - distance) % own->all->size].data, (size_t)size);
    return part_company(own, size);
}

static inline void *run_member(void *argument) {
    member *own = argument;
    const tw_communicator communicator = {own->rank,
                                          own->all->size,
                                          own,
                                          reduce_among_threads,
                                          broadcast_among_threads,
                                          own->all->size,
                                          own->all->without_shift ? NULL : shift_among_threads};
    own->all->run(own->all->context, &communicator);
    meet(own, (call){.kind = THE_END});
    return NULL;
}

/* Runs the job on every rank. cmocka's assertions are for the caller's thread, afterwards. */
static inline void run_world(world *all) {
    pthread_t threads[MOST_RANKS];
    member members[MOST_RANKS];
    all->call_count = all->bytes = 0;
    pthread_barrier_init(&all->barrier, NULL, (unsigned)all->size);
    for (int rank = 0; rank < all->size; rank++) {
        members[rank] = (member){all, rank, 0};
        if (pthread_create(&threads[rank], NULL, run_member, &members[rank]) != 0) {
            abort();
        }
    }
    for (int rank = 0; rank < all->size; rank++) {
        pthread_join(threads[rank], NULL);
    }
    pthread_barrier_destroy(&all->barrier);
}

#endif
