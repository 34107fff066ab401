/* The order of an epoch's rows.
 *
 * The table is cut into equal strata. Each is read straight through, from a random row and round to it again,
 * so a mapped file is read in a few sequential streams, and once. A pool takes the next rows of every
 * stratum, so it is a fair sample even of a sorted table, and is shuffled while it is in the cache. */
#ifndef TW_STOCHASTIC_ORDER_H
#define TW_STOCHASTIC_ORDER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TW_STRATA = 128
};

/* Consecutive rows. */
typedef struct tw_streak {
    int64_t first, count;
} tw_streak;

/* Some of an epoch's rows, in the order of the table. */
typedef struct tw_pool {
    int64_t count, streak_count;
    tw_streak streaks[2 * TW_STRATA];
} tw_pool;

/* The rows that have these turns in an epoch, whose own seed this is. */
void tw_pool_deal(tw_pool *pool, int64_t rows, tw_streak turns, uint64_t seed);

/* The same if the rows keep their order. */
static inline void tw_pool_take(tw_pool *pool, tw_streak turns) {
    pool->count = turns.count;
    pool->streak_count = 1;
    pool->streaks[0] = turns;
}

/* Lists the rows' numbers in the table, or else in the pool. */
void tw_pool_list(const tw_pool *pool, bool in_table, int64_t *rows);

/* For fewer than 2^32 rows. */
void tw_shuffle(int64_t count, int64_t *rows, uint64_t seed);

#endif
