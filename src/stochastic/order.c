#include "stochastic/order.h"

#include "base/integers.h"
#include "base/random.h"

enum {
    STRIDE = 49 /* near the golden section of TW_STRATA, so that any few turns are spread over the table */
};

/* The strata take turns, so this many of the first `turns` are the stratum's. */
static int64_t turns_of(int64_t stratum, int64_t turns) {
    return tw_divide_up(turns - stratum * STRIDE % TW_STRATA, TW_STRATA);
}

static void add_streak(tw_pool *pool, int64_t first, int64_t count) {
    if (count > 0) {
        pool->streaks[pool->streak_count++] = (tw_streak){first, count};
    }
}

void tw_pool_deal(tw_pool *pool, int64_t rows, tw_streak turns, uint64_t seed) {
    pool->count = turns.count;
    pool->streak_count = 0;
    for (int64_t stratum = 0, begin = 0; stratum < TW_STRATA; stratum++) {
        const int64_t length = turns_of(stratum, rows), done = turns_of(stratum, turns.first);
        const int64_t count = turns_of(stratum, turns.first + turns.count) - done;
        if (count > 0) {
            const uint64_t first = tw_random_bits(seed, (uint64_t)stratum) >> 1;
            const int64_t next = (int64_t)((first + (uint64_t)done) % (uint64_t)length);
            add_streak(pool, begin, next + count - length);
            add_streak(pool, begin + next, tw_min(count, length - next));
        }
        begin += length;
    }
}

void tw_pool_list(const tw_pool *pool, bool in_table, int64_t *rows) {
    int64_t listed = 0;
    for (const tw_streak *streak = pool->streaks; streak < pool->streaks + pool->streak_count; streak++) {
        for (int64_t i = 0; i < streak->count; i++, listed++) {
            rows[listed] = in_table ? streak->first + i : listed;
        }
    }
}

/* Fisher and Yates's method. */
void tw_shuffle(int64_t count, int64_t *rows, uint64_t seed) {
    for (int64_t i = 1; i < count; i++) {
        const uint64_t other = (tw_random_bits(seed, (uint64_t)i) >> 32) * (uint64_t)(i + 1) >> 32;
        const int64_t row = rows[i];
        rows[i] = rows[other];
        rows[other] = row;
    }
}
